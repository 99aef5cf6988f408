//! Bit fields, bit searches, clamps and arithmetic with a second result.

use passproof_ir::{Flags, IntPredicate, Intrinsic};

use crate::lower::Lowering;
use crate::lower::code::Code;
use crate::lower::instruction::Operation;
use crate::primitive::{Binary, Test, Unary, Word};
use crate::program::{Damage, Slot, Span, Ub};

impl Lowering<'_> {
    pub(super) fn shader_integer(&mut self, intrinsic: Intrinsic, operation: Operation) -> Option<Span> {
        use Intrinsic::*;
        let (args, code) = (operation.args, &mut self.code);
        Some(match intrinsic {
            Abs if operation.data.flags.contains(Flags::NSW) => {
                for a in code.slots(args[0]) {
                    let least = code.like(a, u128::sign(code.width(a)));
                    code.forbid(Ub::Wrap, Test::Eq, a, least);
                }
                return None;
            }
            SSign => code.lanewise([args[0]], |code, [a]| {
                let [least, most] = [u128::MAX, 1].map(|bound| code.like(a, bound));
                code.clamp(true, a, least, most)
            }),
            SClamp | UClamp => code.lanewise([args[0], args[1], args[2]], |code, [a, least, most]| {
                let result = code.clamp(intrinsic == SClamp, a, least, most);
                code.damage_if(
                    Damage::Unspecified,
                    result,
                    if intrinsic == SClamp { Test::Slt } else { Test::Ult },
                    most,
                    least,
                )
            }),
            FindILsb => code.lanewise([args[0]], |code, [a]| {
                let (is_zero, none) = (code.compare_with(Test::Eq, a, 0), code.like(a, u128::MAX));
                let lowest = code.unary(Unary::TrailingZeros, a);
                code.select(is_zero, none, lowest)
            }),
            FindUMsb => code.lanewise([args[0]], |code, [a]| code.highest_one(a)),
            FindSMsb => code.lanewise([args[0]], |code, [a]| {
                let unlike_sign = code.unlike_sign(a);
                code.highest_one(unlike_sign)
            }),
            BitFieldInsert => {
                code.lanewise([args[0], args[1], args[2], args[3]], |code, [base, new, offset, count]| {
                    code.in_field(base, offset, count, |code, offset, count| {
                        let ones = code.low_ones(count);
                        let (mask, new) =
                            (code.binary(Binary::Shl, ones, offset), code.binary(Binary::Shl, new, offset));
                        let outside = code.binary_with(Binary::Xor, mask, u128::MAX);
                        let (kept, field) =
                            (code.binary(Binary::And, base, outside), code.binary(Binary::And, new, mask));
                        code.binary(Binary::Or, kept, field)
                    })
                })
            }
            BitFieldSExtract | BitFieldUExtract => {
                code.lanewise([args[0], args[1], args[2]], |code, [base, offset, count]| {
                    code.in_field(base, offset, count, |code, offset, count| {
                        let (lowered, ones) = (code.binary(Binary::LShr, base, offset), code.low_ones(count));
                        let field = code.binary(Binary::And, lowered, ones);
                        if intrinsic == BitFieldSExtract { code.sign_extend_field(field, ones) } else { field }
                    })
                })
            }
            AddCarry | SubBorrow | UMulExtended | SMulExtended => {
                let op = match intrinsic {
                    AddCarry => Binary::Add,
                    SubBorrow => Binary::Sub,
                    _ => Binary::Mul,
                };
                let low = code.lanewise([args[0], args[1]], |code, [a, b]| code.binary(op, a, b));
                let high = code.lanewise([args[0], args[1]], |code, [a, b]| code.second_result(intrinsic, a, b));
                self.concatenate(&[low, high])
            }
            _ => return None,
        })
    }
}

impl Code<'_> {
    fn clamp(&mut self, signed: bool, a: Slot, least: Slot, most: Slot) -> Slot {
        let (above, below) =
            if signed { (IntPredicate::Sgt, IntPredicate::Slt) } else { (IntPredicate::Ugt, IntPredicate::Ult) };
        let raised = self.first_if(above, a, least);
        self.first_if(below, raised, most)
    }

    /// The number of the highest bit that is set, or -1.
    pub fn highest_one(&mut self, a: Slot) -> Slot {
        let (top, zeros) = (self.like(a, u128::from(self.width(a)) - 1), self.unary(Unary::LeadingZeros, a));
        self.binary(Binary::Sub, top, zeros)
    }

    pub fn low_ones(&mut self, count: Slot) -> Slot {
        let one = self.like(count, 1);
        let next = self.binary(Binary::Shl, one, count);
        self.binary(Binary::Sub, next, one)
    }

    /// `ones` covers the field, which may have no bits.
    pub fn sign_extend_field(&mut self, field: Slot, ones: Slot) -> Slot {
        let below_sign = self.binary_with(Binary::LShr, ones, 1);
        let sign = self.binary(Binary::Xor, ones, below_sign);
        let flipped = self.binary(Binary::Xor, field, sign);
        self.binary(Binary::Sub, flipped, sign)
    }

    /// `operate` on an offset and count as wide as `base`. Its result is unspecified if the field does not fit.
    fn in_field(
        &mut self,
        base: Slot,
        offset: Slot,
        count: Slot,
        operate: impl FnOnce(&mut Self, Slot, Slot) -> Slot,
    ) -> Slot {
        let bits = self.width(base);
        let [start, len] = [offset, count].map(|number| self.resize(false, number, bits));
        let (result, end) = (operate(self, start, len), self.binary(Binary::Add, start, len));
        // The result may be a slot that the tests below still need.
        self.begin_instruction();
        [offset, count, end]
            .into_iter()
            .fold(result, |result, number| self.damage_above(Damage::Unspecified, result, number, bits.into()))
    }

    /// The carry, the borrow or the upper half of the product.
    fn second_result(&mut self, intrinsic: Intrinsic, a: Slot, b: Slot) -> Slot {
        let bits = self.width(a);
        let wide = match intrinsic {
            Intrinsic::AddCarry => self.compare(Test::UAddOverflows, a, b),
            Intrinsic::SubBorrow => self.compare(Test::Ult, a, b),
            _ => self.high_product(intrinsic == Intrinsic::SMulExtended, [a, b]),
        };
        self.resize(false, wide, bits)
    }
}
