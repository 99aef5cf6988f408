//! Conditions on two scalars.

use passproof_ir::{FloatPredicate, IntPredicate};

use super::int::magnitude;
use super::{Format, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Eq,
    Ne,
    Ult,
    Ule,
    Slt,
    Sle,
    /// Some bit is set in both.
    Overlap,
    UAddOverflows,
    SAddOverflows,
    SSubOverflows,
    UMulOverflows,
    SMulOverflows,
    Float(FloatPredicate),
    /// The float `a` is in one of the [`classes`](super::classes) that the low ten bits of `b` name.
    Class,
}

impl Test {
    /// The test for a predicate, and whether it takes the operands the other way round.
    pub fn of(predicate: IntPredicate) -> (Test, bool) {
        match predicate {
            IntPredicate::Eq => (Test::Eq, false),
            IntPredicate::Ne => (Test::Ne, false),
            IntPredicate::Ult | IntPredicate::Ugt => (Test::Ult, predicate == IntPredicate::Ugt),
            IntPredicate::Ule | IntPredicate::Uge => (Test::Ule, predicate == IntPredicate::Uge),
            IntPredicate::Slt | IntPredicate::Sgt => (Test::Slt, predicate == IntPredicate::Sgt),
            IntPredicate::Sle | IntPredicate::Sge => (Test::Sle, predicate == IntPredicate::Sge),
        }
    }
    #[inline(always)]
    pub fn holds<W: Word>(self, bits: u8, a: W, b: W) -> bool {
        let (mask, sign) = (W::mask(bits), W::sign(bits));
        match self {
            Test::Eq => a == b,
            Test::Ne => a != b,
            Test::Ult => a < b,
            Test::Ule => a <= b,
            Test::Slt => (a ^ sign) < (b ^ sign),
            Test::Sle => (a ^ sign) <= (b ^ sign),
            Test::Overlap => !(a & b).is_zero(),
            Test::UAddOverflows => (a.wrapping_add(&b) & mask) < a,
            Test::SAddOverflows => !(!(a ^ b) & (a ^ a.wrapping_add(&b)) & sign).is_zero(),
            Test::SSubOverflows => !((a ^ b) & (a ^ a.wrapping_sub(&b)) & sign).is_zero(),
            Test::UMulOverflows => exceeds(bits, a, b, mask),
            Test::SMulOverflows => {
                let limit = if (a ^ b) >= sign { sign } else { sign - W::one() };
                exceeds(bits, magnitude(bits, a), magnitude(bits, b), limit)
            }
            Test::Float(predicate) => {
                let (a, b) = (Format(bits).order(a.low()), Format(bits).order(b.low()));
                let infinity = Format(bits).infinity() as i64;
                let unordered = (a.abs() > infinity) | (b.abs() > infinity);
                let wanted = |outcome: u8| predicate as u8 & outcome != 0;
                if unordered {
                    wanted(8)
                } else {
                    ((a == b) & wanted(1)) | ((a > b) & wanted(2)) | ((a < b) & wanted(4))
                }
            }
            Test::Class => u64::from(Format(bits).class(a.low())) & b.low() != 0,
        }
    }
}

#[inline(always)]
fn exceeds<W: Word>(bits: u8, a: W, b: W, limit: W) -> bool {
    if bits <= 32 {
        u64::from(a.low() as u32) * u64::from(b.low() as u32) > limit.low()
    } else {
        a.checked_mul(&b).is_none_or(|product| product > limit)
    }
}
