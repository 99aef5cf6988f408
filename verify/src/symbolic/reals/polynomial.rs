//! The difference of two float terms, as a polynomial over the reals in the terms that are not expanded yet.

use std::collections::BTreeMap;

use passproof_interp::primitive::FloatFn;
use passproof_interp::program::Latitude;
use smallvec::SmallVec;

use crate::term::{Float, Kind, Operation, Term, Terms};

/// The most monomials in a difference.
const MOST_MONOMIALS: usize = 512;
/// Where folded constants cancel, their error is in units of their sizes, but of at most so many times the result.
const MOST_CANCELLATION: f64 = 16.0;

/// Terms with their exponents, the newest first.
pub(super) type Monomial = SmallVec<[(Term, i8); 4]>;
pub(super) type Difference = BTreeMap<Monomial, Coefficients>;
pub(super) type Polynomial = SmallVec<[(Monomial, f64); 2]>;

/// Those of one monomial.
#[derive(Clone, Copy, Default)]
pub(super) struct Coefficients {
    /// In BEFORE's value and in AFTER's.
    pub sums: [f64; 2],
    /// What the sums would be if nothing cancelled.
    pub sizes: [f64; 2],
}

impl Coefficients {
    pub fn add(&mut self, other: Coefficients, factor: f64) {
        for side in 0..2 {
            self.sums[side] += factor * other.sums[side];
            self.sizes[side] += factor.abs() * other.sizes[side];
        }
    }

    fn agree(self, error: f64) -> bool {
        let ([ours, theirs], size) = (self.sums, self.sizes[0].max(self.sizes[1]));
        let scale = size.min(MOST_CANCELLATION * ours.abs().max(theirs.abs()));
        ours.is_finite() && theirs.is_finite() && (ours - theirs).abs() <= error * scale
    }
}

/// The operation of a term, if it is one that arithmetic can see through.
pub(super) fn arithmetic(terms: &Terms, term: Term) -> Option<(FloatFn, Latitude)> {
    use FloatFn::*;
    let Kind::Float(Float { operation: Operation::Function(op), latitude }) = terms[term].kind else { return None };
    let is_whole_power = || terms.number(terms[term].args[1]).is_some_and(|it| it.fract() == 0.0 && it.abs() <= 8.0);
    (matches!(op, Add | Mul | Div | Fma | Sqrt | Identity) || op == Pow && is_whole_power()).then_some((op, latitude))
}

pub(super) fn constant(terms: &Terms, term: Term) -> Option<f64> {
    terms.number(term).filter(|value| value.is_finite())
}

fn product(a: &Monomial, b: &[(Term, i8)]) -> Option<Monomial> {
    let mut all = a.clone();
    for &(term, exponent) in b {
        match all.binary_search_by(|(other, _)| term.cmp(other)) {
            Ok(at) => all[at].1 = all[at].1.checked_add(exponent)?,
            Err(at) => all.insert(at, (term, exponent)),
        }
    }
    all.retain(|(_, exponent)| *exponent != 0);
    Some(all)
}

/// A product of powers of terms, with constants and negations taken out.
pub(super) fn factors(terms: &Terms, powers: &[(Term, i8)]) -> Option<(Monomial, f64)> {
    powers.iter().try_fold((Monomial::new(), 1.0), |(monomial, coefficient), &(term, exponent)| {
        let (term, sign) = terms.negation_of(term).map_or((term, 1.0), |inner| (inner, -1f64));
        Some(match constant(terms, term) {
            Some(value) => {
                (monomial, Some(coefficient * (sign * value).powi(exponent.into())).filter(|it| it.is_finite())?)
            }
            None => (product(&monomial, &[(term, exponent)])?, coefficient * sign.powi(exponent.into())),
        })
    })
}

/// What a term is in terms of its operands; for a root, what its square is.
pub(super) fn definition(terms: &Terms, term: Term, op: FloatFn) -> Option<Polynomial> {
    let [a, b, c] = terms[term].args;
    let parts: &[&[(Term, i8)]] = match op {
        FloatFn::Add => &[&[(a, 1)], &[(b, 1)]],
        FloatFn::Mul => &[&[(a, 1), (b, 1)]],
        FloatFn::Div => &[&[(a, 1), (b, -1)]],
        FloatFn::Fma => &[&[(a, 1), (b, 1)], &[(c, 1)]],
        FloatFn::Pow => &[&[(a, constant(terms, b)? as i8)]],
        _ => &[&[(a, 1)]],
    };
    parts.iter().map(|powers| factors(terms, powers)).collect()
}

/// The difference with `definition` in place of each `degree`-th power of `term`.
pub(super) fn substitute(
    difference: &Difference,
    term: Term,
    degree: i8,
    definition: &Polynomial,
    error: f64,
) -> Option<Difference> {
    let exponent =
        |monomial: &Monomial| monomial.iter().find(|(other, _)| *other == term).map_or(0, |&(_, exponent)| exponent);
    // Multiplying both sides by a denominator clears it.
    let least = difference.keys().map(exponent).min().unwrap_or(0).min(0).div_euclid(degree) * degree;
    // Multiplying by zero would make any two sides equal.
    if least < 0 && definition.iter().all(|&(_, coefficient)| coefficient == 0.0) {
        return None;
    }
    let mut result = Difference::new();
    for (monomial, &coefficients) in difference {
        let times = exponent(monomial).checked_sub(least)? / degree;
        let mut expanded = Polynomial::from_elem(
            (product(monomial, &[(term, (times * degree).checked_add(least)?.checked_neg()?)])?, 1.0),
            1,
        );
        for _ in 0..times {
            let pairs =
                expanded.iter().flat_map(|(a, x)| definition.iter().map(move |(b, y)| Some((product(a, b)?, x * y))));
            expanded = pairs.collect::<Option<Polynomial>>().filter(|all| all.len() <= MOST_MONOMIALS)?;
        }
        for (monomial, factor) in expanded {
            result.entry(monomial).or_default().add(coefficients, factor);
        }
    }
    result.retain(|_, coefficients| !coefficients.agree(error));
    (result.len() <= MOST_MONOMIALS).then_some(result)
}
