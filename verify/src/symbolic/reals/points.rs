//! Terms as real functions, evaluated at arbitrary points. That finds the one of AFTER's terms that may be the same function.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use passproof_interp::concrete::mix;
use passproof_interp::primitive::FloatFn;
use rustc_hash::FxHashMap;

use super::polynomial::{arithmetic, constant};
use crate::term::{Kind, Term, Terms};

const POINTS: usize = 6;
/// How many of AFTER's terms are tried for one of BEFORE's, in each view.
const MOST_CANDIDATES: usize = 4;

/// What a selection counts as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum View {
    /// An unknown of its own.
    Whole,
    /// One of its arms. Points come in pairs, in which each condition has both values.
    ByCases,
}

impl View {
    pub const ALL: [View; 2] = [View::Whole, View::ByCases];

    fn points(self) -> Range<usize> {
        if self == View::Whole { 0..2 } else { 2..POINTS }
    }

    /// A number that is nearly the same for equal functions, and for opposite ones.
    fn size(self, values: &[f64; POINTS]) -> f64 {
        values[self.points()].iter().filter(|value| value.is_finite()).map(|value| value.abs()).sum()
    }
}

#[derive(Default)]
pub(super) struct Points {
    values: FxHashMap<Term, [f64; POINTS]>,
    /// For each view, AFTER's terms by the bits of their size.
    by_size: Option<[BTreeSet<(u64, Term)>; 2]>,
}

fn parts(terms: &Terms, term: Term) -> &[Term] {
    match terms[term].kind {
        Kind::Ite => &terms[term].args[1..],
        _ => terms
            .negated_operand(term)
            .or_else(|| arithmetic(terms, term).map(|_| terms[term].operands()))
            .unwrap_or(&[]),
    }
}

impl Points {
    fn values(&mut self, terms: &Terms, root: Term) -> [f64; POINTS] {
        for term in
            terms.cone_by(&[root], |term| if self.values.contains_key(&term) { &[] } else { parts(terms, term) })
        {
            if self.values.contains_key(&term) {
                continue;
            }
            let (node, parts) = (terms[term], parts(terms, term));
            let values = std::array::from_fn(|point| {
                let operands = [0, 1, 2].map(|at| parts.get(at).map_or(0.0, |part| self.values[part][point]));
                let arbitrary = || 0.5 + (mix(term.index() as u64, point as u64) >> 11) as f64 / (1u64 << 53) as f64;
                match arithmetic(terms, term) {
                    _ if node.kind == Kind::Ite && View::ByCases.points().contains(&point) => {
                        operands[(mix(node.args[0].index() as u64, point as u64 / 2) as usize ^ point) % 2]
                    }
                    _ if node.kind == Kind::Ite => arbitrary(),
                    _ if terms.negation_of(term).is_some() => -operands[0],
                    Some((FloatFn::Sqrt, _)) => operands[0].abs().sqrt(),
                    Some((op, _)) => op.of_doubles(operands),
                    None => constant(terms, term).unwrap_or_else(arbitrary),
                }
            });
            self.values.insert(term, values);
        }
        self.values[&root]
    }

    /// Those of AFTER's terms that seem to be the function that `own` is, the likeliest first, and negated if need be.
    pub fn like(&mut self, terms: &mut Terms, own: Term, view: View, theirs: &[Term]) -> Vec<Term> {
        let by_size = self.by_size.take().unwrap_or_else(|| {
            let is_float = |term: &&Term| {
                matches!(terms[**term].kind, Kind::Float(_) | Kind::Ite) && matches!(terms.width(**term), 16 | 32 | 64)
            };
            theirs.iter().filter(is_float).for_each(|&term| _ = self.values(terms, term));
            let valued = || theirs.iter().filter_map(|term| Some((self.values.get(term)?, *term)));
            View::ALL.map(|view| valued().map(|(values, term)| (view.size(values).to_bits(), term)).collect())
        });
        let (values, slack) = (self.values(terms, own), (1024.0 * terms.format(own).epsilon()).clamp(1e-6, 0.25));
        let [low, high] = [1.0 - slack, 1.0 + slack].map(|share| (view.size(&values) * share).to_bits());
        let near = by_size[view as usize].range((low, Term::FALSE)..(high + 1, Term::FALSE)).map(|&(_, term)| term);
        let rank = |term: Term| {
            let pairs = || view.points().map(|point| (values[point], self.values[&term][point]));
            let distance =
                |sign: f64| pairs().map(|(a, b)| (a - sign * b).abs()).filter(|it| it.is_finite()).sum::<f64>();
            // Of equal ones, that with the right sign needs no negation, and the newest is the one that is used.
            (distance(1.0).min(distance(-1.0)).to_bits(), distance(-1.0) < distance(1.0), Reverse(term))
        };
        let mut near =
            Vec::from_iter(near.filter(|&term| term != own && terms.width(term) == terms.width(own)).map(rank));
        self.by_size = Some(by_size);
        near.retain(|&(distance, ..)| f64::from_bits(distance) <= 2.0 * slack * view.size(&values));
        near.sort_unstable();
        let signed = |(_, is_opposite, Reverse(term))| if is_opposite { terms.negate_float(term) } else { term };
        near.into_iter().map(signed).filter(|&term| term != own).take(MOST_CANDIDATES).collect()
    }

    /// The number that `term` is at all points, if all that varies in it cancels.
    pub fn fixed_value(&mut self, terms: &Terms, term: Term, view: View) -> Option<f64> {
        let values = &self.values(terms, term)[view.points()];
        let is_first = |value: &f64| (value - values[0]).abs() <= 1e-9 * values[0].abs().max(1e-3);
        values.iter().all(is_first).then_some(if values[0].abs() < 1e-12 { 0.0 } else { values[0] })
    }
}
