//! Which bytes of an object an access can touch.

use passproof_ir::{Flags, Function, InstData, Module, Value};

use crate::indices::{Step, signed_bound, steps};

/// `len` bytes from `offset + k * stride`, for some `k` that keeps `k * stride` within `0..=slack`.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    offset: i64,
    stride: u64,
    /// `None` if `k` can be anything, also negative.
    slack: Option<u32>,
    /// `None` for the whole object, wherever the pointer is.
    len: Option<u32>,
}

impl Span {
    pub const START: Span = Span { offset: 0, stride: 0, slack: Some(0), len: None };
    pub const ANYWHERE: Span = Span { offset: 0, stride: 1, slack: None, len: None };

    pub fn with_len(self, len: Option<u64>) -> Span {
        Span { len: len.and_then(|len| len.try_into().ok()), ..self }
    }

    /// Where a GEP leads from here. Its length is that of the part that the GEP selects, if it selects one.
    pub fn after(self, module: &Module, function: &Function, gep: &InstData, indices: &[Value]) -> Span {
        let step = |span: Span, step: Step| {
            let len = (indices.len() > 1).then(|| module.types.size(step.part));
            if let Some(bytes) = step.bytes {
                return Some(
                    Span { offset: span.offset + i64::from(i32::try_from(bytes).ok()?), ..span }.with_len(len),
                );
            }
            let stride = step.stride?;
            let slack = signed_bound(module, function, step.index)
                .and_then(|bound| u32::try_from(bound.checked_mul(stride.into())?).ok())
                .and_then(|slack| slack.checked_add(span.slack?));
            // An offset that wraps around stays a multiple of only the power of two in its stride.
            let may_wrap = slack.is_none() && !gep.flags.contains(Flags::INBOUNDS);
            let stride = if may_wrap { stride & stride.wrapping_neg() } else { stride };
            Some(Span { stride: gcd(span.stride, stride), slack, ..span }.with_len(len))
        };
        steps(module, gep.element, indices).try_fold(self, step).unwrap_or(Span::ANYWHERE)
    }

    pub fn overlaps(self, other: Span) -> bool {
        let (Some(len), Some(other_len)) = (self.len, other.len) else { return true };
        let (distance, len, other_len) = (other.offset - self.offset, i64::from(len), i64::from(other_len));
        if let (Some(slack), Some(other_slack)) = (self.slack, other.slack)
            && (distance >= i64::from(slack) + len || -distance >= i64::from(other_slack) + other_len)
        {
            return false;
        }
        let period = gcd(self.stride, other.stride) as i64;
        distance.checked_rem_euclid(period).is_none_or(|phase| phase < len || period - phase < other_len)
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(span: Span) -> Vec<i64> {
        let steps = span.slack.map_or(-12..=12, |slack| 0..=i64::from(slack) / span.stride.max(1) as i64);
        let starts = steps.map(|step| span.offset + step * span.stride as i64);
        starts.flat_map(|start| start..start + i64::from(span.len.unwrap())).collect()
    }

    /// Where both spans repeat and one of them ends, the answer may err toward an overlap.
    #[test]
    fn spans_overlap_when_their_bytes_do() {
        let shapes = [(0, Some(0)), (4, Some(8)), (6, Some(6)), (4, None), (6, None)];
        let at = |offset, len| shapes.map(|(stride, slack)| Span { offset, stride, slack, len: Some(len) });
        let spans: Vec<Span> = (0..12).flat_map(|offset| (1..4).flat_map(move |len| at(offset, len))).collect();
        for (&a, &b) in spans.iter().flat_map(|a| spans.iter().map(move |b| (a, b))) {
            let (bytes_of_a, bytes_of_b) = (bytes(a), bytes(b));
            let shares = bytes_of_a.iter().any(|byte| bytes_of_b.contains(byte));
            let is_exact = a.stride == 0 || b.stride == 0 || (a.slack, b.slack) == (None, None);
            assert!(a.overlaps(b) == shares || (!shares && !is_exact), "{a:?} and {b:?}");
        }
    }
}
