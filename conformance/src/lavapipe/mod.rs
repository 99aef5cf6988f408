//! Runs compute shaders on lavapipe, Mesa's Vulkan driver for the CPU, as a second opinion on the interpreter.

mod agreement;
pub mod detours;
mod driver;
mod isolated;
mod shader;

use serde::{Deserialize, Serialize};

pub use self::agreement::{Tally, compare, plan};
pub use self::driver::Lavapipe;
pub use self::isolated::{Isolated, Request, serve};
pub use self::shader::{Shader, final_value, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BufferKind {
    Storage,
    Uniform,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Buffer {
    pub set: u32,
    pub binding: u32,
    pub kind: BufferKind,
    pub bytes: Vec<u8>,
}

/// All that one run takes. The run changes the buffers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Dispatch {
    pub buffers: Vec<Buffer>,
    pub push_constants: Vec<u8>,
    /// By `SpecId`. Booleans take four bytes.
    pub specialisations: Vec<(u32, Vec<u8>)>,
    pub groups: [u32; 3],
}
