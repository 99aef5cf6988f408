//! Readers and writers for LLVM IR text and SPIR-V.
//!
//! Reading and then writing gives the same module: what the IR does not model is carried in its notes. Reading checks
//! only what it must to build the module; [`passproof_ir::validate`] checks the rest.

mod error;
pub mod limits;
mod llvm;
mod spirv;

pub use error::{ErrorKind, Position, ReadError};
use passproof_ir::{Dialect, Func, Inst, Module, Op};

pub use self::llvm::verbatim;
pub use self::spirv::{assemble, disassemble};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// LLVM IR text, current or as DXC writes it.
    Llvm,
    /// A SPIR-V binary.
    Spirv,
}

impl Format {
    pub fn of(dialect: Dialect) -> Format {
        if dialect == Dialect::Spirv { Format::Spirv } else { Format::Llvm }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Format::Llvm => "ll",
            Format::Spirv => "spv",
        }
    }
}

/// Stand-ins for what an LLVM file does not state.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReadOptions {
    pub triple: Option<String>,
    pub datalayout: Option<String>,
}

pub fn read(source: &[u8], format: Format, options: &ReadOptions) -> Result<Module, ReadError> {
    if source.len() > limits::FILE_BYTES {
        return Err(ReadError::new(ErrorKind::Limit, format!("the file is over {} MiB", limits::FILE_BYTES >> 20)));
    }
    match format {
        Format::Llvm => llvm::read(source, options),
        Format::Spirv => spirv::read(source),
    }
}

/// The module as a file of its dialect's format.
pub fn write(module: &Module) -> Vec<u8> {
    match Format::of(module.dialect) {
        Format::Llvm => llvm::text(module).into_bytes(),
        Format::Spirv => spirv::write(module),
    }
}

/// The module for people to read, whether or not it is valid.
pub fn text(module: &Module) -> String {
    match Format::of(module.dialect) {
        Format::Llvm => llvm::text(module),
        Format::Spirv => spirv::text(module),
    }
}

/// SPIR-V's name for an operation, such as `OpCompositeInsert`, or `SMax` for one of GLSL.std.450. `None` if it has no
/// such operation.
pub fn spirv_name(op: Op, on_booleans: bool) -> Option<String> {
    spirv::name(op, on_booleans)
}

/// One instruction as [`text`] shows it. It takes as long as numbering the function's values does.
pub fn inst_text(module: &Module, func: Func, inst: Inst) -> String {
    match Format::of(module.dialect) {
        Format::Llvm => llvm::inst_text(module, func, inst),
        Format::Spirv => spirv::inst_text(module, func, inst),
    }
}
