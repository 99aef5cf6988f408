//! `llvm.experimental.constrained.*`: float operations that name their rounding and say whether their exceptions matter.

use passproof_ir::{CastOp, FloatOp, FloatPredicate, InstData, Intrinsic, Op};

use super::call::{Call, Decoded, listed, require};
use crate::lower::Lowering;
use crate::lower::instruction::Operation;
use crate::program::{Gap, Latitude, Span};

/// `None` for a mode that is only known at run time.
pub(super) fn rounding(text: &str) -> Option<Latitude> {
    Some(match text {
        "round.tonearest" => Latitude::empty(),
        "round.towardzero" => Latitude::TOWARD_ZERO,
        "round.upward" => Latitude::ROUND_UP,
        "round.downward" => Latitude::ROUND_DOWN,
        _ => return None,
    })
}

/// The operation that it is in the default environment, if the call has the operands of that.
fn plain_op(name: &str, call: &Call, count: usize) -> Decoded<Op> {
    use Intrinsic::*;
    let floats = |wanted: usize| {
        call.floats::<1>()?;
        require(count == wanted && (0..count).all(|index| call.like_result(index).is_ok()))
    };
    if let Some(op) = FloatOp::from_name(name).filter(|&op| op != FloatOp::Mod) {
        return floats(2).map(|()| Op::Float(op));
    }
    if let Some(op) = CastOp::from_name(name) {
        match op {
            CastOp::FpTrunc | CastOp::FpExt => call.floats::<1>().and(call.float_bits(call.result)),
            CastOp::FpToSi | CastOp::FpToUi => call.floats::<1>().and(call.int_bits(call.result)),
            _ => require(matches!(op, CastOp::SiToFp | CastOp::UiToFp))
                .and(call.ints::<1>())
                .and(call.float_bits(call.result)),
        }?;
        return Ok(Op::Cast(op));
    }
    if matches!(name, "fcmp" | "fcmps") {
        return call.floats::<2>().and(Ok(Op::FCmp(listed(FloatPredicate::from_name(call.text(2)?))?)));
    }
    let intrinsic = listed(Intrinsic::from_name(name))?;
    match intrinsic {
        Fma | FMulAdd => floats(3),
        MinNum | MaxNum | Minimum | Maximum | Pow | Atan2 => floats(2),
        Ldexp | Powi => call.floats::<1>().and(call.ints_beside(1)).map(|_| ()),
        Sqrt | Floor | Ceil | Trunc | Round | RoundEven | Rint | NearbyInt => floats(1),
        _ => require(matches!(
            intrinsic,
            Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Exp | Exp2 | Log | Log2 | Log10
        ))
        .and(floats(1)),
    }?;
    Ok(Op::Intrinsic(intrinsic))
}

impl Lowering<'_> {
    pub(super) fn constrained(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        let count = (0..call.len()).take_while(|&index| call.value(index).is_ok()).count();
        let (mut op, mut direction) = (plain_op(name, call, count)?, Latitude::empty());
        for index in count..call.len() {
            match call.text(index)? {
                // A run has the default environment, and nothing in it reads the flags.
                "round.dynamic" | "fpexcept.strict" => self.gap(Gap::FloatEnvironment),
                text if text.starts_with("round.") => direction = listed(rounding(text))?,
                _ => {}
            }
        }
        if matches!(op, Op::Intrinsic(Intrinsic::Rint | Intrinsic::NearbyInt)) && !direction.is_empty() {
            op = Op::Intrinsic(match direction {
                Latitude::ROUND_UP => Intrinsic::Ceil,
                Latitude::ROUND_DOWN => Intrinsic::Floor,
                _ => Intrinsic::Trunc,
            });
        }
        self.rounding(direction, op, call, count)
    }

    /// `op` on the first `count` operands of the call, rounded in this direction.
    pub(super) fn rounding(&mut self, direction: Latitude, op: Op, call: &Call, count: usize) -> Decoded<Span> {
        let Operation { data, operands, args } = call.operation;
        let operation =
            Operation { data: &InstData { op, ..*data }, operands: &operands[..count], args: &args[..count] };
        let usual = self.tables.body.modes;
        self.tables.body.modes = usual.rounding(direction);
        let result = match op {
            Op::Float(op) => Ok(self.float_arithmetic(op, operation)),
            Op::FCmp(predicate) => Ok(self.fcmp(predicate, operation)),
            Op::Cast(op) => self.cast(op, operation),
            Op::Intrinsic(intrinsic) => self.bare_intrinsic(intrinsic, operation),
            _ => Ok(Span::default()),
        };
        self.tables.body.modes = usual;
        Ok(result?)
    }
}
