//! Sums, products and quotients. Short sums are kept as a sorted list of multiples.

use passproof_ir::low_bits;
use smallvec::SmallVec;

use super::{Kind, Node, Term, Terms, mask};

/// A longer sum counts as one summand of the next, which keeps a chain of additions linear in time.
const MAX_SUMMANDS: u8 = 6;

/// `constant + Σ factor × atom`, modulo the width.
#[derive(Clone, Debug, Default)]
pub struct Linear {
    pub constant: u128,
    /// Atoms with their factors.
    pub parts: SmallVec<[(Term, u128); 6]>,
}

impl Terms {
    pub(super) fn summands(&self, term: Term) -> u8 {
        Some(self.entries[term.index()].summands).filter(|&count| count <= MAX_SUMMANDS).unwrap_or(1)
    }

    /// The sum of these multiples, with its atoms sorted and distinct.
    pub fn linear(&mut self, multiples: &[(Term, u128)]) -> Linear {
        let width = self.width(multiples[0].0);
        let mut sum = Linear::default();
        for &(term, factor) in multiples {
            self.gather(term, factor, &mut sum);
        }
        sum.parts.sort_unstable_by_key(|&(atom, _)| atom);
        sum.parts.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            kept.1 = kept.1.wrapping_add(if same { next.1 } else { 0 });
            same
        });
        sum.parts.retain(|(_, factor)| {
            *factor = low_bits(*factor, width);
            *factor != 0
        });
        sum.constant = low_bits(sum.constant, width);
        sum
    }

    fn gather(&mut self, term: Term, factor: u128, sum: &mut Linear) {
        let Node { kind, args: [a, b, _], .. } = self[term];
        match kind {
            Kind::Const => sum.constant = sum.constant.wrapping_add(factor.wrapping_mul(self.facts(term).min)),
            Kind::Add if self.summands(term) > 1 => {
                self.gather(a, factor, sum);
                self.gather(b, factor, sum);
            }
            Kind::Mul if let Some(constant) = self.value(b) => self.gather(a, factor.wrapping_mul(constant), sum),
            Kind::Not => {
                sum.constant = sum.constant.wrapping_sub(factor);
                self.gather(a, factor.wrapping_neg(), sum);
            }
            Kind::Concat => self.gather_slices(term, factor, sum),
            _ => sum.parts.push((term, factor)),
        }
    }

    fn gather_slices(&mut self, term: Term, factor: u128, sum: &mut Linear) {
        let (width, mut low) = (self.width(term), 0);
        for slice in self.slices(term) {
            let Node { kind, width: length, args: [whole, ..] } = self[slice];
            let factor = factor << low;
            low += length;
            // What the highest slice has lost above itself would be shifted out anyway.
            match kind {
                Kind::Const => self.gather(slice, factor, sum),
                Kind::Extract(0) if low == width && self.width(whole) == width => self.gather(whole, factor, sum),
                Kind::SExt if low == width => sum.parts.push((self.sext(whole, width), factor)),
                _ => sum.parts.push((self.resize(slice, width), factor)),
            }
        }
    }

    fn total(&mut self, width: u32, sum: &Linear) -> Term {
        if let [(atom, factor)] = sum.parts[..]
            && factor & sum.constant == mask(width)
        {
            return self.not(atom);
        }
        let mut total = None;
        for &(atom, factor) in &sum.parts {
            let multiple = if factor.is_power_of_two() {
                self.shift_by(Kind::Shl, atom, factor.trailing_zeros())
            } else {
                let factor = self.constant(width, factor);
                self.node(Kind::Mul, width, &[atom, factor])
            };
            total = Some(total.map_or(multiple, |total| self.append(total, multiple)));
        }
        let constant = self.constant(width, sum.constant);
        total.map_or(constant, |total| self.append(total, constant))
    }

    /// Summands that share no bit are slices of their sum.
    fn append(&mut self, total: Term, summand: Term) -> Term {
        let sliced = self.sliced(Kind::Xor, total, summand);
        sliced.unwrap_or_else(|| self.node(Kind::Add, self.width(total), &[total, summand]))
    }

    pub fn sum(&mut self, multiples: &[(Term, u128)]) -> Term {
        let sum = self.linear(multiples);
        self.total(self.width(multiples[0].0), &sum)
    }

    pub fn add(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = self.ordered(a, b);
        match self.value(b) {
            Some(0) => a,
            _ if self.width(a) == 1 => self.xor(a, b),
            _ => self.sum(&[(a, 1), (b, 1)]),
        }
    }

    pub fn add_constant(&mut self, a: Term, value: u128) -> Term {
        let b = self.constant_like(a, value);
        self.add(a, b)
    }

    pub fn sub(&mut self, a: Term, b: Term) -> Term {
        if self.width(a) == 1 || self.value(b) == Some(0) {
            self.xor(a, b)
        } else {
            self.sum(&[(a, 1), (b, u128::MAX)])
        }
    }

    pub fn mul(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = self.ordered(a, b);
        match self.value(b) {
            _ if self.width(a) == 1 => self.and(a, b),
            Some(factor) if factor.is_power_of_two() => self.shift_by(Kind::Shl, a, factor.trailing_zeros()),
            Some(factor) => self.sum(&[(a, factor)]),
            None => self.node(Kind::Mul, self.width(a), &[a, b]),
        }
    }

    /// `(x / c) / d` as `x` and `c × d`, for constants whose product is not zero and fits.
    fn merged_quotient(&mut self, a: Term, b: Term) -> Option<(Term, Term)> {
        let Node { kind: Kind::UDiv, width, args: [dividend, first, _] } = self[a] else { return None };
        let product =
            self.value(first)?.checked_mul(self.value(b)?).filter(|product| (1..=mask(width)).contains(product))?;
        Some((dividend, self.constant(width, product)))
    }

    pub fn divide(&mut self, kind: Kind, a: Term, b: Term) -> Term {
        let unsigned = self.is_non_negative(a) && self.is_non_negative(b);
        let power = self.value(b).filter(|value| value.is_power_of_two());
        match (kind, power) {
            (Kind::SDiv, _) if unsigned => self.divide(Kind::UDiv, a, b),
            (Kind::SRem, _) if unsigned => self.divide(Kind::URem, a, b),
            (Kind::URem, _) if self.facts(a).max < self.facts(b).min => a,
            (Kind::UDiv, Some(power)) => self.shift_by(Kind::LShr, a, power.trailing_zeros()),
            (Kind::URem, Some(power)) => {
                let low = self.constant_like(a, power - 1);
                self.and(a, low)
            }
            (Kind::UDiv, _) if let Some((dividend, divisor)) = self.merged_quotient(a, b) => {
                self.divide(kind, dividend, divisor)
            }
            // Neither rule holds for the least number, whose negation is itself.
            (Kind::SDiv | Kind::SRem, None) if self.value(b).is_some() && !self.is_non_negative(b) => {
                let positive = self.sum(&[(b, u128::MAX)]);
                let plain = self.divide(kind, a, positive);
                if kind == Kind::SDiv { self.sum(&[(plain, u128::MAX)]) } else { plain }
            }
            _ => self.node(kind, self.width(a), &[a, b]),
        }
    }
}
