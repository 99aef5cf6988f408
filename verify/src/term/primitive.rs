//! The interpreter's primitives, as terms.

use passproof_interp::primitive::{Binary, Test, Unary};

use super::bits::Slices;
use super::{Kind, Term, Terms, mask};

impl Terms {
    pub fn unary(&mut self, op: Unary, a: Term) -> Term {
        let width = self.width(a);
        let unit = if op == Unary::ReverseBytes { 8 } else { 1 };
        let mut parts: Slices = (0..width / unit).map(|at| self.extract(a, at * unit, unit)).collect();
        if op != Unary::LeadingZeros {
            parts.reverse();
        }
        let count_width = u32::BITS - width.leading_zeros();
        let count = match op {
            Unary::ReverseBits | Unary::ReverseBytes => return self.concat(&parts),
            Unary::CountOnes => parts.iter().fold(self.constant(count_width, 0), |count, &bit| {
                let bit = self.resize(bit, count_width);
                self.add(count, bit)
            }),
            Unary::LeadingZeros | Unary::TrailingZeros => {
                let none = self.constant(count_width, width.into());
                parts.iter().zip((0..width).rev()).fold(none, |count, (&bit, zeros)| {
                    let zeros = self.constant(count_width, zeros.into());
                    self.ite(bit, zeros, count)
                })
            }
        };
        self.resize(count, width)
    }

    pub fn binary(&mut self, op: Binary, a: Term, b: Term) -> Term {
        let kind = match op {
            Binary::Sub => return self.sub(a, b),
            Binary::Add => Kind::Add,
            Binary::Mul => Kind::Mul,
            Binary::UDiv => Kind::UDiv,
            Binary::SDiv => Kind::SDiv,
            Binary::URem => Kind::URem,
            Binary::SRem => Kind::SRem,
            Binary::Shl => Kind::Shl,
            Binary::LShr => Kind::LShr,
            Binary::AShr => Kind::AShr,
            Binary::And => Kind::And,
            Binary::Or => Kind::Or,
            Binary::Xor => Kind::Xor,
        };
        self.build(kind, self.width(a), &[a, b])
    }

    pub fn test(&mut self, test: Test, a: Term, b: Term) -> Term {
        let fails = match test {
            Test::Eq => return self.eq(a, b),
            Test::Ult => return self.ult(a, b),
            Test::Slt => return self.slt(a, b),
            Test::Float(predicate) => return self.compare_floats(predicate, a, b),
            Test::Class => return self.in_classes(a, b),
            Test::Ne => self.eq(a, b),
            Test::Ule => self.ult(b, a),
            Test::Sle => self.slt(b, a),
            Test::Overlap => {
                let shared = self.and(a, b);
                self.eq_constant(shared, 0)
            }
            _ => return self.overflows(test, a, b),
        };
        self.not(fails)
    }

    fn in_classes(&mut self, float: Term, classes: Term) -> Term {
        if let Some(classes) = self.value(classes) {
            return self.in_class(float, classes as u16);
        }
        (0..10).fold(Term::FALSE, |found, class| {
            let (named, inside) = (self.extract(classes, class, 1), self.in_class(float, 1 << class));
            let hit = self.and(named, inside);
            self.or(found, hit)
        })
    }

    pub(super) fn overflows(&mut self, test: Test, a: Term, b: Term) -> Term {
        let (a, b) = if test == Test::SSubOverflows { (a, b) } else { self.ordered(a, b) };
        if self.surely_fits(test, a, b) {
            return Term::FALSE;
        }
        match self.value(b) {
            Some(taken) if test == Test::SSubOverflows && taken != 1 << (self.width(a) - 1) => {
                let added = self.constant_like(a, taken.wrapping_neg());
                self.overflows(Test::SAddOverflows, a, added)
            }
            _ => self.node(Kind::Overflows(test), 1, &[a, b]),
        }
    }

    fn surely_fits(&self, test: Test, a: Term, b: Term) -> bool {
        let width = self.width(a);
        let unsigned = |op: fn(u128, u128) -> Option<u128>| {
            op(self.facts(a).max, self.facts(b).max).is_some_and(|most| most <= mask(width))
        };
        let signed = |op: fn(i128, i128) -> Option<i128>| {
            let (a, b) = (self.signed_range(a), self.signed_range(b));
            let fits = |result: i128| matches!(result >> (width - 1), 0 | -1);
            [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)].iter().all(|&(a, b)| op(a, b).is_some_and(fits))
        };
        match test {
            Test::UAddOverflows => unsigned(u128::checked_add),
            Test::UMulOverflows => unsigned(u128::checked_mul),
            Test::SAddOverflows => signed(i128::checked_add),
            Test::SSubOverflows => signed(i128::checked_sub),
            _ => signed(i128::checked_mul),
        }
    }
}
