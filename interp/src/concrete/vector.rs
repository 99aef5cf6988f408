//! The steps that only compute, as loops over all lanes that compile to vector instructions.
//!
//! This is the interpreter's inner loop. It touches nothing but the registers and calls nothing, so that all it needs
//! stays in the processor's registers; whatever takes more is handed back to [`Run`](super::run::Run).

use passproof_ir::FloatPredicate;

use super::run::{Marks, blend, mask_of};
use crate::primitive::{Binary, Conversion, FloatFn, Test, Word, resize};
use crate::program::{Damage, Latitude, Move, Slot, Step};

/// Runs `$body` with `$name` as a constant for each listed case, so that each gets a loop of its own.
macro_rules! specialise {
    ($value:expr, $name:ident: $type:ty = [$($case:path),*], $body:expr, $otherwise:expr) => {
        match $value {
            $($case => {
                const $name: $type = $case;
                $body
            })*
            _ => $otherwise,
        }
    };
}
pub(super) use specialise;

/// What is left to do of a step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Left {
    Nothing,
    /// The bits are computed, and poison is passed on, but not which bits are unspecified.
    Mending,
    Everything,
}

pub(super) struct Registers<'a, W, const L: usize> {
    pub bits: &'a mut [[W; L]],
    pub marks: &'a mut [Marks],
    /// The active lanes, and whether they are all that matter.
    pub mask: u64,
    pub whole: bool,
    /// Whether every float result needs mending.
    pub latitude: bool,
    /// A float operation with any of these does not round as the processor does.
    pub modes: Latitude,
}

impl<W: Word, const L: usize> Registers<'_, W, L> {
    #[inline(always)]
    pub fn execute(&mut self, step: &Step) -> Left {
        use Binary::*;
        match *step {
            Step::Binary { op, bits, to, a, b } => specialise!(
                op,
                OP: Binary = [Add, Sub, Mul, Shl, LShr, AShr, And, Or, Xor],
                self.map(to, [a, b], |[a, b]| OP.apply(bits, a, b)),
                Left::Everything
            ),
            Step::Resize { signed, bits, to_bits, to, a } => self.map(to, [a], |[a]| resize(signed, bits, to_bits, a)),
            Step::Compare { test, bits, to, a, b } => {
                let holds = self.test(test, bits, a, b);
                for (lane, result) in self.bits[to.index()].iter_mut().enumerate() {
                    *result = W::of(holds >> lane & 1);
                }
                self.mark(to, self.marks[a.index()] | self.marks[b.index()])
            }
            Step::Select { to, condition, a, b } => self.select(to, condition, a, b),
            Step::Float { latitude, .. } | Step::Convert { latitude, .. } if latitude.intersects(self.modes) => {
                Left::Everything
            }
            Step::Float { op, bits, to, a, b, c, .. } => self.float(op, bits, to, [a, b, c]),
            Step::Convert { conversion, bits: 32, to_bits: 32, to, a, .. } if !self.latitude => {
                const TO_FLOAT: Conversion = Conversion::IntToFloat { signed: true };
                const TO_INT: Conversion = Conversion::FloatToInt { signed: true };
                specialise!(
                    conversion,
                    KIND: Conversion = [TO_FLOAT, TO_INT],
                    self.map(to, [a], |[a]| W::narrow(KIND.apply(32, 32, u128::from(a.low() as u32)))),
                    Left::Everything
                )
            }
            Step::Forbid { test: Test::Eq, bits, a, b, .. } if self.is_definite(a) && self.is_definite(b) => {
                if self.test(Test::Eq, bits, a, b) & self.mask == 0 { Left::Nothing } else { Left::Everything }
            }
            Step::DamageIf { damage, test, bits, to, a, b } => {
                let holds = self.test(test, bits, a, b) & self.mask;
                let open = (self.marks[a.index()].open | self.marks[b.index()].open) & self.mask;
                if holds | open == 0 {
                    return Left::Nothing;
                }
                if open != 0 || damage != Damage::Poison {
                    return Left::Everything;
                }
                self.marks[to.index()].poison |= holds;
                Left::Nothing
            }
            Step::Move(step) => self.assign(step),
            Step::RequireDefined { a } if self.is_definite(a) => Left::Nothing,
            _ => Left::Everything,
        }
    }

    #[inline(always)]
    fn is_definite(&self, slot: Slot) -> bool {
        let Marks { poison, open } = self.marks[slot.index()];
        (poison | open) & self.mask == 0
    }

    #[inline(always)]
    fn mark(&mut self, to: Slot, marks: Marks) -> Left {
        self.marks[to.index()] = marks;
        if marks.open & self.mask == 0 { Left::Nothing } else { Left::Mending }
    }

    /// Computes all lanes of `to`, which is always a newer slot than its operands.
    #[inline(always)]
    pub fn map<const N: usize>(&mut self, to: Slot, operands: [Slot; N], function: impl Fn([W; N]) -> W) -> Left {
        let (older, newer) = self.bits.split_at_mut(to.index());
        let mut rows = [&older[operands[0].index()]; N];
        let mut marks = Marks::default();
        for (row, operand) in rows.iter_mut().zip(operands) {
            *row = &older[operand.index()];
            marks = marks | self.marks[operand.index()];
        }
        for (lane, result) in newer[0].iter_mut().enumerate() {
            *result = function(std::array::from_fn(|operand| rows[operand][lane]));
        }
        self.mark(to, marks)
    }

    /// The lanes in which the test holds of the bits, whether or not they are specified.
    #[inline(always)]
    pub fn test(&self, test: Test, bits: u8, a: Slot, b: Slot) -> u64 {
        use Test::*;
        let (x, y) = (&self.bits[a.index()], &self.bits[b.index()]);
        specialise!(
            test,
            TEST: Test = [Eq, Ne, Ult, Ule, Slt, Sle, Overlap, UAddOverflows, SAddOverflows, SSubOverflows, UMulOverflows, SMulOverflows, Class],
            mask_of::<L>(|lane| TEST.holds(bits, x[lane], y[lane])),
            {
                let predicate = if let Float(predicate) = test { predicate } else { FloatPredicate::False };
                mask_of::<L>(|lane| Float(predicate).holds(bits, x[lane], y[lane]))
            }
        )
    }

    #[inline(always)]
    fn select(&mut self, to: Slot, condition: Slot, a: Slot, b: Slot) -> Left {
        let left = self.map(to, [condition, a, b], |[condition, a, b]| if condition.is_zero() { b } else { a });
        if self.marks[to.index()].poison != 0 {
            let [decider, if_true, if_false] = [condition, a, b].map(|slot| self.marks[slot.index()]);
            let chosen = mask_of::<L>(|lane| !self.bits[condition.index()][lane].is_zero());
            let passed_on = if_true.poison & chosen | if_false.poison & !chosen;
            self.marks[to.index()].poison = decider.poison | passed_on & !decider.open;
        }
        left
    }

    #[inline(always)]
    fn float(&mut self, op: FloatFn, bits: u8, to: Slot, [a, b, c]: [Slot; 3]) -> Left {
        use FloatFn::*;
        let left = match op {
            Identity => self.map(to, [a], |[a]| a),
            _ if bits != 32 => return Left::Everything,
            Fma => self.map(to, [a, b, c], |[a, b, c]| W::of(Fma.apply(32, a.low(), b.low(), c.low()))),
            _ => specialise!(
                op,
                OP: FloatFn = [Add, Sub, Mul, Div],
                self.map(to, [a, b], |[a, b]| W::of(OP.apply(32, a.low(), b.low(), 0))),
                return Left::Everything
            ),
        };
        if self.latitude { Left::Mending } else { left }
    }

    #[inline(always)]
    pub fn assign(&mut self, Move { to, from }: Move) -> Left {
        let Ok([to_bits, from_bits]) = self.bits.get_disjoint_mut([to.index(), from.index()]) else {
            return Left::Nothing;
        };
        blend(to_bits, self.mask, self.whole, |lane, _| from_bits[lane]);
        let (mut new, mask) = (self.marks[from.index()], self.mask);
        if L > 1 && !self.whole {
            let old = self.marks[to.index()];
            new = Marks { poison: old.poison & !mask | new.poison & mask, open: old.open & !mask | new.open & mask };
        }
        self.mark(to, new)
    }
}
