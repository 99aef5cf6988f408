//! When one value, or one memory, refines another.

use passproof_interp::interface::{Key, Leaf};

use super::Refinement;
use crate::condition::Condition;
use crate::memory::log::{self, Place};
use crate::memory::{Cells, Datum, OBJECT_WIDTH, Region, UNTYPED};
use crate::symbolic::{HEAP, Occasion, Role, View};
use crate::term::{Kind, Term};
use crate::verdict::{Concern, Obstacle};
use crate::world::Name;

/// Logs with more places than this are compared at one arbitrary place, which takes linear time, not quadratic.
const MAX_COMPARED_PLACES: usize = 96;

impl Refinement<'_> {
    pub(super) fn objects_agree(&self) -> bool {
        self.before.record.identities == self.after.record.identities
    }

    /// The condition under which AFTER's value is not one that BEFORE's allows.
    pub(super) fn differs(&mut self, before: Datum, after: Datum) -> Result<Term, Obstacle> {
        if before == after && (before.object == Term::NULL || self.objects_agree()) {
            return Ok(Term::FALSE);
        }
        if self.world.terms.width(before.bits) != self.world.terms.width(after.bits) {
            return Ok(Term::TRUE);
        }
        let mut sides = [before, after];
        for (datum, side) in sides.iter_mut().zip([self.before, self.after]) {
            datum.object = self.world.terms.renumbered(datum.object, &side.record.identities);
            // A read of a log may hide an `undef` or a computed NaN.
            if before.bits != after.bits {
                *datum = self.expander.datum(self.world, *datum)?;
            }
        }
        let [before, after] = sides;
        if self.world.name(before.bits) == Some(Name::Fill) {
            return Ok(self.world.terms.unless(after.poison, before.poison));
        }
        let terms = &mut self.world.terms;
        let blank = if before.bits == after.bits { Term::FALSE } else { terms.is_blank(before.bits) };
        // If AFTER's value may differ from one use to the next, so must BEFORE's.
        let uses = if after.has_undef(terms) { 2 } else { 1 };
        Ok((0..uses).fold(Term::FALSE, |failure, _| {
            let choice =
                if before.has_undef(terms) || uses > 1 { self.choices.fresh(Occasion::Observation) } else { 0 };
            let own = self.choices.own(choice);
            let (ours, theirs) = (before.instance(terms, own, true), after.instance(terms, choice, true));
            let nan =
                if before.bits == after.bits { Term::FALSE } else { terms.may_be_other_nan(before.bits, theirs.bits) };
            let loose = terms.or(blank, nan);
            let loose = terms.instance(loose, own, true);
            let as_number = [terms.eq(ours.object, Term::NULL), terms.eq_constant(theirs.object, UNTYPED)];
            let objects = [terms.eq(ours.object, theirs.object), terms.all(as_number)];
            let same = [terms.eq(ours.bits, theirs.bits), terms.any(objects)];
            let same = terms.all(same);
            let allowed = terms.or(same, loose);
            let allowed = terms.unless(allowed, theirs.poison);
            let excused = terms.or(ours.poison, allowed);
            let fails = terms.not(excused);
            terms.or(failure, fails)
        }))
    }

    /// `when`, and the outputs and the result count.
    pub(super) fn undiscarded(&mut self, when: Condition, memory: &[View]) -> Condition {
        let flag = self.plan.interface.find(&Key::Discarded).and_then(|port| self.before.program.object_of(port));
        let Some(Region::Cells(flag)) = memory.iter().find(|view| Some(view.object) == flag).map(|view| &view.contents)
        else {
            return when;
        };
        let discarded = flag.parts(&mut self.world.terms, 0..1)[0].bits;
        let kept = self.world.terms.not(discarded);
        self.world.narrow(when, kept)
    }

    /// With no `concern`, this is the end of the run, and each object is a concern of its own.
    pub(super) fn compare_memory(
        &mut self,
        when: Condition,
        before: &[View],
        after: &[View],
        concern: Option<Concern>,
    ) -> Result<(), Obstacle> {
        if !before.iter().map(|view| view.identity).eq(after.iter().map(|view| view.identity)) {
            self.forbid(concern.unwrap_or(Concern::Memory), when, Term::TRUE);
            return Ok(());
        }
        let key_of =
            |view: &View| self.before.program.objects[view.object].port.map(|port| &self.plan.interface[port].key);
        let keys: Vec<_> = before.iter().map(key_of).collect();
        let kept = self.undiscarded(when, before);
        for ((ours, theirs), key) in before.iter().zip(after).zip(keys) {
            let object = &self.before.program.objects[ours.object];
            let same = ours.contents == theirs.contents && !self.plan.is_retyped(object) && self.objects_agree();
            if same {
                continue;
            }
            let failures = match (&ours.contents, &theirs.contents) {
                (Region::Cells(a), Region::Cells(b)) => self.compare_cells([ours.object, theirs.object], [a, b])?,
                (&Region::Log(a), &Region::Log(b)) => self.compare_logs([ours.object, theirs.object], [a, b])?,
                _ => vec![Term::TRUE],
            };
            let concern = concern.clone().unwrap_or_else(|| key.cloned().map_or(Concern::Memory, Concern::Port));
            let when = if matches!(key, Some(Key::Output(_))) { kept } else { when };
            failures.into_iter().for_each(|failure| self.forbid(concern.clone(), when, failure));
        }
        Ok(())
    }

    fn compare_cells(&mut self, objects: [usize; 2], cells: [&Cells; 2]) -> Result<Vec<Term>, Obstacle> {
        let (programs, mut failures) = ([self.before.program, self.after.program], Vec::new());
        let [ours, theirs] =
            [0, 1].map(|side| self.plan.leaves(programs[side], &programs[side].objects[objects[side]]));
        if ours.len() != theirs.len() {
            return Ok(vec![Term::TRUE]);
        }
        for leaves in ours.into_iter().zip(theirs).map(<[Leaf; 2]>::from) {
            // Each side's leaf from its last part to its first, the narrower one widened.
            let terms = &mut self.world.terms;
            let [mut ours, mut theirs] = [0, 1].map(|side| {
                let (leaf, other) = (leaves[side], leaves[1 - side]);
                let mut parts = cells[side].parts(terms, leaf.bit_offset..leaf.bit_offset + u64::from(leaf.bits));
                if let Some(&last) = parts.last().filter(|_| other.bits > leaf.bits) {
                    let width = u32::from(other.bits - leaf.bits);
                    parts.push(Datum {
                        bits: if terms.is_undef(last.bits) { terms.undef(width) } else { terms.constant(width, 0) },
                        ..last
                    });
                }
                parts.reverse();
                parts
            });
            while let Some((a, b)) = ours.pop().zip(theirs.pop()) {
                let terms = &mut self.world.terms;
                let width = terms.width(a.bits).min(terms.width(b.bits));
                let [a, b] = [(a, &mut ours), (b, &mut theirs)].map(|(part, rest)| {
                    let left = terms.width(part.bits) - width;
                    rest.extend((left > 0).then(|| part.slice(terms, width, left)));
                    part.slice(terms, 0, width)
                });
                failures.push(self.differs(a, b)?);
            }
        }
        Ok(failures)
    }

    pub(super) fn compare_logs(&mut self, objects: [usize; 2], logs: [Term; 2]) -> Result<Vec<Term>, Obstacle> {
        // With free choices a model counts without a replay, so the goals must be exact.
        if self.choices.role == Role::Free {
            return self.compare_places(objects, logs);
        }
        let (mut failures, left) = self.pair_writes(logs)?;
        for (when, logs) in left {
            let more = self.compare_places(objects, logs)?;
            failures.extend(more.into_iter().map(|failure| self.world.terms.and(when, failure)));
        }
        Ok(failures)
    }

    /// Logs over the same contents can differ only where one of them was written.
    fn compare_places(&mut self, objects: [usize; 2], logs: [Term; 2]) -> Result<Vec<Term>, Obstacle> {
        let (terms, grain) = (&mut self.world.terms, self.expander.resolver.grain);
        let history = terms.cone_by(&logs, |log| match terms[log].kind {
            Kind::Write => &terms[log].args[..1],
            Kind::Ite => &terms[log].args[1..],
            _ => &[],
        });
        let bases = history.iter().filter(|&&log| !matches!(terms[log].kind, Kind::Write | Kind::Ite)).count();
        let mut places = Vec::new();
        for (_, place, datum) in history.iter().filter_map(|&log| log::last_write(terms, log)).collect::<Vec<_>>() {
            places
                .extend((0..terms.width(datum.bits)).step_by(grain as usize).map(|low| place.plus(terms, low.into())));
        }
        places.sort_unstable_by_key(|place| (place.object, place.position));
        places.dedup();
        if bases > 1 || places.len() > MAX_COMPARED_PLACES {
            // BEFORE would get to choose after it has seen the place.
            if self.choices.role == Role::Free {
                return Err(Obstacle::Unsupported("free choices that bear on large memory"));
            }
            let (index, grain) = (
                self.world.variable(Name::ProbedPosition, self.plan.traits.position_width()),
                self.world.terms.constant(self.plan.traits.position_width(), grain.into()),
            );
            places = vec![Place {
                object: self.world.variable(Name::ProbedObject, OBJECT_WIDTH),
                position: self.world.terms.mul(index, grain),
            }];
        }
        let compare = |place: Place| {
            let [ours, theirs] = [0, 1].map(|side| {
                let own = log::owner(&mut self.world.terms, [self.before, self.after][side].program, objects[side]);
                let place = if objects[side] == HEAP { place } else { Place { object: own, ..place } };
                log::read(&mut self.world.terms, self.plan.traits, logs[side], place, grain)
            });
            self.differs(ours, theirs)
        };
        places.into_iter().map(compare).collect()
    }
}
