//! LLVM's integer intrinsics.

use passproof_ir::{IntPredicate, Intrinsic};

use super::Lowering;
use super::code::Code;
use super::instruction::Operation;
use crate::primitive::{Binary, Test, Unary, Word};
use crate::program::{Damage, Slot, Span};

impl Lowering<'_> {
    /// `None` if it is not one of them.
    pub(super) fn integer_intrinsic(&mut self, intrinsic: Intrinsic, operation: Operation) -> Option<Span> {
        use Intrinsic::*;
        let (args, to_bits) = (operation.args, self.bits(operation.data.ty));
        // `abs`, `ctlz` and `cttz` have an operand that makes their edge case poison.
        let edge_is_poison = operation.operands.get(1).is_some_and(|&flag| self.module.bits_of(flag) == Some(1));
        let code = &mut self.code;
        Some(match intrinsic {
            Abs => code.lanewise([args[0]], |code, [a]| {
                let zero = code.like(a, 0);
                let (negative, negated) = (code.compare(Test::Slt, a, zero), code.binary(Binary::Sub, zero, a));
                let result = code.select(negative, negated, a);
                if edge_is_poison {
                    code.damage_if_constant(Damage::Poison, result, Test::Eq, a, u128::sign(to_bits))
                } else {
                    result
                }
            }),
            Ctpop | Ctlz | Cttz | Bswap | BitReverse => code.lanewise([args[0]], |code, [a]| {
                let op = match intrinsic {
                    Ctpop => Unary::CountOnes,
                    Ctlz => Unary::LeadingZeros,
                    Cttz => Unary::TrailingZeros,
                    Bswap => Unary::ReverseBytes,
                    _ => Unary::ReverseBits,
                };
                let result = code.unary(op, a);
                let result = code.resize(false, result, to_bits);
                if edge_is_poison { code.damage_if_constant(Damage::Poison, result, Test::Eq, a, 0) } else { result }
            }),
            SMin => code.lanewise([args[0], args[1]], |code, [a, b]| code.first_if(IntPredicate::Slt, a, b)),
            SMax => code.lanewise([args[0], args[1]], |code, [a, b]| code.first_if(IntPredicate::Sgt, a, b)),
            UMin => code.lanewise([args[0], args[1]], |code, [a, b]| code.first_if(IntPredicate::Ult, a, b)),
            UMax => code.lanewise([args[0], args[1]], |code, [a, b]| code.first_if(IntPredicate::Ugt, a, b)),
            SCmp | UCmp => code.lanewise([args[0], args[1]], |code, [a, b]| {
                let less = if intrinsic == SCmp { Test::Slt } else { Test::Ult };
                let [above, below] = [(b, a), (a, b)].map(|(a, b)| {
                    let holds = code.compare(less, a, b);
                    code.resize(false, holds, to_bits)
                });
                code.binary(Binary::Sub, above, below)
            }),
            Fshl | Fshr => code.lanewise([args[0], args[1], args[2]], |code, [high, low, amount]| {
                let (width, by) =
                    (code.like(amount, to_bits.into()), code.binary_with(Binary::URem, amount, to_bits.into()));
                let rest = code.binary(Binary::Sub, width, by);
                let (left, right) = if intrinsic == Fshl { (by, rest) } else { (rest, by) };
                let (high, low) = (code.binary(Binary::Shl, high, left), code.binary(Binary::LShr, low, right));
                code.binary(Binary::Or, high, low)
            }),
            SAddSat | UAddSat | SSubSat | USubSat | SShlSat | UShlSat => {
                code.lanewise([args[0], args[1]], |code, [a, b]| code.saturating(intrinsic, a, b))
            }
            SAddOverflow | UAddOverflow | SSubOverflow | USubOverflow | SMulOverflow | UMulOverflow => {
                let (op, overflows) = overflowing(intrinsic);
                let results = code.lanewise([args[0], args[1]], |code, [a, b]| code.binary(op, a, b));
                let flags = code.lanewise([args[0], args[1]], |code, [a, b]| code.compare(overflows, a, b));
                self.concatenate(&[results, flags])
            }
            _ => return None,
        })
    }
}

/// The operation of an intrinsic that watches for overflow, and the test for it.
fn overflowing(intrinsic: Intrinsic) -> (Binary, Test) {
    use Intrinsic::*;
    match intrinsic {
        SAddOverflow | SAddSat => (Binary::Add, Test::SAddOverflows),
        UAddOverflow | UAddSat => (Binary::Add, Test::UAddOverflows),
        SSubOverflow | SSubSat => (Binary::Sub, Test::SSubOverflows),
        USubOverflow | USubSat => (Binary::Sub, Test::Ult),
        SMulOverflow => (Binary::Mul, Test::SMulOverflows),
        _ => (Binary::Mul, Test::UMulOverflows),
    }
}

impl Code<'_> {
    fn saturating(&mut self, intrinsic: Intrinsic, a: Slot, b: Slot) -> Slot {
        use Intrinsic::*;
        let (bits, shifts) = (self.width(a), matches!(intrinsic, SShlSat | UShlSat));
        let (result, overflows) = if shifts {
            let shifted = self.binary(Binary::Shl, a, b);
            let undone = self.binary(if intrinsic == SShlSat { Binary::AShr } else { Binary::LShr }, shifted, b);
            (shifted, self.compare(Test::Ne, undone, a))
        } else {
            let (op, test) = overflowing(intrinsic);
            (self.binary(op, a, b), self.compare(test, a, b))
        };
        let limit = match intrinsic {
            UAddSat | UShlSat => self.like(a, u128::MAX),
            USubSat => self.like(a, 0),
            // A signed result overflows away from zero on the side of `a`.
            _ => {
                let signs = self.binary_with(Binary::AShr, a, u128::from(bits) - 1);
                self.binary_with(Binary::Xor, signs, u128::sign(bits) - 1)
            }
        };
        let result = self.select(overflows, limit, result);
        if shifts { self.damage_above(Damage::Poison, result, b, u128::from(bits) - 1) } else { result }
    }
}
