//! What a SPIR-V module declares about itself. Numbers stand for enumerants, so that unknown ones survive.

use crate::{Func, Global, Symbol, Value};

/// What a SPIR-V module says about itself. Enumerants are kept as numbers, so that unknown ones survive.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shader {
    /// Major and minor.
    pub version: (u8, u8),
    pub generator: u32,
    pub capabilities: Vec<u32>,
    pub extensions: Vec<Symbol>,
    pub addressing_model: u32,
    pub memory_model: u32,
    pub entry_points: Vec<EntryPoint>,
}

/// A function that the pipeline can run as a shader, with the variables that it uses and its modes.
#[derive(Clone, Debug, PartialEq)]
pub struct EntryPoint {
    /// The execution model.
    pub stage: u32,
    pub func: Func,
    pub name: Symbol,
    pub interface: Vec<Global>,
    pub modes: Vec<ExecutionMode>,
}

/// One `OpExecutionMode` or `OpExecutionModeId`.
#[derive(Clone, Debug, PartialEq)]
pub struct ExecutionMode {
    pub mode: u32,
    /// Literals, or constants for the modes of `OpExecutionModeId`.
    pub operands: Vec<Value>,
}

impl EntryPoint {
    /// The operands of each use of `mode`.
    pub fn modes(&self, mode: spirv::ExecutionMode) -> impl Iterator<Item = &[Value]> {
        self.modes.iter().filter(move |entry| entry.mode == mode as u32).map(|entry| entry.operands.as_slice())
    }
}
