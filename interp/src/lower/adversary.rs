//! Float arithmetic as an unfriendly compiler would emit it. Each freedom is taken once, in the steps themselves, so the
//! program has one of the behaviours that its module allows.

use super::code::Code;
use crate::primitive::{Binary, Conversion, FloatFn, Format, Test, classes};
use crate::program::{Latitude, Slot, Step};

const FUSES: Latitude = Latitude::CONTRACT.union(Latitude::REGROUP);

impl Code<'_> {
    /// `op` on its operands, with those of its freedoms taken that the adversary is after.
    pub(super) fn unfriendly(&mut self, op: FloatFn, latitude: Latitude, mut operands: [Slot; 3]) -> Slot {
        let (taken, bits) = (latitude & self.freedoms, self.width(operands[0]));
        let narrows = taken.contains(Latitude::HALF_PRECISION) && bits == 32;
        let mut modes = latitude;
        if taken.contains(Latitude::ROUNDING) {
            modes = (modes - Latitude::ROUNDING) | Latitude::TOWARD_ZERO;
        }
        for operand in &mut operands[..op.arity()] {
            *operand = if narrows { self.through_half(*operand) } else { *operand };
            *operand = self.replaced(taken, Latitude::DENORMALS, *operand, classes::DENORMAL);
        }
        let mut result =
            self.rewritten(op, taken, modes, operands).unwrap_or_else(|| self.float_step(op, modes, operands));
        if narrows {
            result = self.through_half(result);
        }
        if taken.contains(Latitude::APPROXIMATE) && matches!(op, FloatFn::Div | FloatFn::Sqrt) {
            let (is_normal, off) =
                (self.compare_with(Test::Class, result, 1 << 3 | 1 << 8), self.binary_with(Binary::Xor, result, 1));
            // Hardware is exact where the result is a power of two, and expansions of integer division rely on that.
            let is_inexact = self.compare_with(Test::Overlap, result, Format(bits).fraction().into());
            let errs = self.binary(Binary::And, is_normal, is_inexact);
            result = self.select(errs, off, result);
        }
        result = self.replaced(taken, Latitude::DENORMALS, result, classes::DENORMAL);
        result = self.replaced(taken, Latitude::SPECIALS, result, classes::NAN | classes::INFINITE);
        if taken.contains(Latitude::ZERO_SIGN) {
            let (is_zero, flipped) =
                (self.compare_with(Test::Class, result, classes::ZERO.into()), self.negated(result));
            result = self.select(is_zero, flipped, result);
        }
        result
    }

    /// If `freedom` is taken, a zero of the same sign in place of a float of these classes.
    fn replaced(&mut self, taken: Latitude, freedom: Latitude, a: Slot, classes: u16) -> Slot {
        if !taken.contains(freedom) {
            return a;
        }
        let zero = self.binary_with(Binary::And, a, Format(self.width(a)).sign().into());
        let is_among = self.compare_with(Test::Class, a, classes.into());
        self.select(is_among, zero, a)
    }

    fn through_half(&mut self, a: Slot) -> Slot {
        [16, 32].into_iter().fold(a, |a, bits| self.convert(Conversion::FloatToFloat, Latitude::empty(), a, bits))
    }

    /// The operands of the `wanted` operation that computed `slot` in this block, if that has one of these freedoms.
    fn computed_by(&self, slot: Slot, wanted: FloatFn, freedoms: Latitude) -> Option<[Slot; 2]> {
        let first = self.program.blocks.last().map_or(0, |block| block.steps.end as usize);
        self.program.steps[first..].iter().rev().take(256).find_map(|step| match *step {
            Step::Float { op, latitude, to, a, b, .. }
                if to == slot && op == wanted && latitude.intersects(freedoms) =>
            {
                Some([a, b])
            }
            _ => None,
        })
    }

    fn rewritten(&mut self, op: FloatFn, taken: Latitude, modes: Latitude, [a, b, c]: [Slot; 3]) -> Option<Slot> {
        use FloatFn::*;
        let product = |code: &Self, slot| code.computed_by(slot, Mul, FUSES).filter(|_| taken.intersects(FUSES));
        let (op, operands) = match op {
            Add | Sub if let Some([x, y]) = product(self, a) => {
                (Fma, [x, y, if op == Sub { self.negated(b) } else { b }])
            }
            Add | Sub if let Some([x, y]) = product(self, b) => {
                (Fma, [if op == Sub { self.negated(x) } else { x }, y, a])
            }
            Add | Mul if taken.contains(Latitude::REGROUP) => {
                let inner = |slot| self.computed_by(slot, op, Latitude::REGROUP);
                let ([x, y], z) = inner(a).zip(Some(b)).or(inner(b).zip(Some(a)))?;
                (op, [x, self.float_step(op, modes, [y, z, y]), x])
            }
            Fma if taken.intersects(FUSES) => (Add, [self.float_step(Mul, modes, [a, b, a]), c, c]),
            Div if taken.intersects(Latitude::RECIPROCAL | Latitude::REGROUP) => {
                let one = self.float_like(a, 1.0);
                (Mul, [a, self.float_step(Div, modes, [one, b, one]), a])
            }
            _ => return None,
        };
        Some(self.float_step(op, modes, operands))
    }
}
