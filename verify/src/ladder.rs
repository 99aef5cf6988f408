//! The order of attempts on a pair of programs: short unrolling, induction, long unrolling.

use std::time::{Duration, Instant};

use passproof_interp::program::{Event, Latitude, ObjectFact, Opaque, Program, Step};

use crate::attempt::{Attempt, Obligations, Problem};
use crate::budget::Budget;
use crate::decide::{Decider, simplified};
use crate::prover::Replay;
use crate::symbolic::{Choices, Loops, Role, Sweep, Unrolling};
use crate::term::{Model, Term};
use crate::verdict::{Bound, Decision, Method, Obstacle};
use crate::witness;

/// The first attempt is given up for induction beyond this many rounds, or this many steps for each in the program.
const SHORT: Unrolling = Unrolling { bound: 8, spare_certain: true };
const SHORT_STEPS: usize = 16;
/// The bounds to try, each if the one before has held and time is left.
const LONG_BOUNDS: [u32; 3] = [2, 8, 32];
pub const LONG_STEPS: usize = 1 << 19;
/// An input does not say what AFTER chooses and what external functions do, so it is replayed with this many of those.
const SALTS: u64 = 8;

pub struct Ladder<'a, C> {
    pub problem: &'a Problem<'a>,
    pub deadline: Instant,
    /// The user's bound.
    pub unroll: Option<u32>,
    /// BEFORE is known to be well defined on some input.
    pub has_defined_run: bool,
    pub replay: Replay<'a, C>,
}

/// The part of the time that is left.
pub fn share(deadline: Instant, parts: u32) -> Instant {
    let now = Instant::now();
    now + deadline.checked_duration_since(now).unwrap_or(Duration::ZERO) / parts
}

impl<C> Ladder<'_, C> {
    pub fn climb(&mut self, decider: &mut Decider) -> Result<Decision<C>, Obstacle> {
        let programs = [self.problem.before.program, self.problem.after.program];
        let size = programs.map(|program| program.steps.len() + program.blocks.len()).into_iter().max().unwrap_or(0);
        let has_loops = programs.iter().any(|program| !program.loops.is_empty() || program.irreducible);
        let short = Budget { steps: SHORT_STEPS * size + 4096, deadline: self.deadline };
        let methods = [Method::AllPaths, Method::Induction].into_iter().take(1 + usize::from(has_loops));
        if let Some(method) = methods.into_iter().find_map(|method| self.at_sight(decider, method, short)) {
            return Ok(Decision::Proved(method));
        }
        if !has_loops {
            return self.unrolled(decider, SHORT, Budget { steps: LONG_STEPS + size, deadline: self.deadline });
        }
        if let Ok(Some(method)) = self.by_induction(decider) {
            return Ok(Decision::Proved(method));
        }
        let bounds = self.unroll.map_or(LONG_BOUNDS.to_vec(), |bound| vec![bound]);
        let (mut best, mut spare_certain) = (Err(Obstacle::TooLarge), true);
        let budget = Budget { steps: LONG_STEPS + size, deadline: self.deadline };
        for bound in bounds {
            let mut result = self.unrolled(decider, Unrolling { bound, spare_certain }, budget);
            if spare_certain && matches!(result, Err(Obstacle::TooLarge)) {
                spare_certain = false;
                result = self.unrolled(decider, Unrolling { bound, spare_certain }, budget);
            }
            match result {
                Ok(Decision::Bounded(_)) => best = result,
                Err(Obstacle::NoRunFits(_)) => best = best.or(result),
                Err(Obstacle::TooLarge | Obstacle::Timeout) => return best.or(result),
                settled => return settled,
            }
        }
        best
    }

    /// A proof that needs no solver, because both sides give the same terms.
    fn at_sight(&mut self, decider: &mut Decider, method: Method, budget: Budget) -> Option<Method> {
        let mut attempt = Attempt::new(self.problem, decider, budget);
        for role in [Role::Refined, Role::Mirror] {
            attempt.choices = Choices::default();
            if method == Method::Induction { attempt.induct(role) } else { attempt.unroll(role, SHORT, false) }.ok()?;
            if matches!(attempt.obligations(), Ok(None)) {
                return Some(self.method(&mut attempt, method));
            }
            attempt.choices.has_refined.then_some(())?;
        }
        None
    }

    /// `None` if the invariant that was guessed does not suffice, which shows nothing.
    fn by_induction(&mut self, decider: &mut Decider) -> Result<Option<Method>, Obstacle> {
        let mut attempt =
            Attempt::new(self.problem, decider, Budget { steps: LONG_STEPS, deadline: share(self.deadline, 3) });
        attempt.sweep = Some(Sweep::until(share(self.deadline, 4)));
        attempt.induct(Role::Mirror)?;
        let holds = attempt.obligations()?.map_or(Ok(None), |left| attempt.refute(&left))?.is_none();
        Ok(holds.then(|| self.method(&mut attempt, Method::Induction)))
    }

    fn unrolled(
        &mut self,
        decider: &mut Decider,
        unrolling: Unrolling,
        budget: Budget,
    ) -> Result<Decision<C>, Obstacle> {
        let mut attempt = Attempt::new(self.problem, decider, budget);
        attempt.choices.pairs_collectives = true;
        attempt.sweep = Some(Sweep::until(share(self.deadline, 3)));
        attempt.unroll(Role::Mirror, unrolling, true)?;
        attempt.mirror_again(Loops::Unroll(unrolling))?;
        if let Some(obligations) = attempt.obligations()?
            && let Some(model) = attempt.refute(&obligations)?
        {
            if let Some(counterexample) = self.confirm(&mut attempt, &obligations, model) {
                return Ok(Decision::Differs(counterexample));
            }
            attempt.run(Role::Free, Loops::Unroll(unrolling))?;
            if let Some(verdict) = self.with_free_choices(&mut attempt)? {
                return Ok(verdict);
            }
        }
        if attempt.is_cut() {
            if let Some(counterexample) = self.endless(&mut attempt) {
                return Ok(Decision::Differs(counterexample));
            }
            let (defined, cut) = (attempt.defined(), attempt.cut());
            let (beyond, within) = (attempt.world.terms.and(defined, cut), attempt.world.terms.unless(defined, cut));
            if attempt.is_possible(beyond, share(self.deadline, 4)).unwrap_or(true) {
                let fits = attempt.is_possible(within, self.deadline)?;
                return if fits {
                    Ok(Decision::Bounded(Bound::Rounds(unrolling.bound)))
                } else {
                    Err(Obstacle::NoRunFits(unrolling.bound))
                };
            }
        }
        Ok(Decision::Proved(self.method(&mut attempt, Method::AllPaths)))
    }

    /// An input on which only AFTER goes beyond the bound may be one on which it never ends.
    fn endless(&mut self, attempt: &mut Attempt) -> Option<C> {
        let outlasts = Some(attempt.outlasts()).filter(|&outlasts| outlasts != Term::FALSE)?;
        let formula = attempt.expander().expand(&mut attempt.world, outlasts).ok()?;
        let ordinary = witness::ordinary(attempt, formula);
        let formula = attempt.world.terms.and(formula, ordinary);
        let model = attempt.decider.model(&attempt.world, formula, share(self.deadline, 8)).ok()??;
        self.replayed(attempt, &model)
    }

    /// A proof is worth little if BEFORE is never defined, so that is looked into, though not at length.
    fn method(&self, attempt: &mut Attempt, otherwise: Method) -> Method {
        if self.has_defined_run {
            return otherwise;
        }
        let defined = attempt.defined();
        attempt.budget.deadline = share(self.deadline, 16);
        let possible = if attempt.choices.role == Role::Free {
            let mut expander = attempt.expander();
            let defined = expander.expand(&mut attempt.world, defined);
            defined.and_then(|defined| attempt.for_all_choices(&expander, defined)).map(|model| model.is_some())
        } else {
            attempt.is_possible(defined, attempt.budget.deadline)
        };
        if possible == Ok(false) { Method::AlwaysUndefined } else { otherwise }
    }

    /// Has the interpreter show the difference in `model`, or failing that, in one with an input that it can hold.
    fn confirm(&mut self, attempt: &mut Attempt, obligations: &Obligations, model: Model) -> Option<C> {
        let formula = obligations.formula(&mut attempt.world);
        let mut replay = |attempt: &mut Attempt, formula: Term, model: Model| {
            let model = simplified(&attempt.world, formula, model);
            self.replayed(attempt, &model)
        };
        replay(attempt, formula, model).or_else(|| {
            let ordinary = witness::ordinary(attempt, formula);
            let narrowed = Some(attempt.world.terms.and(formula, ordinary)).filter(|&narrowed| narrowed != formula)?;
            let model = attempt.decider.model(&attempt.world, narrowed, share(attempt.budget.deadline, 4)).ok()??;
            replay(attempt, narrowed, model)
        })
    }

    fn replayed(&mut self, attempt: &Attempt, model: &Model) -> Option<C> {
        if self.problem.must_not_alias && witness::aliases(attempt, model) {
            return None;
        }
        let mut inputs = Some(witness::of(attempt, model))
            .filter(|inputs| self.problem.pair.interface.launches.allows(&inputs.launch))?;
        (0..SALTS).find_map(|salt| {
            inputs.salts[0] = salt;
            (self.replay)(self.problem.pair, &inputs)
        })
    }

    /// `None` if AFTER refines BEFORE.
    fn with_free_choices(&mut self, attempt: &mut Attempt) -> Result<Option<Decision<C>>, Obstacle> {
        let Some(obligations) = attempt.obligations()? else { return Ok(None) };
        let formula = obligations.formula(&mut attempt.world);
        let Some(model) = attempt.for_all_choices(&obligations.expander, formula)? else { return Ok(None) };
        if let Some(counterexample) = self.replayed(attempt, &model) {
            return Ok(Some(Decision::Differs(counterexample)));
        }
        let concern = obligations.concern(&attempt.world, &model);
        let is_exact = [self.problem.before.program, self.problem.after.program].into_iter().all(is_modelled_exactly)
            && !self.problem.must_not_alias
            // A module's own objects are numbered as they escape, and a table of pointers lets them all escape at once.
            && (!self.problem.after.program.pointers_in_memory || attempt.after.identities.is_empty())
            && !self.problem.pair.interface.ports.iter().any(|port| port.only_default_is_sure);
        if !is_exact {
            return Err(Obstacle::Unconfirmed(concern));
        }
        let ordinary = witness::ordinary(attempt, formula);
        let is_ordinary = |attempt: &Attempt, model: &Model| model.values(&attempt.world.terms, &[ordinary]) == [1];
        let narrowed = attempt.world.terms.and(formula, ordinary);
        attempt.budget.deadline = share(self.deadline, 4);
        let plainer = (!is_ordinary(attempt, &model)).then(|| attempt.for_all_choices(&obligations.expander, narrowed));
        let model = plainer.and_then(Result::ok).flatten().unwrap_or(model);
        let concern = obligations.concern(&attempt.world, &model);
        if !witness::says_all(attempt, &model, &concern) {
            return Err(Obstacle::Unconfirmed(concern));
        }
        let (inputs, is_whole) = (Box::new(witness::of(attempt, &model)), is_ordinary(attempt, &model));
        Ok(Some(Decision::Refuted { inputs, is_whole, concern }))
    }
}

/// Whether the symbolic run has all of the program's behaviours and no others, so that a model needs no replay.
fn is_modelled_exactly(program: &Program) -> bool {
    let is_loose = |step: &Step| matches!(step, Step::Float { latitude, .. } | Step::Convert { latitude, .. } if !(*latitude - Latitude::FINITE).is_empty());
    let is_plain_call = |opaque: &Opaque| {
        // Of two calls that only write, one may go.
        opaque.callee.is_some_and(|callee| callee.hidden != passproof_ir::Access::WRITE)
            && !opaque.made_up
            && opaque.event == Some(Event::Required)
            && opaque.active_set.is_none()
    };
    // Fences are events in the trace, although they may be merged.
    let has_fences = program.steps.iter().any(|step| matches!(step, Step::Fence { object: None, .. }));
    let has_promises = program.tags != 0
        || program.gap.is_some()
        || program
            .steps
            .iter()
            .any(|step| matches!(step, Step::Fact { fact: ObjectFact::ObjectAt, .. } | Step::Doubt { .. }));
    program.rules.has_poison
        && !program.launches.is_parallel()
        && !has_promises
        && !has_fences
        && program.opaques.iter().all(|opaque| is_plain_call(opaque) && !program.has_memory())
        && !program.steps.iter().any(is_loose)
}
