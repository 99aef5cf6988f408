//! Promises about aliasing. BEFORE's may be relied on. AFTER's must follow from those, or hold because the accesses lie apart.

use passproof_interp::program::{Tags, Ub};
use rustc_hash::FxHashMap;

use super::Refinement;
use crate::condition::Condition;
use crate::symbolic::{Record, Tagged};
use crate::term::{Kind, Term};
use crate::verdict::{Concern, Obstacle};
use crate::world::{Name, World};

/// The most pairs of accesses that are looked at, and the most of BEFORE's that the solver is told of.
const MOST_PAIRS: usize = 1 << 22;
const MOST_RELIED_ON: usize = 400;

/// For each access, and each tag: how often that tag had begun anew by then. Accesses that agree on that are under one promise.
struct Epochs(Vec<usize>, Vec<[u32; 64]>);

impl Epochs {
    fn of(accesses: &[Tagged]) -> Epochs {
        let mut epochs = vec![[0; 64]];
        let each = accesses.iter().map(|access| {
            if access.forgotten != 0 {
                let last = epochs[epochs.len() - 1];
                epochs.push(std::array::from_fn(|tag| last[tag] + (access.forgotten >> tag & 1) as u32));
            }
            epochs.len() - 1
        });
        Epochs(each.collect(), epochs)
    }

    /// Whether it is undefined behaviour for the two accesses to overlap, if one of them writes.
    fn conflict(&self, accesses: &[Tagged], a: usize, b: usize) -> bool {
        let (first, second) = (accesses[a.min(b)].tags, accesses[a.max(b)].tags);
        let Tags { carries, .. } = first;
        passproof_interp::concrete::lanes_of(carries & second.excludes)
            .any(|tag| self.1[self.0[a]][tag] == self.1[self.0[b]][tag])
    }
}

/// The pairs of accesses that must not overlap.
fn conflicts<'a>(accesses: &'a [Tagged], epochs: &'a Epochs) -> impl Iterator<Item = (usize, usize)> + 'a {
    let pairs = (0..accesses.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
    pairs.filter(|&(a, b)| (accesses[a].writes || accesses[b].writes) && epochs.conflict(accesses, a, b))
}

fn overlap(world: &mut World, a: &Tagged, b: &Tagged) -> Term {
    let terms = &mut world.terms;
    let same_object = terms.eq(a.extent.object, b.extent.object);
    if same_object == Term::FALSE {
        return Term::FALSE;
    }
    let starts_within = [(a.extent, b.extent), (b.extent, a.extent)].map(|(outer, inner)| {
        let (distance, size) =
            (terms.sub(inner.offset, outer.offset), terms.constant_like(outer.offset, outer.size.into()));
        terms.ult(distance, size)
    });
    let meet = terms.any(starts_within);
    let (overlap, both) = (terms.and(same_object, meet), world.conditions.and(a.when, b.when));
    world.when(both, overlap)
}

/// When BEFORE breaks a promise of its own, as far as that is worth knowing.
pub fn broken_promises(world: &mut World, record: &Record) -> Term {
    let (accesses, epochs) =
        (&record.tagged[..record.tagged.len().min(MOST_PAIRS.isqrt())], Epochs::of(&record.tagged));
    let overlaps = conflicts(accesses, &epochs).map(|(a, b)| overlap(world, &accesses[a], &accesses[b]));
    let overlaps: Vec<Term> = overlaps.filter(|&overlap| overlap != Term::FALSE).take(MOST_RELIED_ON).collect();
    world.terms.any(overlaps)
}

impl Refinement<'_> {
    pub(super) fn aliasing(&mut self) -> Result<(), Obstacle> {
        let (before, after) = (&self.before.record.tagged, &self.after.record.tagged);
        if after.len().pow(2) > 2 * MOST_PAIRS {
            return Err(Obstacle::TooLarge);
        }
        let mut by_place = FxHashMap::<(Term, Term), Vec<usize>>::default();
        before.iter().enumerate().for_each(|(index, access)| {
            by_place.entry((access.extent.object, access.extent.offset)).or_default().push(index)
        });
        // For each access of AFTER's, those of BEFORE's that make it too.
        let counterparts = after.iter().map(|access| {
            let same_place = by_place.get(&(access.extent.object, access.extent.offset)).into_iter().flatten().copied();
            let covers = |&index: &usize| {
                let other = &before[index];
                other.extent.size >= access.extent.size
                    && self.world.conditions.unless(access.when, other.when) == Condition::NEVER
            };
            same_place.filter(covers).take(4).collect()
        });
        let counterparts: Vec<Vec<usize>> = counterparts.collect();
        let (ours, theirs) = (Epochs::of(before), Epochs::of(after));
        // If only BEFORE begins its promises anew in each round, AFTER's reach further.
        let reaches_further = self.before.record.forgets_in_loop && !self.after.record.forgets_in_loop;
        for (a, b) in conflicts(after, &theirs) {
            let is_repeated = after[a].is_repeated || after[b].is_repeated;
            let conflict = |x: usize, y: usize| (before[x].writes || before[y].writes) && ours.conflict(before, x, y);
            if !(is_repeated && reaches_further)
                && counterparts[a].iter().any(|&x| counterparts[b].iter().any(|&y| conflict(x, y)))
            {
                continue;
            }
            // Accesses of different rounds have other offsets than those that stand for them.
            let failure = if is_repeated {
                self.may_share_object(&after[a], &after[b])
            } else {
                overlap(self.world, &after[a], &after[b])
            };
            self.forbid(Concern::Undefined(Ub::Aliasing), Condition::ALWAYS, failure);
            self.expander.budget.check(self.world)?;
        }
        Ok(())
    }

    fn may_share_object(&mut self, a: &Tagged, b: &Tagged) -> Term {
        let world = &mut *self.world;
        let varies = |term: &Term| {
            matches!(world.name(*term), Some(Name::Carried(..))) || matches!(world.terms[*term].kind, Kind::Read { .. })
        };
        if world.terms.cone(&[a.extent.object, b.extent.object]).iter().any(varies) {
            Term::TRUE
        } else {
            world.terms.eq(a.extent.object, b.extent.object)
        }
    }
}
