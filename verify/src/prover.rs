//! The prover's interface: from two modules to a verdict.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use passproof_interp::concrete::Inputs;
use passproof_interp::interface::{Interface, Key, global_name};
use passproof_interp::{Entry, Lowerer, Pair};
use passproof_ir::{Dialect, Module};
use rustc_hash::FxHashSet;

use crate::alignment::{Subject, align_objects};
use crate::attempt::{Attempt, Problem};
use crate::budget::Budget;
use crate::decide::Decider;
use crate::ladder::Ladder;
use crate::later_calls::{exposing, written_internals};
use crate::solver::Solver;
use crate::symbolic::Plan;
use crate::verdict::{Bound, Method, Obstacle, Verdict};
use crate::{beyond, promises};

#[derive(Clone, Debug)]
pub struct Options {
    pub lowering: passproof_interp::Options,
    pub undef_inputs: bool,
    /// For one entry.
    pub timeout: Duration,
    /// The bound on loops that can be neither unrolled to their ends nor proved by induction; else the prover chooses.
    pub unroll: Option<u32>,
    pub solver: Solver,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            lowering: Default::default(),
            undef_inputs: false,
            timeout: Duration::from_secs(10),
            unroll: None,
            solver: Solver::default(),
        }
    }
}

/// An entry before and after a transformation, in valid modules.
#[derive(Clone)]
pub struct Claim<'a> {
    pub before: (&'a Module, Entry),
    pub after: (&'a Module, Entry),
    /// BEFORE is known to be well defined on some input, which saves looking for one.
    pub has_defined_run: bool,
    /// The queries for Z3 are written to this path, with a number and `.smt2` added.
    pub emit: Option<PathBuf>,
}

/// Runs both entries on an input for their common interface, and gives the difference if there is one.
pub type Replay<'a, C> = &'a mut dyn FnMut(&Pair, &Inputs) -> Option<C>;

pub struct Prover {
    options: Options,
    lowerer: Lowerer,
    pair: Pair,
    decider: Decider,
}

impl Prover {
    pub fn new(mut options: Options) -> Prover {
        options.lowering.mark_uses = true;
        let decider = Decider { solver: options.solver.clone(), ..Decider::default() };
        Prover { options, lowerer: Lowerer::default(), pair: Pair::default(), decider }
    }

    /// The interface of the last verdict's input.
    pub fn interface(&self) -> &Interface {
        &self.pair.interface
    }

    /// How many queries Z3 has been given.
    pub fn queries(&self) -> u32 {
        self.decider.queries
    }

    pub fn prove<C>(&mut self, claim: &Claim, replay: Replay<C>) -> Verdict<C> {
        self.decider.emit = claim.emit.clone().map(|stem| (stem, 0));
        let deadline = Instant::now() + self.options.timeout.min(Duration::from_secs(u32::MAX.into()));
        let verdict = self.on_every_call(claim, deadline, replay).unwrap_or_else(Verdict::Unknown);
        match verdict {
            Verdict::Proved(_) | Verdict::Bounded(_) if let Some(what) = beyond::model([claim.before, claim.after]) => {
                Verdict::Unknown(Obstacle::Unsupported(what))
            }
            Verdict::Proved(Method::AllPaths | Method::Induction) | Verdict::Bounded(_) => {
                promises::added(claim.before, claim.after)
                    .map_or(verdict, |promise| Verdict::Unknown(Obstacle::NewAttribute(promise)))
            }
            verdict => verdict,
        }
    }

    fn on_every_call<C>(
        &mut self,
        claim: &Claim,
        deadline: Instant,
        replay: Replay<C>,
    ) -> Result<Verdict<C>, Obstacle> {
        let modules = [claim.before.0, claim.after.0];
        let written = modules
            .iter()
            .flat_map(|module| written_internals(module).into_iter().map(|global| global_name(module, global)));
        let written: FxHashSet<_> = written.collect();
        // Each invocation of a shader starts afresh.
        if written.is_empty() || !matches!(claim.before.1, Entry::Function(_)) {
            return self.climb(claim, &FxHashSet::default(), deadline, replay);
        }
        let [before, after] = modules.map(|module| exposing(module, &written));
        let shared = |name: &str| {
            modules.iter().all(|module| module.globals().any(|global| *global_name(module, global) == *name))
        };
        let private: FxHashSet<_> = written.iter().filter(|name| !shared(name)).cloned().collect();
        let halfway = Instant::now() + deadline.saturating_duration_since(Instant::now()) / 2;
        let mut holds = |entries: (Entry, Entry)| {
            let claim = Claim {
                before: (&before, entries.0),
                after: (&after, entries.1),
                emit: None,
                has_defined_run: claim.has_defined_run,
            };
            let verdict = self.climb(&claim, &private, halfway, &mut |_, _| None);
            verdict.ok().filter(|verdict| matches!(verdict, Verdict::Proved(_) | Verdict::Bounded(_)))
        };
        // SPIR-V has no way to make a variable visible.
        if modules[0].dialect != Dialect::Spirv
            && let Some(verdict) =
                holds((Entry::Initializers, Entry::Initializers)).and_then(|_| holds((claim.before.1, claim.after.1)))
        {
            return Ok(verdict);
        }
        Ok(match self.climb(claim, &FxHashSet::default(), deadline, replay)? {
            Verdict::Proved(_) => Verdict::Bounded(Bound::FirstCall),
            Verdict::Bounded(_) => {
                Verdict::Unknown(Obstacle::Unsupported("internal globals that the two sides keep differently"))
            }
            verdict => verdict,
        })
    }

    /// Nobody sees what the `private` globals hold.
    fn climb<C>(
        &mut self,
        claim: &Claim,
        private: &FxHashSet<Box<str>>,
        deadline: Instant,
        replay: Replay<C>,
    ) -> Result<Verdict<C>, Obstacle> {
        self.lowerer.pair(claim.before, claim.after, &self.options.lowering, &mut self.pair)?;
        let Pair { interface, before, after } = &mut self.pair;
        if before.workgroup.zip(after.workgroup).is_some_and(|(old, new)| old != new) {
            return Err(Obstacle::Unsupported("a change in the size of the workgroup"));
        }
        let common = align_objects([(claim.before.0, before), (claim.after.0, after)]);
        let must_not_alias = std::mem::take(&mut interface.assumes_no_aliasing);
        let Pair { interface, before, after } = &self.pair;
        let unobserved: Vec<_> = private.iter().filter_map(|name| interface.find(&Key::Global(name.clone()))).collect();
        let mut problem = Problem {
            plan: Plan::new(interface, [before, after], common, self.options.undef_inputs),
            before: Subject::new(claim.before.0, before, common),
            after: Subject::new(claim.after.0, after, common),
            pair: &self.pair,
            must_not_alias,
            only_events: self.options.lowering.observe_markers,
            unobserved: &unobserved,
        };
        if !problem.plan.undef_inputs.is_empty() {
            let doomed =
                Attempt::new(&problem, &mut self.decider, Budget { steps: usize::MAX, deadline }).doomed_if_undef();
            problem.plan.undef_inputs.retain(|leaf| !doomed.contains(leaf));
        }
        let (unroll, has_defined_run) = (self.options.unroll, claim.has_defined_run);
        Ladder { problem: &problem, deadline, unroll, has_defined_run, replay }.climb(&mut self.decider)
    }
}
