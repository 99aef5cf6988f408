//! A whole run: the workgroups of a launch, and the turns of their invocations.

use multiversion::multiversion;

use super::aliases::Aliases;
use super::collective::{Place, place};
use super::endless::Snapshot;
use super::frames::Frames;
use super::memory::Memory;
use super::race::Races;
use super::run::{FUEL_BETWEEN_CLOCKS, Progress, Run};
use super::{Job, Outcome, Tracer, Tracking};
use crate::machine::{Machine, Parked};
use crate::primitive::Word;
use crate::program::{AccessKind, Latitude, Launches, Preset, Scope, Uses};

/// The buffers for runs on `L` lanes of `W`.
#[derive(Default)]
pub(super) struct Engine<W, const L: usize> {
    /// One for each invocation of a workgroup, if they must wait for each other; otherwise one for all.
    pub frames: Frames<W, L>,
    machines: Vec<Machine<u64>>,
    /// For each frame, the rounds of each loop.
    rounds: Vec<u32>,
    uniform: Vec<bool>,
    memory: Memory<L>,
    pub races: Races<L>,
    aliases: Aliases,
    snapshot: Option<Snapshot<W>>,
    pub progress: Progress,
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
    pub fn run(&mut self, job: &Job, outcome: &mut Outcome, tracer: Option<&mut Tracer>) {
        let has_atomics = || job.program.accesses.iter().any(|access| access.kind != AccessKind::Plain);
        // What an atomic access reads depends on the order of invocations only if another one comes to the same place,
        // and that may be later.
        let rehearses = job.tracking.latitude && job.inputs.launch.all_invocations() > 1 && has_atomics();
        if rehearses {
            self.launch(&Job { tracking: Tracking { latitude: false, ..job.tracking }, ..*job }, outcome, None, false);
        }
        self.launch(job, outcome, tracer, rehearses && self.races.have_met());
    }

    fn launch(&mut self, job: &Job, outcome: &mut Outcome, mut tracer: Option<&mut Tracer>, rehearsed: bool) {
        let launch = job.inputs.launch;
        let (invocations, frames) = (launch.invocations(), job.program.frames(&launch));
        self.prepare(job, outcome, frames as usize, rehearsed);
        let scopes: &'static [Scope] = &[Scope::Dispatch, Scope::Workgroup, Scope::Invocation];
        let mut waiting: Vec<Option<(Parked<u64>, Place)>> = Vec::new();
        for (group_number, group) in (0..).zip(points(launch.groups)) {
            let base = group_number * invocations;
            let written = (group_number > 0).then(|| self.memory.shared_words_written().to_vec());
            for (number, local) in (0..).zip(local_ids(launch.workgroup, &job.interface.launches)) {
                if self.progress.live == 0 {
                    break;
                }
                if job.inputs.sample.is_some_and(|sample| !sample.holds(number, invocations)) {
                    continue;
                }
                let opens = &scopes[if number > 0 { 2 } else { usize::from(group_number > 0) }..];
                let turn = Turn {
                    opens,
                    starts: Some([local, group]),
                    warm: group_number > 0 || number >= frames,
                    closes: false,
                };
                let parked = self.take_turn(job, outcome, tracer.as_deref_mut(), base + number, turn);
                waiting.extend((!job.program.collectives.is_empty()).then_some(parked));
            }
            while let Some((earliest, place)) = waiting.iter().flatten().min_by(|a, b| a.1.cmp(&b.1)).cloned() {
                let (mut members, mut elsewhere) = (Vec::with_capacity(waiting.len()), 0);
                for (frame, (parked, other)) in
                    (0..).zip(&waiting).filter_map(|(frame, it)| Some((frame, it.as_ref()?)))
                {
                    if *other == place { members.push((frame, parked.mask)) } else { elsewhere |= parked.mask }
                }
                self.collect(job, outcome, earliest, &members, base, elsewhere);
                for (frame, mask) in members {
                    self.machines[frame as usize].pass(Parked { mask, ..earliest });
                    waiting[frame as usize] =
                        self.take_turn(job, outcome, tracer.as_deref_mut(), base + frame, Turn::default());
                }
            }
            waiting.clear();
            let now = written.iter().flatten().zip(self.memory.shared_words_written());
            let gained = now.fold(0, |lanes, (before, now)| lanes | now & !before);
            (0..3).filter(|&axis| group[axis] > 0).for_each(|axis| outcome.spanned[axis] |= gained);
        }
        self.take_turn(job, outcome, None, 0, Turn { closes: true, ..Turn::default() });
        (outcome.finished, outcome.dispatched) =
            (self.progress.live, (self.progress.granted - self.progress.fuel) as u64);
        outcome.executed = if L == 1 { outcome.dispatched } else { self.progress.executed };
        if frames > 1 {
            outcome.traces.iter_mut().for_each(|trace| trace.sort_by_key(|happening| happening.invocation));
        }
    }

    fn prepare(&mut self, job: &Job, outcome: &mut Outcome, frames: usize, rehearsed: bool) {
        let (program, slots) = (job.program, job.program.widths.len());
        self.frames.reset(slots, frames, job.tracking.latitude);
        self.uniform.clear();
        self.uniform.resize(slots, false);
        for &(slot, preset) in &program.presets {
            self.uniform[slot.index()] =
                matches!(preset, Preset::Bits(_)) || preset == Preset::Undef && job.tracking.undef;
        }
        self.machines.resize_with(frames.max(self.machines.len()), Machine::default);
        let counts_rounds = !program.collectives.is_empty() || job.tracking.endless_after.is_some();
        self.rounds.resize(if counts_rounds { frames * program.loops.len() } else { 0 }, 0);
        self.snapshot = None;
        self.memory.arrange(job, frames);
        self.races.reset(program, job.inputs.launch, self.memory.shared_size, rehearsed);
        self.aliases.reset(if program.tags == 0 { 1 } else { program.grain() });
        let all = job.fuel.min(1 << 60) as i64;
        let fuel = all.min(FUEL_BETWEEN_CLOCKS);
        self.progress =
            Progress { live: job.lanes, fuel, reserve: all - fuel, granted: fuel, refills: 8, ..Progress::default() };

        outcome.stops.clear();
        outcome.stops.resize(L, None);
        outcome.traces.resize_with(L, Vec::new);
        outcome.traces.iter_mut().for_each(Vec::clear);
        outcome.values.reset(job.interface.leaves.len(), L);
        outcome.reached.clear();
        outcome.reached.resize(program.blocks.len(), 0);
        outcome.synchronisation.clear();
        outcome.synchronisation.resize_with(if job.tracking.synchronisation { L } else { 0 }, Default::default);
        (outcome.damaged, outcome.precarious, outcome.spanned) = Default::default();
        outcome.changed.clear();
        outcome.written.clear();
        outcome.overruns.clear();
        outcome.bounds.clear();
    }

    /// Runs an invocation up to its end or its next collective.
    fn take_turn(
        &mut self,
        job: &Job,
        outcome: &mut Outcome,
        tracer: Option<&mut Tracer>,
        invocation: u32,
        turn: Turn,
    ) -> Option<(Parked<u64>, Place)> {
        let (program, frame) = (job.program, (invocation % job.program.frames(&job.inputs.launch)) as usize);
        let registers = frame * self.frames.slots..(frame + 1) * self.frames.slots;
        let rounds = frame * program.loops.len()..(frame + 1) * program.loops.len();
        (self.memory.frame, self.progress.invocation, self.races.order.invocation) =
            (frame as u32, invocation, invocation);
        self.progress.effects += 1;
        if turn.starts.is_some() && self.races.is_watching() {
            self.races.order.start(invocation);
        }
        let mut run = Run {
            job,
            program,
            bits: &mut self.frames.bits[registers.clone()],
            marks: &mut self.frames.marks[registers.clone()],
            open: &mut self.frames.open[registers.clone()],
            enclosures: self.frames.enclosures.get_mut(registers).unwrap_or_default(),
            rounds: self.rounds.get_mut(rounds.clone()).unwrap_or_default(),
            snapshot: &mut self.snapshot,
            aliases: &mut self.aliases,
            uniform: &self.uniform,
            memory: &mut self.memory,
            races: &mut self.races,
            outcome,
            latitude: job.tracking.latitude,
            modes: if job.tracking.rounding.is_empty() {
                Latitude::MODES
            } else {
                Latitude::MODES | Latitude::ROUNDING
            },
            mask: self.progress.live,
            progress: std::mem::take(&mut self.progress),
            tracer,
            block: 0,
            step: None,
        };
        let parked = vectorised_turn(&mut run, &mut self.machines[frame], turn);
        self.progress = run.progress;
        parked.map(|parked| {
            (parked, place(program, &self.rounds[rounds], self.machines[frame].call_sites().chain([parked.block])))
        })
    }
}

/// Everything that loops over lanes is inlined here, and compiled once for each kind of processor.
#[multiversion(targets("x86_64+avx2+fma+bmi1+bmi2+lzcnt+popcnt"))]
fn vectorised_turn<W: Word, const L: usize>(
    run: &mut Run<W, L>,
    machine: &mut Machine<u64>,
    turn: Turn,
) -> Option<Parked<u64>> {
    if !turn.closes {
        if let Some(ids) = turn.starts {
            run.set_up_objects(turn.opens);
            run.set_presets(ids, turn.warm);
            machine.start(run.program, run.progress.live);
        }
        let parked = machine.run(run.program, run);
        // Of the invocations that share a copy of the outputs, the last one's count.
        let later = run.job.inputs.launch.all_invocations() - u64::from(run.progress.invocation);
        if parked.is_some() || later > run.job.interface.launches.copies().into() {
            return parked;
        }
    }
    run.read_out(!turn.closes);
    None
}

/// The places in a workgroup, in the order of the invocations. Those of a quad follow each other.
fn local_ids(size @ [width, height, _]: [u32; 3], launches: &Launches) -> impl Iterator<Item = [u32; 3]> + use<> {
    let in_squares = launches.square_quads && launches.uses.contains(Uses::QUADS) && (width | height) % 2 == 0;
    points(size).map(move |[x, y, z]| {
        let in_rows = y % 2 * width + x;
        if in_squares { [in_rows / 4 * 2 + in_rows % 2, y - y % 2 + in_rows / 2 % 2, z] } else { [x, y, z] }
    })
}

/// Every point of a box, the first axis fastest.
fn points([x, y, z]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..x * y * z).map(move |index| [index % x, index / x % y, index / x / y])
}
