//! The steps that the [vector loops](super::vector) leave: rare ones, and lanes with unspecified bits.

use super::latitude::{self, Number};
use super::partial::{self, Partial};
use super::run::{Marks, Run, mask_of};
use super::vector::specialise;
use super::{Halt, lanes_of};
use crate::primitive::{Binary, FloatFn, Test, Word};
use crate::program::{Damage, Latitude, Move, Slot, Step, Ub};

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
            Step::Float { op, latitude, bits, to, a, b, c } => match self.job.tracking.latitude_of(latitude) {
                modes if modes.intersects(Latitude::MODES) && op != FloatFn::Identity => {
                    self.map_active(to, [a, b, c], |operands| W::of(op.apply_in(modes, bits, operands.map(W::low))))
                }
                _ => self.map_active(to, [a, b, c], |[a, b, c]| W::of(op.apply(bits, a.low(), b.low(), c.low()))),
            },
            Step::Convert { conversion, latitude, bits, to_bits, to, a } => {
                let modes = self.job.tracking.latitude_of(latitude);
                self.map_active(to, [a], |[a]| W::narrow(conversion.apply_in(modes, bits, to_bits, a.widen())));
            }
            Step::Freeze { to, a } | Step::Use { to, a } | Step::Unordered { to, a } => {
                self.registers().map(to, [a], |[a]| a);
            }
            Step::DamageIf { damage, test, bits, to, a, b } => {
                let (holds, unsure) = self.test(test, bits, a, b);
                return self.damage(damage, to, holds, unsure);
            }
            Step::Forbid { fault, test, bits, a, b } => {
                let (holds, unsure) = self.test(test, bits, a, b);
                let poison = self.marks[a.index()].poison | self.marks[b.index()].poison;
                return self.require_definite(Marks { poison: holds | poison, open: unsure }, fault);
            }
            Step::Doubt { condition, .. } => {
                let Marks { poison, open } = self.marks[condition.index()];
                let holds = mask_of::<L>(|lane| !self.bits[condition.index()][lane].is_zero());
                return self.halt((holds | poison | open) & self.mask, Halt::Unmodelled);
            }
            Step::RequireDefined { a } => return self.require_defined(a),
            Step::Fact { fact, to, object } => return self.fact(fact, to, object),
            Step::Bulk(bulk) => return self.bulk(&self.program.bulks[bulk as usize]),
            Step::Begin { object } => return self.set_alive(object, true),
            Step::End { object } => return self.set_alive(object, false),
            Step::Opaque(opaque) => return self.opaque(opaque),
            Step::Fence { fence, object } => return self.fence(fence, object),
            Step::ForgetTags(tags) => return self.aliases.forget_tags(tags, self.mask),
            _ => return,
        }
        self.mend(step);
    }

    /// An input does not show these, since its floats may come as the words of a buffer or as integers.
    fn note_extremes(&mut self, bits: u8, operands: &[Slot]) {
        for operand in operands.iter().filter(|operand| !self.uniform[operand.index()]) {
            let row = &self.bits[operand.index()];
            let extremes = lanes_of(self.mask).filter(|&lane| latitude::is_extreme(bits, row[lane].low()));
            self.outcome.precarious |= extremes.fold(0, |lanes, lane| lanes | 1 << lane);
        }
    }

    /// Works out what is open in a step's result, whose bits are computed.
    #[inline(never)]
    pub fn mend(&mut self, step: &Step) {
        match *step {
            Step::Unary { op, bits, to, a } => {
                self.open_with(to, |run, lane| partial::unary(op, bits, run.partial(a, lane)))
            }
            Step::Resize { bits, to_bits, to, a, .. } if bits == to_bits => self.pass_on(to, a),
            Step::Resize { signed, bits, to_bits, to, a } => {
                self.open_with(to, |run, lane| partial::resized(signed, bits, to_bits, run.partial(a, lane)));
            }
            Step::Binary { op, bits, to, a, b } => self.mend_with(to, false, |run, lane, result| {
                latitude::binary(op, bits, run.number(a, lane), run.number(b, lane), result)
            }),
            Step::Compare { test, bits, to, a, b } => self.mend_with(to, false, |run, lane, result| {
                let holds = latitude::test(test, bits, run.number(a, lane), run.number(b, lane));
                Partial { bits: result, open: W::of(holds.is_none().into()) }.into()
            }),
            Step::Select { to, condition, a, b } => {
                self.mend_with(to, false, |run, lane, _| {
                    let decider = run.partial(condition, lane);
                    let [chosen, other] =
                        if decider.bits.is_zero() { [b, a] } else { [a, b] }.map(|it| run.number(it, lane));
                    if decider.open.is_zero() { chosen } else { chosen.or(other, run.program.width(to)) }
                });
                let either_poison = self.marks[a.index()].poison | self.marks[b.index()].poison;
                self.damage(Damage::Poison, to, 0, self.marks[condition.index()].open & either_poison & self.mask);
            }
            // With no latitude to follow, it only passes its operand on.
            Step::Float { op: FloatFn::Identity, to, a, .. } if !self.latitude => self.pass_on(to, a),
            Step::Float { op: FloatFn::Fraction, bits, to, a, .. } => {
                self.mend_with(to, false, |run, lane, _| latitude::fraction(bits, run.number(a, lane)))
            }
            Step::Float { op: FloatFn::Sqrt, latitude, bits, to, a, .. } if self.latitude => {
                let grazes = |&lane: &usize| latitude::not_negative(bits, self.number(a, lane)).is_some();
                self.outcome.precarious |= lanes_of(self.mask).filter(grazes).fold(0, |lanes, lane| lanes | 1 << lane);
                self.mend_with(to, true, |run, lane, result| {
                    let square = run.number(a, lane);
                    let square = latitude::not_negative(bits, square).unwrap_or(square);
                    latitude::float(
                        FloatFn::Sqrt,
                        run.job.tracking.latitude_of(latitude),
                        bits,
                        &[square],
                        result.low(),
                    )
                })
            }
            Step::Float { op, latitude, bits, to, a, b, c } => {
                if self.latitude && self.job.tracking.latitude_of(latitude).intersects(Latitude::REWRITES) {
                    self.note_extremes(bits, &[a, b, c][..op.arity()]);
                }
                self.mend_with(to, self.latitude, |run, lane, result| {
                    let operands = [a, b, c].map(|it| run.number(it, lane));
                    latitude::float(
                        op,
                        run.job.tracking.latitude_of(latitude),
                        bits,
                        &operands[..op.arity()],
                        result.low(),
                    )
                })
            }
            Step::Convert { conversion, latitude, bits, to_bits, to, a } => {
                self.mend_with(to, self.latitude, |run, lane, result| {
                    let latitude = run.job.tracking.latitude_of(latitude);
                    latitude::convert(conversion, latitude, [bits, to_bits], run.number(a, lane), result)
                })
            }
            Step::Move(Move { to, from: a }) | Step::Use { to, a } => self.pass_on(to, a),
            Step::Freeze { to, a } => {
                self.pass_on(to, a);
                let poison = self.marks[to.index()].poison;
                if poison != 0 {
                    self.make_arbitrary(to, poison, self.job.tracking.undef);
                }
            }
            Step::Unordered { to, a } => {
                self.pass_on(to, a);
                let contended = self.races.contended & self.mask & !self.marks[to.index()].poison;
                if self.latitude && contended != 0 {
                    self.make_arbitrary(to, contended, true);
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

    /// Sets what is open in `to`, given its bits: in `all` active lanes, or in those where something was open in an operand.
    #[inline(always)]
    fn mend_with(&mut self, to: Slot, all: bool, result: impl Fn(&Self, usize, W) -> Number<W>) {
        for lane in lanes_of(if all { self.mask } else { self.mask & self.marks[to.index()].open }) {
            let number = result(self, lane, self.bits[to.index()][lane]);
            self.set_number(to, lane, number);
        }
    }

    #[inline(always)]
    fn open_with(&mut self, to: Slot, open: impl Fn(&Self, usize) -> W) {
        for lane in lanes_of(self.marks[to.index()].open & self.mask) {
            self.set_open(to, lane, open(self, lane));
        }
    }

    fn pass_on(&mut self, to: Slot, a: Slot) {
        self.mend_with(to, false, |run, lane, _| run.number(a, lane));
    }

    /// The active lanes in which the test holds for certain, and those in which it depends on what is open.
    fn test(&mut self, test: Test, bits: u8, a: Slot, b: Slot) -> (u64, u64) {
        let is_unsure = |lane| latitude::test(test, bits, self.number(a, lane), self.number(b, lane)).is_none();
        let open = lanes_of((self.marks[a.index()].open | self.marks[b.index()].open) & self.mask);
        let unsure = open.fold(0, |unsure, lane| unsure | u64::from(is_unsure(lane)) << lane);
        (self.registers().test(test, bits, a, b) & self.mask & !unsure, unsure)
    }

    pub fn damage(&mut self, damage: Damage, to: Slot, holds: u64, unsure: u64) {
        let (tracks_undef, poison) = (self.job.tracking.undef, self.marks[to.index()].poison);
        // Without `undef` tracking, only what is poison for certain may be reported as poison.
        let (poisoned, arbitrary) = match damage {
            Damage::Poison if tracks_undef => (holds | unsure, 0),
            Damage::Poison => (holds, 0),
            Damage::Unspecified => (0, holds),
        };
        if arbitrary != 0 {
            self.outcome.damaged |= arbitrary;
            self.make_arbitrary(to, arbitrary & !poison, tracks_undef);
        }
        if unsure & !poisoned != 0 {
            self.make_arbitrary(to, unsure & !poisoned & !poison, true);
        }
        self.marks[to.index()].poison |= poisoned;
    }

    /// An unspecified bit may be `undef`, but it may also be a frozen one or part of a NaN, which are defined. A float
    /// in an enclosure always is.
    #[inline(always)]
    fn require_defined(&mut self, a: Slot) {
        let Marks { poison, open } = self.marks[a.index()];
        self.fault(poison, Ub::NotDefined);
        // What latitude leaves open was found to be defined by the plain run that came first.
        if open & self.mask != 0 && self.job.tracking.undef && !self.latitude {
            self.halt(open & self.mask, Halt::Unspecified);
        }
    }
}
