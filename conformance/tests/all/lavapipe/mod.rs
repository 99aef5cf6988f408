//! The interpreter against lavapipe: every value that the driver computes must be one that we allow.

mod instructions;
mod planted;
mod shaders;
