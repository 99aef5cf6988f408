//! One attempt at a proof, with one way of treating loops.

use std::time::Instant;

use passproof_interp::Pair;
use passproof_interp::interface::PortId;
use rustc_hash::FxHashSet;

use crate::budget::Budget;
use crate::condition::Condition;
use crate::decide::Decider;
use crate::expand::Expander;
use crate::memory::log::Resolver;
use crate::refinement::{Goal, Refinement, Side, broken_promises};
use crate::subject::Subject;
use crate::symbolic::{Choices, Guesses, Loops, Plan, Record, Role, Sweep, Sweeper, Unrolling, execute};
use crate::term::{Kind, Model, Term};
use crate::verdict::{Concern, Obstacle};
use crate::world::{Name, World};

/// Runs of both sides after which the search for an invariant is given up.
const MAX_GUESSES: usize = 64;

/// A pair of programs, and what is known of it before any attempt.
pub struct Problem<'a> {
    pub pair: &'a Pair,
    pub plan: Plan<'a>,
    pub before: Subject<'a>,
    pub after: Subject<'a>,
    /// BEFORE makes promises about aliasing that are not modelled, so an input with aliasing shows nothing.
    pub must_not_alias: bool,
    /// Only the trace is observed, and only where AFTER is well defined too.
    pub only_events: bool,
}

pub struct Attempt<'a> {
    pub problem: &'a Problem<'a>,
    pub decider: &'a mut Decider,
    pub budget: Budget,
    pub world: World,
    pub choices: Choices,
    /// Without one, BEFORE keeps its own terms and the solver is asked nothing while it runs.
    pub sweep: Option<Sweep>,
    pub before: Record,
    pub after: Record,
}

/// The ways in which AFTER could fail, and the inputs on which that would count. All terms are expanded.
pub struct Obligations {
    pub goals: Vec<Goal>,
    pub given: Term,
    pub expander: Expander,
}

impl Obligations {
    pub fn formula(&self, world: &mut World) -> Term {
        let any = world.terms.any(self.goals.iter().map(|goal| goal.failure));
        world.terms.and(self.given, any)
    }

    /// What goes wrong in a model.
    pub fn concern(&self, world: &World, model: &Model) -> Concern {
        let values = model.values(&world.terms, &self.goals.iter().map(|goal| goal.failure).collect::<Vec<_>>());
        // Nothing else means much once AFTER is undefined.
        let failing = self.goals.iter().zip(values).filter(|(_, value)| *value == 1).map(|(goal, _)| &goal.concern);
        let rank = |concern: &&Concern| (**concern != Concern::Unmodelled, !matches!(concern, Concern::Undefined(_)));
        failing.min_by_key(rank).unwrap_or(&self.goals[0].concern).clone()
    }
}

impl<'a> Attempt<'a> {
    pub fn new(problem: &'a Problem<'a>, decider: &'a mut Decider, budget: Budget) -> Attempt<'a> {
        let (before, after) = Default::default();
        Attempt {
            problem,
            decider,
            budget,
            world: World::default(),
            choices: Choices::default(),
            sweep: None,
            before,
            after,
        }
    }

    pub fn run(&mut self, role: Role, loops: Loops) -> Result<(), Obstacle> {
        let Attempt { problem, before, after, sweep, decider, .. } = self;
        let sweeper = sweep.as_mut().map(|sweep| {
            if role == Role::After {
                sweep.forget_after();
            }
            sweep.grain = after.grain;
            Sweeper { sweep, decider }
        });
        let (subject, record) = if role == Role::After { (&problem.after, after) } else { (&problem.before, before) };
        self.choices.begin(role, &self.world.terms);
        *record = execute(&mut self.world, &mut self.choices, &problem.plan, subject, loops, sweeper, self.budget)?;
        self.trust_conditions()
    }

    fn trust_conditions(&self) -> Result<(), Obstacle> {
        if self.world.conditions.is_exhausted() { Err(Obstacle::TooLarge) } else { Ok(()) }
    }

    /// Runs both sides. `role` is BEFORE's.
    pub fn unroll(&mut self, role: Role, unrolling: Unrolling, may_cut: bool) -> Result<(), Obstacle> {
        [Role::After, role].into_iter().try_for_each(|role| {
            self.run(role, Loops::Unroll(unrolling))?;
            if self.is_cut() && !may_cut { Err(Obstacle::TooLarge) } else { Ok(()) }
        })
    }

    /// BEFORE's floats follow AFTER's better once it is known which of those have a twin.
    pub fn mirror_again(&mut self, loops: Loops) -> Result<(), Obstacle> {
        if self.choices.has_unfollowed_floats() { self.run(self.choices.role, loops) } else { Ok(()) }
    }

    pub fn induct(&mut self, role: Role) -> Result<(), Obstacle> {
        let mut guesses: [Guesses; 2] = Default::default();
        for _ in 0..MAX_GUESSES {
            self.choices = Choices::default();
            self.run(Role::After, Loops::Induct(&mut guesses[1]))?;
            self.run(role, Loops::Induct(&mut guesses[0]))?;
            if Guesses::settle(&mut guesses) {
                return if self.is_cut() { Err(Obstacle::TooLarge) } else { Ok(()) };
            }
            self.budget.check(&self.world)?;
        }
        Err(Obstacle::TooLarge)
    }

    /// The pointer arguments through which BEFORE always accesses memory. If one is `undef`, anything refines BEFORE.
    pub fn doomed_if_undef(&mut self) -> Vec<(PortId, u32)> {
        let once = Loops::Unroll(Unrolling { bound: 0, spare_certain: false });
        let ran = execute(
            &mut self.world,
            &mut self.choices,
            &self.problem.plan,
            &self.problem.before,
            once,
            None,
            self.budget,
        );
        let ran = self.trust_conditions().and(ran);
        let (mut pending, mut doomed) = (ran.map_or(Vec::new(), |record| record.certain_offsets), Vec::new());
        while let Some(offset) = pending.pop() {
            let sum = self.world.terms.linear(&[(offset, 1)]);
            for node in sum.parts.iter().filter(|part| part.1 == 1).map(|part| self.world.terms[part.0]) {
                match node.kind {
                    Kind::Instance { frozen: false, .. } => pending.push(node.args[0]),
                    Kind::Ite if let Some(Name::LeafIsUndef(port, leaf)) = self.world.name(node.args[0]) => {
                        doomed.push((port, leaf))
                    }
                    _ => {}
                }
            }
        }
        doomed
    }

    pub fn is_cut(&self) -> bool {
        !self.before.cuts.is_empty() || !self.after.cuts.is_empty()
    }

    pub fn grain(&self) -> u32 {
        self.before.grain.into_iter().chain(self.after.grain).min().unwrap_or(8)
    }

    pub fn expander(&self) -> Expander {
        Expander::new(Resolver::new(self.problem.plan.traits, self.grain()), self.budget)
    }

    /// Whether the input is possible and BEFORE well defined on it.
    pub fn defined(&mut self) -> Term {
        let world = &mut self.world;
        let hazards: Vec<_> = self
            .before
            .hazards
            .iter()
            .chain(self.after.hazards.iter().filter(|_| self.problem.only_events))
            .map(|hazard| world.when(hazard.when, hazard.condition))
            .collect();
        let conflicts = broken_promises(world, &self.before);
        let (possible, undefined) =
            (world.terms.all(world.assumptions.clone()), world.terms.any(hazards.into_iter().chain([conflicts])));
        world.terms.unless(possible, undefined)
    }

    /// Whether a run of either side goes beyond the bound.
    pub fn cut(&mut self) -> Term {
        let cuts: Vec<_> = self.before.cuts.iter().chain(&self.after.cuts).map(|&cut| self.world.term(cut)).collect();
        self.world.terms.any(cuts)
    }

    /// Whether BEFORE ends within the bound, and AFTER goes beyond it.
    pub fn outlasts(&mut self) -> Term {
        let [before, after] = [&self.before, &self.after]
            .map(|side| side.cuts.iter().fold(Condition::NEVER, |all, &cut| self.world.conditions.or(all, cut)));
        let (only_after, defined) = (self.world.conditions.unless(after, before), self.defined());
        self.world.when(only_after, defined)
    }

    /// `None` if nothing is left to show.
    pub fn obligations(&mut self) -> Result<Option<Obligations>, Obstacle> {
        let mut expander = self.expander();
        let mut refinement = Refinement {
            world: &mut self.world,
            choices: &mut self.choices,
            expander: &mut expander,
            plan: &self.problem.plan,
            before: Side { program: self.problem.before.program, record: &self.before },
            after: Side { program: self.problem.after.program, record: &self.after },

            only_events: self.problem.only_events,
            goals: Vec::new(),
        };
        refinement.state_goals()?;
        let mut goals = refinement.goals;
        self.trust_conditions()?;
        if goals.is_empty() {
            return Ok(None);
        }
        let (defined, cut) = (self.defined(), self.cut());
        let given = self.world.terms.unless(defined, cut);
        let mut facts = FxHashSet::default();
        self.world.terms.conjuncts(given, &mut facts);
        goals.retain(|goal| given != Term::FALSE && !self.world.terms.contradicts(&facts, goal.failure));
        if goals.is_empty() {
            return Ok(None);
        }
        for goal in &mut goals {
            goal.failure = expander.expand(&mut self.world, goal.failure)?;
        }
        let mut seen = FxHashSet::from_iter([Term::FALSE]);
        goals.retain(|goal| seen.insert(goal.failure));
        let given = if goals.is_empty() { return Ok(None) } else { expander.expand(&mut self.world, given)? };
        let terms = &mut self.world.terms;
        let compared = terms.cone(&Vec::from_iter(goals.iter().map(|goal| goal.failure)));
        let given = compared.into_iter().fold(given, |given, term| {
            let sign = terms.known_sign(term, term);
            terms.and(given, sign)
        });
        Ok(Some(Obligations { goals, given, expander }))
    }

    pub fn refute(&mut self, obligations: &Obligations) -> Result<Option<Model>, Obstacle> {
        let failures: Vec<_> = obligations.goals.iter().map(|goal| goal.failure).collect();
        self.decider.any_of(&mut self.world, obligations.given, &failures, self.budget.deadline)
    }

    pub fn is_possible(&mut self, formula: Term, deadline: Instant) -> Result<bool, Obstacle> {
        let formula = self.expander().expand(&mut self.world, formula)?;
        Ok(self.decider.model(&self.world, formula, deadline)?.is_some())
    }
}
