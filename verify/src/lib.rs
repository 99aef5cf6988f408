//! Translation validation of shaders with Z3.
