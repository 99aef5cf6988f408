//! SPIR-V's composite arithmetic and GLSL.std.450.
//!
//! Each instruction is the formula that Vulkan's "Precision and Operation of SPIR-V Instructions" gives for it. A result
//! that GLSL.std.450 leaves undefined is unspecified, and so is one whose error has no bound, unless floats are strict
//! or the module is only run.

mod elementary;
mod formula;
mod geometry;
mod integer;
mod matrix;
mod packing;

pub(super) use self::elementary::sines;
use passproof_ir::{FloatOp, Intrinsic, Op};

use self::formula::Formula;
use super::instruction::Operation;

use super::{Floats, Lowering, Result};
use crate::program::{Latitude, Span};

/// Lowers an intrinsic that only shaders have, or to which they give another meaning. `None` leaves it to LLVM's.
pub(super) fn lower(lowering: &mut Lowering, intrinsic: Intrinsic, operation: Operation) -> Result<Option<Span>> {
    use Intrinsic::*;
    // DXIL's operations borrow the intrinsics that LLVM lacks.
    let is_shared = !["glsl.", "spirv."].iter().any(|prefix| intrinsic.name().starts_with(prefix));
    if is_shared && !lowering.rules.relaxed_floats {
        return Ok(None);
    }
    if matches!(intrinsic, ModfPointer | FrexpPointer) {
        return lowering.split_through_pointer(intrinsic, operation).map(Some);
    }
    let result = lowering.shader_integer(intrinsic, operation);
    Ok(result
        .or_else(|| lowering.packing(intrinsic, operation))
        .or_else(|| lowering.matrix(intrinsic, operation))
        .or_else(|| lowering.geometry(intrinsic, operation))
        .or_else(|| lowering.elementary(intrinsic, operation)))
}

/// What Vulkan allows an operation whatever the execution modes say, since only listed ones must respect those.
pub(super) fn assumed_latitude(op: Op) -> Latitude {
    use Intrinsic::*;
    let specials = Latitude::ZERO_SIGN | Latitude::SPECIALS;
    match op {
        Op::Float(FloatOp::Div) => Latitude::DENORMALS,
        Op::Float(FloatOp::Rem | FloatOp::Mod) => specials | Latitude::DENORMALS,
        Op::Intrinsic(
            IsNan | IsInf | Dot | OuterProduct | VectorTimesScalar | MatrixTimesScalar | VectorTimesMatrix
            | MatrixTimesVector | MatrixTimesMatrix,
        ) => Latitude::empty(),
        Op::Intrinsic(
            FAbs | FSign | Radians | Degrees | FMin | FMax | FClamp | MinNum | MaxNum | NClamp | Mix | Fma
            | PackHalf2x16 | PackDouble2x32 | UnpackHalf2x16 | UnpackDouble2x32,
        ) => specials,
        Op::Intrinsic(_) => specials | Latitude::DENORMALS,
        _ => Latitude::empty(),
    }
}

impl<'a> Lowering<'a> {
    /// For an instruction that computes on floats of `bits` bits.
    fn formula_at(&mut self, operation: Operation, bits: u8) -> Formula<'_, 'a> {
        let (mode, is_strict) =
            (self.float_mode(operation.data, bits), self.options.floats == Floats::Strict || self.options.as_device);
        Formula { code: &mut self.code, mode, is_strict }
    }

    /// For an instruction whose first operand is made of floats.
    fn formula(&mut self, operation: Operation) -> Formula<'_, 'a> {
        self.formula_at(operation, self.code.width(self.code.scalar(operation.args[0], 0).bits))
    }

    /// The older forms of `modf` and `frexp`, which store their second result.
    fn split_through_pointer(&mut self, intrinsic: Intrinsic, operation: Operation) -> Result<Span> {
        let (value, ty, mode) = (operation.args[0], self.pointee(operation, 1)?, self.formula(operation).mode);
        let both = if intrinsic == Intrinsic::ModfPointer {
            self.modf(mode, value)
        } else {
            self.frexp(mode, value, self.bits(ty))
        };
        let store = Operation { operands: &operation.operands[1..], args: &operation.args[1..], ..operation };
        let (pointer, manner) = self.manner(store, 0, ty, passproof_ir::Access::WRITE)?;
        self.write(ty, pointer, both.part(value.len(), value.len()), manner);
        Ok(both.part(0, value.len()))
    }
}
