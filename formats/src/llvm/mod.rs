//! LLVM IR text.

use passproof_ir::{Func, Inst, Module};

use crate::{ErrorKind, Position, ReadError, ReadOptions};

pub(crate) fn read(_source: &[u8], _options: &ReadOptions) -> Result<Module, ReadError> {
    Err(ReadError::new(ErrorKind::Unsupported, "LLVM IR cannot be read").at(Position::Text { line: 1, bytes: 0..0 }))
}

pub(crate) fn text(_module: &Module) -> String {
    String::new()
}

pub(crate) fn inst_text(_module: &Module, _func: Func, _inst: Inst) -> String {
    String::new()
}
