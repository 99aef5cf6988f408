//! The offsets at which a dynamically indexed access may fall, each with its condition.
//!
//! Conditions are on the indices, not on the offset, so that they stay the same when a pass changes the layout.

use passproof_ir::sign_extend;
use rustc_hash::FxHashSet;

use crate::term::{Kind, Linear, Term, Terms, mask};

/// With more combinations of indices than this, offsets are tried one by one instead.
const MAX_COMBINATIONS: i128 = 4096;

/// Every multiple of `align` up to `last` that `offset` may be, provided that it is not `poison`, in rising order.
pub fn possible_offsets(terms: &mut Terms, offset: Term, poison: Term, align: u64, last: u64) -> Vec<(u64, Term)> {
    let fits = |offset: u128| u64::try_from(offset).ok().filter(|&offset| offset <= last && offset % align == 0);
    if let Some(offset) = terms.value(offset) {
        return fits(offset).map(|offset| (offset, Term::TRUE)).into_iter().collect();
    }
    let (width, sum, sound) = (terms.width(offset), terms.linear(&[(offset, 1)]), terms.not(poison));
    let checks = terms.conjuncts(sound, &mut FxHashSet::default());
    let ranges: Vec<_> = sum.parts.iter().map(|&(index, _)| range(terms, index, &checks)).collect();
    let counts = ranges.iter().map(|&(min, max)| max.saturating_sub(min).saturating_add(1));
    let mut found: Vec<_> = if counts.fold(1, i128::saturating_mul) <= MAX_COMBINATIONS {
        let mut cases = vec![(sum.constant, Term::TRUE)];
        for (&(index, factor), &(min, max)) in sum.parts.iter().zip(&ranges) {
            let values: Vec<_> =
                (min..=max).map(|value| (value as u128, terms.eq_constant(index, value as u128))).collect();
            let pairs = cases.iter().flat_map(|case| values.iter().map(move |value| (case, value)));
            cases = pairs
                .map(|(case, value)| (case.0.wrapping_add(factor.wrapping_mul(value.0)), terms.and(case.1, value.1)))
                .collect();
        }
        cases.into_iter().filter_map(|(offset, condition)| Some((fits(offset & mask(width))?, condition))).collect()
    } else {
        let step = exact_step(&sum, &ranges, width).and_then(|step| i128::try_from(step).ok()).unwrap_or(1);
        let candidates = (0..=last).step_by(align as usize);
        let start = sign_extend(sum.constant, width);
        let candidates = candidates.filter(|&candidate| (i128::from(candidate) - start) % step == 0);
        candidates.map(|candidate| (candidate, terms.eq_constant(offset, candidate.into()))).collect()
    };
    found.retain(|&(_, condition)| condition != Term::FALSE);
    found.sort_unstable();
    found
}

/// The bounds of an index, narrowed by any check of it against a constant.
fn range(terms: &mut Terms, index: Term, checks: &[Term]) -> (i128, i128) {
    let (width, mut range) = (terms.width(index), terms.signed_range(index));
    for &check in checks {
        let [checked, limit, _] = terms[check].args;
        let count = match terms[check].kind {
            Kind::Ult => terms.value(limit),
            Kind::Eq if terms.value(limit) == Some(0) => Some(1),
            _ => None,
        };
        let Some(count) = count.filter(|&count| count <= mask(width - 1)) else { continue };
        let keeps_sign = count <= mask(terms.width(checked) - 1) + 1;
        if terms.resize(checked, width) == index || (keeps_sign && terms.sext(checked, width) == index) {
            range = (range.0.max(0), range.1.min(count as i128 - 1));
        }
    }
    range
}

/// The greatest common divisor of the factors, if the sum cannot wrap.
fn exact_step(sum: &Linear, ranges: &[(i128, i128)], width: u32) -> Option<u128> {
    let (mut step, mut reach) = (0, sign_extend(sum.constant, width).unsigned_abs());
    for (&(_, factor), &(min, max)) in sum.parts.iter().zip(ranges) {
        let mut factor = sign_extend(factor, width).unsigned_abs();
        reach = reach.checked_add(factor.checked_mul(min.unsigned_abs().max(max.unsigned_abs()))?)?;
        while factor != 0 {
            (step, factor) = (factor, step % factor);
        }
    }
    (reach <= mask(width - 1) && step != 0).then_some(step)
}
