//! A whole run: filling the ports, the workgroups and their invocations, and reading out what changed.

use multiversion::multiversion;

use super::memory::{Memory, Stored};
use super::partial::Partial;
use super::race::Races;
use super::run::{Marks, Progress, Run, mask_of};
use super::{Datum, Halt, Job, Outcome, Target, Tracer, lanes_of};
use crate::interface::{Key, PortId};
use crate::machine::{Barrier, Machine};
use crate::primitive::Word;
use crate::program::{Contents, Fault, Preset, Scope, Slot};

/// The buffers for runs on `L` lanes of `W`.
#[derive(Default)]
pub(super) struct Engine<W, const L: usize> {
    /// The registers of one invocation after another, if they must wait for each other; otherwise of one.
    bits: Vec<[W; L]>,
    open: Vec<[W; L]>,
    marks: Vec<Marks>,
    uniform: Vec<bool>,
    machines: Vec<Machine<u64>>,
    memory: Memory<L>,
    races: Races,
    progress: Progress,
}

/// What an invocation does in its turn.
#[derive(Clone, Copy, Default)]
struct Turn {
    /// The scopes of the objects to set up, from the widest.
    opens: &'static [Scope],
    /// Its ids, if it starts now.
    starts: Option<[[u32; 3]; 2]>,
    /// Whether its registers hold the constants already.
    warm: bool,
    /// Whether the run is over, and it only reads out.
    closes: bool,
}

impl<W: Word, const L: usize> Engine<W, L> {
    pub fn run(&mut self, job: &Job, outcome: &mut Outcome, mut tracer: Option<&mut Tracer>) {
        let program = job.program;
        let (size, invocations) = (program.workgroup.unwrap_or([1; 3]), program.invocations() as u32);
        let groups = if program.workgroup.is_some() { job.inputs.groups } else { [1; 3] };
        let frames = if program.workgroup.is_some() && program.has_barrier() { invocations } else { 1 };
        self.prepare(job, outcome, frames as usize, invocations > 1 || groups != [1; 3]);
        let scopes: &'static [Scope] = &[Scope::Dispatch, Scope::Workgroup, Scope::Invocation];
        let mut waiting: Vec<Option<Barrier<u64>>> = Vec::new();
        for (group_number, group) in (0..).zip(points(groups)) {
            self.races.clock.group += 1;
            self.races.clock.phase += 1;
            for (number, local) in (0..).zip(points(size)) {
                let opens = &scopes[if number > 0 { 2 } else { usize::from(group_number > 0) }..];
                let turn = Turn {
                    opens,
                    starts: Some([local, group]),
                    warm: group_number > 0 || number >= frames,
                    closes: false,
                };
                self.progress.invocation = group_number * invocations + number;
                let barrier = self.take_turn(job, outcome, tracer.as_deref_mut(), number % frames, turn);
                waiting.extend((frames > 1 || barrier.is_some()).then_some(barrier));
            }
            while let Some(together) = self.meet(&waiting, outcome) {
                self.races.clock.phase += 1;
                for (frame, barrier) in (0..).zip(&mut waiting) {
                    if barrier.is_some() {
                        self.machines[frame as usize].pass(together);
                        self.progress.invocation = group_number * invocations + frame;
                        *barrier = self.take_turn(job, outcome, tracer.as_deref_mut(), frame, Turn::default());
                    }
                }
            }
            waiting.clear();
        }
        self.take_turn(job, outcome, None, frames - 1, Turn { closes: true, ..Turn::default() });
        (outcome.finished, outcome.dispatched) =
            (self.progress.live, (self.progress.granted - self.progress.fuel) as u64);
        outcome.executed = if L == 1 { outcome.dispatched } else { self.progress.executed };
        if frames > 1 {
            outcome.traces.iter_mut().for_each(|trace| trace.sort_by_key(|happening| happening.invocation));
        }
    }

    fn prepare(&mut self, job: &Job, outcome: &mut Outcome, frames: usize, several: bool) {
        let slots = job.program.widths.len();
        if self.bits.len() < slots * frames {
            self.bits.resize(slots * frames, [W::zero(); L]);
            self.open.resize(slots * frames, [W::zero(); L]);
        }
        self.marks.clear();
        self.marks.resize(slots * frames, Marks::default());
        self.uniform.clear();
        self.uniform.resize(slots, false);
        for &(slot, preset) in &job.program.presets {
            self.uniform[slot.index()] =
                matches!(preset, Preset::Bits(_)) || preset == Preset::Undef && job.tracking.undef;
        }
        self.machines.resize_with(frames.max(self.machines.len()), Machine::default);
        self.memory.arrange(job, frames);
        // In LLVM a racing load is harmless, so a program that really runs may have one.
        let writes_only = !job.tracking.undef && !job.program.rules.racing_load_is_undefined;
        self.races.reset(job.program, self.memory.shared_size, several, writes_only);
        let fuel = job.fuel.min(1 << 60) as i64;
        self.progress = Progress { live: job.lanes, fuel, granted: fuel, refills: 8, ..Progress::default() };
        outcome.stops.clear();
        outcome.stops.resize(L, None);
        outcome.traces.resize_with(L, Vec::new);
        outcome.traces.iter_mut().for_each(Vec::clear);
        outcome.values.reset(job.interface.leaves.len(), L);
        outcome.changed.clear();
    }

    /// The barrier that all invocations pass next, if any waits. Lanes in which they do not all wait there are stopped.
    fn meet(&mut self, waiting: &[Option<Barrier<u64>>], outcome: &mut Outcome) -> Option<Barrier<u64>> {
        let first = waiting.iter().flatten().next()?;
        let lanes_at_it = |barrier: &Option<Barrier<u64>>| {
            barrier.filter(|barrier| barrier.block == first.block).map_or(0, |barrier| barrier.mask)
        };
        let together = waiting.iter().map(lanes_at_it).fold(self.progress.live, |all, lanes| all & lanes);
        let apart =
            waiting.iter().flatten().fold(0, |any, barrier| any | barrier.mask) & self.progress.live & !together;
        for lane in lanes_of(apart) {
            outcome.stops[lane] =
                Some(super::Stop { halt: Halt::Undefined(Fault::DivergentBarrier), block: first.block, step: None });
        }
        self.progress.live &= !apart;
        Some(Barrier { block: first.block, mask: together })
    }

    fn take_turn(
        &mut self,
        job: &Job,
        outcome: &mut Outcome,
        tracer: Option<&mut Tracer>,
        frame: u32,
        turn: Turn,
    ) -> Option<Barrier<u64>> {
        let registers = frame as usize * self.uniform.len()..(frame as usize + 1) * self.uniform.len();
        self.memory.frame = frame;
        self.races.clock.turn += 1;
        let mut run = Run {
            job,
            program: job.program,
            bits: &mut self.bits[registers.clone()],
            marks: &mut self.marks[registers.clone()],
            open: &mut self.open[registers],
            uniform: &self.uniform,
            memory: &mut self.memory,
            races: &mut self.races,
            outcome,
            latitude: job.tracking.latitude,
            mask: self.progress.live,
            progress: std::mem::take(&mut self.progress),
            tracer,
            block: 0,
            step: None,
        };
        let barrier = vectorised_turn(&mut run, &mut self.machines[frame as usize], turn);
        self.progress = run.progress;
        barrier
    }
}

/// Everything that loops over lanes is inlined here, and compiled once for each kind of processor.
#[multiversion(targets("x86_64+avx2+fma+bmi1+bmi2+lzcnt+popcnt"))]
fn vectorised_turn<W: Word, const L: usize>(
    run: &mut Run<W, L>,
    machine: &mut Machine<u64>,
    turn: Turn,
) -> Option<Barrier<u64>> {
    if turn.closes {
        run.read_out();
        return None;
    }
    if let Some(ids) = turn.starts {
        run.set_up_objects(turn.opens);
        run.set_presets(ids, turn.warm);
        machine.start(run.program, run.progress.live);
    }
    machine.run(run.program, run)
}

/// Every point of a box, the first axis fastest.
fn points([x, y, z]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..x * y * z).map(move |index| [index % x, index / x % y, index / x / y])
}

impl<W: Word, const L: usize> Run<'_, '_, W, L> {
    fn object_number(&self, target: Option<Target>) -> u32 {
        if let Some(Target::Port(port)) = target { self.program.object_of(port).unwrap_or(0) as u32 } else { 0 }
    }

    #[inline(always)]
    fn set_presets(&mut self, [local, group]: [[u32; 3]; 2], warm: bool) {
        let Job { interface, inputs, tracking, .. } = *self.job;
        for &(slot, preset) in &self.program.presets {
            let value = match preset {
                Preset::LocalId(axis) => local[usize::from(axis) % 3].into(),
                Preset::GroupId(axis) => group[usize::from(axis) % 3].into(),
                _ if warm => continue,
                Preset::GroupCount(axis) => inputs.groups[usize::from(axis) % 3].into(),
                Preset::Bits(value) => value,
                Preset::Poison => {
                    self.marks[slot.index()].poison = u64::MAX;
                    0
                }
                Preset::Undef => {
                    self.make_arbitrary(slot, u64::MAX, tracking.undef);
                    continue;
                }
                Preset::Input { port, leaf } | Preset::InputObject { port, leaf } => {
                    self.set_input(
                        slot,
                        (interface[port].leaves.start + leaf) as usize,
                        matches!(preset, Preset::InputObject { .. }),
                    );
                    continue;
                }
            };
            self.bits[slot.index()] = [W::narrow(value); L];
        }
    }

    #[inline(always)]
    fn set_input(&mut self, slot: Slot, leaf: usize, wants_object: bool) {
        let values = &self.job.inputs.values;
        let row = &values.row(leaf)[..L];
        self.bits[slot.index()] = std::array::from_fn(|lane| if wants_object { W::zero() } else { W::of(row[lane]) });
        let mut last = (None, 0);
        for lane in lanes_of(values.detailed(leaf)) {
            let datum = values.get(leaf, lane);
            if last.0 != datum.target {
                last = (datum.target, self.object_number(datum.target));
            }
            self.bits[slot.index()][lane] = if wants_object { W::of(last.1.into()) } else { W::narrow(datum.bits) };
            self.marks[slot.index()].poison |= u64::from(datum.poison) << lane;
            if datum.unspecified != 0 && !wants_object {
                self.make_arbitrary(slot, 1 << lane, self.job.tracking.undef);
            }
        }
    }

    #[inline(always)]
    fn set_up_objects(&mut self, scopes: &[Scope]) {
        let (program, live) = (self.program, self.progress.live);
        for (number, object) in program.objects.iter().enumerate().filter(|(_, object)| scopes.contains(&object.scope))
        {
            let start = u64::from(self.memory.start(&self.memory.places[number])) * 8;
            let given = object.port.filter(|port| self.job.inputs.sizes[port.index()].is_some());
            match (given, object.contents) {
                // The words of a buffer leave no gaps.
                (Some(port), _) if self.job.interface[port].raw => {}
                (None, Contents::Zero) => self.memory.fill_zero(number),
                _ => self.forget(number, live),
            }
            if let Some(port) = given {
                self.fill_port(number, port, start);
                continue;
            }
            for initial in object.initials.of(&program.initials) {
                let value = if let Preset::Bits(bits) = initial.value { bits } else { 0 };
                let plain = initial.bits <= 64 && initial.value != Preset::Poison;
                if plain {
                    self.memory.write_row(start + initial.bit_offset, initial.bits, &[value as u64; L], live, true);
                    continue;
                }
                let stored = Stored { value: Partial::exact(value), poison: initial.value == Preset::Poison };
                lanes_of(live)
                    .for_each(|lane| self.memory.write(lane, start + initial.bit_offset, initial.bits, stored, 0));
            }
        }
    }

    #[inline(always)]
    fn fill_port(&mut self, object: usize, port: PortId, start: u64) {
        let (Job { program, interface, inputs, .. }, live) = (*self.job, self.progress.live);
        for (index, leaf) in inputs.leaves(interface, port).zip(program.objects[object].leaves.of(&program.leaves)) {
            let bit = start + leaf.bit_offset;
            let by_lane = match inputs.values.row(index).first_chunk::<L>() {
                Some(row) if leaf.bits <= 64 => {
                    self.memory.write_row(bit, leaf.bits, row, live, true);
                    inputs.values.detailed(index)
                }
                _ => live,
            };
            for lane in lanes_of(by_lane & live) {
                let datum = inputs.values.get(index, lane);
                let open = if self.job.tracking.undef { datum.unspecified } else { 0 };
                let tag = datum.target.map_or(0, |_| self.object_number(datum.target) + 1);
                self.memory.write(
                    lane,
                    bit,
                    leaf.bits,
                    Stored { value: Partial { bits: datum.bits, open }, poison: datum.poison },
                    tag,
                );
            }
        }
        let words = self.memory.range(object);
        self.memory.written[words].fill(false);
    }

    /// Puts the result, and the leaves of ports that may differ from the inputs, in the outcome.
    #[inline(always)]
    fn read_out(&mut self) {
        let (Job { program, interface, inputs, .. }, live) = (*self.job, self.progress.live);
        let mut row = [0u64; L];
        for (number, object) in program.objects.iter().enumerate() {
            let Some(port) = object.port else { continue };
            let (start, given) =
                (u64::from(self.memory.start(&self.memory.places[number])) * 8, inputs.sizes[port.index()].is_some());
            for (index, leaf) in inputs.leaves(interface, port).zip(object.leaves.of(&program.leaves)) {
                let bit = start + leaf.bit_offset;
                let words = (bit / 32) as usize..(bit + u64::from(leaf.bits)).div_ceil(32) as usize;
                if given && !self.memory.written[words.clone()].contains(&true) {
                    continue;
                }
                let tagged = self.memory.tags.get(words.start).map_or(0, |tags| mask_of::<L>(|lane| tags[lane] != 0));
                let by_lane =
                    if leaf.bits <= 64 { self.memory.read_row(bit, leaf.bits, &mut row) | tagged } else { live };
                self.outcome.values.row_mut(index).copy_from_slice(&row);
                for lane in lanes_of(by_lane & live) {
                    let (Stored { value, poison }, tag) =
                        (self.memory.read::<u128>(lane, bit, leaf.bits), self.memory.tag(lane, bit));
                    let target = tag.checked_sub(1).map(|object| self.target(object as usize));
                    let datum = if poison {
                        Datum::POISON
                    } else {
                        Datum { bits: value.bits, unspecified: value.open, poison, target }
                    };
                    self.outcome.values.set(index, lane, datum);
                }
                self.outcome.changed.push(index as u32);
            }
        }
        let results =
            interface.ports.iter().find(|port| port.key == Key::Result).map_or(0..0, |port| port.leaves.range());
        for (index, &scalar) in results.zip(program.result.of(&program.scalars)) {
            let marks = self.marks[scalar.bits.index()];
            self.outcome.values.row_mut(index).copy_from_slice(&self.bits[scalar.bits.index()].map(W::low));
            for lane in
                lanes_of(live & if W::BITS > 64 || scalar.object.is_some() { live } else { marks.poison | marks.open })
            {
                let datum = self.datum(scalar, lane);
                self.outcome.values.set(index, lane, datum);
            }
            self.outcome.changed.push(index as u32);
        }
        self.outcome.changed.sort_unstable();
    }
}
