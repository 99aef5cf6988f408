//! Two logs compared write by write. Most passes keep the stores of a program and change only what is stored, so this spares the
//! solver from working out which write each place holds in the end.
//!
//! Memory refines if the same places are written with values that refine, over memory that does. The converse fails where a value is
//! overwritten, so a model of these goals shows nothing until it is replayed.

use super::Refinement;
use crate::memory::Datum;
use crate::memory::log::{self, Place};
use crate::term::{Kind, Term, Terms};
use crate::verdict::Obstacle;

/// How many writes one may have moved past.
const FURTHEST_MOVE: usize = 64;
/// The most writes and branches that are paired. Each branch may double them.
const MOST_PAIRED: usize = 4096;

/// Two logs, and the condition under which they count.
pub(super) type Logs = (Term, [Term; 2]);

/// The log without its last write of `width` bits to `place`, and what that wrote, if no later write may overlap it.
fn without(terms: &mut Terms, mut log: Term, place: Place, width: u32) -> Option<(Term, Datum)> {
    let mut later = Vec::new();
    while later.len() <= FURTHEST_MOVE {
        let (earlier, written, datum) = log::last_write(terms, log)?;
        if written == place && terms.width(datum.bits) == width {
            let rest =
                later.into_iter().rev().fold(earlier, |log, (place, datum)| log::write(terms, log, place, datum));
            return Some((rest, datum));
        }
        log::are_apart(terms, (written, terms.width(datum.bits)), (place, width)).then_some(())?;
        later.push((written, datum));
        log = earlier;
    }
    None
}

/// Whether two writes look like one whose address is computed in two ways.
fn may_be_respelt(terms: &mut Terms, (a, a_width): (Place, u32), (b, b_width): (Place, u32)) -> bool {
    (a.object, a_width) == (b.object, b_width) && log::distance(terms, a.position, b.position).is_none()
}

impl Refinement<'_> {
    /// The failures of the writes that pair up, and what is left of the logs beneath those.
    pub(super) fn pair_writes(&mut self, logs: [Term; 2]) -> Result<(Vec<Term>, Vec<Logs>), Obstacle> {
        let (mut failures, mut left, mut pending) = (Vec::new(), Vec::new(), vec![(Term::TRUE, logs, Vec::new())]);
        for _ in 0..MOST_PAIRED {
            let Some((when, [ours, theirs], mut covered)) = pending.pop() else { return Ok((failures, left)) };
            if ours == theirs && !self.holds_renumbered_pointers() {
                continue;
            }
            let terms = &mut self.world.terms;
            let written = |terms: &Terms, log| {
                log::last_write(terms, log)
                    .map(|(earlier, place, datum)| (earlier, (place, terms.width(datum.bits)), datum))
            };
            let dead = [ours, theirs].map(|log| written(terms, log).filter(|(_, extent, _)| covered.contains(extent)));
            if dead.iter().any(Option::is_some) {
                pending.push((when, [0, 1].map(|side| dead[side].map_or([ours, theirs][side], |it| it.0)), covered));
            } else if let Some((earlier, extent, datum)) = written(terms, ours)
                && let Some((rest, other)) = without(terms, theirs, extent.0, extent.1)
            {
                let failure = self.differs(datum, other)?;
                failures.push(self.world.terms.and(when, failure));
                covered.push(extent);
                pending.push((when, [earlier, rest], covered));
            } else if let [a, b] = [terms[ours], terms[theirs]]
                && (a.kind, b.kind, a.args[0]) == (Kind::Ite, Kind::Ite, b.args[0])
            {
                let conditions = [terms.and(when, a.args[0]), terms.unless(when, a.args[0])];
                pending.extend([1, 2].map(|arm| (conditions[arm - 1], [a.args[arm], b.args[arm]], covered.clone())));
            } else if let Some((a, b)) = written(terms, ours).zip(written(terms, theirs))
                && may_be_respelt(terms, a.1, b.1)
            {
                let (elsewhere, failure) = (terms.ne(a.1.0.position, b.1.0.position), self.differs(a.2, b.2)?);
                failures.extend([elsewhere, failure].map(|failure| self.world.terms.and(when, failure)));
                covered.extend([a.1, b.1]);
                pending.push((when, [a.0, b.0], covered));
            } else if covered.is_empty()
                || [ours, theirs].iter().all(|&log| !matches!(terms[log].kind, Kind::Write | Kind::Ite))
            {
                left.push((when, [ours, theirs]));
            } else {
                // What was peeled off is written alike on both sides, and may hide where the rest differs.
                let blank = |terms: &mut Terms, log, &(place, width): &(Place, u32)| {
                    let zero = Datum::number(terms.constant(width, 0));
                    log::write(terms, log, place, zero)
                };
                left.push((when, [ours, theirs].map(|log| covered.iter().fold(log, |log, it| blank(terms, log, it)))));
            }
        }
        Ok((Vec::new(), vec![(Term::TRUE, logs)]))
    }

    fn holds_renumbered_pointers(&self) -> bool {
        self.plan.traits.tracks_pointers && !self.objects_agree()
    }
}
