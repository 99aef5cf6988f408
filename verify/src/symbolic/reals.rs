//! Floats as real numbers. Where BEFORE may regroup, it may compute any real function in the way that AFTER does.
//!
//! Each term is evaluated at an arbitrary point, which finds the one of AFTER's that may be the same function. The two are then
//! expanded, newest operation first, until their difference is a polynomial with no terms. Only that counts as showing it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use passproof_interp::concrete::mix;
use passproof_interp::primitive::{FloatFn, classes};
use passproof_interp::program::Latitude;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::term::{Float, Kind, Operation, Term, Terms};

/// The most monomials in a difference, and the most operations that are expanded for one.
const MOST_MONOMIALS: usize = 512;
const MOST_EXPANSIONS: usize = 400;
/// How many units in the last place a folded constant may be from the real value of the constants that it replaces.
const FOLDING_ERROR: f64 = 4.0;
/// Where those constants cancel, the units are those of their sizes, but at most so many times larger.
const MOST_CANCELLATION: f64 = 16.0;
/// How many of AFTER's terms are tried for one of BEFORE's.
const MOST_CANDIDATES: usize = 4;

/// Terms with their exponents, the newest first.
type Monomial = SmallVec<[(Term, i8); 4]>;
type Difference = BTreeMap<Monomial, Coefficients>;
type Polynomial = SmallVec<[(Monomial, f64); 2]>;

/// Those of one monomial.
#[derive(Clone, Copy, Default)]
struct Coefficients {
    /// In BEFORE's value and in AFTER's.
    sums: [f64; 2],
    /// What the sums would be if nothing cancelled.
    sizes: [f64; 2],
}

impl Coefficients {
    fn add(&mut self, other: Coefficients, factor: f64) {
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
fn arithmetic(terms: &Terms, term: Term) -> Option<(FloatFn, Latitude)> {
    use FloatFn::*;
    let Kind::Float(Float { operation: Operation::Function(op), latitude }) = terms[term].kind else { return None };
    let is_whole_power = || terms.number(terms[term].args[1]).is_some_and(|it| it.fract() == 0.0 && it.abs() <= 8.0);
    (matches!(op, Add | Mul | Div | Fma | Sqrt | Identity) || op == Pow && is_whole_power()).then_some((op, latitude))
}

fn constant(terms: &Terms, term: Term) -> Option<f64> {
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
fn factors(terms: &Terms, powers: &[(Term, i8)]) -> Option<(Monomial, f64)> {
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
fn definition(terms: &Terms, term: Term, op: FloatFn) -> Option<Polynomial> {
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
fn substitute(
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

#[derive(Default)]
pub struct Reals {
    /// The results of AFTER's float operations, and how many of those are in `by_value`.
    after: Vec<Term>,
    indexed: usize,
    /// What BEFORE allows of each term that it has computed.
    allowed: FxHashMap<Term, Latitude>,
    /// The value of each term at two arbitrary points. It is indexed by the bits of its size at the first.
    values: FxHashMap<Term, [f64; 2]>,
    by_value: BTreeMap<(u64, Term), f64>,
}

impl Reals {
    pub fn note_after(&mut self, term: Term) {
        self.after.push(term);
    }

    pub fn note_before(&mut self, term: Term, allowed: Latitude) {
        *self.allowed.entry(term).or_insert(allowed) &= allowed;
    }

    /// The latitude with which BEFORE has computed a term.
    pub fn allowed(&self, term: Term) -> Latitude {
        self.allowed.get(&term).copied().unwrap_or_default()
    }

    pub fn forget_before(&mut self) {
        self.allowed.clear();
    }

    fn value(&mut self, terms: &Terms, root: Term) -> [f64; 2] {
        let parts = |term: Term| match term {
            _ if self.values.contains_key(&term) => &[][..],
            _ if terms.negation_of(term).is_some() => &terms[term].args[..1],
            _ => arithmetic(terms, term).map_or(&[][..], |_| terms[term].operands()),
        };
        for term in terms.cone_by(&[root], parts) {
            if self.values.contains_key(&term) {
                continue;
            }
            let values = [0, 1].map(|point| {
                let operands = terms[term].args.map(|arg| self.values.get(&arg).map_or(0.0, |it| it[point]));
                let arbitrary = || 0.5 + (mix(term.index() as u64, point as u64) >> 11) as f64 / (1u64 << 53) as f64;
                match arithmetic(terms, term) {
                    _ if terms.negation_of(term).is_some() => -operands[0],
                    Some((FloatFn::Sqrt, _)) => operands[0].abs().sqrt(),
                    Some((op, _)) => op.of_doubles(operands),
                    None => constant(terms, term).unwrap_or_else(arbitrary),
                }
            });
            self.values.insert(term, values);
            self.by_value.insert((values[0].abs().to_bits(), term), values[0]);
        }
        self.values[&root]
    }

    /// A term of AFTER's that BEFORE may compute in place of `own`, with the condition under which that makes poison of BEFORE's
    /// flags. `after_has` tells AFTER's terms.
    pub fn counterpart(
        &mut self,
        terms: &mut Terms,
        own: Term,
        latitude: Latitude,
        after_has: impl Fn(Term) -> bool,
    ) -> Option<(Term, Term)> {
        // In an unrolled loop, AFTER may compute on constants that BEFORE has folded.
        let is_folded = constant(terms, own).is_some();
        (arithmetic(terms, own).is_some() || is_folded && !after_has(own)).then_some(())?;
        while let Some(&term) = self.after.get(self.indexed) {
            self.indexed += 1;
            if matches!(terms.width(term), 16 | 32 | 64) {
                self.value(terms, term);
            }
        }
        let ([value, elsewhere], format) = (self.value(terms, own), terms.format(own));
        value.is_finite().then_some(())?;
        let slack = (1024.0 * format.epsilon()).clamp(1e-6, 0.25);
        let [low, high] = [1.0 - slack, 1.0 + slack].map(|share| (value.abs() * share).to_bits());
        let near = self.by_value.range((low, Term::FALSE)..(high + 1, Term::FALSE));
        let near =
            near.filter(|&(&(_, term), _)| term != own && after_has(term) && terms.width(term) == terms.width(own));
        let mut near: Vec<_> = near.map(|(&(_, term), &other)| (term, other)).collect();
        // Of equal ones, that with the right sign needs no negation, and the newest is the one that is used.
        let rank = |&(term, other): &(Term, f64)| {
            ((other.abs() - value.abs()).abs().to_bits(), other * value < 0.0, Reverse(term))
        };
        near.sort_by_key(rank);
        let mut candidates: Vec<Term> = near
            .into_iter()
            .take(MOST_CANDIDATES)
            .map(|(term, other)| if other * value < 0.0 { terms.negate_float(term) } else { term })
            .collect();
        // All that varies may cancel.
        if !is_folded && (value - elsewhere).abs() <= 1e-9 * value.abs().max(1e-3) {
            let (width, rounded) = (terms.width(own), format.encode(if value.abs() < 1e-12 { 0.0 } else { value }));
            let beside =
                [0, 1, -1, 2, -2].map(|units| terms.known_constant(width, rounded.wrapping_add_signed(units).into()));
            let constants =
                beside.into_iter().flatten().filter(|&it| after_has(it)).chain([terms.constant(width, rounded.into())]);
            candidates.splice(..0, constants);
        }
        candidates
            .into_iter()
            .find_map(|candidate| Some((candidate, self.shows_equal(terms, [own, candidate], latitude, &after_has)?)))
    }

    /// If the two are one real function and BEFORE may make the one of the other: when the second is poison by BEFORE's flags.
    fn shows_equal(
        &self,
        terms: &mut Terms,
        [own, theirs]: [Term; 2],
        mut allowed: Latitude,
        after_has: impl Fn(Term) -> bool,
    ) -> Option<Term> {
        let (error, mut difference) = (FOLDING_ERROR * terms.format(own).epsilon(), Difference::new());
        for (side, term) in [own, theirs].into_iter().enumerate() {
            let (monomial, coefficient) = factors(terms, &[(term, 1)])?;
            let one = [0, 1].map(|each| f64::from(each == side));
            difference.entry(monomial).or_default().add(Coefficients { sums: one, sizes: one }, coefficient);
        }
        // What all the touched operations of BEFORE allow, and what AFTER's own take.
        let (mut taken, mut new) = (Latitude::empty(), vec![theirs]);
        for _ in 0..MOST_EXPANSIONS {
            if difference.is_empty() {
                let implied = Latitude::REWRITES | Latitude::ZERO_SIGN | Latitude::LIBRARY;
                return (allowed.freedoms() | implied).contains(taken).then(|| specials(terms, &new, allowed));
            }
            let may_expand = |&(term, exponent): &(Term, i8)| match arithmetic(terms, term) {
                Some((FloatFn::Identity, _)) => true,
                Some((op, _)) => {
                    (op != FloatFn::Sqrt || !(0..2).contains(&exponent))
                        && self.allowed.get(&term).is_none_or(|it| it.contains(Latitude::REGROUP))
                }
                None => false,
            };
            let (term, _) = difference.keys().flatten().copied().filter(may_expand).max()?;
            let (op, latitude) = arithmetic(terms, term)?;
            match self.allowed.get(&term) {
                Some(_) if op == FloatFn::Identity => {}
                Some(&own) => allowed &= own,
                None => taken |= latitude,
            }
            if after_has(term) {
                new.extend([term].iter().chain(terms[term].operands()));
            }
            difference = substitute(
                &difference,
                term,
                if op == FloatFn::Sqrt { 2 } else { 1 },
                &definition(terms, term, op)?,
                error,
            )?;
        }
        None
    }
}

/// Whether one of the floats is in a class that the flags rule out.
pub(super) fn specials(terms: &mut Terms, floats: &[Term], flags: Latitude) -> Term {
    let ruled_out = [(Latitude::NO_NAN, classes::NAN), (Latitude::NO_INFINITY, classes::INFINITE)];
    let classes =
        ruled_out.into_iter().filter(|(flag, _)| flags.contains(*flag)).fold(0, |all, (_, classes)| all | classes);
    let each: Vec<Term> =
        floats.iter().take_while(|_| classes != 0).map(|&float| terms.in_class(float, classes)).collect();
    terms.any(each)
}
