//! Does AFTER refine BEFORE on the inputs that we try?
//!
//! A round runs both programs on many inputs. It follows `undef` in BEFORE and nothing else, so most rounds are two
//! plain runs that agree. Lanes that disagree are run again with everything followed that the language leaves open, and
//! one that still disagrees is run a third time alone, exactly as its counterexample will replay.

mod adversary;
mod agreement;
mod conformance;
mod constants;
mod counterexample;
mod effort;
mod evidence;
mod execution;
mod executor;
mod input;
mod latitude;
mod options;
mod picture;
mod reason;
mod refinement;
mod search;
mod shrink;
mod trace;
mod trial;
mod weakening;

use std::borrow::Cow;
use std::time::Instant;

use passproof_interp::concrete::{Halt, Inputs, mix};
use passproof_interp::interface::Key;
pub use passproof_interp::program::LaunchChoice;
use passproof_interp::{Entry, Lowerer, Matched, Pair, Role, Unsupported, match_entries};
pub use passproof_interp::{Floats, INITIALIZERS as GLOBALS};
use passproof_ir::{Func, Inst, Module};

use self::constants::{Constants, common_defaults, other_sizes, sizes_in, with_constants};
pub use self::counterexample::Counterexample;
use self::effort::Effort;
pub use self::evidence::Evidence;
pub use self::execution::{Execution, RunError, RunOptions, run};
pub use self::executor::{Executor, Expected, Stopped};
pub use self::input::{Input, InputError};
pub use self::options::{CompareOptions, Observe};
pub use self::picture::Picture;
pub use self::reason::Reason;
use self::search::{MOST_ROOM, Searched, Searcher};
use self::trial::Setting;

#[derive(Clone, Debug)]
pub enum Outcome {
    /// No difference on this many inputs on which BEFORE was well defined.
    Tested {
        inputs: u32,
        evidence: Evidence,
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
    /// The first instructions of the blocks of BEFORE that were searched for in vain.
    pub unreached: Vec<(Func, Inst)>,
}

/// How many choices for `undef` are tried on a counterexample that came from the prover.
const OTHER_CHOICES: u64 = 64;
/// How often buffers are made larger for one entry.
const MOST_GROWTHS: u32 = 3;

/// Compares valid modules, and keeps its buffers from one pair to the next.
pub struct Comparer {
    pub options: CompareOptions,
    lowerer: Lowerer,
    pair: Pair,
    searcher: Searcher,
}

/// One entry of two modules, and what its comparison has cost so far.
struct Task<'m> {
    modules: [&'m Module; 2],
    entries: [Entry; 2],
    seed: u64,
    deadline: Option<Instant>,
    effort: Effort,
}

/// Ends a comparison before its time.
enum Settled {
    Differs(Box<Counterexample>),
    Unsupported(Unsupported),
}

impl Comparer {
    pub fn new(options: CompareOptions) -> Comparer {
        Comparer { options, lowerer: Lowerer::default(), pair: Pair::default(), searcher: Searcher::default() }
    }

    /// The modules with the specialisation constants that the options fix. Every other method takes them so.
    pub fn prepare<'m>(&self, modules: [&'m Module; 2]) -> Result<[Cow<'m, Module>; 2], InputError> {
        let common = common_defaults(&modules);
        let fix = |module: &'m Module| {
            let values = constants::encode(module, self.options.constants.iter().map(|(&id, value)| (id, value)))?;
            Ok(match with_constants(module, &common, false) {
                Cow::Owned(module) => Cow::Owned(with_constants(&module, &values, true).into_owned()),
                Cow::Borrowed(module) => with_constants(module, &values, true),
            })
        };
        Ok([fix(modules[0])?, fix(modules[1])?])
    }

    /// The entries that the options select.
    pub fn entries(&self, before: &Module, after: &Module) -> Vec<Matched> {
        let mut entries = match_entries(before, after);
        entries.retain(|entry| self.options.function.as_ref().is_none_or(|name| *name == entry.name));
        entries
    }

    /// One comparison for each entry of `before`. The inputs depend only on `seed` and the entry's code.
    pub fn compare(&mut self, before: &Module, after: &Module, seed: u64) -> Vec<Comparison> {
        self.entries(before, after).into_iter().map(|entry| self.compare_entry(before, after, entry, seed)).collect()
    }

    pub fn compare_entry(&mut self, before: &Module, after: &Module, entry: Matched, seed: u64) -> Comparison {
        let Some(counterpart) = entry.after else {
            let (discarded, assumed, unreached) = Default::default();
            return Comparison {
                name: entry.name,
                outcome: Outcome::Unknown(Reason::Missing),
                executed: 0,
                discarded,
                assumed,
                unreached,
            };
        };
        let deadline = self.options.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut task = Task {
            modules: [before, after],
            entries: [entry.before, counterpart],
            seed,
            deadline,
            effort: Effort::default(),
        };
        let mut searched = self.specialisations(&mut task);
        let unreached = searched.as_mut().map(|it| std::mem::take(&mut it.unreached)).unwrap_or_default();
        let outcome = match searched {
            Ok(Searched { doubt: Some(reason), .. } | Searched { evidence: Err(reason), .. }) => {
                Outcome::Unknown(reason)
            }
            Ok(Searched { inputs, evidence: Ok(evidence), .. }) => Outcome::Tested { inputs, evidence },
            Err(Settled::Differs(counterexample)) => Outcome::Differs(counterexample),
            Err(Settled::Unsupported(Unsupported::Changed(change))) if self.options.observe == Observe::Everything => {
                Outcome::Differs(Box::new(Counterexample::of_change(*change)))
            }
            Err(Settled::Unsupported(unsupported)) => Outcome::Unknown(unsupported.into()),
        };
        let Effort { executed, discarded, .. } = task.effort;
        Comparison { name: entry.name, outcome, executed, discarded, assumed: self.assumptions(), unreached }
    }

    /// Searches the modules as they are, and with other values for the constants that size their arrays and workgroups.
    fn specialisations(&mut self, task: &mut Task) -> Result<Searched, Settled> {
        let stored =
            self.options.input.iter().chain(&self.options.starts).map(|input| sizes_in(task.modules[0], input));
        let stored: Vec<Constants> = stored.filter(|sizes| !sizes.is_empty()).collect();
        let mut all = self.search(task)?;
        let varies = self.options.search && self.options.inputs > 1 && !self.pair.interface.pinned.is_empty();
        let others = if varies { other_sizes(task.modules[0]) } else { Vec::new() };
        for (is_stored, sizes) in
            stored.into_iter().map(|it| (true, it)).chain(others.into_iter().map(|it| (false, it)))
        {
            if !is_stored && all.evidence.is_ok() && task.effort.is_spent(self.options.inputs) {
                break;
            }
            let [before, after] = task.modules.map(|module| with_constants(module, &sizes, false));
            let is_frozen = sizes.iter().any(|&(id, _)| passproof_interp::specialisation_type(&after, id).is_none());
            let mut variant = Task { modules: [&before, &after], effort: std::mem::take(&mut task.effort), ..*task };
            let searched = self.search(&mut variant);
            task.effort = variant.effort;
            match searched {
                Ok(searched) => all.merge(searched),
                Err(Settled::Differs(_) | Settled::Unsupported(Unsupported::Changed(_))) if is_frozen => {
                    all.doubt.get_or_insert(Reason::NeedsOtherState(Key::Specialisation(sizes[0].0)));
                }
                Err(Settled::Differs(mut counterexample)) => {
                    counterexample.input.values.extend(
                        sizes.iter().map(|&(id, size)| (Key::Specialisation(id).to_string(), (size as u64).into())),
                    );
                    return Err(Settled::Differs(counterexample));
                }
                Err(changed @ Settled::Unsupported(Unsupported::Changed(_))) => return Err(changed),
                // Not all sizes suit a shader.
                Err(Settled::Unsupported(_)) => {}
            }
        }
        Ok(all)
    }

    /// Searches one specialisation: with buffers that grow to what the code addresses, and then against AFTER's adversaries.
    fn search(&mut self, task: &mut Task) -> Result<Searched, Settled> {
        let mut lowering = self.options.lowering();
        let mut all = self.search_lowered(task, &lowering)?;
        if self.options.observe == Observe::Markers {
            return Ok(all);
        }
        let adversaries = adversary::adversaries(&self.pair, all.doubt.as_ref());
        let discrepancy = self.pair.discrepancy.take().or_else(|| adversary::new_freedom(&self.pair));
        all.doubt = all.doubt.or(discrepancy.map(Reason::Discrepancy));
        for _ in 0..MOST_GROWTHS {
            let is_enough = all.evidence.is_ok() && task.effort.is_spent(self.options.inputs);
            let Some(room) = all.room.take().filter(|&room| room > lowering.buffer_room && !is_enough) else { break };
            // An overrun shows only the first access that did not fit.
            lowering.buffer_room = (4 * room).next_power_of_two().min(MOST_ROOM);
            match self.search_lowered(task, &lowering) {
                Ok(searched) => all.merge(searched),
                Err(Settled::Unsupported(_)) => break,
                Err(differs) => return Err(differs),
            }
        }
        for role in adversaries {
            let lowering = passproof_interp::LowerOptions { adversary: Some(role), ..lowering };
            if let Err(Settled::Differs(mut counterexample)) = self.search_lowered(task, &lowering)
                && !self.differs_from_itself(task, &lowering, &counterexample.input)
            {
                counterexample.place += match role {
                    Role::IndexAdversary => {
                        ", where AFTER takes an index that is no longer non-uniform from one invocation"
                    }
                    _ => ", where AFTER takes a freedom with floats that BEFORE does not give",
                };
                return Err(Settled::Differs(counterexample));
            }
        }
        Ok(all)
    }

    /// Whether the adversary gets as far from BEFORE with BEFORE's own freedoms. AFTER is then not to blame.
    fn differs_from_itself(&mut self, task: &Task, lowering: &passproof_interp::LowerOptions, input: &Input) -> bool {
        let (Comparer { options, lowerer, pair, searcher }, before) = (self, (task.modules[0], task.entries[0]));
        lowerer.pair(before, before, lowering, pair).is_ok() && {
            let mut setting = Setting::new([before.0; 2], pair, options, task.deadline, 0);
            setting.is_adversary = true;
            searcher.search(setting, &[input], 0, task.seed, &mut Effort::default()).is_err()
        }
    }

    fn search_lowered(
        &mut self,
        task: &mut Task,
        lowering: &passproof_interp::LowerOptions,
    ) -> Result<Searched, Settled> {
        let Comparer { options, lowerer, pair, searcher } = self;
        let [before, after] = [0, 1].map(|side| (task.modules[side], task.entries[side]));
        lowerer.pair(before, after, lowering, pair).map_err(Settled::Unsupported)?;
        let mut setting = Setting::new(task.modules, pair, options, task.deadline, 0);
        setting.is_adversary = lowering.adversary.is_some();
        let stored: Vec<&Input> = options.input.iter().chain(&options.starts).collect();
        let has_inputs =
            task.entries[0] != Entry::Initializers || pair.interface.ports.iter().any(|port| port.is_input());
        searcher
            .search(
                setting,
                &stored,
                if has_inputs { options.inputs } else { options.inputs.min(1) },
                task.seed,
                &mut task.effort,
            )
            .map_err(Settled::Differs)
    }

    /// What a result takes for granted, because the options say so.
    pub(crate) fn assumptions(&self) -> Vec<String> {
        let (LaunchChoice { workgroup, groups, subgroup }, text) =
            (self.options.launch, |[x, y, z]: [u32; 3]| format!("{x}×{y}×{z}"));
        let launch = [
            workgroup.map(|sizes| format!("a workgroup is {}", text(sizes))),
            groups.map(|counts| format!("there are {} workgroups", text(counts))),
            subgroup.map(|size| format!("a subgroup has {size} invocations")),
        ];
        let constants =
            self.options.constants.iter().map(|(id, value)| format!("specialisation constant {id} is {value}"));
        launch.into_iter().flatten().chain(constants).collect()
    }

    /// The counterexample that one lane of inputs is for `pair`, which was lowered from `modules`, if it is one.
    pub fn replay(&mut self, modules: [&Module; 2], pair: &Pair, inputs: &Inputs) -> Option<Counterexample> {
        let deadline = self.options.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let setting = Setting::new(modules, pair, &self.options, deadline, options::MOST_FUEL / 50);
        self.searcher.trial.counterexample(&setting, inputs.clone()).ok()
    }

    /// The counterexample that `input` is when it is read from a file. What `undef` becomes in a run depends on how the
    /// programs were lowered, so one that was found on other programs may need other choices.
    pub fn restate(&mut self, [before, after]: [&Module; 2], entry: &Matched, input: &Input) -> Option<Counterexample> {
        let only = CompareOptions { inputs: 0, starts: Vec::new(), ..self.options.clone() };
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
}
