//! The rounds of one pair of programs: the user's inputs, then random ones, then mutants of those that got somewhere new.

mod mutation;

use std::collections::VecDeque;

use passproof_generate::{
    Arrangement, InputPlan, Mutator, choose_launch, fill_inputs, launches_filling, launches_past,
};
use passproof_interp::concrete::{Halt, Inputs, Interpreter, Outcome, Sample, all_lanes, lanes_of, mix};
use passproof_interp::interface::{Class, Key};
use passproof_interp::program::{self, Launch, ObjectFact, Program, Scope, Ub};
use passproof_ir::{Func, Inst};

use super::effort::{Effort, persistence};
use super::evidence::{Evidence, Tally};
use super::latitude::has_latitude;
use super::trial::{Setting, Trial};
use super::{Counterexample, Input, Observe, Reason};

/// The instructions that the first round may dispatch for each invocation.
const FUEL: u64 = 20_000;
/// No further random round starts once an input has been compared and this much work is done, in lanes of one instruction.
/// Until then, five times as much is done before only the spare rounds are left.
const ENOUGH_WORK: u64 = 20_000_000;
/// The rounds that are added in search of a first well-defined input.
const SPARE_ROUNDS: u32 = 6;
/// The most bytes that a buffer grows to.
pub(super) const MOST_ROOM: u64 = 1 << 18;
/// How many of the inputs that wrote the most are kept to search from.
const MOST_BUSY: usize = 8;
/// The sum of the numbers up to this one does not fit in 32 bits.
const LONG_COUNT: u64 = 100_000;
/// A round should cost no more than this. Where the invocations do not wait for each other, only so many of them run.
const ROUND_WORK: u64 = 2_000_000;
const FEWEST_SAMPLED: u32 = 12;
const CROWDED_WORKGROUP: u32 = 4;
/// What a lane of one operation with no steps costs, in instructions.
const OPAQUE_COST: u64 = 40;
/// What an instruction costs with latitude followed, in plain ones.
const FOLLOWING_COST: u64 = 50;

/// What one pair of programs came to, short of a difference.
pub(super) struct Searched {
    pub inputs: u32,
    pub evidence: Result<Evidence, Reason>,
    pub doubt: Option<Reason>,
    /// The bytes that buffers would need for more inputs to be well defined, if that may add to the evidence.
    pub room: Option<u64>,
    /// The first instructions of the blocks of BEFORE that were searched for in vain.
    pub unreached: Vec<(Func, Inst)>,
}

impl Searched {
    /// Takes in the search of another form of the same entry. The evidence that stands is the better one.
    pub fn merge(&mut self, other: Searched) {
        let share = |evidence: &Result<Evidence, Reason>| match evidence {
            Ok(Evidence { blocks: [reached, all], .. }) => 1.0 + f64::from(*reached) / f64::from(*all).max(1.0),
            Err(reason) => f64::from(u8::from(reason.is_suspicion())) / 2.0,
        };
        if share(&other.evidence) > share(&self.evidence) {
            self.evidence = other.evidence;
        }
        self.unreached.retain(|block| other.unreached.contains(block));
        (self.inputs, self.doubt, self.room) =
            (self.inputs + other.inputs, self.doubt.take().or(other.doubt), other.room);
    }
}

/// The buffers of a search, which outlive it.
#[derive(Default)]
pub(super) struct Searcher {
    pub trial: Trial,
    inputs: Inputs,
    tally: Tally,
}

struct Search<'a, 's> {
    searcher: &'s mut Searcher,
    setting: Setting<'a>,
    effort: &'s mut Effort,
    doubt: Option<Reason>,
    work: u64,
    /// Inputs of one lane that reached or decided something new, and the blocks of BEFORE that any lane has come to.
    corpus: Vec<Inputs>,
    /// Of recent rounds, the input that wrote the most. Counts and strides that keep a kernel busy show its index arithmetic.
    busy: VecDeque<Inputs>,
    /// Recent inputs on which plain runs lie far apart, though within what latitude explains. One near them may be sharper.
    blurred: VecDeque<Inputs>,
    /// The most outputs that one input has written.
    most_written: u32,
    approached: Vec<bool>,
    overruns: Vec<u64>,
    endless_tries: u32,
    /// An input of one lane on which BEFORE ran out of fuel.
    unfinished: Option<Inputs>,
    /// The instructions that the last round dispatched for each invocation that ran.
    cost: Option<u64>,
}

type Step<T = ()> = Result<T, Box<Counterexample>>;

impl Searcher {
    /// `stored` are tried first. With `wanted` at zero no others are.
    pub fn search(
        &mut self,
        setting: Setting,
        stored: &[&Input],
        wanted: u32,
        seed: u64,
        effort: &mut Effort,
    ) -> Step<Searched> {
        self.tally.reset(setting.pair);
        let is_thorough = setting.options.search && wanted > 1;
        let approached = vec![false; if is_thorough { setting.pair.before.blocks.len() } else { 0 }];
        let (corpus, overruns) = Default::default();
        let mut search = Search {
            searcher: self,
            setting,
            effort,
            doubt: None,
            work: 0,
            corpus,
            approached,
            overruns,
            endless_tries: 0,
            unfinished: None,
            busy: VecDeque::new(),
            blurred: VecDeque::new(),
            most_written: 0,
            cost: None,
        };
        for input in stored {
            if input.apply(&setting.pair.interface, &mut search.searcher.inputs).is_ok() {
                search.round(setting.options.most_fuel.max(search.usual_fuel(&search.searcher.inputs.launch)))?;
            }
        }
        search.random_rounds(wanted, seed)?;
        if is_thorough {
            search.full_rounds(seed)?;
            search.mutant_rounds(seed, persistence(wanted))?;
            search.wide_rounds(seed)?;
            search.long_round()?;
        }
        let wants_room = is_thorough && !search.is_complete();
        let otherwise = if search.is_late() { Halt::OutOfTime } else { Halt::Unspecified };
        let Search { searcher: Searcher { tally, .. }, effort, doubt, mut overruns, .. } = search;
        let commonest = effort.discarded.iter().max_by_key(|(_, count)| count).map_or(otherwise, |&(halt, _)| halt);
        let evidence = if tally.inputs == 0 {
            Err(Reason::NeverDefined(commonest))
        } else if setting.options.observe == Observe::Markers {
            Ok(Evidence::default())
        } else {
            tally.conclude(setting.pair, is_thorough)
        };
        overruns.sort_unstable();
        let room = overruns.get(overruns.len() / 2).filter(|_| wants_room).copied();
        let unreached = if is_thorough { tally.unreached(setting.pair) } else { Vec::new() };
        Ok(Searched { inputs: tally.inputs, evidence, doubt, room, unreached })
    }
}

impl Search<'_, '_> {
    fn usual_fuel(&self, launch: &Launch) -> u64 {
        usual_fuel(&self.setting.pair.before, launch)
    }

    fn most_lanes(&self, launch: &Launch) -> usize {
        [&self.setting.pair.before, &self.setting.pair.after]
            .map(|program| Interpreter::most_lanes(program, launch))
            .into_iter()
            .min()
            .unwrap_or(1)
    }

    /// Runs the inputs at hand on as many of their invocations as is affordable. `fuel` is for all of them.
    fn sampled_round(&mut self, fuel: u64, seed: u64) -> Step<bool> {
        let (inputs, pair) = (&mut self.searcher.inputs, self.setting.pair);
        let whole = self.cost.unwrap_or(FUEL) * inputs.launch.all_invocations() * inputs.values.lanes().max(8) as u64;
        let stride = (whole / ROUND_WORK).min((inputs.launch.invocations() / FEWEST_SAMPLED).into());
        let is_independent = pair.before.collectives.is_empty() && pair.after.collectives.is_empty();
        inputs.sample = (is_independent && stride > 1).then_some(Sample { stride: stride as u32, seed });
        let stride = inputs.sample.map_or(1, |sample| u64::from(sample.stride));
        self.round(fuel / stride)
    }

    /// Whether the search has shown all that it can.
    fn is_complete(&self) -> bool {
        let (tally, pair) = (&self.searcher.tally, self.setting.pair);
        !self.is_thin() && self.blurred.is_empty() && tally.is_complete(pair) && tally.unspanned(pair).next().is_none()
    }

    /// Whether most inputs were undefined or wrote nothing.
    fn is_thin(&self) -> bool {
        let tally = &self.searcher.tally;
        !self.effort.discarded.is_empty() && (1..self.setting.options.inputs / 2).contains(&tally.productive)
    }

    fn is_late(&self) -> bool {
        self.setting.deadline.is_some_and(|deadline| std::time::Instant::now() > deadline)
    }

    /// Runs the inputs at hand. Returns whether some lane ran out of fuel.
    fn round(&mut self, fuel: u64) -> Step<bool> {
        let Searcher { trial, inputs, tally } = &mut *self.searcher;
        self.setting.fuel = fuel;
        let (setting, lanes) = (&self.setting, all_lanes(inputs.values.lanes()));
        let (pair, mut first) = (setting.pair, trial.plain(setting, inputs, lanes));
        // What the invocations of a sample leave unwritten, others may write.
        if !first.mismatches.is_empty()
            && trial.outcomes(setting, inputs).writes_elsewhere() & first.suspect() != 0
            && let Some(sample) = inputs.sample.take()
        {
            let whole = Setting { fuel: fuel * u64::from(sample.stride), ..*setting };
            first = trial.plain(&whole, inputs, lanes);
            self.setting = whole;
        }
        let setting = &self.setting;
        let mut novel = tally.add(&trial.outcomes(setting, inputs), first.agreed);
        let before = &trial.before;
        if !self.approached.is_empty() && !self.effort.discarded.is_empty() {
            // Doubling the record is progress, and an input far below it is not worth going on from.
            if let Some((lane, count)) = busiest(before).filter(|&(_, count)| 4 * count >= self.most_written) {
                novel |= u64::from(count.checked_ilog2() > self.most_written.checked_ilog2()) << lane;
                self.most_written = self.most_written.max(count);
                self.busy.push_back(inputs.lane(&pair.interface, lane));
            }
            self.busy.drain(..self.busy.len().saturating_sub(MOST_BUSY));
        }
        self.effort.executed += before.executed;
        let stride = inputs.sample.map_or(1, |sample| u64::from(sample.stride));
        self.cost = Some(before.dispatched * stride / inputs.launch.all_invocations());
        let per_lane = OPAQUE_COST * before.dispatched * pair.before.opaques.len() as u64
            / pair.before.origins.len().max(1) as u64;
        let work =
            (before.dispatched + per_lane + pair.interface.leaves.len() as u64) * u64::from(lanes.count_ones()).max(8);
        (self.work, self.effort.work) = (self.work + work, self.effort.work + work);
        lanes_of(lanes & !before.finished)
            .filter_map(|lane| before.stops[lane])
            .for_each(|stop| count(&mut self.effort.discarded, stop.halt));
        let dry = lanes_of(lanes & !before.finished)
            .find(|&lane| before.stops[lane].is_some_and(|stop| stop.halt == Halt::OutOfFuel));
        // An input that gets further is a step on the way, even if it is not well defined in the end.
        for (approached, &came) in
            self.approached.iter_mut().zip(&before.reached).filter(|(approached, came)| !**approached && **came != 0)
        {
            *approached = true;
            novel |= if came & novel == 0 { came & came.wrapping_neg() } else { 0 };
        }
        let is_open = |port: passproof_interp::interface::PortId| {
            pair.interface[port].open_ended && inputs.sizes[port.index()] == Some(pair.interface[port].size)
        };
        self.overruns.extend(
            before.overruns.iter().filter(|&&(port, end)| is_open(port) && end < MOST_ROOM).map(|&(_, end)| end).max(),
        );
        if !first.mismatches.is_empty() {
            if !self.approached.is_empty() && has_latitude(&pair.before) {
                let far = trial.outcomes(setting, inputs).far_apart() & first.suspect();
                self.blurred.extend(lanes_of(far).take(1).map(|lane| inputs.lane(&pair.interface, lane)));
                self.blurred.drain(..self.blurred.len().saturating_sub(MOST_BUSY));
            }
            let (more, doubt) = trial.confirm(setting, inputs, &first, tally)?;
            (novel, self.doubt) = (novel | more, self.doubt.take().or(doubt));
            self.work += FOLLOWING_COST * trial.before.executed;
        }
        if let Some(lane) = dry.filter(|_| self.endless_tries < 3 && may_end_sooner(&pair.before, &pair.after)) {
            self.endless_tries += 1;
            match trial.endless_counterexample(setting, &inputs.lane(&pair.interface, lane)) {
                Ok(found) => return Err(Box::new(found)),
                Err(doubt) => self.doubt = self.doubt.take().or(doubt),
            }
        }
        if !self.approached.is_empty() {
            self.unfinished = self.unfinished.take().or_else(|| dry.map(|lane| inputs.lane(&pair.interface, lane)));
            self.corpus.extend(lanes_of(novel).map(|lane| inputs.lane(&pair.interface, lane)));
        }
        Ok(dry.is_some())
    }

    fn random_rounds(&mut self, wanted: u32, seed: u64) -> Step {
        let (pair, options) = (self.setting.pair, self.setting.options);
        let (interface, launches) = (&pair.interface, &pair.interface.launches);
        let has_launch = launches.has_workgroups() && !launches.uses.is_empty();
        let has_inputs =
            interface.ports.iter().any(|port| port.is_input()) || !pair.before.opaques.is_empty() || has_launch;
        // Each round has one arrangement of memory and one launch, so those call for more rounds of fewer lanes.
        let varies = has_launch && launches.workgroup.is_none()
            || interface.leaves.iter().any(|leaf| matches!(leaf.class, Class::Pointer(_)));
        let lanes = match wanted {
            ..=1 => 1,
            _ if wanted < 64 || varies || !has_inputs || launches.usual().invocations() > 16 => 16,
            _ => 64,
        };
        let lanes = lanes.min(self.most_lanes(&launches.usual()));
        let rounds = if has_inputs { wanted.div_ceil(lanes as u32) } else { wanted.min(1) };
        // Each invocation has inputs of its own, so a fuzzer's second round would add little.
        let is_crowded = !options.search && rounds == 2 && launches.usual().invocations() >= CROWDED_WORKGROUP;
        let rounds = if is_crowded { 1 } else { rounds };
        let has_arrays = interface.ports.iter().any(|port| port.open_ended && !matches!(port.key, Key::Pointee { .. }));
        let reads_lengths = || {
            has_arrays
                && pair
                    .before
                    .steps
                    .iter()
                    .any(|step| matches!(step, program::Step::Fact { fact: ObjectFact::Size, .. }))
        };
        let (mut boost, mut round, mut keeps_brief, mut has_filled) = (1, 0, false, !options.search);
        while !self.is_late() {
            let has_compared = self.searcher.tally.inputs > 0;
            // The first few differ in more than their values.
            let is_enough = has_compared && self.work > ENOUGH_WORK * if round < 4 { 4 } else { 1 };
            if is_enough || round >= rounds + if has_compared || rounds == 0 { 0 } else { SPARE_ROUNDS } {
                break;
            }
            if self.work > 5 * ENOUGH_WORK {
                round = round.max(rounds);
            }
            let seed = mix(seed, round.into());
            // With only one round to a case, the cases take turns.
            let turn = if rounds == 1 && round == 0 { [0, 0, 0, 1, 1, 0, 3, 2][seed as usize % 8] } else { round };
            let arrangement = match round {
                _ if keeps_brief || (round % 7 == 5 || round % 2 == 1 && !has_compared) && reads_lengths() => {
                    Arrangement::Brief
                }
                _ if round >= rounds => Arrangement::Roomy,
                _ => arrangement(turn),
            };
            let launch = match launches.lone() {
                Some(lone) if options.search && turn % 3 == 0 && turn > 0 => lone,
                _ => choose_launch(launches, turn, seed),
            };
            // A run that is long gains little from lanes that all do the same.
            let lanes = if boost > 50 { 1 } else { lanes.min(self.most_lanes(&launch)) };
            let plan = InputPlan { seed, lanes, arrangement, launch, poison: true, undef: options.undef_inputs };
            fill_inputs(&mut self.searcher.inputs, interface, &pair.before, plan);
            let (usual, most) = (self.usual_fuel(&launch), options.most_fuel);
            let fuel = (usual * boost).min(most.max(usual));
            if self.sampled_round(fuel, seed)? && self.searcher.tally.inputs == 0 {
                if fuel >= most {
                    break;
                }
                // Code that goes through all of an array may only need a shorter one.
                if !keeps_brief && reads_lengths() {
                    keeps_brief = true;
                } else {
                    boost *= if rounds > 1 { 25 } else { 2 };
                }
            }
            let is_divergent = |&(halt, _): &(Halt, u32)| halt == Halt::Undefined(Ub::DivergentBarrier);
            if !has_filled && self.effort.discarded.iter().any(is_divergent) {
                has_filled = true;
                self.round_of_whole_workgroups(seed)?;
            }
            self.round_alone()?;
            round += 1;
        }
        Ok(())
    }

    /// A kernel whose invocations all store to one place races in every launch but that of one invocation. If most inputs of the last
    /// round raced, they are run so.
    fn round_alone(&mut self) -> Step {
        let (inputs, launches) = (&mut self.searcher.inputs, &self.setting.pair.interface.launches);
        let stops = self.searcher.trial.before.stops.iter().flatten();
        let races = stops.filter(|stop| stop.halt == Halt::Undefined(Ub::Race)).count();
        let alone = Launch { workgroup: [1; 3], groups: [1; 3], ..inputs.launch };
        if races * 2 > inputs.values.lanes() && launches.has_workgroups() && launches.allows(&alone) {
            (inputs.launch, inputs.sample) = (alone, None);
            self.round(self.usual_fuel(&alone))?;
        }
        Ok(())
    }

    /// A kernel whose spare invocations leave before a barrier is well defined only if its counts fill the workgroup.
    fn round_of_whole_workgroups(&mut self, seed: u64) -> Step {
        let (pair, launch) = (self.setting.pair, self.setting.pair.interface.launches.usual());
        let lanes = self.most_lanes(&launch).min(16);
        let plan = InputPlan { seed, lanes, arrangement: Arrangement::Roomy, launch, poison: false, undef: false };
        fill_inputs(&mut self.searcher.inputs, &pair.interface, &pair.before, plan);
        let mutator = Mutator::new(&pair.interface, [&pair.before, &pair.after]);
        mutator.set_counts(&mut self.searcher.inputs, &pair.interface, launch.all_invocations());
        self.round(self.usual_fuel(&launch)).map(drop)
    }

    /// Tries the workgroups that a kernel's largest shared array was made for.
    fn full_rounds(&mut self, seed: u64) -> Step {
        let pair = self.setting.pair;
        let shared =
            pair.before.objects.iter().filter(|object| object.scope == Scope::Workgroup && object.global.is_some());
        for launch in launches_filling(&pair.interface.launches, shared.map(|object| object.size).max().unwrap_or(0)) {
            if self.is_late() || self.work > 10 * ENOUGH_WORK {
                break;
            }
            let lanes = self.most_lanes(&launch).min(16);
            let plan = InputPlan { seed, lanes, arrangement: Arrangement::Roomy, launch, poison: false, undef: false };
            fill_inputs(&mut self.searcher.inputs, &pair.interface, &pair.before, plan);
            self.round(self.usual_fuel(&launch))?;
        }
        Ok(())
    }

    /// Code may be meant for the invocations past some constant, so launches that reach each such bound are tried.
    fn wide_rounds(&mut self, seed: u64) -> Step {
        let pair = self.setting.pair;
        if self.searcher.tally.is_complete(pair) || !pair.interface.launches.has_workgroups() {
            return Ok(());
        }
        let mutator = Mutator::new(&pair.interface, [&pair.before, &pair.after]);
        for launch in launches_past(&pair.interface.launches, mutator.integer_bounds()) {
            if self.searcher.tally.is_complete(pair) || self.is_late() || self.work > 10 * ENOUGH_WORK {
                break;
            }
            let plan =
                InputPlan { seed, lanes: 1, arrangement: Arrangement::Roomy, launch, poison: false, undef: false };
            fill_inputs(&mut self.searcher.inputs, &pair.interface, &pair.before, plan);
            self.round(self.usual_fuel(&launch))?;
        }
        Ok(())
    }

    /// A sum overflows only in a loop that is longer than the usual fuel allows. One such run is made, with each count cut short.
    fn long_round(&mut self) -> Step {
        let Some(mut inputs) = self.unfinished.take().filter(|inputs| inputs.launch.all_invocations() == 1) else {
            return Ok(());
        };
        let interface = &self.setting.pair.interface;
        for port in interface.ids().filter(|&port| matches!(interface[port].key, Key::Param(_))) {
            for leaf in inputs.leaves(interface, port).filter(|&leaf| interface.leaves[leaf].class == Class::Int) {
                let count = &mut inputs.values.row_mut(leaf)[0];
                *count = LONG_COUNT.min(*count);
            }
        }
        self.searcher.inputs = inputs;
        self.round((LONG_COUNT * 32).min(self.setting.options.most_fuel)).map(drop)
    }
}

/// The lane that ran to its end and wrote the most, and how much.
fn busiest(outcome: &Outcome) -> Option<(usize, u32)> {
    let mut counts = [0u32; 64];
    outcome.written.iter().flat_map(|&lanes| lanes_of(lanes & outcome.finished)).for_each(|lane| counts[lane] += 1);
    counts.into_iter().enumerate().filter(|&(_, count)| count > 0).max_by_key(|&(_, count)| count)
}

pub(super) fn usual_fuel(program: &Program, launch: &Launch) -> u64 {
    (FUEL + 4 * program.origins.len() as u64) * launch.all_invocations()
}

/// Whether AFTER may have lost a loop that need not end, or may have to end one. In SPIR-V every loop must end, and a translator cannot
/// help that.
fn may_end_sooner(before: &Program, after: &Program) -> bool {
    let unbound = |program: &Program| program.loops.iter().filter(|found| !found.must_progress).count();
    after.rules.has_poison && unbound(after) < unbound(before)
}

pub(super) fn count(counts: &mut Vec<(Halt, u32)>, halt: Halt) {
    match counts.iter_mut().find(|(known, _)| *known == halt) {
        Some((_, count)) => *count += 1,
        None => counts.push((halt, 1)),
    }
}

pub(super) fn arrangement(round: u32) -> Arrangement {
    use Arrangement::*;
    [Apart, Overlapping, Tight, Roomy, Overlapping, Tight, Skewed][round as usize % 7]
}
