//! Memory around a loop. AFTER may drop, merge or reorder the stores of a round, so the two logs are seldom one term.
//!
//! BEFORE goes into the round with AFTER's log in place of its own. That holds by induction if AFTER's log refines BEFORE's where the
//! loop is entered and where it goes round, which are goals of their own.

use super::Sweeper;
use crate::memory::Region;
use crate::symbolic::{Executor, LogPairing, Role};
use crate::term::Term;

/// The places in a loop at which AFTER's logs are noted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum LoopPoint {
    Entry,
    /// The start of the round that stands for all.
    Start,
    BackEdge,
}

impl Executor<'_> {
    /// The regions of the running side that are paired, each with its number in BEFORE and in AFTER.
    fn paired_logs(&self) -> &[[usize; 2]] {
        if self.sweeper.is_some() && self.choices.role != Role::Free { &self.plan.paired_logs } else { &[] }
    }

    /// Whether BEFORE's loops leave this region to `pair_logs`.
    pub(in crate::symbolic) fn takes_log_of_after(&self, region: usize) -> bool {
        self.choices.role != Role::After && self.paired_logs().iter().any(|pair| pair[0] == region)
    }

    pub(in crate::symbolic) fn pair_logs(&mut self, number: u32, point: LoopPoint) {
        for objects in self.paired_logs().to_vec() {
            let (is_after, when) = (self.choices.role == Role::After, self.reached());
            let Some(Sweeper { sweep, .. }) = &mut self.sweeper else { return };
            let Region::Log(own) = self.path.regions.get_mut(objects[usize::from(is_after)]) else { continue };
            let key = (number, point, objects[1]);
            match sweep.logs.get(&key) {
                _ if is_after => _ = sweep.logs.insert(key, *own),
                Some(&theirs) if point == LoopPoint::Start => *own = theirs,
                Some(&theirs) => self.record.log_pairings.push(LogPairing { when, objects, logs: [*own, theirs] }),
                // AFTER has no such loop, or one that never goes round.
                None => self.outside_model(Term::TRUE),
            }
        }
    }
}
