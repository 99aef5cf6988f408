//! The functions that a GPU target declares and gives a meaning.

use passproof_ir::{Environment, Func};

use super::instruction::Operation;
use super::{Lowering, Result, dxil};
use crate::program::Span;

/// Lowers a call of a declared function, whose arguments are the operands of `call`. `None` leaves it to be an external one.
pub(super) fn call(lowering: &mut Lowering, callee: Func, call: Operation) -> Result<Option<Span>> {
    let module = lowering.module;
    dxil::call(lowering, &module.symbols[module[callee].name], call)
}

impl Lowering<'_> {
    /// Whether the target's compilers know what the function of this name does, although it is no intrinsic.
    pub(super) fn has_target_meaning(&self, name: &str) -> bool {
        self.rules.environment == Environment::OpenCl && name.starts_with("_Z")
    }
}
