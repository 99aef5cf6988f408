//! Is there an input on which AFTER fails whatever BEFORE chooses?
//!
//! Any way of choosing for BEFORE gives a formula without quantifiers, and if those have no common model there is no
//! such input. So BEFORE first copies AFTER's choices of the same origin. Then, for each model, a second query with
//! the input fixed either finds what BEFORE should have chosen, which is tried on all inputs next, or confirms the
//! difference. Only after some rounds of that does Z3 get the quantifier.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::attempt::Attempt;
use crate::expand::Expander;
use crate::symbolic::{FREE, Occasion};
use crate::term::{Kind, Model, Node, Precision, Term, mask};
use crate::verdict::Obstacle;
use crate::world::Name;

const MAX_ROUNDS: usize = 4;

/// A variable of the formula.
#[derive(Clone, Copy)]
struct Unknown {
    term: Term,
    /// For a choice: what was left open, and the number of the instance that fixed it.
    origin: Option<(Term, u32)>,
    is_free: bool,
}

impl Attempt<'_> {
    fn unknowns(&self, expander: &Expander, formula: Term) -> Vec<Unknown> {
        let variables = self
            .world
            .terms
            .cone(&[formula])
            .into_iter()
            .filter(|&term| matches!(self.world.terms[term].kind, Kind::Var(_)));
        let describe = |term| {
            let choices = match (self.world.name(term), expander.lineage(term)) {
                (Some(Name::Choice(choice)), _) => Some((choice, choice)),
                (_, lineage) => lineage.map(|lineage| (lineage.first, lineage.last)),
            };
            let origin = choices.map(|(first, last)| match self.choices.occasion(first) {
                Some(Occasion::Use(open, _) | Occasion::Freeze(open, _) | Occasion::Unspecified(_, open)) => {
                    (open, last & !FREE)
                }
                _ => (Term::FALSE, last & !FREE),
            });
            Unknown { term, origin, is_free: choices.is_some_and(|(_, last)| last & FREE != 0) }
        };
        variables.map(describe).collect()
    }

    /// A model in which the formula holds whatever BEFORE chooses.
    pub fn for_all_choices(&mut self, expander: &Expander, formula: Term) -> Result<Option<Model>, Obstacle> {
        let (free, fixed): (Vec<_>, Vec<_>) =
            self.unknowns(expander, formula).into_iter().partition(|unknown| unknown.is_free);
        let mut tried = Term::TRUE;
        for later in [false, true] {
            tried = self.also_with(tried, formula, &free, |this, own| {
                let alike = this.alike(own, &fixed).filter(|other| other.origin.is_some());
                let best = alike.max_by_key(|other| {
                    (kinship(own, other), if later { other.term.index() } else { !other.term.index() })
                });
                best.map(|other| other.term).ok_or(0)
            });
        }
        let solved = self.solved_for(formula, &free);
        tried = self.also_with(tried, solved, &free, |_, _| Err(0));
        for _ in 0..MAX_ROUNDS {
            let Some(mut input) = self.decider.model(&self.world, tried, self.budget.deadline)? else {
                return Ok(None);
            };
            let Some(answer) = self.answer(formula, &free, &mut input)? else { return Ok(Some(input)) };
            tried = self.also_with(tried, formula, &free, |this, own| {
                let value = answer.values(&this.world.terms, &[own.term]);
                let equal =
                    this.alike(own, &fixed).filter(|other| input.values(&this.world.terms, &[other.term]) == value);
                equal.max_by_key(|other| kinship(own, other)).map(|other| other.term).ok_or(value[0])
            });
        }
        let (bound, whole) = (free.iter().map(|own| own.term).collect(), self.world.terms.and(tried, formula));
        let Some(mut input) = self.decider.ask(&self.world, whole, &bound, Precision::Exact, self.budget.deadline)?
        else {
            return Ok(None);
        };
        self.answer(formula, &free, &mut input)?.map_or(Ok(Some(input)), |_| Err(Obstacle::FloatFreedom))
    }

    /// The formula with BEFORE choosing so that the equations hold in which a choice is a plain summand.
    fn solved_for(&mut self, formula: Term, free: &[Unknown]) -> Term {
        let (terms, mut solutions) = (&mut self.world.terms, FxHashMap::default());
        for term in terms.cone(&[formula]) {
            let Node { kind: Kind::Eq, args: [a, b, _], .. } = terms[term] else { continue };
            let (difference, minus_one) = (terms.linear(&[(a, 1), (b, u128::MAX)]), mask(terms.width(a)));
            let is_open = |&&(atom, factor): &&(Term, u128)| {
                (factor == 1 || factor == minus_one)
                    && !solutions.contains_key(&atom)
                    && free.iter().any(|own| own.term == atom)
            };
            if let Some(&(choice, factor)) = difference.parts.iter().find(is_open) {
                solutions.insert(choice, terms.sum(&[(choice, 1), (a, factor.wrapping_neg()), (b, factor)]));
            }
        }
        terms.substitute(formula, |_, term| solutions.get(&term).copied())
    }

    fn alike<'a>(&self, own: &Unknown, others: &'a [Unknown]) -> impl Iterator<Item = &'a Unknown> {
        let width = self.world.terms.width(own.term);
        others.iter().filter(move |other| self.world.terms.width(other.term) == width)
    }

    /// `tried`, and the formula with BEFORE choosing a term or a constant.
    fn also_with(
        &mut self,
        tried: Term,
        formula: Term,
        free: &[Unknown],
        choose: impl Fn(&Self, &Unknown) -> Result<Term, u128>,
    ) -> Term {
        let chosen: FxHashMap<_, _> = free.iter().map(|own| (own.term, choose(self, own))).collect();
        let instance = self.world.terms.substitute(formula, |terms, term| {
            chosen.get(&term).map(|choice| choice.unwrap_or_else(|value| terms.constant_like(term, value)))
        });
        self.world.terms.and(tried, instance)
    }

    /// Choices with which BEFORE allows what AFTER does on this input. The input is completed where it was silent.
    fn answer(&mut self, formula: Term, free: &[Unknown], input: &mut Model) -> Result<Option<Model>, Obstacle> {
        let free: FxHashSet<_> = free.iter().map(|own| own.term).collect();
        let mut values = FxHashMap::default();
        let fails = self.world.terms.substitute(formula, |terms, term| {
            let node = terms[term];
            if !matches!(node.kind, Kind::Var(_) | Kind::Apply(_) | Kind::Pair) || free.contains(&term) {
                return None;
            }
            let mut operands = [0; 3];
            for (value, operand) in operands.iter_mut().zip(node.operands()) {
                *value = terms.value(*operand).or(values.get(operand).copied())?;
            }
            let point = (node.kind, node.width, operands);
            let value = input.get(point).unwrap_or(0);
            input.set(point, value);
            // What is no vector cannot be a constant.
            values.insert(term, value);
            (node.width > 0).then(|| terms.constant(node.width, value))
        });
        let allowed = self.world.terms.not(fails);
        self.decider.model(&self.world, allowed, self.budget.deadline)
    }
}

/// Whether two choices are of the same open value, and whether they are for the same observation.
fn kinship(own: &Unknown, other: &Unknown) -> (bool, bool) {
    own.origin.zip(other.origin).map_or((false, false), |(own, other)| (own.0 == other.0, own.1 == other.1))
}
