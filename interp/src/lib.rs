//! What every instruction means, and a lane-parallel interpreter of the GPU memory model.
