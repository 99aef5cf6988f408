//! SPIR-V's composite arithmetic and GLSL.std.450.

use passproof_ir::Intrinsic;

use super::instruction::Operation;
use super::{Lowering, Result};
use crate::program::Span;

/// Lowers an intrinsic that only shaders have, or to which they give another meaning. `None` leaves it to LLVM's.
pub(super) fn lower(_lowering: &mut Lowering, _intrinsic: Intrinsic, _operation: Operation) -> Result<Option<Span>> {
    Ok(None)
}
