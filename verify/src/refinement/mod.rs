//! What must be shown of two symbolic runs for AFTER to refine BEFORE.
//!
//! Each [`Goal`] is a way in which AFTER could go wrong. Most are settled as they are made, because both sides have
//! the same term; the rest must be unsatisfiable on the inputs on which BEFORE is well defined.

mod aliasing;
mod coverage;
mod hazards;
mod values;
mod writes;

use passproof_interp::interface::Key;
use passproof_interp::program::Program;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::aliasing::broken_promises;
use crate::condition::Condition;
use crate::expand::Expander;
use crate::symbolic::{Choices, Happening, LogPairing, Mark, Plan, Record};
use crate::term::Term;
use crate::verdict::{Concern, Obstacle};
use crate::world::World;

#[derive(Clone, Debug)]
pub struct Goal {
    pub concern: Concern,
    pub failure: Term,
}

#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub program: &'a Program,
    pub record: &'a Record,
}

pub struct Refinement<'a> {
    pub world: &'a mut World,
    pub choices: &'a mut Choices,
    pub expander: &'a mut Expander,
    pub plan: &'a Plan<'a>,
    pub before: Side<'a>,
    pub after: Side<'a>,

    pub only_events: bool,
    pub goals: Vec<Goal>,
}

impl Refinement<'_> {
    pub fn state_goals(&mut self) -> Result<(), Obstacle> {
        let (before, after) = (self.before.record, self.after.record);
        if before.rounds.len() != after.rounds.len() {
            return Err(Obstacle::Unsupported("loops that do not correspond"));
        }
        for (ours, theirs) in before.rounds.iter().zip(&after.rounds) {
            if theirs.must_progress && !ours.must_progress {
                return Err(Obstacle::Unsupported("a loop that has to end only in AFTER"));
            }
            self.require_same(Concern::Loops, ours.entered, theirs.entered);
            self.require_same(Concern::Loops, ours.repeated, theirs.repeated);
        }
        for &(when, [ours, theirs]) in &before.pairings {
            let failure = self.differs(ours, theirs)?;
            self.forbid(Concern::Operands, when, failure);
        }
        for &LogPairing { when, objects, logs } in &before.log_pairings {
            for failure in self.compare_logs(objects, logs)? {
                self.forbid(Concern::Loops, when, failure);
            }
        }
        self.events()?;
        if self.only_events {
            return Ok(());
        }
        self.ends()?;
        self.hazards();
        self.races();
        self.marks()?;
        self.aliasing()?;
        for &condition in before.unmodelled.iter().chain(&after.unmodelled) {
            self.forbid(Concern::Unmodelled, Condition::ALWAYS, condition);
        }
        Ok(())
    }

    fn forbid(&mut self, concern: Concern, when: Condition, failure: Term) {
        let failure = self.world.when(when, failure);
        if failure != Term::FALSE {
            self.goals.push(Goal { concern, failure });
        }
    }

    fn require_same(&mut self, concern: Concern, a: Condition, b: Condition) {
        for (this, other) in [(a, b), (b, a)] {
            let only = self.world.conditions.unless(this, other);
            self.forbid(concern.clone(), only, Term::TRUE);
        }
    }

    fn ends(&mut self) -> Result<(), Obstacle> {
        let Some(before) = &self.before.record.end else { return Ok(()) };
        // AFTER fails to end only by undefined behaviour, a cut, or a call or loop that differs: all have their goals.
        let Some(after) = &self.after.record.end else { return Ok(()) };
        let when = self.world.conditions.and(before.when, after.when);
        let longer = self.world.terms.ne(before.position, after.position);
        self.forbid(Concern::Trace, when, longer);
        let kept = self.undiscarded(when, &before.memory);
        for (&ours, &theirs) in before.result.iter().zip(&after.result) {
            let failure = self.differs(ours, theirs)?;
            self.forbid(Concern::Port(Key::Result), kept, failure);
        }
        self.compare_memory(when, &before.memory, &after.memory, None)
    }

    /// At each position, both sides have the same event.
    fn events(&mut self) -> Result<(), Obstacle> {
        let (before, after) = (&self.before.record.events, &self.after.record.events);
        let place = |event: &Happening| (event.when, event.position);
        let mut unmatched: FxHashMap<_, _> = after.iter().map(|event| (place(event), event)).collect();
        let mut loose = Vec::new();
        for ours in before {
            match unmatched.remove(&place(ours)) {
                Some(theirs) => self.compare_events(ours.when, ours, theirs)?,
                None => loose.push(ours),
            }
        }
        let places: FxHashSet<_> = unmatched.into_keys().collect();
        let others: Vec<_> = after.iter().filter(|event| places.contains(&place(event))).collect();
        let mut alone: Vec<_> = others.iter().map(|event| event.when).collect();
        for ours in loose {
            let mut ours_alone = ours.when;
            for (theirs, theirs_alone) in others.iter().zip(&mut alone) {
                let both = self.world.conditions.and(ours.when, theirs.when);
                let same_position = self.world.terms.eq(ours.position, theirs.position);
                let together = self.world.narrow(both, same_position);
                if together != Condition::NEVER {
                    self.compare_events(together, ours, theirs)?;
                    ours_alone = self.world.conditions.unless(ours_alone, together);
                    *theirs_alone = self.world.conditions.unless(*theirs_alone, together);
                }
                self.expander.budget.check(self.world)?;
            }
            self.forbid(Concern::Trace, ours_alone, Term::TRUE);
        }
        alone.into_iter().for_each(|when| self.forbid(Concern::Trace, when, Term::TRUE));
        Ok(())
    }

    /// Wherever one side has a mark that binds the other, that has one on the same values.
    fn marks(&mut self) -> Result<(), Obstacle> {
        let records = [self.before.record, self.after.record];
        for side in 0..2 {
            let mut others = FxHashMap::<u32, Vec<&Mark>>::default();
            records[1 - side].marks.iter().for_each(|mark| others.entry(mark.operation).or_default().push(mark));
            let binds = |mark: &&Mark| {
                if side == 1 { mark.obligation.forbids_adding() } else { mark.obligation.forbids_dropping() }
            };
            for mark in records[side].marks.iter().filter(binds) {
                let others = others.get(&mark.operation).map_or(&[][..], Vec::as_slice);
                let mut left = mark.when;
                let is_identical = |other: &&&Mark| other.operands == mark.operands;
                for other in
                    others.iter().filter(is_identical).chain(others.iter().filter(|other| !is_identical(other)))
                {
                    if left == Condition::NEVER || other.operands.len() != mark.operands.len() {
                        continue;
                    }
                    let mut covered = other.when;
                    for (&own, &theirs) in mark.operands.iter().zip(&other.operands) {
                        let differs = if side == 0 { self.differs(own, theirs)? } else { self.differs(theirs, own)? };
                        let agrees = self.world.terms.not(differs);
                        covered = self.world.narrow(covered, agrees);
                    }
                    left = self.world.conditions.unless(left, covered);
                    self.expander.budget.check(self.world)?;
                }
                self.forbid(Concern::Marks, left, Term::TRUE);
            }
        }
        Ok(())
    }

    fn compare_events(&mut self, when: Condition, ours: &Happening, theirs: &Happening) -> Result<(), Obstacle> {
        if !theirs.cause.covers(ours.cause) || ours.operands.len() != theirs.operands.len() {
            self.forbid(Concern::Trace, when, Term::TRUE);
            return Ok(());
        }
        for (&ours, &theirs) in ours.operands.iter().zip(&theirs.operands) {
            let failure = self.differs(ours, theirs)?;
            self.forbid(Concern::Trace, when, failure);
        }
        self.compare_memory(when, &ours.memory, &theirs.memory, Some(Concern::Trace))
    }
}
