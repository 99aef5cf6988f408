//! The interpreter against lavapipe: every value that the driver computes must be one that we allow.

mod instructions;
mod shaders;

use passproof_conformance::lavapipe::Isolated;

fn driver() -> Isolated {
    Isolated::start(env!("CARGO_BIN_EXE_lavapipe"))
}
