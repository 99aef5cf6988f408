//! One invocation at work: its registers, and the [`Domain`] that the machine drives.

use super::aliases::Aliases;
use super::endless::Snapshot;
use super::frames::{self, Enclosures};
use super::latitude::Number;
use super::memory::Memory;
use super::partial::Partial;
use super::race::Races;
use super::vector::{Left, Registers};
use super::{Bounds, Datum, Halt, Job, Outcome, Stop, Target, Tracer, lanes_of, mix};
use crate::machine::Domain;
use crate::primitive::Word;
use crate::program::{Block, Edge, Fence, Latitude, Move, Program, Scalar, Slot, Step, Ub};

/// The lanes of a register that hold more than their bits.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Marks {
    pub poison: u64,
    /// The lanes with unspecified bits. Only for these does the register's row in `open` mean anything.
    pub open: u64,
}

impl std::ops::BitOr for Marks {
    type Output = Marks;

    #[inline(always)]
    fn bitor(self, other: Marks) -> Marks {
        Marks { poison: self.poison | other.poison, open: self.open | other.open }
    }
}

/// Some hundredths of a second, however much is followed.
pub(super) const FUEL_BETWEEN_CLOCKS: i64 = 1 << 16;

/// What all the invocations of a run share.
#[derive(Default)]
pub(super) struct Progress {
    /// The lanes that have not stopped.
    pub live: u64,
    /// What may be dispatched before the clock is looked at, and then what more may be.
    pub fuel: i64,
    pub reserve: i64,
    /// Counts what another invocation or the outside may answer: turns, events and atomic accesses.
    pub effects: u64,
    /// How many more times the other lanes get a little fuel, after the lanes that used it up are stopped.
    pub refills: u32,
    /// All the fuel given so far.
    pub granted: i64,
    /// Not counted on one lane, where it is the fuel used.
    pub executed: u64,
    /// The number of the invocation in its dispatch.
    pub invocation: u32,
}

pub(super) struct Run<'a, 't, W, const L: usize> {
    pub job: &'a Job<'a>,
    pub program: &'a Program,
    pub bits: &'a mut [[W; L]],
    pub marks: &'a mut [Marks],
    pub open: &'a mut [[W; L]],
    /// Empty unless latitude is followed.
    pub enclosures: &'a mut [Enclosures<L>],
    /// For each loop, how often it has gone round since it was entered. Empty if nothing asks.
    pub rounds: &'a mut [u32],
    pub snapshot: &'a mut Option<Snapshot<W>>,
    pub aliases: &'a mut Aliases,
    /// The slots that are known to be the same in every lane.
    pub uniform: &'a [bool],
    pub memory: &'a mut Memory<L>,
    pub races: &'a mut Races<L>,
    pub outcome: &'a mut Outcome,
    pub progress: Progress,
    pub tracer: Option<&'a mut Tracer<'t>>,
    /// A copy of that part of the job's tracking, which every block needs.
    pub latitude: bool,
    /// See [`Registers::modes`].
    pub modes: Latitude,
    /// The lanes that run the current step.
    pub mask: u64,
    pub block: u32,
    pub step: Option<u32>,
}

/// The lanes for which `holds` does.
#[inline(always)]
pub(super) fn mask_of<const L: usize>(holds: impl Fn(usize) -> bool) -> u64 {
    let mut mask = 0;
    for lane in 0..L {
        mask |= u64::from(holds(lane)) << lane;
    }
    mask
}

/// Sets the lanes of `row` that are in `mask`, which holds all the lanes that matter if `whole`.
#[inline(always)]
pub(super) fn blend<T: Copy, const L: usize>(row: &mut [T; L], mask: u64, whole: bool, value: impl Fn(usize, T) -> T) {
    if L == 1 && mask != 0 || whole {
        for (lane, item) in row.iter_mut().enumerate() {
            *item = value(lane, *item);
        }
    } else {
        for (lane, item) in row.iter_mut().enumerate() {
            let new = value(lane, *item);
            *item = if mask & 1 << lane != 0 { new } else { *item };
        }
    }
}

impl<W: Word, const L: usize> Run<'_, '_, W, L> {
    #[cold]
    #[inline(never)]
    pub fn halt(&mut self, lanes: u64, halt: Halt) {
        for lane in lanes_of(lanes & self.progress.live) {
            self.outcome.stops[lane] = Some(Stop { halt, block: self.block, step: self.step });
        }
        self.progress.live &= !lanes;
        self.mask &= !lanes;
    }

    /// Stops the active lanes among `lanes`.
    #[inline(always)]
    pub fn fault(&mut self, lanes: u64, fault: Ub) {
        if lanes & self.mask != 0 {
            self.halt(lanes & self.mask, Halt::Undefined(fault));
        }
    }

    /// Stops the active lanes in which a slot with these marks is not one definite value.
    #[inline(always)]
    pub fn require_definite(&mut self, marks: Marks, fault: Ub) {
        if (marks.poison | marks.open) & self.mask != 0 {
            self.fault(marks.poison, fault);
            self.halt(marks.open & self.mask, Halt::Unspecified);
        }
    }

    #[inline(always)]
    pub fn partial(&self, slot: Slot, lane: usize) -> Partial<W> {
        let is_open = self.marks[slot.index()].open >> lane & 1 == 1;
        Partial {
            bits: self.bits[slot.index()][lane],
            open: if is_open { self.open[slot.index()][lane] } else { W::zero() },
        }
    }

    #[inline(always)]
    pub fn set_open(&mut self, slot: Slot, lane: usize, open: W) {
        let at = slot.index();
        frames::write(&mut self.open[at], &mut self.marks[at], self.enclosures.get_mut(at), lane, open, None);
    }

    #[inline(always)]
    pub fn number(&self, slot: Slot, lane: usize) -> Number<W> {
        let at = slot.index();
        let number = frames::read(&self.bits[at], &self.open[at], self.marks[at], self.enclosures.get(at), lane);
        Number { is_constant: self.uniform[at], ..number }
    }

    /// Leaves the bits as they are.
    #[inline(always)]
    pub fn set_number(&mut self, slot: Slot, lane: usize, Number { value, enclosure, .. }: Number<W>) {
        let at = slot.index();
        frames::write(
            &mut self.open[at],
            &mut self.marks[at],
            self.enclosures.get_mut(at),
            lane,
            value.open,
            enclosure,
        );
    }

    pub fn fence(&mut self, fence: Fence, object: Option<Slot>) {
        let is_shared = |object: W| {
            self.memory.places.get(object.low() as usize).is_some_and(|it| !it.is_private() && !it.read_only)
        };
        let lanes = self.mask
            & object.map_or(u64::MAX, |object| mask_of::<L>(|lane| is_shared(self.bits[object.index()][lane])));
        if self.races.is_watching() {
            self.races.order.fence(fence, lanes);
        }
        for lane in lanes_of(if self.job.tracking.synchronisation { lanes } else { 0 }) {
            self.outcome.synchronisation[lane].fence(fence);
        }
    }

    /// Makes these lanes of a slot any value but poison: unspecified if `tracked`, and otherwise an unfriendly one.
    #[inline]
    pub fn make_arbitrary(&mut self, slot: Slot, lanes: u64, tracked: bool) {
        let (all, key) = (W::mask(self.program.width(slot)), mix(slot.0.into(), 1));
        let marks = &mut self.marks[slot.index()];
        (marks.poison, marks.open) =
            (marks.poison & !lanes, if tracked { marks.open | lanes } else { marks.open & !lanes });
        if tracked {
            if let Some(enclosures) = self.enclosures.get_mut(slot.index()) {
                enclosures.lanes &= !lanes;
            }
            blend(&mut self.open[slot.index()], lanes, lanes == u64::MAX, |_, _| all);
            return blend(&mut self.bits[slot.index()], lanes, lanes == u64::MAX, |_, _| W::zero());
        }
        let salts = &self.job.inputs.salts[..L];
        blend(&mut self.bits[slot.index()], lanes, lanes == u64::MAX, |lane, _| {
            W::of(salts[lane].rotate_left(key as u32) ^ key) & all
        });
    }

    pub fn target(&self, object: usize) -> Target {
        match self.program.objects.get(object).and_then(|object| object.port) {
            Some(port) => Target::Port(port),
            None if object == 0 => Target::Null,
            None => match self.program.objects.get(object) {
                Some(object) if object.global.is_none() => object.name.map_or(Target::Local, Target::Function),
                _ => Target::Local,
            },
        }
    }

    pub fn datum(&mut self, scalar: Scalar, lane: usize) -> Datum {
        let Number { value: Partial { bits, mut open }, enclosure, .. } = self.number(scalar.bits, lane);
        let bounds =
            enclosure.map(|enclosure| Bounds { enclosure, bits: self.program.width(scalar.bits), position: 0 });
        let bounds = [self.outcome.add_bounds(bounds), 0];
        let target = scalar.object.map(|object| {
            let object = self.partial(object, lane);
            open = if object.open.is_zero() { open } else { !W::zero() };
            self.target(object.bits.low() as usize)
        });
        Datum {
            bits: bits.widen(),
            unspecified: open.widen(),
            poison: self.marks[scalar.bits.index()].poison >> lane & 1 == 1,
            target,
            bounds,
        }
    }

    #[inline(always)]
    pub fn registers(&mut self) -> Registers<'_, W, L> {
        let (mask, whole, latitude) = (self.mask, self.mask == self.progress.live, self.latitude);
        Registers { bits: self.bits, marks: self.marks, mask, whole, latitude, modes: self.modes }
    }

    /// Stops the lanes that have used up the fuel. The others may be waiting just past the loop, so they get some more.
    #[cold]
    fn run_dry(&mut self) {
        if self.progress.reserve > 0 {
            if self.job.deadline.is_some_and(|deadline| std::time::Instant::now() > deadline) {
                return self.halt(self.progress.live, Halt::OutOfTime);
            }
            let more = self.progress.reserve.min(FUEL_BETWEEN_CLOCKS);
            (self.progress.fuel, self.progress.granted) = (self.progress.fuel + more, self.progress.granted + more);
            self.progress.reserve -= more;
            return;
        }
        let lanes = if self.progress.refills == 0 { self.progress.live } else { self.mask };
        self.halt(lanes, Halt::OutOfFuel);
        self.progress.refills = self.progress.refills.saturating_sub(1);
        let refill = (self.job.fuel / 8) as i64;
        self.progress.granted += refill - self.progress.fuel;
        self.progress.fuel = 0;
        (self.progress.granted, self.progress.reserve) = (self.progress.granted - refill, refill);
    }

    #[inline(never)]
    fn count_round(&mut self, index: usize, again: bool) {
        let found = &self.program.loops[index];
        self.rounds[index] = if again { self.rounds[index] + 1 } else { 0 };
        if L == 1 && self.job.tracking.endless_after.is_some_and(|rounds| self.rounds[index] > rounds) {
            let mut snapshot =
                self.snapshot.take().filter(|_| Some(self.rounds[index] - 1) != self.job.tracking.endless_after);
            self.widen(found, &mut snapshot);
            *self.snapshot = snapshot;
        }
    }

    #[cold]
    fn report(&mut self, block: &Block) {
        let Some(tracer) = self.tracer.take() else { return };
        let program = self.program;
        let stop = self.outcome.stops[0].and_then(|stop| program.origin(stop.block, stop.step));
        for origin in block
            .origins
            .of(&program.origins)
            .iter()
            .take_while(|origin| stop.is_none_or(|stop| !std::ptr::eq(stop, *origin)))
        {
            let leaves: Vec<Datum> =
                origin.value.of(&program.scalars).iter().map(|&scalar| self.datum(scalar, 0)).collect();
            tracer(origin, &leaves);
        }
        self.tracer = Some(tracer);
    }
}

impl<W: Word, const L: usize> Domain for Run<'_, '_, W, L> {
    type Mask = u64;

    #[inline(always)]
    fn is_empty(&mut self, mask: u64) -> bool {
        mask == 0
    }

    #[inline(always)]
    fn union(&mut self, a: u64, b: u64) -> u64 {
        a | b
    }

    #[inline(always)]
    fn run(&mut self, index: u32, block: &Block, again: bool, mask: u64) -> u64 {
        (self.mask, self.block) = (mask & self.progress.live, index);
        self.outcome.reached[index as usize] |= self.mask;
        if let (false, Some(found)) = (self.rounds.is_empty(), block.heads) {
            self.count_round(found as usize, again);
        }
        let cost = block.origins.len() as u64;
        self.progress.fuel -= cost as i64;

        if L > 1 {
            self.progress.executed += cost * u64::from(self.mask.count_ones());
        }
        if self.progress.fuel < 0 {
            self.run_dry();
        }
        let mut steps = block.steps.of(&self.program.steps).iter();
        'block: while self.mask != 0 {
            let mut registers = self.registers();
            let (step, left) = loop {
                let Some(step) = steps.next() else { break 'block };
                match registers.execute(step) {
                    Left::Nothing => {}
                    left => break (step, left),
                }
            };
            self.step = Some(block.steps.end - 1 - steps.len() as u32);
            if left == Left::Mending { self.mend(step) } else { self.execute(step) }
        }
        self.step = None;
        if L == 1 && self.tracer.is_some() {
            self.report(block);
        }
        self.mask
    }

    #[inline(always)]
    fn decide(&mut self, selector: Slot, _mask: u64) -> u64 {
        self.require_definite(self.marks[selector.index()], Ub::BranchOnPoison);
        self.mask
    }

    #[inline(always)]
    fn split(&mut self, selector: Slot, value: u128, mask: u64) -> (u64, u64) {
        let (row, value) = (&self.bits[selector.index()], W::narrow(value));
        let equal = mask_of::<L>(|lane| row[lane] == value);
        (mask & equal, mask & !equal)
    }

    #[inline(always)]
    fn take(&mut self, _edge: &Edge, moves: &[Move], mask: u64) {
        self.mask = mask;
        for &step in moves {
            if self.registers().assign(step) == Left::Mending {
                self.mend(&Step::Move(step));
            }
        }
    }

    fn stop(&mut self, fault: Option<Ub>, mask: u64) {
        self.halt(mask, fault.map_or(Halt::OutOfFuel, Halt::Undefined));
    }
}
