//! The steps that the [vector loops](super::vector) leave: rare ones, and lanes with unspecified bits.

use super::partial::{self, Partial};
use super::run::{Marks, Run};
use super::vector::specialise;
use super::{Halt, lanes_of, latitude};
use crate::primitive::{Binary, Conversion, FloatFn, Format, Test, Word};
use crate::program::{Damage, Fault, Latitude, Move, Slot, Step};

impl<W: Word, const L: usize> Run<'_, '_, W, L> {
    #[inline(always)]
    pub fn execute(&mut self, step: &Step) {
        match *step {
            Step::Load(access) => self.load(&self.program.accesses[access as usize]),
            Step::Store(access) => self.store(&self.program.accesses[access as usize]),

            _ => self.execute_rare(step),
        }
    }

    #[inline(never)]
    fn execute_rare(&mut self, step: &Step) {
        match *step {
            Step::Unary { op, bits, to, a } => self.map_active(to, [a], |[a]| op.apply(bits, a)),
            Step::Binary { op, bits, to, a, b } => specialise!(
                op,
                OP: Binary = [Binary::UDiv, Binary::SDiv, Binary::URem, Binary::SRem],
                self.map_active(to, [a, b], |[a, b]| OP.apply(bits, a, b)),
                self.map_active(to, [a, b], |[a, b]| op.apply(bits, a, b))
            ),
            Step::Float { op, bits, to, a, b, c, .. } => {
                self.map_active(to, [a, b, c], |[a, b, c]| W::of(op.apply(bits, a.low(), b.low(), c.low())));
            }
            Step::Convert { conversion, bits, to_bits, to, a, .. } => {
                self.map_active(to, [a], |[a]| W::narrow(conversion.apply(bits, to_bits, a.widen())));
            }
            Step::Freeze { to, a } | Step::Use { to, a } | Step::Unordered { to, a } => {
                self.registers().map(to, [a], |[a]| a);
            }
            Step::Spoil { damage, test, bits, to, a, b } => {
                let (holds, unsure) = self.test(test, bits, a, b);
                return self.spoil(damage, to, holds, unsure);
            }
            Step::Forbid { fault, test, bits, a, b } => {
                let (holds, unsure) = self.test(test, bits, a, b);
                let poison = self.marks[a.index()].poison | self.marks[b.index()].poison;
                return self.require_definite(Marks { poison: holds | poison, open: unsure }, fault);
            }
            Step::RequireDefined { a } => return self.require_defined(a),
            Step::Fact { fact, to, object } => return self.fact(fact, to, object),
            Step::Bulk(bulk) => return self.bulk(&self.program.bulks[bulk as usize]),
            Step::Begin { object } => return self.set_alive(object, true),
            Step::End { object } => return self.set_alive(object, false),
            Step::Opaque(opaque) => return self.opaque(opaque),
            _ => return,
        }
        self.mend(step);
    }

    /// Works out the unspecified bits of a step's result, whose bits are computed.
    #[inline(never)]
    pub fn mend(&mut self, step: &Step) {
        match *step {
            Step::Unary { op, bits, to, a } => {
                self.open_with(to, |run, lane| partial::unary(op, bits, run.partial(a, lane)))
            }
            Step::Resize { signed, bits, to_bits, to, a } => {
                self.open_with(to, |run, lane| partial::resized(signed, bits, to_bits, run.partial(a, lane)));
            }
            Step::Binary { op, bits, to, a, b } => {
                self.open_with(to, |run, lane| partial::binary(op, bits, run.partial(a, lane), run.partial(b, lane)));
            }
            Step::Compare { test, bits, to, a, b } => {
                self.open_with(to, |run, lane| W::of(run.is_unsure(test, bits, a, b, lane).into()))
            }
            Step::Select { to, condition, a, b } => {
                self.open_with(to, |run, lane| match run.partial(condition, lane) {
                    decider if !decider.open.is_zero() => run.partial(a, lane).or(run.partial(b, lane)).open,
                    decider => run.partial(if decider.bits.is_zero() { b } else { a }, lane).open,
                });
                let either_poison = self.marks[a.index()].poison | self.marks[b.index()].poison;
                self.spoil(Damage::Poison, to, 0, self.marks[condition.index()].open & either_poison & self.mask);
            }
            Step::Float { op, latitude, bits, to, a, b, c } => self.mend_float(op, latitude, bits, to, [a, b, c]),
            Step::Convert { conversion, latitude, bits, to_bits, to, a } => {
                self.mend_conversion(conversion, latitude, bits, to_bits, to, a);
            }
            Step::Move(Move { to, from: a })
            | Step::Use { to, a }
            | Step::Freeze { to, a }
            | Step::Unordered { to, a } => {
                self.open_with(to, |run, lane| run.partial(a, lane).open);
                let poison = self.marks[to.index()].poison;
                match step {
                    Step::Freeze { .. } if poison != 0 => self.make_arbitrary(to, poison, self.job.tracking.undef),
                    Step::Unordered { .. } if self.job.tracking.latitude && self.races.is_watching() => {
                        self.make_arbitrary(to, self.mask & !poison, true);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// Computes the active lanes of `to`.
    #[inline(always)]
    fn map_active<const N: usize>(&mut self, to: Slot, operands: [Slot; N], function: impl Fn([W; N]) -> W) {
        let (older, newer) = self.bits.split_at_mut(to.index());
        let (rows, results) = (operands.map(|operand| &older[operand.index()]), &mut newer[0]);
        for lane in lanes_of(self.mask) {
            results[lane % L] = function(rows.map(|row| row[lane % L]));
        }
        self.marks[to.index()] =
            operands.iter().fold(Marks::default(), |marks, operand| marks | self.marks[operand.index()]);
    }

    /// Sets the unspecified bits of `to`, in the lanes where an operand had some.
    #[inline(always)]
    fn open_with(&mut self, to: Slot, open: impl Fn(&Self, usize) -> W) {
        for lane in lanes_of(self.marks[to.index()].open & self.mask) {
            self.set_open(to, lane, open(self, lane));
        }
    }

    fn is_unsure(&self, test: Test, bits: u8, a: Slot, b: Slot, lane: usize) -> bool {
        partial::test(test, bits, self.partial(a, lane), self.partial(b, lane)).is_none()
    }

    /// The active lanes in which the test holds for certain, and those in which it depends on unspecified bits.
    fn test(&mut self, test: Test, bits: u8, a: Slot, b: Slot) -> (u64, u64) {
        let open = lanes_of((self.marks[a.index()].open | self.marks[b.index()].open) & self.mask);
        let unsure = open.fold(0, |unsure, lane| unsure | u64::from(self.is_unsure(test, bits, a, b, lane)) << lane);
        (self.registers().test(test, bits, a, b) & self.mask & !unsure, unsure)
    }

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

    fn mend_conversion(
        &mut self,
        conversion: Conversion,
        latitude: Latitude,
        bits: u8,
        to_bits: u8,
        to: Slot,
        a: Slot,
    ) {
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
