//! What the interpreter says of a module alone: whether it is well defined, and what its instructions give.

use passproof_check::compare::Input;
use passproof_generate::{Arrangement, InputPlan, choose_launch, fill_inputs};
use passproof_interp::concrete::{Datum, Halt, Inputs, Interpreter, Job, Outcome, Tracking, all_lanes, lanes_of};
use passproof_interp::program::Origin;
use passproof_interp::{Entry, LowerOptions, Lowerer, Pair, entries};
use passproof_ir::{Func, Inst, Module};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::case::Case;

/// The instructions that the original may dispatch, and those whose values are remembered.
const MOST_FUEL: u64 = 5_000_000;
const TRACED: u64 = 100_000;
/// What a smaller module may dispatch beyond twice what the original did. Edits make endless loops, so it is little.
const SPARE_FUEL: u64 = 5_000;
/// One round of inputs is tried with each, until one input is good enough.
const ARRANGEMENTS: [Arrangement; 4] =
    [Arrangement::Apart, Arrangement::Roomy, Arrangement::Roomy, Arrangement::Overlapping];

/// How an entry fares on the input that suits it best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Definedness {
    /// Or it cannot be interpreted.
    Undefined,
    /// It ends, without undefined behaviour.
    Defined,
    /// And nothing that it leaves behind is poison or unspecified.
    Determinate,
}

/// How well defined the original was.
pub(crate) struct Standard {
    by_entry: FxHashMap<String, Definedness>,
    fuel: u64,
}

impl Standard {
    /// Asks no more than `most` of any entry. Gives `case` an input if it has none.
    pub fn of(case: &mut Case, most: Definedness) -> Standard {
        let mut runner = Runner { fuel: MOST_FUEL, ..Runner::default() };
        let by_entry = runner.survey(case, |_| most).into_iter().collect();
        Standard { by_entry, fuel: 2 * runner.longest + SPARE_FUEL }
    }

    /// Whether each entry of `case` is as well defined. Gives `case` another input if its own is no good.
    pub fn is_met_by(&self, case: &mut Case) -> bool {
        let least = self.by_entry.values().copied().min().unwrap_or(Definedness::Undefined);
        let wanted = |name: &str| self.by_entry.get(name).copied().unwrap_or(least);
        let mut runner = Runner { fuel: self.fuel, ..Runner::default() };
        runner.survey(case, wanted).iter().all(|(name, reached)| *reached >= wanted(name))
    }
}

/// The last value that each instruction had on a case's input.
#[derive(Default)]
pub(crate) struct Witness {
    values: FxHashMap<(Func, Inst), Vec<Datum>>,
    /// Those that would make an output less defined than it must stay.
    unfit: FxHashSet<(Func, Inst)>,
}

impl Witness {
    pub fn of(case: &Case, definedness: Definedness) -> Witness {
        let (mut witness, mut runner) = (Witness::default(), Runner { fuel: TRACED, ..Runner::default() });
        let Some(input) = &case.input else { return witness };
        let mut remember = |origin: &Origin, value: &[Datum]| {
            value.clone_into(witness.values.entry((origin.func, origin.inst)).or_default());
            if definedness == Definedness::Determinate && !value.iter().all(is_determinate) {
                witness.unfit.insert((origin.func, origin.inst));
            }
        };
        for (_, entry) in runnable(&case.module) {
            if runner.lower(&case.module, entry) && runner.give(input) {
                let Runner { pair, inputs, interpreter, outcome, fuel, .. } = &mut runner;
                interpreter.trace(&job(pair, inputs, *fuel), outcome, Some(&mut remember));
            }
        }
        witness
    }

    /// The bits of each scalar of the value.
    pub fn bits(&self, func: Func, inst: Inst) -> Option<impl Iterator<Item = u128>> {
        Some(self.values.get(&(func, inst))?.iter().map(|datum| datum.bits))
    }

    pub fn may_be_shown(&self, func: Func, inst: Inst) -> bool {
        !self.unfit.contains(&(func, inst))
    }
}

#[derive(Default)]
struct Runner {
    lowerer: Lowerer,
    pair: Pair,
    inputs: Inputs,
    interpreter: Interpreter,
    outcome: Outcome,
    fuel: u64,
    /// The most instructions that an input took to its end.
    longest: u64,
}

impl Runner {
    /// Looks for an input on which each entry is as well defined as is `wanted`, and says how far it came.
    fn survey(&mut self, case: &mut Case, wanted: impl Fn(&str) -> Definedness) -> Vec<(String, Definedness)> {
        let entries = runnable(&case.reread);
        let is_alone = entries.len() == 1;
        let assess = |(name, entry): (String, Entry)| {
            let wanted = wanted(&name);
            if !self.lower(&case.reread, entry) {
                return (name, Definedness::Undefined);
            }
            let mut reached = Definedness::Undefined;
            if case.input.as_ref().is_some_and(|input| self.give(input)) {
                reached = self.run().0;
                // A comparison would wait long for it.
                case.input.take_if(|_| self.outcome.stops[0].is_some_and(|stop| stop.halt == Halt::OutOfFuel));
            }
            for (arrangement, seed) in ARRANGEMENTS.into_iter().zip(0..) {
                if reached >= wanted {
                    break;
                }
                let launch = choose_launch(&self.pair.interface.launches, 0, seed);
                let lanes = Interpreter::most_lanes(&self.pair.before, &launch).min(16);
                let plan = InputPlan { seed, lanes, arrangement, launch, poison: false, undef: false };
                fill_inputs(&mut self.inputs, &self.pair.interface, &self.pair.before, plan);
                let (best, lane) = self.run();
                if best > reached && is_alone {
                    case.input = Some(Input::of(&self.pair.interface, &self.inputs.lane(&self.pair.interface, lane)));
                }
                reached = reached.max(best);
            }
            (name, reached.min(wanted))
        };
        entries.into_iter().map(assess).collect()
    }

    /// Buffers get the usual room, however large the case's input is, so that what is defined here is for `check` too.
    fn lower(&mut self, module: &Module, entry: Entry) -> bool {
        self.lowerer.single(module, entry, &LowerOptions::default(), &mut self.pair).is_ok()
    }

    fn give(&mut self, input: &Input) -> bool {
        input.apply(&self.pair.interface, &mut self.inputs).is_ok()
    }

    /// Runs the inputs in hand. Gives the best that any of them reaches, and its lane.
    fn run(&mut self) -> (Definedness, usize) {
        self.interpreter.run(&job(&self.pair, &self.inputs, self.fuel), &mut self.outcome);
        let Outcome { finished, changed, values, dispatched, .. } = &self.outcome;
        let is_clean = |&lane: &usize| changed.iter().all(|&leaf| is_determinate(&values.get(leaf as usize, lane)));
        let Some(first) = lanes_of(*finished).next() else { return (Definedness::Undefined, 0) };
        // Lanes that never end use up all the fuel, and say nothing of those that do.
        self.longest = self.longest.max(if *dispatched < self.fuel { *dispatched } else { self.fuel / 100 });
        lanes_of(*finished)
            .find(is_clean)
            .map_or((Definedness::Defined, first), |lane| (Definedness::Determinate, lane))
    }
}

fn job<'a>(pair: &'a Pair, inputs: &'a Inputs, fuel: u64) -> Job<'a> {
    let (lanes, tracking) = (all_lanes(inputs.values.lanes()), Tracking { undef: true, ..Tracking::default() });
    Job { program: &pair.before, interface: &pair.interface, inputs, lanes, tracking, fuel, deadline: None }
}

fn runnable(module: &Module) -> Vec<(String, Entry)> {
    entries(module).into_iter().filter(|(_, entry)| *entry != Entry::Initializers).collect()
}

fn is_determinate(datum: &Datum) -> bool {
    !datum.poison && datum.unspecified == 0
}
