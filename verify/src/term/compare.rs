//! Comparisons, all written with `Eq`, `Ult` and `Slt`, with a constant on the right.

use passproof_ir::sign_extend;

use super::{Kind, Node, Term, Terms, mask};

/// How far a comparison with a constant is pushed into selections of constants.
const MAX_SELECTION_DEPTH: u32 = 6;
const INDEX_DIGITS: u32 = 4;

impl Terms {
    pub fn eq(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = self.ordered(a, b);
        let (x, y, width) = (*self.facts(a), *self.facts(b), self.width(a));
        if a == b {
            return Term::TRUE;
        }
        if x.max < y.min || y.max < x.min || (x.ones & y.zeros) | (x.zeros & y.ones) != 0 {
            return Term::FALSE;
        }
        if width == 1 {
            let differ = self.xor(a, b);
            return self.not(differ);
        }
        if let Some(value) = self.value(b) {
            return self.eq_within(a, value, MAX_SELECTION_DEPTH);
        }
        if let Some((a, b)) = self.narrowed(a, b) {
            return self.eq(a, b);
        }
        let digits = u128::BITS - (x.max | y.max).leading_zeros();
        if digits < width && [a, b].iter().any(|&side| self[side].kind == Kind::Concat) {
            let [a, b] = [a, b].map(|side| self.extract(side, 0, digits));
            return self.eq(a, b);
        }
        if [a, b].iter().any(|&side| self[side].kind == Kind::Add) {
            let difference = self.linear(&[(a, 1), (b, u128::MAX)]);
            if difference.parts.is_empty() {
                return self.constant(1, (difference.constant == 0).into());
            }
        }
        self.node(Kind::Eq, 1, &[a, b])
    }

    pub fn ne(&mut self, a: Term, b: Term) -> Term {
        let equal = self.eq(a, b);
        self.not(equal)
    }

    pub fn eq_constant(&mut self, a: Term, value: u128) -> Term {
        let b = self.constant_like(a, value);
        self.eq(a, b)
    }

    fn eq_within(&mut self, term: Term, value: u128, depth: u32) -> Term {
        let Node { kind, width, args: [a, b, c] } = self[term];
        let digits = (u128::BITS - self.facts(term).max.leading_zeros()).max(1);
        match kind {
            Kind::Not => self.eq_constant(a, !value),
            Kind::Add if let Some(added) = self.value(b) => self.eq_constant(a, value.wrapping_sub(added)),
            Kind::Mul if let Some(factor) = self.value(b) => {
                // The facts have shown that the value has as many low zeros as the factor.
                let zeros = factor.trailing_zeros();
                let decisive = self.extract(a, 0, width - zeros);
                self.eq_constant(decisive, (value >> zeros).wrapping_mul(inverse(factor >> zeros)))
            }
            Kind::Xor if let Some(flipped) = self.value(b) => self.eq_constant(a, value ^ flipped),
            Kind::Xor if value == 0 => self.eq(a, b),
            Kind::SExt if sign_extend(value, width) == sign_extend(value, self.width(a)) => self.eq_constant(a, value),
            Kind::SExt => Term::FALSE,
            Kind::Concat => {
                let (high, low) = (self.eq_constant(a, value >> self.width(b)), self.eq_constant(b, value));
                self.and(high, low)
            }
            // An index of few values keeps its plain tests, which tables are made of.
            Kind::Ite
                if depth > 0
                    && self.value(b).or(self.value(c)).is_some()
                    && (digits > INDEX_DIGITS || self.selects_constants(term, depth)) =>
            {
                let [b, c] = [b, c].map(|arm| match self[arm].kind {
                    Kind::Ite => self.eq_within(arm, value, depth - 1),
                    _ => self.eq_constant(arm, value),
                });
                self.ite(a, b, c)
            }
            _ if digits < width && value >> digits == 0 => {
                let significant = self.extract(term, 0, digits);
                self.eq_constant(significant, value)
            }
            _ => {
                let constant = self.constant(width, value);
                self.node(Kind::Eq, 1, &[term, constant])
            }
        }
    }

    fn selects_constants(&self, term: Term, depth: u32) -> bool {
        let Node { kind, args: [_, a, b], .. } = self[term];
        kind == Kind::Const
            || (kind == Kind::Ite && depth > 0 && [a, b].iter().all(|&arm| self.selects_constants(arm, depth - 1)))
    }

    /// The two without the extension that both have. This keeps equality and unsigned order.
    pub(super) fn narrowed(&mut self, a: Term, b: Term) -> Option<(Term, Term)> {
        let own_width = |term: Term| match self[term] {
            Node { kind: Kind::Const, .. } => 128 - self.facts(term).max.leading_zeros(),
            Node { kind: Kind::Concat, args: [high, low, _], .. } if self.value(high) == Some(0) => self.width(low),
            Node { width, .. } => width,
        };
        let width = match (self[a], self[b]) {
            (x, y) if (x.kind, y.kind) == (Kind::SExt, Kind::SExt) => self.width(x.args[0]).max(self.width(y.args[0])),
            _ => own_width(a).max(own_width(b)).max(1),
        };
        (width < self.width(a)).then(|| (self.extract(a, 0, width), self.extract(b, 0, width)))
    }

    pub fn ult(&mut self, a: Term, b: Term) -> Term {
        let (x, y, width) = (*self.facts(a), *self.facts(b), self.width(a));
        if a == b || x.min >= y.max {
            return Term::FALSE;
        }
        if x.max < y.min {
            return Term::TRUE;
        }
        match (self.value(a), self.value(b)) {
            (Some(value), _) => {
                let next = self.constant(width, value + 1);
                let at_most = self.ult(b, next);
                self.not(at_most)
            }
            (_, Some(1)) => self.eq_constant(a, 0),
            (_, Some(bound)) if bound == mask(width) => self.ne(a, b),
            _ if width == 1 => self.unless(b, a),
            _ if let Some((a, b)) = self.narrowed(a, b) => self.ult(a, b),
            _ => self.node(Kind::Ult, 1, &[a, b]),
        }
    }

    pub fn ule(&mut self, a: Term, b: Term) -> Term {
        let above = self.ult(b, a);
        self.not(above)
    }

    pub fn slt(&mut self, a: Term, b: Term) -> Term {
        let ((a_min, a_max), (b_min, b_max)) = (self.signed_range(a), self.signed_range(b));
        if a == b || a_min >= b_max {
            return Term::FALSE;
        }
        if a_max < b_min {
            return Term::TRUE;
        }
        match (self.value(a), self.value(b)) {
            _ if a_min >= 0 && b_min >= 0 => self.ult(a, b),
            (Some(value), _) => {
                let next = self.constant_like(a, value.wrapping_add(1));
                let at_most = self.slt(b, next);
                self.not(at_most)
            }
            (_, Some(0)) => self.sign(a),
            _ if self.width(a) == 1 => self.unless(a, b),
            // The constant lies in the range of the narrow value, or the ranges would have told.
            (_, Some(bound)) if self[a].kind == Kind::SExt => {
                let narrow = self[a].args[0];
                let bound = self.constant_like(narrow, bound);
                self.slt(narrow, bound)
            }
            _ => self.node(Kind::Slt, 1, &[a, b]),
        }
    }
}

/// Of an odd number, modulo 2^128. Each round of Newton's method doubles the bits that are right.
fn inverse(odd: u128) -> u128 {
    (0..6).fold(odd, |guess, _| guess.wrapping_mul(2u128.wrapping_sub(odd.wrapping_mul(guess))))
}
