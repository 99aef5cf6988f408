//! The prover's interface: from two modules to a verdict.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use passproof_interp::concrete::Inputs;
use passproof_interp::interface::Interface;

use passproof_interp::{Entry, Lowerer, Pair};
use passproof_ir::{Func, Inst, Module};

use crate::attempt::{Attempt, Problem};
use crate::budget::Budget;
use crate::decide::Decider;
use crate::ladder::{LONG_STEPS, Ladder};
use crate::reach::inputs_reaching;
use crate::solver::Solver;
use crate::subject::{Subject, align_objects};
use crate::symbolic::Plan;
use crate::verdict::{Bound, Decision, Method, Obstacle};

#[derive(Clone, Debug)]
pub struct ProverOptions {
    pub lowering: passproof_interp::LowerOptions,
    pub undef_inputs: bool,
    /// For one entry.
    pub timeout: Duration,
    /// The bound on loops that can be neither unrolled to their ends nor proved by induction; else the prover chooses.
    pub unroll: Option<u32>,
    pub solver: Solver,
}

impl Default for ProverOptions {
    fn default() -> ProverOptions {
        ProverOptions {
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
    /// The time for this claim, if that is less than the options give.
    pub timeout: Option<Duration>,
    /// The queries for Z3 are written to this path, with a number and `.smt2` added.
    pub emit: Option<PathBuf>,
}

/// Runs both entries on an input for their common interface, and gives the difference if there is one.
pub type Replay<'a, C> = &'a mut dyn FnMut(&Pair, &Inputs) -> Option<C>;

pub struct Prover {
    options: ProverOptions,
    lowerer: Lowerer,
    pair: Pair,
    decider: Decider,
}

impl Prover {
    pub fn new(mut options: ProverOptions) -> Prover {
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

    /// Begins the work on a claim, and gives the time at which that must end.
    fn begin(&mut self, claim: &Claim) -> Instant {
        self.decider.emit = claim.emit.clone().map(|stem| (stem, 0));
        let timeout = claim.timeout.unwrap_or(Duration::MAX).min(self.options.timeout);
        Instant::now() + timeout.min(Duration::from_secs(u32::MAX.into()))
    }

    /// Inputs on which BEFORE may come to the blocks that begin with these instructions.
    pub fn reach(&mut self, claim: &Claim, blocks: &[(Func, Inst)]) -> Vec<Inputs> {
        let budget = Budget { steps: LONG_STEPS, deadline: self.begin(claim) };
        let Prover { options, lowerer, pair, decider } = self;
        let problem = problem(claim, options, lowerer, pair);
        problem
            .and_then(|problem| inputs_reaching(&mut Attempt::new(&problem, decider, budget), blocks))
            .unwrap_or_default()
    }

    pub fn prove<C>(&mut self, claim: &Claim, replay: Replay<C>) -> Decision<C> {
        let deadline = self.begin(claim);
        let verdict = self.decide(claim, deadline, replay);
        if !matches!(verdict, Decision::Bounded(Bound::FirstCall)) {
            return verdict;
        }
        // Where one side has stopped reading or writing a variable, the two may still keep it equal from call to call.
        self.options.lowering.locals_persist = true;
        let in_any_state = self.decide::<C>(claim, deadline, &mut |_, _| None);
        self.options.lowering.locals_persist = false;
        if matches!(in_any_state, Decision::Proved(Method::AllPaths | Method::Induction)) {
            in_any_state
        } else {
            verdict
        }
    }

    fn decide<C>(&mut self, claim: &Claim, deadline: Instant, replay: Replay<C>) -> Decision<C> {
        match self.climb(claim, deadline, replay).unwrap_or_else(Decision::Unknown) {
            verdict @ (Decision::Proved(_) | Decision::Bounded(_)) => self.qualified(verdict),
            verdict => verdict,
        }
    }

    /// What is left of a proof about the two programs, given what lowering has left out of them.
    fn qualified<C>(&self, verdict: Decision<C>) -> Decision<C> {
        let Pair { interface, before, after, discrepancy, .. } = &self.pair;
        let gap = [before.gap, after.gap].into_iter().flatten().min_by_key(|gap| gap.spares_first_call());
        match (gap, discrepancy, verdict) {
            (Some(gap), ..) if !gap.spares_first_call() => Decision::Unknown(Obstacle::Gap(gap)),
            (_, _, verdict @ Decision::Proved(Method::AlwaysUndefined))
                if gap.is_none() && interface.pinned.is_empty() =>
            {
                verdict
            }
            (_, Some(discrepancy), _) => Decision::Unknown(Obstacle::Discrepancy(discrepancy.clone())),
            (None, _, verdict) if interface.pinned.is_empty() => verdict,
            (Some(_), _, Decision::Proved(Method::AllPaths | Method::Induction)) => Decision::Bounded(Bound::FirstCall),
            (None, _, Decision::Proved(Method::AllPaths | Method::Induction)) => Decision::Bounded(Bound::DefaultSizes),
            (Some(gap), ..) => Decision::Unknown(Obstacle::Gap(gap)),
            (None, ..) => {
                Decision::Unknown(Obstacle::Unsupported("specialisation constants that size arrays or workgroups"))
            }
        }
    }

    fn climb<C>(&mut self, claim: &Claim, deadline: Instant, replay: Replay<C>) -> Result<Decision<C>, Obstacle> {
        let mut problem = problem(claim, &self.options, &mut self.lowerer, &mut self.pair)?;
        if !problem.plan.undef_inputs.is_empty() {
            let doomed =
                Attempt::new(&problem, &mut self.decider, Budget { steps: usize::MAX, deadline }).doomed_if_undef();
            problem.plan.undef_inputs.retain(|leaf| !doomed.contains(leaf));
        }
        let (unroll, has_defined_run) = (self.options.unroll, claim.has_defined_run);
        Ladder { problem: &problem, deadline, unroll, has_defined_run, replay }.climb(&mut self.decider)
    }
}

/// Lowers a claim into `pair`.
fn problem<'a>(
    claim: &Claim,
    options: &ProverOptions,
    lowerer: &mut Lowerer,
    pair: &'a mut Pair,
) -> Result<Problem<'a>, Obstacle> {
    lowerer.pair(claim.before, claim.after, &options.lowering, pair)?;
    let common = align_objects([&mut pair.before, &mut pair.after]);
    let Pair { interface, before, after, .. } = &*pair;
    Ok(Problem {
        plan: Plan::new(interface, [before, after], common, options.undef_inputs),
        before: Subject::new(before, common),
        after: Subject::new(after, common),
        pair,
        must_not_alias: interface.has_unchecked_aliasing,
        only_events: options.lowering.observe_markers,
    })
}
