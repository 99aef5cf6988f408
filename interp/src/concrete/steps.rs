//! The steps that compute. The usual ones are loops over all lanes, which compile to vector instructions; lanes with
//! unspecified bits are then mended one by one.

use passproof_ir::FloatPredicate;

use super::partial::{self, Partial};
use super::run::{Marks, Run, mask_of};
use super::{Halt, lanes_of, latitude};
use crate::primitive::{Binary, Conversion, FloatFn, Format, Test, Unary, Word, resize};
use crate::program::{Damage, Fault, Latitude, Slot, Step};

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

impl<W: Word, const L: usize> Run<'_, '_, W, L> {
    #[inline(always)]
    pub fn execute(&mut self, number: u32, step: &Step) {
        match *step {
            Step::Binary { op, bits, to, a, b } => self.binary(op, bits, to, a, b),
            Step::Resize { signed, bits, to_bits, to, a } => {
                self.map(to, [a], |[a]| resize(signed, bits, to_bits, a));
                self.mend(to, |run, lane| partial::resized(signed, bits, to_bits, run.partial(a, lane)));
            }
            Step::Compare { test, bits, to, a, b } => self.compare(test, bits, to, a, b),
            Step::Select { to, condition, a, b } => self.select(to, condition, a, b),
            Step::Float { op, latitude, bits, to, a, b, c } => self.float(op, latitude, bits, to, [a, b, c]),
            Step::Spoil { damage, test, bits, to, a, b } => {
                let (holds, unsure) = self.test(test, bits, a, b);
                if (holds | unsure) & self.mask != 0 {
                    self.spoil(damage, to, holds & self.mask, unsure);
                }
            }
            Step::Move(step) => self.assign(step, self.mask),
            Step::Load(access) => {
                self.step = Some(number);
                self.load(&self.program.accesses[access as usize]);
            }
            Step::Store(access) => {
                self.step = Some(number);
                self.store(&self.program.accesses[access as usize]);
            }
            Step::Forbid { fault, test, bits, a, b } => {
                let (holds, unsure) = self.test(test, bits, a, b);
                self.step = Some(number);
                let poison = self.marks[a.index()].poison | self.marks[b.index()].poison;
                self.require_definite(Marks { poison: holds | poison, open: unsure }, fault);
            }
            Step::RequireDefined { a } => {
                self.step = Some(number);
                self.require_defined(a);
            }
            _ => {
                self.step = Some(number);
                self.execute_rare(step);
            }
        }
    }

    #[inline(never)]
    fn execute_rare(&mut self, step: &Step) {
        match *step {
            Step::Unary { op, bits, to, a } => self.unary(op, bits, to, a),
            Step::Convert { conversion, latitude, bits, to_bits, to, a } => {
                self.convert(conversion, latitude, bits, to_bits, to, a)
            }
            Step::Freeze { to, a } => {
                self.copy(to, a);
                let poison = self.marks[to.index()].poison;
                if poison != 0 {
                    self.make_arbitrary(to, poison, self.job.tracking.undef);
                }
            }
            Step::Use { to, a } => self.copy(to, a),
            Step::Unordered { to, a } => {
                self.copy(to, a);
                if self.job.tracking.latitude && self.races.is_watching() {
                    self.make_arbitrary(to, self.mask & !self.marks[to.index()].poison, true);
                }
            }
            Step::Fact { fact, to, object } => self.fact(fact, to, object),
            Step::Bulk(bulk) => self.bulk(&self.program.bulks[bulk as usize]),
            Step::Begin { object } => self.set_alive(object, true),
            Step::End { object } => self.set_alive(object, false),
            Step::Opaque(opaque) => self.opaque(opaque),
            _ => {}
        }
    }

    /// Computes all lanes of `to`, which is always a newer slot than its operands.
    #[inline(always)]
    fn map<const N: usize>(&mut self, to: Slot, operands: [Slot; N], function: impl Fn([W; N]) -> W) {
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
        self.marks[to.index()] = marks;
    }

    /// Like `map`, for a function too costly to compute on inactive lanes.
    #[inline(always)]
    fn map_active<const N: usize>(&mut self, to: Slot, operands: [Slot; N], function: impl Fn([W; N]) -> W) {
        for lane in lanes_of(self.mask) {
            self.bits[to.index()][lane] = function(operands.map(|operand| self.bits[operand.index()][lane]));
        }
        self.marks[to.index()] =
            operands.iter().fold(Marks::default(), |marks, operand| marks | self.marks[operand.index()]);
    }

    /// Works out the unspecified bits of `to`, in the lanes where an operand had some.
    #[inline(always)]
    fn mend(&mut self, to: Slot, open: impl Fn(&Self, usize) -> W) {
        let lanes = self.marks[to.index()].open & self.mask;
        if lanes != 0 {
            self.mend_lanes(to, lanes, &open);
        }
    }

    #[cold]
    #[inline(never)]
    fn mend_lanes(&mut self, to: Slot, lanes: u64, open: &dyn Fn(&Self, usize) -> W) {
        for lane in lanes_of(lanes) {
            self.set_open(to, lane, open(self, lane));
        }
    }

    fn copy(&mut self, to: Slot, a: Slot) {
        self.map(to, [a], |[a]| a);
        self.mend(to, |run, lane| run.partial(a, lane).open);
    }

    fn unary(&mut self, op: Unary, bits: u8, to: Slot, a: Slot) {
        self.map_active(to, [a], |[a]| op.apply(bits, a));
        self.mend(to, |run, lane| partial::unary(op, bits, run.partial(a, lane)));
    }

    #[inline(always)]
    fn binary(&mut self, op: Binary, bits: u8, to: Slot, a: Slot, b: Slot) {
        use Binary::*;
        specialise!(
            op,
            OP: Binary = [Add, Sub, Mul, Shl, LShr, AShr, And, Or, Xor],
            self.map(to, [a, b], |[a, b]| OP.apply(bits, a, b)),
            self.divide(op, bits, to, a, b)
        );
        self.mend(to, |run, lane| partial::binary(op, bits, run.partial(a, lane), run.partial(b, lane)));
    }

    #[inline(never)]
    fn divide(&mut self, op: Binary, bits: u8, to: Slot, a: Slot, b: Slot) {
        use Binary::*;
        specialise!(
            op,
            OP: Binary = [UDiv, SDiv, URem],
            self.map_active(to, [a, b], |[a, b]| OP.apply(bits, a, b)),
            self.map_active(to, [a, b], |[a, b]| SRem.apply(bits, a, b))
        );
    }

    /// The lanes in which the test holds for certain, and the active ones in which it depends on unspecified bits.
    #[inline(always)]
    fn test(&mut self, test: Test, bits: u8, a: Slot, b: Slot) -> (u64, u64) {
        use Test::*;
        let (x, y) = (&self.bits[a.index()], &self.bits[b.index()]);
        let holds = specialise!(
            test,
            TEST: Test = [Eq, Ne, Ult, Ule, Slt, Sle, Overlap, UAddOverflows, SAddOverflows, SSubOverflows, UMulOverflows, SMulOverflows, Class],
            mask_of::<L>(|lane| TEST.holds(bits, x[lane], y[lane])),
            {
                let predicate = if let Float(predicate) = test { predicate } else { FloatPredicate::False };
                mask_of::<L>(|lane| Float(predicate).holds(bits, x[lane], y[lane]))
            }
        );
        let open = (self.marks[a.index()].open | self.marks[b.index()].open) & self.mask;
        if open == 0 {
            return (holds, 0);
        }
        let unsure = self.unsure_lanes(test, bits, a, b, open);
        (holds & !unsure, unsure)
    }

    #[cold]
    #[inline(never)]
    fn unsure_lanes(&self, test: Test, bits: u8, a: Slot, b: Slot, lanes: u64) -> u64 {
        let is_unsure =
            |&lane: &usize| partial::test(test, bits, self.partial(a, lane), self.partial(b, lane)).is_none();
        lanes_of(lanes).filter(is_unsure).fold(0, |unsure, lane| unsure | 1 << lane)
    }

    #[inline(always)]
    fn compare(&mut self, test: Test, bits: u8, to: Slot, a: Slot, b: Slot) {
        let (holds, unsure) = self.test(test, bits, a, b);
        for (lane, result) in self.bits[to.index()].iter_mut().enumerate() {
            *result = W::of(holds >> lane & 1);
        }
        self.marks[to.index()] =
            Marks { poison: self.marks[a.index()].poison | self.marks[b.index()].poison, open: unsure };
        self.mend(to, |_, _| W::one());
    }

    #[inline(always)]
    fn select(&mut self, to: Slot, condition: Slot, a: Slot, b: Slot) {
        self.map(to, [condition, a, b], |[condition, a, b]| if condition.is_zero() { b } else { a });
        let Marks { poison, open } = self.marks[to.index()];
        if (poison | open) & self.mask != 0 {
            self.select_marks(to, condition, a, b);
        }
    }

    #[inline(never)]
    fn select_marks(&mut self, to: Slot, condition: Slot, a: Slot, b: Slot) {
        let [decider, if_true, if_false] = [condition, a, b].map(|slot| self.marks[slot.index()]);
        let chosen = mask_of::<L>(|lane| !self.bits[condition.index()][lane].is_zero());
        let poison = decider.poison | if_true.poison & chosen | if_false.poison & !chosen;
        self.marks[to.index()] = Marks {
            poison: poison & !decider.open | decider.poison,
            open: decider.open | if_true.open & chosen | if_false.open & !chosen,
        };
        self.mend(to, |run, lane| match run.partial(condition, lane) {
            decider if !decider.open.is_zero() => run.partial(a, lane).or(run.partial(b, lane)).open,
            decider => run.partial(if decider.bits.is_zero() { b } else { a }, lane).open,
        });
        let unsure = decider.open & (if_true.poison | if_false.poison) & self.mask;
        if unsure != 0 {
            self.spoil(Damage::Poison, to, 0, unsure);
        }
    }

    #[inline(never)]
    fn spoil(&mut self, damage: Damage, to: Slot, holds: u64, unsure: u64) {
        let (tracks_undef, poison) = (self.job.tracking.undef, self.marks[to.index()].poison);
        // Without `undef` tracking, only what is poison for certain may be reported as poison.
        let (poisoned, arbitrary) = match damage {
            Damage::Poison if tracks_undef => (holds | unsure, 0),
            Damage::Poison => (holds, 0),
            Damage::Unspecified => (0, holds),
        };
        if arbitrary != 0 {
            self.make_arbitrary(to, arbitrary & !poison, tracks_undef);
        }
        if unsure & !poisoned != 0 {
            self.make_arbitrary(to, unsure & !poisoned & !poison, true);
        }
        self.marks[to.index()].poison |= poisoned;
    }

    /// An unspecified bit may be `undef`, but it may also be a frozen one or part of a NaN, which are defined.
    #[inline(always)]
    fn require_defined(&mut self, a: Slot) {
        let Marks { poison, open } = self.marks[a.index()];
        self.fault(poison, Fault::NotDefined);
        if open & self.mask != 0 && self.job.tracking.undef {
            self.halt(open & self.mask, Halt::Unspecified);
        }
    }

    #[inline(always)]
    fn float(&mut self, op: FloatFn, latitude: Latitude, bits: u8, to: Slot, operands: [Slot; 3]) {
        use FloatFn::*;
        if bits == 32 || op == Identity {
            specialise!(
                op,
                OP: FloatFn = [Identity, Add, Sub, Mul, Div, Fma],
                self.map(to, operands, |[a, b, c]| W::of(OP.apply(32, a.low(), b.low(), c.low()))),
                self.float_by_lane(op, bits, to, operands)
            );
        } else {
            self.float_by_lane(op, bits, to, operands);
        }
        if self.job.tracking.latitude || self.marks[to.index()].open & self.mask != 0 {
            self.mend_float(op, latitude, bits, to, operands);
        }
    }

    #[inline(never)]
    fn float_by_lane(&mut self, op: FloatFn, bits: u8, to: Slot, operands: [Slot; 3]) {
        self.map_active(to, operands, |[a, b, c]| W::of(op.apply(bits, a.low(), b.low(), c.low())));
    }

    #[inline(never)]
    fn mend_float(&mut self, op: FloatFn, latitude: Latitude, bits: u8, to: Slot, operands: [Slot; 3]) {
        let lanes = if self.job.tracking.latitude { self.mask } else { self.mask & self.marks[to.index()].open };
        for lane in lanes_of(lanes) {
            let [a, b, c] = operands.map(|slot| self.partial(slot, lane));
            let mut open = W::mask(bits);
            if let [Some(first), Some(second), Some(third)] = [a, b, c].map(|operand| operand.floats(Format(bits))) {
                let mut result = Partial::exact(self.bits[to.index()][lane].low());
                for &a in &first {
                    for &b in &second {
                        result = third
                            .iter()
                            .fold(result, |result, &c| result.or(latitude::float(op, latitude, bits, [a, b, c])));
                    }
                }
                open = W::of(result.open);
            }
            if op == FloatFn::Identity {
                // With no latitude to follow, it only passes its operand on.
                open = if self.job.tracking.latitude { open | a.open } else { a.open };
            }
            self.set_open(to, lane, open);
        }
    }

    fn convert(&mut self, conversion: Conversion, latitude: Latitude, bits: u8, to_bits: u8, to: Slot, a: Slot) {
        self.map_active(to, [a], |[a]| W::narrow(conversion.apply(bits, to_bits, a.widen())));
        let lanes = if self.job.tracking.latitude { self.mask } else { self.mask & self.marks[to.index()].open };
        for lane in lanes_of(lanes) {
            let (operand, result) = (self.partial(a, lane), self.bits[to.index()][lane].widen());
            let open_with = |a: u128| {
                let converted = conversion.apply(bits, to_bits, a);
                converted ^ result | latitude::conversion(conversion, latitude, bits, to_bits, a, converted)
            };
            let open = match conversion {
                Conversion::IntToFloat { .. } => operand.open.is_zero().then(|| open_with(operand.bits.widen())),
                _ => operand
                    .floats(Format(bits))
                    .map(|floats| floats.iter().fold(0, |open, &a| open | open_with(a.into()))),
            };
            self.set_open(to, lane, open.map_or(W::mask(to_bits), W::narrow));
        }
    }
}
