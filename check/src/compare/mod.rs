//! Does AFTER refine BEFORE on the inputs that we try?
//!
//! A round runs both programs on many inputs. It follows `undef` in BEFORE and nothing else, so most rounds are two
//! plain runs that agree. Lanes that disagree are run again with everything followed that the language leaves open, and
//! one that still disagrees is run a third time alone, exactly as its counterexample will replay.

mod counterexample;
mod execution;
mod input;
mod refinement;
mod trial;

use passproof_generate::{Arrangement, InputPlan, fill_inputs};
use passproof_interp::concrete::{Halt, Inputs, Interpreter, all_lanes, lanes_of, mix};
use passproof_interp::interface::Class;
use passproof_interp::{Entry, Lowerer, Matched, Pair, Unsupported, match_entries};
pub use passproof_interp::{Floats, INITIALIZERS as GLOBALS};
use passproof_ir::Module;
use serde::{Deserialize, Serialize};
use thiserror::Error;

pub use self::counterexample::Counterexample;
pub use self::execution::{Execution, RunError, RunOptions, run};
pub use self::input::{Input, InputError};
use self::trial::Trial;

/// What counts as behaviour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Observe {
    #[default]
    Everything,
    /// Only the operands of `precise` markers. Undefined behaviour in AFTER then discards the input.
    Markers,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// How many inputs to try on each function. Fewer are tried on one that runs for long.
    pub inputs: u32,
    pub floats: Floats,
    pub undef_inputs: bool,
    /// Only the entry of this name.
    pub function: Option<String>,
    pub observe: Observe,
    /// An input to try before any other. With `inputs` at zero it is the only one.
    pub input: Option<Input>,
    /// Whether to simplify the input of a counterexample, and find the first value that parts.
    pub explain: bool,
    /// If no input ends on the usual fuel, that is raised up to this, over all invocations.
    pub most_fuel: u64,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            inputs: 512,
            floats: Floats::Target,
            undef_inputs: false,
            function: None,
            observe: Observe::Everything,
            input: None,
            explain: true,
            most_fuel: MOST_FUEL,
        }
    }
}

impl Options {
    /// How programs are lowered for these options.
    pub fn lowering(&self) -> passproof_interp::Options {
        let buffer_room = self.input.as_ref().map_or(0, Input::largest_buffer);
        passproof_interp::Options {
            floats: self.floats,
            observe_markers: self.observe == Observe::Markers,
            mark_uses: false,
            buffer_room,
        }
    }
}

/// Why nothing was established.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum Reason {
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    #[error("AFTER no longer has it")]
    Missing,
    #[error("BEFORE is not well defined on any input that was tried ({0})")]
    NeverDefined(Halt),
    #[error("AFTER could not be followed to its end on an input where BEFORE could ({0})")]
    AfterUnfinished(Halt),
    #[error("operations that are not modelled run in another order, or on other operands")]
    ChangedTrace,
    #[error("a difference rests on the result of an operation that is not modelled")]
    MadeUp,
}

impl Reason {
    /// The kind of reason, for tallies.
    pub fn cause(&self) -> &'static str {
        match self {
            Reason::Unsupported(unsupported) => unsupported.cause(),
            Reason::Missing => "function is gone",
            Reason::NeverDefined(halt) => halt.cause(),
            Reason::AfterUnfinished(Halt::OutOfFuel) => crate::Conclusion::AFTER_RUNS_ON,
            Reason::AfterUnfinished(_) => "AFTER could not be followed",
            Reason::ChangedTrace => "unmodelled operations changed",
            Reason::MadeUp => "difference rests on an unmodelled operation",
        }
    }
}

#[derive(Clone, Debug)]
pub enum Outcome {
    /// No difference on this many inputs on which BEFORE was well defined.
    Tested {
        inputs: u32,
    },
    Differs(Box<Counterexample>),
    Unknown(Reason),
}

#[derive(Clone, Debug)]
pub struct Comparison {
    pub name: String,
    pub outcome: Outcome,
    /// The instructions that BEFORE executed, summed over inputs.
    pub executed: u64,
    /// The inputs on which BEFORE was not well defined, by why.
    pub discarded: Vec<(Halt, u32)>,
    /// What the result takes for granted, beyond what holds for all results.
    pub assumed: Vec<String>,
}

/// The instructions that the first round may dispatch for each invocation.
const FUEL: u64 = 20_000;
/// Some seconds of running.
const MOST_FUEL: u64 = 200_000_000;
/// No further round starts once an input has been compared and this much work is done, in lanes of one instruction.
/// Until then, five times as much is done before only the spare rounds are left.
const ENOUGH_WORK: u64 = 20_000_000;
/// The rounds that are added in search of a first well-defined input.
const SPARE_ROUNDS: u32 = 6;
/// How many choices for `undef` are tried on a counterexample that came from the prover.
const OTHER_CHOICES: u64 = 64;

/// Compares valid modules, and keeps its buffers from one pair to the next.
pub struct Comparer {
    pub options: Options,
    lowerer: Lowerer,
    pair: Pair,
    inputs: Inputs,
    trial: Trial,
}

impl Comparer {
    pub fn new(options: Options) -> Comparer {
        Comparer {
            options,
            lowerer: Lowerer::default(),
            pair: Pair::default(),
            inputs: Inputs::default(),
            trial: Trial::default(),
        }
    }

    /// One comparison for each entry of `before`. The inputs depend only on `seed` and the entry's code.
    pub fn compare(&mut self, before: &Module, after: &Module, seed: u64) -> Vec<Comparison> {
        let mut entries = match_entries(before, after);
        entries.retain(|entry| self.options.function.as_ref().is_none_or(|name| *name == entry.name));
        entries.into_iter().map(|entry| self.compare_entry(before, after, entry, seed)).collect()
    }

    pub fn compare_entry(&mut self, before: &Module, after: &Module, entry: Matched, seed: u64) -> Comparison {
        let outcome = Outcome::Unknown(Reason::Missing);
        let mut comparison =
            Comparison { name: entry.name, outcome, executed: 0, discarded: Vec::new(), assumed: Vec::new() };
        let Some(counterpart) = entry.after else { return comparison };
        comparison.outcome = match self.lowerer.pair(
            (before, entry.before),
            (after, counterpart),
            &self.options.lowering(),
            &mut self.pair,
        ) {
            Ok(()) => self.rounds([before, after], entry.before, seed, &mut comparison),
            Err(unsupported) => Outcome::Unknown(unsupported.into()),
        };
        comparison
    }

    /// The counterexample that one lane of inputs is for `pair`, which was lowered from `modules`, if it is one.
    pub fn replay(&mut self, modules: [&Module; 2], pair: &Pair, inputs: &Inputs) -> Option<Counterexample> {
        self.trial.counterexample(modules, pair, inputs.clone(), MOST_FUEL, &self.options)
    }

    /// The counterexample that `input` is when it is read from a file. What `undef` becomes in a run depends on how the
    /// programs were lowered, so one that was found on other programs may need other choices.
    pub fn restate(&mut self, [before, after]: [&Module; 2], entry: &Matched, input: &Input) -> Option<Counterexample> {
        let only = Options { inputs: 0, ..self.options.clone() };
        let usual = std::mem::replace(&mut self.options, only);
        let found = (0..OTHER_CHOICES).find_map(|attempt| {
            let choices = if attempt == 0 { input.choices } else { mix(input.choices, attempt) >> 11 };
            self.options.input = Some(Input { choices, ..input.clone() });
            match self.compare_entry(before, after, entry.clone(), 0).outcome {
                Outcome::Differs(counterexample) => Some(*counterexample),
                _ => None,
            }
        });
        self.options = usual;
        found
    }

    fn rounds(&mut self, modules: [&Module; 2], entry: Entry, seed: u64, comparison: &mut Comparison) -> Outcome {
        let Comparer { options, pair, inputs, trial, .. } = self;
        comparison.assumed = assumptions(pair);
        let mut stored = options.input.as_ref().filter(|input| input.apply(&pair.interface, inputs).is_ok());
        let has_inputs = pair.interface.ports.iter().any(|port| port.is_input()) || !pair.before.opaques.is_empty();
        let has_pointers = pair.interface.leaves.iter().any(|leaf| matches!(leaf.class, Class::Pointer(_)));
        let wanted = if has_inputs || entry != Entry::Initializers { options.inputs } else { options.inputs.min(1) };
        // Each round has one arrangement of memory, so pointers call for more rounds of fewer lanes.
        let lanes = if wanted <= 1 {
            1
        } else if wanted < 64 || has_pointers || !has_inputs {
            16
        } else {
            64
        };
        let lanes = lanes.min(Interpreter::most_lanes(&pair.before)).min(Interpreter::most_lanes(&pair.after));
        let rounds = if has_inputs { wanted.div_ceil(lanes as u32) } else { wanted.min(1) };

        let mut fuel = (FUEL + 4 * pair.before.origins.len() as u64) * pair.before.invocations();
        let (mut compared, mut work, mut doubt, mut round) = (0, 0, None, 0);
        while stored.is_some()
            || (compared == 0 || work < ENOUGH_WORK)
                && round < rounds + if compared == 0 && rounds > 0 { SPARE_ROUNDS } else { 0 }
        {
            let round_fuel = if stored.is_some() { fuel.max(options.most_fuel) } else { fuel };
            if stored.take().is_none() {
                if work > 5 * ENOUGH_WORK {
                    round = round.max(rounds);
                }
                let seed = mix(seed, round.into());
                let arrangement = arrangement(round, rounds, seed);
                // A run that is long gains little from lanes that all do the same.
                let lanes = if fuel > 50 * FUEL * pair.before.invocations() { 1 } else { lanes };
                fill_inputs(
                    inputs,
                    &pair.interface,
                    &pair.before,
                    InputPlan { seed, lanes, arrangement, poison: true, undef: options.undef_inputs },
                );
                round += 1;
            }
            let lanes = all_lanes(inputs.values.lanes());
            let first = trial.plain(pair, inputs, lanes, round_fuel, options);
            comparison.executed += trial.before.executed;
            work +=
                (trial.before.dispatched + pair.interface.leaves.len() as u64) * u64::from(lanes.count_ones()).max(8);
            let halts = lanes_of(lanes & !trial.before.finished).filter_map(|lane| trial.before.stops[lane]);
            halts.for_each(|stop| tally(&mut comparison.discarded, stop.halt));
            let ran_dry = trial.before.stops.iter().flatten().any(|stop| stop.halt == Halt::OutOfFuel);
            compared += first.agreed.count_ones();
            if first.suspect() != 0 {
                match trial.confirm(modules, pair, inputs, first.suspect(), round_fuel, options) {
                    Err(counterexample) => return Outcome::Differs(counterexample),
                    Ok((agreed, reason)) => (compared, doubt) = (compared + agreed, doubt.or(reason)),
                }
            }
            if compared == 0 && ran_dry {
                if fuel >= options.most_fuel {
                    break;
                }
                fuel = (fuel * if rounds > 1 { 25 } else { 2 }).min(options.most_fuel);
            }
        }
        let commonest =
            comparison.discarded.iter().max_by_key(|(_, count)| count).map_or(Halt::Unspecified, |&(halt, _)| halt);
        match doubt {
            Some(reason) => Outcome::Unknown(reason),
            None if compared == 0 => Outcome::Unknown(Reason::NeverDefined(commonest)),
            None => Outcome::Tested { inputs: compared },
        }
    }
}

fn tally(counts: &mut Vec<(Halt, u32)>, halt: Halt) {
    match counts.iter_mut().find(|(known, _)| *known == halt) {
        Some((_, count)) => *count += 1,
        None => counts.push((halt, 1)),
    }
}

fn arrangement(round: u32, rounds: u32, seed: u64) -> Arrangement {
    use Arrangement::*;
    match round {
        _ if round >= rounds => Roomy,
        // With only one round to a case, the cases take turns.
        0 if rounds == 1 => [Apart, Apart, Apart, Overlapping, Overlapping, Apart, Apart, Tight][seed as usize % 8],
        _ => [Apart, Overlapping, Tight, Roomy, Overlapping, Tight][round as usize % 6],
    }
}

/// What a result about `pair` takes for granted.
pub fn assumptions(pair: &Pair) -> Vec<String> {
    let mut assumed = Vec::new();
    if pair.interface.assumes_no_aliasing {
        assumed.push("pointer arguments do not alias".to_owned());
    }
    assumed.extend(pair.interface.pinned.iter().map(|id| format!("specialisation constant {id} has its default")));
    assumed
}
