//! Integer arithmetic and comparison.

use passproof_ir::{Flags, IntOp, IntPredicate};

use super::code::Code;
use super::{Lowering, Result};
use crate::primitive::{Binary, Test, Word};
use crate::program::{Damage, Slot, Span, Ub};

impl Lowering<'_> {
    pub(super) fn integer(&mut self, op: IntOp, flags: Flags, a: Span, b: Span) -> Span {
        let damage = self.damage();
        self.code.lanewise([a, b], |code, [a, b]| code.integer(op, flags, damage, a, b))
    }

    pub(super) fn negate(&mut self, flags: Flags, a: Span) -> Span {
        let damage = self.damage();
        self.code.lanewise([a], |code, [a]| {
            let zero = code.like(a, 0);
            code.integer(IntOp::Sub, flags, damage, zero, a)
        })
    }

    pub(super) fn icmp(&mut self, predicate: IntPredicate, flags: Flags, a: Span, b: Span) -> Result<Span> {
        if self.code.scalar(a, 0).object.is_some() {
            return self.compare_pointers(predicate, a, b);
        }
        Ok(self.code.lanewise([a, b], |code, [a, b]| {
            let result = code.icmp(predicate, a, b);
            if !flags.contains(Flags::SAMESIGN) {
                return result;
            }
            let signs = code.binary(Binary::Xor, a, b);
            code.damage_if_constant(Damage::Poison, result, Test::Slt, signs, 0)
        }))
    }
}

impl Code<'_> {
    /// One lane of an integer instruction. `damage` is what the dialect makes of an undefined result.
    pub fn integer(&mut self, op: IntOp, flags: Flags, damage: Damage, a: Slot, b: Slot) -> Slot {
        let wrapping = |code: &mut Self, op, signed, unsigned| {
            let mut result = code.binary(op, a, b);
            for (flag, test) in [(Flags::NSW, signed), (Flags::NUW, unsigned)] {
                if flags.contains(flag) {
                    result = code.must_not_wrap(damage, result, test, a, b);
                }
            }
            result
        };
        match op {
            IntOp::Add => wrapping(self, Binary::Add, Test::SAddOverflows, Test::UAddOverflows),
            IntOp::Sub => wrapping(self, Binary::Sub, Test::SSubOverflows, Test::Ult),
            IntOp::Mul => wrapping(self, Binary::Mul, Test::SMulOverflows, Test::UMulOverflows),
            IntOp::UDiv | IntOp::SDiv | IntOp::URem | IntOp::SRem | IntOp::SMod => self.divide(op, flags, damage, a, b),
            IntOp::Shl => self.shift(Binary::Shl, flags, damage, a, b),
            IntOp::LShr => self.shift(Binary::LShr, flags, damage, a, b),
            IntOp::AShr => self.shift(Binary::AShr, flags, damage, a, b),
            IntOp::And => self.binary(Binary::And, a, b),
            IntOp::Xor => self.binary(Binary::Xor, a, b),
            IntOp::Or => {
                let result = self.binary(Binary::Or, a, b);
                if flags.contains(Flags::DISJOINT) {
                    self.damage_if(damage, result, Test::Overlap, a, b)
                } else {
                    result
                }
            }
        }
    }

    /// Wrapping against a flag is poison in LLVM, and undefined behaviour in SPIR-V.
    fn must_not_wrap(&mut self, damage: Damage, result: Slot, test: Test, a: Slot, b: Slot) -> Slot {
        if damage == Damage::Poison {
            return self.damage_if(damage, result, test, a, b);
        }
        self.forbid(Ub::Wrap, test, a, b);
        result
    }

    fn divide(&mut self, op: IntOp, flags: Flags, damage: Damage, a: Slot, b: Slot) -> Slot {
        let signed = !matches!(op, IntOp::UDiv | IntOp::URem);
        let zero = self.like(b, 0);
        self.forbid(Ub::DivisionByZero, Test::Eq, b, zero);
        if signed {
            // A poison dividend is harmless unless the divisor is -1.
            let by_minus_one = self.compare_with(Test::Eq, b, u128::MAX);
            let at_risk = self.select(by_minus_one, a, zero);
            let least = self.like(a, u128::sign(self.width(a)));
            self.forbid(Ub::DivisionOverflow, Test::Eq, at_risk, least);
        }
        let (quotient, remainder) = if signed { (Binary::SDiv, Binary::SRem) } else { (Binary::UDiv, Binary::URem) };
        if matches!(op, IntOp::UDiv | IntOp::SDiv) {
            let result = self.binary(quotient, a, b);
            if !flags.contains(Flags::EXACT) {
                return result;
            }
            let left = self.binary(remainder, a, b);
            return self.damage_if(damage, result, Test::Ne, left, zero);
        }
        let result = self.binary(remainder, a, b);
        if op == IntOp::SMod && !self.program.rules.relaxed_floats {
            let (signs, is_left) = (self.binary(Binary::Xor, result, b), self.is_nonzero(result));
            let (has_other_sign, moved) = (self.compare(Test::Slt, signs, zero), self.binary(Binary::Add, result, b));
            let moves = self.binary(Binary::And, has_other_sign, is_left);
            return self.select(moves, moved, result);
        }
        if !signed || !self.program.rules.relaxed_floats {
            return result;
        }
        // Vulkan defines signed remainders only of operands that are not negative, where its two kinds agree.
        let signs = self.binary(Binary::Or, a, b);
        self.damage_if(damage, result, Test::Slt, signs, zero)
    }

    fn shift(&mut self, op: Binary, flags: Flags, damage: Damage, a: Slot, amount: Slot) -> Slot {
        let bits = self.width(a);
        let by = self.resize(false, amount, bits);
        let mut result = self.binary(op, a, by);
        for (flag, undo) in [(Flags::NSW, Binary::AShr), (Flags::NUW, Binary::LShr), (Flags::EXACT, Binary::Shl)] {
            if flags.contains(flag) {
                let undone = self.binary(undo, result, by);
                result = self.must_not_wrap(damage, result, Test::Ne, undone, a);
            }
        }
        self.damage_above(damage, result, amount, u128::from(bits) - 1)
    }
}
