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
/// A place, and so many bits from it on.
type Stretch = (Place, u32);

/// Two logs that are still to be paired.
#[derive(Clone)]
struct Branch {
    when: Term,
    logs: [Term; 2],
    /// What later writes have covered on both sides.
    covered: Vec<Stretch>,
    /// The conditions of selections that were decided on the way here.
    assumed: Vec<(Term, bool)>,
}

fn last_write(terms: &Terms, log: Term) -> Option<(Term, Stretch, Datum)> {
    log::last_write(terms, log).map(|(earlier, place, datum)| (earlier, (place, terms.width(datum.bits)), datum))
}

/// The last write of a log that may overlap `stretch`, and the log without it.
fn last_overlapping(terms: &mut Terms, mut log: Term, stretch: Stretch) -> Option<(Term, Stretch, Datum)> {
    let mut later = Vec::new();
    while later.len() <= FURTHEST_MOVE {
        let (earlier, written, datum) = last_write(terms, log)?;
        if !log::are_apart(terms, written, stretch) {
            let rest =
                later.into_iter().rev().fold(earlier, |log, (place, datum)| log::write(terms, log, place, datum));
            return Some((rest, written, datum));
        }
        later.push((written.0, datum));
        log = earlier;
    }
    None
}

/// How far into `inner` an end of `other` lies, if one plainly does.
fn cut_by(terms: &mut Terms, inner: Stretch, other: Stretch) -> Option<u32> {
    let start =
        log::distance(terms, inner.0.position, other.0.position).filter(|_| inner.0.object == other.0.object)?;
    let ends = [start, start + i128::from(other.1)];
    ends.into_iter().find(|end| (1..inner.1.into()).contains(end)).map(|end| end as u32)
}

/// The log with one more write, made as two.
fn write_in_two(terms: &mut Terms, log: Term, (place, width): Stretch, datum: Datum, cut: u32) -> Term {
    [(0, cut), (cut, width - cut)].into_iter().fold(log, |log, (low, width)| {
        let (place, part) = (place.plus(terms, low.into()), datum.slice(terms, low, width));
        log::write(terms, log, place, part)
    })
}

/// Whether two writes look like one whose address is computed in two ways.
fn may_be_respelt(terms: &mut Terms, (a, a_width): Stretch, (b, b_width): Stretch) -> bool {
    (a.object, a_width) == (b.object, b_width) && log::distance(terms, a.position, b.position).is_none()
}

impl Branch {
    /// The log of one side with its last write left out or cut in two, if later writes cover that or a part of it.
    fn without_covered(&self, terms: &mut Terms, side: usize) -> Option<Term> {
        let (earlier, written, datum) = last_write(terms, self.logs[side])?;
        self.covered.iter().find_map(|&later| {
            let start = log::distance(terms, later.0.position, written.0.position)
                .filter(|_| later.0.object == written.0.object)?;
            if start >= 0 && start + i128::from(written.1) <= later.1.into() {
                return Some(earlier);
            }
            cut_by(terms, written, later).map(|cut| write_in_two(terms, earlier, written, datum, cut))
        })
    }

    /// The logs with the last write of ours, or else the one of theirs that overlaps it, cut where the other ends.
    fn cut_alike(&self, terms: &mut Terms) -> Option<[Term; 2]> {
        let (earlier, ours, our_datum) = last_write(terms, self.logs[0])?;
        let (rest, theirs, their_datum) = last_overlapping(terms, self.logs[1], ours)?;
        if let Some(cut) = cut_by(terms, ours, theirs) {
            return Some([write_in_two(terms, earlier, ours, our_datum, cut), self.logs[1]]);
        }
        // The write moves past later ones, which lie apart only from the part that ours overlaps.
        let is_last = last_write(terms, self.logs[1]).is_some_and(|(earlier, ..)| earlier == rest);
        let cut = cut_by(terms, theirs, ours).filter(|_| is_last)?;
        Some([self.logs[0], write_in_two(terms, rest, theirs, their_datum, cut)])
    }

    /// The cases of the newest selection that a log ends in.
    fn cases(&self, terms: &mut Terms) -> Option<Vec<Branch>> {
        let side = (0..2)
            .filter(|&side| terms[self.logs[side]].kind == Kind::Ite)
            .max_by_key(|&side| terms[self.logs[side]].args[0])?;
        let [condition, first, second] = terms[self.logs[side]].args;
        let possible = [true, false].into_iter().filter(|&holds| !self.assumed.contains(&(condition, !holds)));
        let case = |holds: bool| {
            let mut case = self.clone();
            case.logs[side] = if holds { first } else { second };
            case.when = if holds { terms.and(self.when, condition) } else { terms.unless(self.when, condition) };
            case.assumed.push((condition, holds));
            case
        };
        Some(possible.map(case).collect())
    }
}

impl Refinement<'_> {
    /// The failures of the writes that pair up, and what is left of the logs beneath those.
    pub(super) fn pair_writes(&mut self, logs: [Term; 2]) -> Result<(Vec<Term>, Vec<Logs>), Obstacle> {
        let (mut failures, mut left) = (Vec::new(), Vec::new());
        let mut pending = vec![Branch { when: Term::TRUE, logs, covered: Vec::new(), assumed: Vec::new() }];
        for _ in 0..MOST_PAIRED {
            let Some(mut branch) = pending.pop() else { return Ok((failures, left)) };
            let Branch { when, logs: [ours, theirs], .. } = branch;
            if when == Term::FALSE || ours == theirs && !self.holds_renumbered_pointers() {
                continue;
            }
            let terms = &mut self.world.terms;
            let live = [0, 1].map(|side| branch.without_covered(terms, side));
            if live.iter().any(Option::is_some) {
                branch.logs = [live[0].unwrap_or(ours), live[1].unwrap_or(theirs)];
            } else if let Some((earlier, stretch, datum)) = last_write(terms, ours)
                && let Some((rest, _, other)) = last_overlapping(terms, theirs, stretch).filter(|it| it.1 == stretch)
            {
                let failure = self.differs(datum, other)?;
                failures.push(self.world.terms.and(when, failure));
                branch.covered.push(stretch);
                branch.logs = [earlier, rest];
            } else if let Some(logs) = branch.cut_alike(terms) {
                branch.logs = logs;
            } else if let Some(cases) = branch.cases(terms) {
                pending.extend(cases);
                continue;
            } else if let Some((a, b)) = last_write(terms, ours).zip(last_write(terms, theirs))
                && may_be_respelt(terms, a.1, b.1)
            {
                let (elsewhere, failure) = (terms.ne(a.1.0.position, b.1.0.position), self.differs(a.2, b.2)?);
                failures.extend([elsewhere, failure].map(|failure| self.world.terms.and(when, failure)));
                branch.covered.extend([a.1, b.1]);
                branch.logs = [a.0, b.0];
            } else {
                // What was peeled off is written alike on both sides, and may hide where the rest differs.
                let has_writes = branch.logs.iter().any(|&log| terms[log].kind == Kind::Write);
                let mut blank = |log, &(place, width): &Stretch| {
                    let zero = Datum::number(terms.constant(width, 0));
                    log::write(terms, log, place, zero)
                };
                left.push((
                    when,
                    branch.logs.map(|log| branch.covered.iter().filter(|_| has_writes).fold(log, &mut blank)),
                ));
                continue;
            }
            pending.push(branch);
        }
        Ok((Vec::new(), vec![(Term::TRUE, logs)]))
    }

    fn holds_renumbered_pointers(&self) -> bool {
        self.plan.traits.tracks_pointers && !self.objects_agree()
    }
}
