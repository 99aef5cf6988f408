//! Path conditions, as binary decision diagrams over branch conditions. They are canonical, so paths that part and meet
//! again get back the condition that they had, and the same branches give the same condition in any block order.

use rustc_hash::FxHashMap;

use crate::budget::MAX_WORLD_SIZE;
use crate::term::{Term, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Condition(u32);

impl Condition {
    pub const NEVER: Condition = Condition(0);
    pub const ALWAYS: Condition = Condition(1);
}

/// The newest term is tested first, which makes a further branch a single new decision.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Decision {
    test: Term,
    /// If it fails, and if it holds.
    next: [Condition; 2],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operator {
    And,
    Or,
    Unless,
    Restrict,
}

pub struct Conditions {
    decisions: Vec<Decision>,
    interned: FxHashMap<Decision, Condition>,
    results: FxHashMap<(Operator, Condition, Condition), Condition>,
    /// The terms of the first so many decisions.
    terms: Vec<Term>,
}

impl Default for Conditions {
    fn default() -> Conditions {
        let end = |end| Decision { test: Term::FALSE, next: [end; 2] };
        Conditions {
            decisions: vec![end(Condition::NEVER), end(Condition::ALWAYS)],
            interned: FxHashMap::default(),
            results: FxHashMap::default(),
            terms: vec![Term::FALSE, Term::TRUE],
        }
    }
}

impl Conditions {
    pub fn count(&self) -> usize {
        self.decisions.len() + self.results.len()
    }

    /// One operation can take exponential room, so each gives up past a limit. What it returns then means nothing.
    pub fn is_exhausted(&self) -> bool {
        self.count() > MAX_WORLD_SIZE
    }

    pub fn of(&mut self, terms: &Terms, term: Term) -> Condition {
        match (term, terms.negated(term)) {
            (Term::FALSE, _) => Condition::NEVER,
            (Term::TRUE, _) => Condition::ALWAYS,
            (_, Some(test)) => self.decide(test, [Condition::ALWAYS, Condition::NEVER]),
            (test, None) => self.decide(test, [Condition::NEVER, Condition::ALWAYS]),
        }
    }

    fn decide(&mut self, test: Term, next: [Condition; 2]) -> Condition {
        if next[0] == next[1] {
            return next[0];
        }
        *self.interned.entry(Decision { test, next }).or_insert_with(|| {
            self.decisions.push(Decision { test, next });
            Condition(self.decisions.len() as u32 - 1)
        })
    }

    pub fn and(&mut self, a: Condition, b: Condition) -> Condition {
        self.apply(Operator::And, a, b)
    }

    pub fn or(&mut self, a: Condition, b: Condition) -> Condition {
        self.apply(Operator::Or, a, b)
    }

    pub fn unless(&mut self, a: Condition, b: Condition) -> Condition {
        self.apply(Operator::Unless, a, b)
    }

    /// A simpler condition that agrees with `a` wherever `within` holds.
    pub fn restrict(&mut self, a: Condition, within: Condition) -> Condition {
        self.apply(Operator::Restrict, a, within)
    }

    fn apply(&mut self, operator: Operator, a: Condition, b: Condition) -> Condition {
        match (operator, a, b) {
            (Operator::Unless, ..) if a == b => return Condition::NEVER,
            (Operator::Restrict, ..) if a == b => return Condition::ALWAYS,
            (Operator::Unless, _, Condition::ALWAYS) | (Operator::And, _, Condition::NEVER) => return Condition::NEVER,
            (Operator::And, Condition::ALWAYS, _) | (Operator::Or, Condition::NEVER, _) => return b,
            (Operator::Or, _, Condition::ALWAYS) => return b,
            (Operator::Or | Operator::Restrict, Condition::ALWAYS, _) => return a,
            (_, Condition::NEVER, _) | (_, _, Condition::NEVER | Condition::ALWAYS) => return a,
            _ if a == b || self.is_exhausted() => return a,
            _ => {}
        }
        if let Some(&known) = self.results.get(&(operator, a, b)) {
            return known;
        }
        let (first, second) = (self.decisions[a.0 as usize], self.decisions[b.0 as usize]);
        let test = first.test.max(second.test);
        let cases = |decision: Decision, whole| if decision.test == test { decision.next } else { [whole; 2] };
        let (x, y) = (cases(first, a), cases(second, b));
        let result = match operator {
            Operator::Restrict if y[0] == Condition::NEVER => self.restrict(x[1], y[1]),
            Operator::Restrict if y[1] == Condition::NEVER => self.restrict(x[0], y[0]),
            Operator::Restrict if first.test != test => {
                let either = self.or(y[0], y[1]);
                self.restrict(a, either)
            }
            _ => {
                let next = [0, 1].map(|case| self.apply(operator, x[case], y[case]));
                self.decide(test, next)
            }
        };
        self.results.insert((operator, a, b), result);
        result
    }

    pub fn term(&mut self, terms: &mut Terms, condition: Condition) -> Term {
        for decision in &self.decisions[self.terms.len()..self.terms.len().max(condition.0 as usize + 1)] {
            let [fails, holds] = decision.next.map(|next| self.terms[next.0 as usize]);
            self.terms.push(terms.ite(decision.test, holds, fails));
        }
        self.terms[condition.0 as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exponential_diagram_is_given_up() {
        let (mut terms, mut conditions) = (Terms::default(), Conditions::default());
        let tests = Vec::from_iter((0..128).map(|_| terms.variable(1)));
        let tests = Vec::from_iter(tests.into_iter().map(|test| conditions.of(&terms, test)));
        // Each test is far from its partner in the order, so the diagram has to remember half of them.
        (0..64).fold(Condition::NEVER, |any, index| {
            let both = conditions.and(tests[index], tests[index + 64]);
            conditions.or(any, both)
        });
        assert!(conditions.is_exhausted() && conditions.count() < 2 * MAX_WORLD_SIZE);
    }
}
