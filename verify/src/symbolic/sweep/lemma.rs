//! Small questions to the solver, with all that is irrelevant to them left open.

use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::budget::Budget;
use crate::decide::Decider;
use crate::expand::Expander;
use crate::ladder::share;
use crate::memory::log::{Resolver, Traits};
use crate::term::{Kind, Term, Terms};
use crate::world::World;

/// A lemma that takes longer is no easier than the whole proof.
const LONGEST: Duration = Duration::from_millis(400);
/// The most steps that go into spelling out the reads of one lemma.
const EXPANSION_STEPS: usize = 20_000;

#[derive(Default)]
pub struct Lemmas {
    /// The variable that stands for each term that was left open.
    open: FxHashMap<Term, Term>,
    answers: FxHashMap<Term, bool>,
}

/// What the lemmas of one run are shown with.
pub struct Means<'a> {
    pub world: &'a mut World,
    pub decider: &'a mut Decider,
    pub deadline: Instant,
    pub traits: Traits,
    /// That of all accesses so far.
    pub grain: u32,
}

fn is_shorthand(kind: Kind) -> bool {
    matches!(kind, Kind::Read { .. } | Kind::Instance { .. } | Kind::Undef(_))
}

fn is_opaque(kind: Kind) -> bool {
    is_shorthand(kind) || matches!(kind, Kind::Apply(_))
}

impl Lemmas {
    /// Whether `formula` has no model. It is about how `sides` differ, so float operations that do not tell them apart are left open.
    pub fn refutes(&mut self, means: &mut Means, formula: Term, sides: [Term; 2]) -> bool {
        if let Some(&known) = self.answers.get(&formula) {
            return known;
        }
        if formula == Term::FALSE || Instant::now() > means.deadline {
            return formula == Term::FALSE;
        }
        let terms = &means.world.terms;
        let parts = |term: Term| if is_opaque(terms[term].kind) { &[][..] } else { terms[term].operands() };
        let [ours, theirs] = sides.map(|side| FxHashSet::from_iter(terms.cone_by(&[side], parts)));
        let own: FxHashSet<Term> = ours.symmetric_difference(&theirs).copied().collect();
        let is_read = |term: &Term| matches!(terms[*term].kind, Kind::Read { .. }) && !terms.has_undef(*term);
        let reads_differ = theirs.iter().any(|term| is_read(term) && own.contains(term))
            && ours.iter().any(|term| is_read(term) && own.contains(term));
        let is_open = |terms: &Terms, term: Term| match terms[term].kind {
            Kind::Float(_) => terms.width(sides[0]) == 1 && !reads_differ && own.len() > 64 || !own.contains(&term),
            kind => is_opaque(kind),
        };
        let deadline = share(means.deadline, 4).min(Instant::now() + LONGEST);
        let plain = self.abstracted(&mut means.world.terms, formula, is_open);
        let mut is_refuted = means.decider.model(means.world, plain, deadline).is_ok_and(|model| model.is_none());
        if !is_refuted && reads_differ && !means.world.terms.has_undef(formula) {
            let mut expander =
                Expander::new(Resolver::new(means.traits, means.grain), Budget { steps: EXPANSION_STEPS, deadline });
            is_refuted = expander.expand(means.world, formula).is_ok_and(|whole| {
                let is_open = |terms: &Terms, term: Term| matches!(terms[term].kind, Kind::Float(_) | Kind::Undef(_));
                let whole = self.abstracted(&mut means.world.terms, whole, is_open);
                means.decider.model(means.world, whole, deadline).is_ok_and(|model| model.is_none())
            });
        }
        self.answers.insert(formula, is_refuted);
        is_refuted
    }

    /// The formula with a variable for each of the terms, which only gives it more models.
    fn abstracted(&mut self, terms: &mut Terms, formula: Term, is_open: impl Fn(&Terms, Term) -> bool) -> Term {
        let (mut new, mut facts) = (FxHashMap::default(), Vec::new());
        for term in terms.cone_by(&[formula], |term| if is_open(terms, term) { &[] } else { terms[term].operands() }) {
            let replaced = if is_open(terms, term) {
                *self.open.entry(term).or_insert_with(|| terms.variable(terms.width(term)))
            } else {
                terms.rebuild(term, |operand| new[&operand])
            };
            facts.push(terms.known_sign(term, replaced));
            new.insert(term, replaced);
        }
        terms.all(facts.into_iter().chain([new[&formula]]))
    }
}
