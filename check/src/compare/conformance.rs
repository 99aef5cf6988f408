//! Is all that an executor gives what the module allows?
//!
//! The interpreter goes first, and follows all that any device may do. Only the lanes that are well defined on every device are
//! then given to the executor, so that its crashing or hanging is a fault as well.

use std::time::Instant;

use passproof_generate::{Arrangement, InputPlan, Mutator, choose_launch, fill_inputs};
use passproof_interp::concrete::{self, Halt, Inputs, Interpreter, Job, Tracking, all_lanes, lanes_of, mix};
use passproof_interp::interface::Key;
use passproof_interp::{Entry, Unsupported};
use passproof_ir::Module;

use super::constants::{sizes_in, with_constants};
use super::effort::Effort;
use super::evidence::Tally;
use super::execution::is_invented;
use super::refinement::{Mismatch, Outcomes};
use super::search::{arrangement, count, usual_fuel};
use super::shrink::zero_inputs;
use super::trial::Setting;
use super::{Comparer, Counterexample, Executor, Expected, Input, LaunchChoice, Outcome, Reason, Stopped};
use crate::{Conclusion, Fault};

const LANES: usize = 16;
/// The rounds that are added in search of a first well-defined input.
const SPARE_ROUNDS: u32 = 4;
/// Each new value of a specialisation constant costs a compilation, so only so many rounds that reach the executor have one.
const MOST_SPECIALISATIONS: u32 = 3;
/// The search for inputs gives up after this many rounds with nothing new.
const FRUITLESS_ROUNDS: u32 = 24;
/// No further round starts once an input has been compared and this many instructions were interpreted.
const ENOUGH_WORK: u64 = 5_000_000;
/// The most runs that are spent on simplifying an input.
const MOST_SHRINKS: u64 = 64;

struct Session<'a> {
    setting: Setting<'a>,
    executor: &'a mut dyn Executor,
    interpreter: &'a mut Interpreter,
    effort: &'a mut Effort,
    tally: Tally,
    /// A run that follows only `undef`, one that follows everything, and the executor's.
    plain: concrete::Outcome,
    permitted: concrete::Outcome,
    seen: concrete::Outcome,
    /// The values of the specialisation constants that were last run, by leaf, and how many sets there have been.
    constants: Vec<(usize, u64)>,
    specialisations: u32,
    /// Inputs of one lane that reached or decided something new.
    corpus: Vec<Inputs>,
}

type Step<T = ()> = Result<T, Stopped>;

impl Comparer {
    /// Holds `executor` to what one entry of `module` allows.
    pub(crate) fn hold(
        &mut self,
        executor: &mut dyn Executor,
        module: &Module,
        entry: Entry,
        seed: u64,
    ) -> (Conclusion, Effort) {
        let mut effort = Effort::default();
        let conclusion = match self.try_to_hold(executor, module, entry, seed, &mut effort) {
            Ok(outcome) => outcome.into(),
            Err(Stopped::Unfit { cause, reason }) => Conclusion::Unknown { cause, reason },
            Err(Stopped::Declined(error)) => Conclusion::unknown(Conclusion::DRIVER_DECLINED, error),
            Err(Stopped::Fault(fault)) => Conclusion::Fault(fault),
        };
        (conclusion, effort)
    }

    fn try_to_hold(
        &mut self,
        executor: &mut dyn Executor,
        module: &Module,
        entry: Entry,
        seed: u64,
        effort: &mut Effort,
    ) -> Step<Outcome> {
        let Comparer { options, lowerer, pair, searcher } = self;
        let module =
            &*with_constants(module, &options.input.as_ref().map(|it| sizes_in(module, it)).unwrap_or_default(), false);
        let (mut lowering, subgroup) = (options.lowering(), executor.subgroup());
        let is_other_size = lowering.launch.subgroup.replace(subgroup).is_some_and(|wanted| wanted != subgroup);
        *pair = Default::default();
        if let Err(unsupported) =
            if is_other_size { Err(Unsupported::Launch) } else { lowerer.single(module, entry, &lowering, pair) }
        {
            return Ok(Outcome::Unknown(unsupported.into()));
        }
        // Two interpreted programs share such numbers, and a device has its own.
        pair.before.opaques.iter_mut().filter(|opaque| is_invented(opaque)).for_each(|opaque| opaque.made_up = true);
        executor.load(module, entry, &pair.interface)?;
        let deadline = options.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut session = Session {
            setting: Setting::new([module; 2], pair, options, deadline, 0),
            executor,
            interpreter: &mut searcher.trial.interpreter,
            effort,
            tally: Tally::default(),
            plain: Default::default(),
            permitted: Default::default(),
            seen: Default::default(),
            constants: Vec::new(),
            specialisations: 0,
            corpus: Vec::new(),
        };
        session.search(seed)
    }
}

impl Session<'_> {
    fn search(&mut self, seed: u64) -> Step<Outcome> {
        let Setting { pair, options, .. } = self.setting;
        let (interface, mut inputs) = (&pair.interface, Inputs::default());
        self.tally.reset(pair);
        for stored in options.input.iter().chain(&options.starts) {
            // A driver chooses its subgroups, and always draws the same number of vertices or fragments.
            let workgroup = if interface.launches.has_workgroups() { stored.launch.workgroup } else { None };
            let stored =
                Input { launch: LaunchChoice { workgroup, subgroup: None, ..stored.launch }, ..stored.clone() };
            if stored.apply(interface, &mut inputs).is_ok() {
                self.round(&mut inputs)?;
            }
        }
        let rounds = options.inputs.div_ceil(LANES as u32);
        for round in 0..rounds + if rounds > 0 { SPARE_ROUNDS } else { 0 } {
            if self.is_over() || round >= rounds && self.tally.inputs > 0 {
                break;
            }
            // With only one round to a case, the cases take turns.
            let (seed, turn) = (mix(seed, round.into()), if rounds == 1 { round + seed as u32 % 4 } else { round });
            let launch = choose_launch(&interface.launches, turn, seed);
            let arrangement = if round >= rounds { Arrangement::Roomy } else { arrangement(turn) };
            let lanes = LANES.min(Interpreter::most_lanes(&pair.before, &launch));
            fill_inputs(
                &mut inputs,
                interface,
                &pair.before,
                InputPlan { seed, lanes, arrangement, launch, poison: false, undef: false },
            );
            self.share_constants(&mut inputs, seed);
            self.round(&mut inputs)?;
        }
        let is_thorough = options.search && options.inputs > 1;
        if is_thorough {
            self.mutant_rounds(&mut inputs, seed)?;
        }
        if self.specialisations == 0 {
            // A compiler must survive a module even if no run of it is defined.
            inputs.reset(interface, 1);
            self.executor.execute(interface, &inputs, 0, &mut self.seen)?;
        }
        let commonest =
            self.effort.discarded.iter().max_by_key(|(_, count)| count).map_or(Halt::Unspecified, |&(halt, _)| halt);
        let evidence = if self.tally.inputs == 0 {
            Err(Reason::NeverDefined(commonest))
        } else {
            self.tally.conclude(pair, is_thorough)
        };
        Ok(evidence.map_or_else(Outcome::Unknown, |evidence| Outcome::Tested { inputs: self.tally.inputs, evidence }))
    }

    fn is_over(&self) -> bool {
        self.setting.deadline.is_some_and(|deadline| Instant::now() > deadline)
            || self.effort.executed > ENOUGH_WORK * if self.tally.inputs > 0 { 1 } else { 10 }
    }

    fn mutant_rounds(&mut self, inputs: &mut Inputs, seed: u64) -> Step {
        let pair = self.setting.pair;
        let (mutator, mut fruitless) = (Mutator::new(&pair.interface, [&pair.before; 2]), 0);
        for round in 0.. {
            if fruitless >= FRUITLESS_ROUNDS || self.corpus.is_empty() || self.tally.is_complete(pair) || self.is_over()
            {
                break;
            }
            let (seed, known) = (mix(seed, 1 << 32 | round), self.corpus.len());
            let parent = &self.corpus[seed as usize % known];
            mutator.mutate(
                inputs,
                &pair.interface,
                parent,
                LANES.min(Interpreter::most_lanes(&pair.before, &parent.launch)),
                seed,
            );
            self.share_constants(inputs, seed);
            self.round(inputs)?;
            fruitless = if self.corpus.len() > known { 0 } else { fruitless + 1 };
        }
        Ok(())
    }

    fn constant_leaves(&self, inputs: &Inputs) -> Vec<usize> {
        let interface = &self.setting.pair.interface;
        let given = interface.ids().filter(|&port| {
            matches!(interface[port].key, Key::Specialisation(_)) && inputs.sizes[port.index()].is_some()
        });
        given.map(|port| interface[port].leaves.start as usize).collect()
    }

    /// Gives all lanes the specialisation constants of one, or those that were run last.
    fn share_constants(&self, inputs: &mut Inputs, seed: u64) {
        for leaf in self.constant_leaves(inputs) {
            let row = inputs.values.row_mut(leaf);
            let last = self.constants.iter().find(|it| it.0 == leaf && self.specialisations >= MOST_SPECIALISATIONS);
            row.fill(last.map_or(row[(seed >> 8) as usize % row.len()], |&(_, value)| value));
        }
    }

    fn interpret(&mut self, inputs: &Inputs, lanes: u64, tracking: Tracking) -> u64 {
        let Setting { pair, deadline, .. } = self.setting;
        let fuel = usual_fuel(&pair.before, &inputs.launch);
        let job = Job { program: &pair.before, interface: &pair.interface, inputs, lanes, tracking, fuel, deadline };
        let outcome = if tracking.latitude { &mut self.permitted } else { &mut self.plain };
        self.interpreter.run(&job, outcome);
        outcome.finished
    }

    /// The executor's outcome beside one of the interpreter's.
    fn outcomes<'a>(&'a self, inputs: &'a Inputs, with_latitude: bool) -> Outcomes<'a> {
        let Setting { pair, options, .. } = self.setting;
        let (before, plain) =
            if with_latitude { (&self.permitted, Some((&self.seen, 0))) } else { (&self.plain, None) };
        Outcomes {
            pair,
            inputs,
            before,
            after: &self.seen,
            plain,
            latitude: pair.before.latitude(),
            observe: options.observe,
        }
    }

    fn round(&mut self, inputs: &mut Inputs) -> Step {
        let (interface, all) = (&self.setting.pair.interface, all_lanes(inputs.values.lanes()));
        self.executor.adapt(interface, inputs);
        let lanes = self.interpret(inputs, all, Tracking::PERMITTED);
        self.effort.executed += self.permitted.executed;
        let stops = lanes_of(all & !lanes).filter_map(|lane| self.permitted.stops[lane]);
        stops.for_each(|stop| count(&mut self.effort.discarded, stop.halt));
        if lanes == 0 {
            return Ok(());
        }
        let constants =
            Vec::from_iter(self.constant_leaves(inputs).into_iter().map(|leaf| (leaf, inputs.values.row(leaf)[0])));
        self.specialisations += u32::from(self.specialisations == 0 || constants != self.constants);
        self.constants = constants;
        if let Err(stopped) = self.executor.execute(interface, inputs, lanes, &mut self.seen) {
            return Err(self.with_script(stopped, inputs, lanes));
        }
        let allowed = self.outcomes(inputs, true).leaves(lanes, &mut |_, _| {});
        // A value that is just what a plain run gives has been compared, however much else is permitted.
        let plain = self.interpret(inputs, allowed, Tracking { undef: true, ..Tracking::default() });
        let equal = if allowed == 0 { 0 } else { self.outcomes(inputs, false).leaves(plain, &mut |_, _| {}) };
        let mut tally = std::mem::take(&mut self.tally);
        let novel =
            tally.add(&self.outcomes(inputs, true), allowed & !equal) | tally.add(&self.outcomes(inputs, false), equal);
        self.tally = tally;
        self.corpus.extend(lanes_of(novel).map(|lane| inputs.lane(interface, lane)));
        lanes_of(lanes & !allowed).try_for_each(|lane| self.confirm(inputs.lane(interface, lane)))
    }

    fn with_script(&self, stopped: Stopped, inputs: &Inputs, lanes: u64) -> Stopped {
        let (Stopped::Fault(fault), true) = (&stopped, self.setting.options.explain) else { return stopped };
        let interface = &self.setting.pair.interface;
        let script = self.executor.script(interface, &inputs.lane(interface, lanes.trailing_zeros() as usize), None);
        Stopped::Fault(Box::new(Fault { script, ..(**fault).clone() }))
    }

    /// How one lane of inputs parts, wherever the language lets invocations meet again.
    fn mismatch(&mut self, inputs: &Inputs) -> Step<Option<Mismatch>> {
        let (program, mut late) = (&self.setting.pair.before, inputs.clone());
        late.launch.reconverges_late = true;
        let is_open = program.launches.open_reconvergence && program.collectives.iter().any(|it| it.token.is_some());
        let mut mismatch = None;
        for (index, inputs) in is_open.then_some(&late).into_iter().chain([inputs]).enumerate() {
            if self.interpret(inputs, 1, Tracking::PERMITTED) == 0 {
                return Ok(None);
            }
            if index == 0 {
                self.executor.execute(&self.setting.pair.interface, inputs, 1, &mut self.seen)?;
            }
            if self.outcomes(inputs, true).leaves(1, &mut |_, found| mismatch = Some(found)) == 1 {
                return Ok(None);
            }
        }
        Ok(mismatch)
    }

    /// Fails with the finding that one lane of inputs is, if it parts alone too.
    fn confirm(&mut self, mut inputs: Inputs) -> Step {
        let Some(mut mismatch) = self.mismatch(&inputs)? else { return Ok(()) };
        let (interface, explains) = (&self.setting.pair.interface, self.setting.options.explain);
        if explains {
            let (before, seen, original) = (self.permitted.clone(), self.seen.clone(), inputs.clone());
            self.shrink(&mut inputs);
            match self.mismatch(&inputs)? {
                Some(simpler) => mismatch = simpler,
                None => (self.permitted, self.seen, inputs) = (before, seen, original),
            }
        }
        let Mismatch::Leaf { leaf, before: allowed, .. } = mismatch else { return Ok(()) };
        let bounds =
            self.permitted.bounds(allowed).find(|it| it.bits == 32).map(|it| [it.enclosure.low, it.enclosure.high]);
        let expected = Expected { leaf, allowed, bounds, seen: &self.seen };
        let script = if explains { self.executor.script(interface, &inputs, Some(expected)) } else { None };
        let counterexample = Counterexample::new(&self.setting, &inputs, mismatch, [&self.permitted, &self.seen]);
        Err(Stopped::Fault(Box::new(Fault { script, ..Fault::of_difference(counterexample) })))
    }

    fn shrink(&mut self, inputs: &mut Inputs) {
        let interface = &self.setting.pair.interface;
        let parts = |session: &mut Session, inputs: &Inputs| {
            let mut adapted = inputs.clone();
            session.executor.adapt(interface, &mut adapted);
            matches!(session.mismatch(&adapted), Ok(Some(_)))
        };
        for index in 0..inputs.shapes.len() {
            let mut simpler = inputs.clone();
            let (port, shape) = &mut simpler.shapes[index];
            if std::mem::replace(&mut shape.levels, 1) > 1 {
                simpler.sizes[port.index()] = Some(shape.bytes());
                if parts(self, &simpler) {
                    *inputs = simpler;
                }
            }
        }
        zero_inputs(interface, inputs, MOST_SHRINKS, |inputs| parts(self, inputs));
        self.executor.adapt(interface, inputs);
    }
}
