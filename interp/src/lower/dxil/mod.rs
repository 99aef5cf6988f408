//! The calls by which DXIL and other GPU targets spell their operations.

use passproof_ir::{Func, Module};

use super::instruction::Operation;
use super::{Lowering, Result};
use crate::program::Span;

/// Lowers a call of the declared function `name`, whose arguments are the operands of `call`. `None` leaves it
/// uninterpreted.
pub(super) fn call(_lowering: &mut Lowering, _name: &str, _call: Operation) -> Result<Option<Span>> {
    Ok(None)
}

/// The size of the workgroup that an entry function states.
pub(super) fn workgroup_size(_module: &Module, _func: Func) -> Option<[u32; 3]> {
    None
}
