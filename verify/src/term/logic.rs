//! Boolean connectives, all written with `And` and `Not`, and selection.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Kind, Node, Term, Terms};

/// How deep a conjunction is searched for a conjunct while terms are built.
const SEARCH_DEPTH: u32 = 3;

impl Terms {
    pub fn negated(&self, term: Term) -> Option<Term> {
        (self[term].kind == Kind::Not).then(|| self[term].args[0])
    }

    fn are_opposite(&self, a: Term, b: Term) -> bool {
        self.negated(a) == Some(b) || self.negated(b) == Some(a)
    }

    /// What `assumed` says of `question`, if that is plain to see.
    fn settles(&self, assumed: Term, question: Term, depth: u32) -> Option<bool> {
        if assumed == question || self.are_opposite(assumed, question) {
            return Some(assumed == question);
        }
        let (node, asked) = (self[assumed], self.negated(question).unwrap_or(question));
        match node.kind {
            Kind::And if depth > 0 => node.operands().iter().find_map(|&part| self.settles(part, question, depth - 1)),
            // A value equals at most one constant.
            Kind::Eq if self[asked].kind == Kind::Eq && self[asked].args[0] == node.args[0] => {
                self.value(node.args[1]).and(self.value(self[asked].args[1])).map(|_| asked != question)
            }
            _ => None,
        }
    }

    pub(super) fn both(&mut self, a: Term, b: Term) -> Term {
        for (this, other) in [(a, b), (b, a)] {
            if this <= Term::TRUE {
                return if this == Term::TRUE { other } else { Term::FALSE };
            }
        }
        for (this, other) in [(a, b), (b, a)] {
            if let Some(holds) = self.settles(this, other, SEARCH_DEPTH) {
                return if holds { this } else { Term::FALSE };
            }
            if let Some(Node { kind: Kind::And, args: [x, y, _], .. }) = self.negated(other).map(|inner| self[inner])
                && [x, y].iter().any(|&part| self.settles(this, part, 1) == Some(false))
            {
                return this;
            }
        }
        self.commutative(Kind::And, 1, a, b)
    }

    pub(super) fn either(&mut self, a: Term, b: Term) -> Term {
        if a == b || a.min(b) == Term::FALSE {
            return a.max(b);
        }
        let (a, b) = (self.not(a), self.not(b));
        let neither = self.both(a, b);
        self.not(neither)
    }

    /// `a` and not `b`.
    pub fn unless(&mut self, a: Term, b: Term) -> Term {
        let b = self.not(b);
        self.both(a, b)
    }

    pub fn all(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(Term::TRUE, |all, term| self.both(all, term))
    }

    pub fn any(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(Term::FALSE, |any, term| self.either(any, term))
    }

    pub fn ite(&mut self, condition: Term, a: Term, b: Term) -> Term {
        if condition == Term::TRUE || a == b {
            return a;
        }
        if condition == Term::FALSE {
            return b;
        }
        if let Some(opposite) = self.negated(condition) {
            return self.ite(opposite, b, a);
        }
        // Booleans that were widened for memory are selected as Booleans.
        if self.width(a) > 1 && self.facts(a).max.max(self.facts(b).max) == 1 {
            let (width, [a, b]) = (self.width(a), [a, b].map(|arm| self.extract(arm, 0, 1)));
            let bit = self.ite(condition, a, b);
            return self.resize(bit, width);
        }
        self.tabulated(condition, a, b).unwrap_or_else(|| self.choose(condition, a, b))
    }

    /// A selection, with no thought of tables.
    pub(super) fn choose(&mut self, condition: Term, a: Term, b: Term) -> Term {
        if condition <= Term::TRUE || a == b {
            return if condition == Term::TRUE { a } else { b };
        }
        if let Some(opposite) = self.negated(condition) {
            return self.choose(opposite, b, a);
        }
        let (then, otherwise, width) = (self[a], self[b], self.width(a));
        if let Node { kind: kind @ (Kind::Ult | Kind::Slt), args: [x, y, _], .. } = self[condition] {
            // A minimum or maximum is the same whichever operand it takes of two equal ones.
            if kind == Kind::Ult && [a, b] == [x, y] && self.facts(x).max <= self.facts(y).min {
                return x;
            }
            if y < x && self.value(y).is_none() && ([a, b] == [x, y] || [a, b] == [y, x]) {
                let reversed = self.node(kind, 1, &[y, x]);
                return self.node(Kind::Ite, width, &[reversed, b, a]);
            }
            let (other, least) =
                (if a == x { b } else { a }, if kind == Kind::Slt { 1 << (self.width(x) - 1) } else { 0 });
            if (a == x || b == x)
                && self.value(y).is_some_and(|bound| {
                    bound != least && self.value(other) == Some(bound.wrapping_sub(1) & super::mask(width))
                })
            {
                let below = self.build(kind, 1, &[x, other]);
                return self.choose(below, a, b);
            }
        }
        if then.kind == Kind::Ite
            && let Some(holds) = self.settles(condition, then.args[0], 1)
        {
            return self.choose(condition, then.args[if holds { 1 } else { 2 }], b);
        }
        if otherwise.kind == Kind::Ite && otherwise.args[0] == condition {
            return self.choose(condition, a, otherwise.args[2]);
        }
        match (self.value(a), self.value(b)) {
            (Some(1), Some(0)) => self.resize(condition, width),
            (Some(0), Some(1)) => {
                let opposite = self.not(condition);
                self.resize(opposite, width)
            }
            _ if width != 1 => self.node(Kind::Ite, width, &[condition, a, b]),
            _ if a == Term::TRUE || a == condition => self.either(condition, b),
            _ if b == Term::FALSE || b == condition => self.both(condition, a),
            (Some(_), _) => self.unless(b, condition),
            (_, Some(_)) => {
                let fails = self.unless(condition, a);
                self.not(fails)
            }
            _ => self.node(Kind::Ite, width, &[condition, a, b]),
        }
    }

    /// Whether `test` holds of the value that a nest of selections picks.
    pub fn selected(&mut self, root: Term, mut test: impl FnMut(&mut Terms, Term) -> Term) -> Term {
        let mut results = FxHashMap::default();
        for term in self.cone_by(&[root], |term| if self[term].kind == Kind::Ite { &self[term].args[1..] } else { &[] })
        {
            let result = match self[term] {
                Node { kind: Kind::Ite, args: [condition, a, b], .. } => self.ite(condition, results[&a], results[&b]),
                _ => test(self, term),
            };
            results.insert(term, result);
        }
        results[&root]
    }

    /// Whether the value is a plain `undef`.
    pub fn is_blank(&mut self, term: Term) -> Term {
        if !self.has_undef(term) {
            return Term::FALSE;
        }
        self.selected(term, |terms, arm| terms.constant(1, terms.is_undef(arm).into()))
    }

    /// The value, with each first number of a pair replaced by the second.
    pub fn renumbered(&mut self, term: Term, pairs: &[(u32, u32)]) -> Term {
        pairs.iter().fold(term, |otherwise, &(old, new)| {
            let (matches, new) = (self.eq_constant(term, old.into()), self.constant_like(term, new.into()));
            self.ite(matches, new, otherwise)
        })
    }

    /// Adds to `found` the parts of a conjunction, and of the conjunctions in it, that are not there yet. Gives those
    /// of them that are no conjunctions.
    pub fn conjuncts(&self, term: Term, found: &mut FxHashSet<Term>) -> Vec<Term> {
        let (mut pending, mut plain) = (vec![term], Vec::new());
        while let Some(term) = pending.pop() {
            match self[term] {
                _ if term == Term::TRUE || !found.insert(term) => {}
                Node { kind: Kind::And, args: [a, b, _], .. } => pending.extend([a, b]),
                _ => plain.push(term),
            }
        }
        plain
    }

    /// Whether it is plain that `claim` cannot hold together with the `facts`, which are closed under `conjuncts`.
    pub fn contradicts(&self, facts: &FxHashSet<Term>, claim: Term) -> bool {
        let mut claimed = FxHashSet::default();
        self.conjuncts(claim, &mut claimed).into_iter().filter_map(|part| self.negated(part)).any(|denied| {
            let mut parts = self.conjuncts(denied, &mut FxHashSet::default()).into_iter();
            parts.all(|part| facts.contains(&part) || claimed.contains(&part))
        })
    }
}
