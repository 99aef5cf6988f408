//! AFTER has no undefined behaviour and no race of its own.

use passproof_interp::program::Ub;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Refinement;
use super::coverage::{Coverage, aligns, contains};
use crate::condition::Condition;
use crate::symbolic::{Extent, Hazard, Touch};
use crate::term::{Kind, Node, Term};
use crate::verdict::Concern;
use crate::world::World;

/// For each condition, the paths on which BEFORE has undefined behaviour if it holds.
#[derive(Default)]
struct Excuses(FxHashMap<Term, Condition>);

impl Excuses {
    fn add(&mut self, world: &mut World, condition: Term, when: Condition) {
        let known = self.0.entry(condition).or_insert(Condition::NEVER);
        *known = world.conditions.or(*known, when);
    }

    fn unexcused(&self, world: &mut World, condition: Term, when: Condition) -> Condition {
        let excuses = [condition, Term::TRUE].into_iter().filter_map(|condition| self.0.get(&condition));
        excuses.fold(when, |when, &excuse| world.conditions.unless(when, excuse))
    }
}

/// The alternatives of a hazard's condition that have not come up on the same paths before.
fn alternatives(world: &mut World, hazard: &Hazard, seen: &mut FxHashMap<Condition, FxHashSet<Term>>) -> Vec<Term> {
    if hazard.condition == Term::TRUE {
        return vec![Term::TRUE];
    }
    let safe = world.terms.not(hazard.condition);
    let parts = world.terms.conjuncts(safe, seen.entry(hazard.when).or_default());
    parts.into_iter().map(|part| world.terms.not(part)).collect()
}

impl Refinement<'_> {
    pub(super) fn hazards(&mut self) {
        let (before, world) = (&self.before.record.hazards, &mut *self.world);
        let mut excuses = Excuses::default();
        before.iter().for_each(|hazard| excuses.add(world, hazard.condition, hazard.when));
        let open = self.after.record.hazards.iter();
        let open =
            open.map(|&hazard| Hazard { when: excuses.unexcused(world, hazard.condition, hazard.when), ..hazard });
        let mut open: Vec<_> = open.filter(|hazard| hazard.when != Condition::NEVER).collect();
        if open.is_empty() {
            return;
        }

        let (mut checked, mut seen) = (Coverage::default(), FxHashMap::default());
        let tag = |hazard: &Hazard| if hazard.fault == Ub::Misaligned { Term::TRUE } else { Term::FALSE };
        for hazard in before {
            hazard.extent.into_iter().for_each(|extent| checked.add(world, tag(hazard), extent, hazard.when));
            alternatives(world, hazard, &mut seen).into_iter().for_each(|part| excuses.add(world, part, hazard.when));
        }
        for hazard in &mut open {
            let covers = if hazard.fault == Ub::Misaligned { aligns } else { contains };
            if let Some(extent) = hazard.extent {
                hazard.when = checked.uncovered(world, tag(hazard), extent, hazard.when, covers);
            }
        }
        let mut inside = Coverage::default();
        for &(when, extent, size) in &self.before.record.bounded {
            inside.add(world, size, Extent { object: Term::NULL, ..extent }, when);
        }
        seen.clear();
        for hazard in open.iter().filter(|hazard| hazard.when != Condition::NEVER) {
            for part in alternatives(self.world, hazard, &mut seen) {
                let mut when = excuses.unexcused(self.world, part, hazard.when);
                // An `inbounds` address is within its object if BEFORE accesses the bytes around it.
                if let Node { kind: Kind::Ult, args: [size, offset, _], .. } = self.world.terms[part] {
                    let place =
                        Extent { object: Term::NULL, offset, size: 0, align: 1, width: self.world.terms.width(offset) };
                    when = inside.uncovered(self.world, size, place, when, contains);
                }
                self.forbid(Concern::Undefined(hazard.fault), when, part);
            }
        }
    }

    /// Between two events, AFTER writes only what BEFORE writes, and reads only what BEFORE reads or writes.
    pub(super) fn races(&mut self) {
        let before = &self.before.record.touches;
        let same: FxHashSet<_> = before.iter().collect();
        let new: Vec<_> = self.after.record.touches.iter().filter(|touch| !same.contains(touch)).collect();
        let mut kinds: Vec<_> = new.iter().map(|touch| (touch.writes, touch.scope)).collect();
        kinds.sort_unstable();
        kinds.dedup();
        for (writes, scope) in kinds {
            // An access that fewer invocations can be ordered with may race where BEFORE's does not.
            let allowed: Vec<_> =
                before.iter().filter(|touch| (touch.writes || !writes) && touch.scope <= scope).collect();
            let mut coverage = Coverage::default();
            allowed.iter().for_each(|touch| coverage.add(self.world, touch.position, touch.extent, touch.when));
            let grain = allowed.iter().fold(0, |sizes, touch| sizes | touch.extent.size);
            for touch in new.iter().filter(|touch| (touch.writes, touch.scope) == (writes, scope)) {
                let when = coverage.uncovered(self.world, touch.position, touch.extent, touch.when, contains);
                // One access may stand for several of BEFORE's.
                for touch in &pieces(self.world, Touch { when, ..**touch }, grain) {
                    let when = coverage.uncovered(self.world, touch.position, touch.extent, when, contains);
                    if when == Condition::NEVER {
                        continue;
                    }
                    let covers: Vec<_> = allowed.iter().map(|outer| covers(self.world, outer, touch)).collect();
                    let covered = self.world.terms.any(covers);
                    let exposed = self.world.terms.not(covered);
                    self.forbid(Concern::Undefined(Ub::Race), when, exposed);
                }
            }
        }
    }
}

/// The access in pieces of the greatest power of two that divides its size and `grain`, unless those are very many.
fn pieces(world: &mut World, touch: Touch, grain: u64) -> Vec<Touch> {
    const MOST_PIECES: u64 = 256;
    let Extent { offset, size: whole, .. } = touch.extent;
    let size = 1 << (whole | grain | 1 << 32).trailing_zeros();
    if touch.when == Condition::NEVER || whole / size > MOST_PIECES {
        return vec![touch];
    }
    let piece = |start: u64| Touch {
        extent: Extent { offset: world.terms.add_constant(offset, start.into()), size, ..touch.extent },
        ..touch
    };
    (0..whole).step_by(size as usize).map(piece).collect()
}

fn covers(world: &mut World, outer: &Touch, inner: &Touch) -> Term {
    let terms = &mut world.terms;
    let alike = [terms.eq(outer.extent.object, inner.extent.object), terms.eq(outer.position, inner.position)];
    let alike = terms.all(alike);
    let Some(slack) = outer.extent.size.checked_sub(inner.extent.size).filter(|_| alike != Term::FALSE) else {
        return Term::FALSE;
    };
    let (distance, slack) =
        (terms.sub(inner.extent.offset, outer.extent.offset), terms.constant_like(inner.extent.offset, slack.into()));
    let inside = terms.ule(distance, slack);
    let covered = terms.and(alike, inside);
    world.when(outer.when, covered)
}
