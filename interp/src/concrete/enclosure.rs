//! Floats as real numbers. Every rewrite that latitude permits keeps the real function up to rounding, so a relaxed result
//! is followed as an interval that holds it under all of them.
//!
//! Before an operation that may be regrouped, each operand is widened by a few units in its last place. That covers the
//! roundings which regrouping moves, and constants that were folded. The operation maps the intervals, and adds its own
//! error. `(x + 1e20) - 1e20` gets a huge interval by itself.

use std::f64::consts::TAU;

use passproof_ir::FloatPredicate;

use super::partial::{Partial, smear};
use super::precision;
use crate::primitive::{FloatFn, Format, Test, classes};
use crate::program::Latitude;

/// The units in the last place by which an operand is widened.
const WIDENING: f64 = 4.0;

/// Bounds on a float that is not one known number. Both are finite.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Enclosure {
    pub low: f64,
    pub high: f64,
    /// No step, such as that of `floor` or of a comparison, was straddled on the way. A plain run then gives the same
    /// number as any other that merely rounds differently.
    pub is_smooth: bool,
    /// The least and the greatest exponent of a product of the constants that it was multiplied by, which a compiler may
    /// fold into one.
    pub(super) folded: [i16; 2],
    /// Those constants are within the terms of a sum, which a compiler multiplies out by a constant but not by another value.
    pub(super) is_sum: bool,
}

impl std::fmt::Display for Enclosure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "between {:.7e} and {:.7e}", self.low, self.high)
    }
}

impl Enclosure {
    pub fn between(low: f64, high: f64) -> Enclosure {
        Enclosure { low, high, is_smooth: true, folded: [0; 2], is_sum: false }
    }

    pub fn point(value: f64) -> Enclosure {
        Enclosure::between(value, value)
    }

    pub fn overlaps(self, other: Enclosure) -> bool {
        self.low <= other.high && other.low <= self.high
    }

    /// Whether it is narrow enough that a value in it counts as compared.
    pub fn is_tight(self) -> bool {
        self.high - self.low <= (self.magnitude() / 4.0).max(1.0 / 128.0)
    }

    pub(super) fn magnitude(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    fn holds_zero(self) -> bool {
        self.low <= 0.0 && 0.0 <= self.high
    }

    pub(super) fn hull(self, other: Enclosure) -> Enclosure {
        Enclosure {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            is_smooth: self.is_smooth && other.is_smooth,
            folded: [self.folded[0].min(other.folded[0]), self.folded[1].max(other.folded[1])],
            is_sum: self.is_sum || other.is_sum,
        }
    }

    pub(super) fn padded(self, error: f64) -> Enclosure {
        Enclosure { low: self.low - error, high: self.high + error, ..self }
    }

    /// Each end moved outward by a share of itself, so that it keeps its sign.
    pub(super) fn scaled(self, share: f64) -> Enclosure {
        Enclosure { low: self.low - self.low.abs() * share, high: self.high + self.high.abs() * share, ..self }
    }

    pub(super) fn negated(self) -> Enclosure {
        Enclosure { low: -self.high, high: -self.low, ..self }
    }

    pub(super) fn absolute(self) -> Enclosure {
        let low = if self.holds_zero() { 0.0 } else { self.low.abs().min(self.high.abs()) };
        Enclosure { low, high: self.magnitude(), ..self }
    }

    /// With zero in it, if it holds a number that is smaller than `least_normal`.
    fn flushable(self, least_normal: f64) -> Enclosure {
        if self.absolute().low < least_normal { self.hull(Enclosure::point(0.0)) } else { self }
    }

    /// The bits that all floats in it share. `bits` is one of them.
    pub(super) fn partial(self, format: Format, bits: u64) -> Partial<u64> {
        let [low, high] = [self.low, self.high].map(|end| format.encode(end));
        let open =
            if self.holds_zero() { u64::MAX >> (64 - format.0) } else { smear(low ^ high) | smear(low ^ bits) | 1 };
        Partial { bits, open }
    }

    /// As an operation under `latitude` may see or leave a value of `format`. `None` if that says nothing of it.
    #[inline(always)]
    pub(super) fn within_range(mut self, latitude: Latitude, format: Format) -> Option<Enclosure> {
        if latitude.contains(Latitude::HALF_PRECISION) {
            let half = Format(16);
            // `RelaxedPrecision` promises a range of 2^14, and no denormals.
            if self.magnitude() >= 16384.0 {
                return None;
            }
            let is_kept = self.low == self.high && half.value(half.encode(self.low)) == self.low;
            self = if is_kept { self } else { self.scaled(half.epsilon()) }.flushable(half.least_normal());
        }
        if latitude.intersects(Latitude::DENORMALS | Latitude::FLUSH_OPERANDS | Latitude::FLUSH_RESULT) {
            self = self.flushable(format.least_normal());
        }
        (self.low >= -format.greatest() && self.high <= format.greatest()).then_some(self)
    }
}

/// Whether the test holds of all numbers in the enclosures, or of none. For a class, `b` is the mask.
pub(super) fn test(test: Test, format: Format, a: Enclosure, b: Result<Enclosure, u64>) -> Option<bool> {
    let (possible, wanted) = match (test, b) {
        (Test::Float(predicate), Ok(b)) => {
            let outcomes = [
                (a.overlaps(b), FloatPredicate::Oeq),
                (a.high > b.low, FloatPredicate::Ogt),
                (a.low < b.high, FloatPredicate::Olt),
            ];
            (
                outcomes.iter().fold(0, |all, &(may, outcome)| all | if may { outcome as u16 } else { 0 }),
                predicate as u16,
            )
        }
        (Test::Class, Err(mask)) => {
            // The classes from negative to positive infinity are bits in that order.
            let [low, high] = [a.low, a.high].map(|end| format.class(format.encode(end)));
            ((high.max(low) * 2 - low.min(high)) | if a.holds_zero() { classes::ZERO } else { 0 }, mask as u16)
        }
        _ => return None,
    };
    (possible & wanted == 0 || possible & !wanted == 0).then_some(possible & wanted != 0)
}

/// An operand, and whether it is a constant of the program.
pub(super) type Operand = (Enclosure, bool);

/// The results that `op` may give, or `None` if nothing bounds them.
pub(super) fn apply(op: FloatFn, latitude: Latitude, format: Format, operands: &[Operand]) -> Option<Enclosure> {
    use FloatFn::*;
    let epsilon = if latitude.contains(Latitude::HALF_PRECISION) { Format(16) } else { format }.epsilon();
    let is_arithmetic = op.is_approximate() || matches!(op, Add | Sub | Mul | Div | Rem | Fma | Sqrt | Scale);
    let regroups = is_arithmetic && latitude.contains(Latitude::REGROUP);
    let mut seen = [Enclosure::point(0.0); 3];
    for (index, (seen, &(operand, is_constant))) in seen.iter_mut().zip(operands).enumerate() {
        *seen = operand.within_range(latitude, format)?;
        // A whole exponent is what makes a power of a negative number defined.
        let is_count = index == 1 && (op == Scale || op == Pow && is_constant && operand.low.fract() == 0.0);
        if regroups && !is_count {
            *seen = seen.scaled(WIDENING * epsilon);
        }
    }
    let seen = &seen[..operands.len()];
    // The reciprocal may overflow although the quotient does not.
    if op == Div && latitude.contains(Latitude::RECIPROCAL) && seen[1].absolute().low * format.greatest() < 1.0 {
        return None;
    }
    let mut result = image(op, seen)?;
    if !is_arithmetic {
        return result.within_range(latitude, format);
    }
    // A product of doubles may be too small for the doubles that bound it.
    if format.0 == 64
        && matches!(op, Mul | Div)
        && result.magnitude() == 0.0
        && seen.iter().all(|operand| operand.magnitude() > 0.0)
    {
        result = result.padded(f64::from_bits(1));
    }
    let error = precision::error(op, latitude, format, seen, result)?;
    result = if error > 0.0 {
        let padded = result.padded(error);
        // These never change sign, however rough they are.
        if matches!(op, Sqrt | Exp | Exp2 | Exp10) { Enclosure { low: padded.low.max(0.0), ..padded } } else { padded }
    } else {
        rounded(op, latitude, format, epsilon, result)
    };
    if regroups && matches!(op, Add | Sub | Mul | Div | Fma) {
        result = with_folded_constants(op, format, operands, result)?;
    }
    result.within_range(latitude, format)
}

/// What a correctly rounded operation may give for the real results in `real`.
fn rounded(op: FloatFn, latitude: Latitude, format: Format, epsilon: f64, real: Enclosure) -> Enclosure {
    let may_fuse = latitude.contains(Latitude::CONTRACT) && matches!(op, FloatFn::Mul | FloatFn::Fma);
    let is_open = Latitude::REGROUP | Latitude::HALF_PRECISION | Latitude::ROUNDING | Latitude::TOWARD_ZERO;
    if real.magnitude() == 0.0 {
        real
    } else if may_fuse || latitude.intersects(is_open) || format.0 == 64 {
        let denormal =
            if real.absolute().low < format.least_normal() { format.least_normal() * format.epsilon() } else { 0.0 };
        let wider = real.scaled(epsilon).padded(denormal);
        Enclosure { low: if real.low >= 0.0 { wider.low.max(0.0) } else { wider.low }, ..wider }
    } else {
        // Rounding to nearest keeps the order of numbers.
        Enclosure { low: format.value(format.encode(real.low)), high: format.value(format.encode(real.high)), ..real }
    }
}

/// A product of constants may overflow or vanish although the whole product does not. Nothing then bounds the result.
fn with_folded_constants(op: FloatFn, format: Format, operands: &[Operand], result: Enclosure) -> Option<Enclosure> {
    let exponents = |&(operand, is_constant): &Operand| {
        let exponent = libm::frexp(operand.low).1 as i16;
        if is_constant { [(exponent - 1).min(0), exponent.max(0)] } else { operand.folded }
    };
    let limit = 1i16 << (u32::from(format.0) - format.fraction_bits() - 2);
    // Long chains of ordinary factors stay within the range in which the result itself lies, so only one very large or
    // very small factor takes the count beyond this.
    let ordinary = limit / 8;
    let product =
        |a: i16, b: i16| if a.abs().max(b.abs()) > ordinary { a + b } else { (a + b).clamp(-ordinary, ordinary) };
    let ([a_least, a_most], [b_least, b_most]) = (exponents(&operands[0]), exponents(&operands[1]));
    let stay_apart = result.is_sum && !operands[0].1 && !operands[1].1;
    let mut folded = match op {
        // A later factor may be distributed over the sum, and so meet a constant term.
        FloatFn::Add | FloatFn::Sub => [result.folded[0], a_most.max(b_most)],
        FloatFn::Div if operands[1].0.is_sum => [a_least, a_most],
        FloatFn::Div if stay_apart => [a_least.min(-b_most), a_most.max(-b_least)],
        FloatFn::Div => [product(a_least, -b_most), product(a_most, -b_least)],
        _ if stay_apart => result.folded,
        _ => [product(a_least, b_least), product(a_most, b_most)],
    };
    if let Some(addend) = operands.get(2) {
        folded = [folded[0].min(addend.0.folded[0]), folded[1].max(exponents(addend)[1])];
    }
    (folded[0] > 2 - limit && folded[1] <= limit).then_some(Enclosure {
        folded,
        is_sum: result.is_sum || matches!(op, FloatFn::Add | FloatFn::Sub | FloatFn::Fma),
        ..result
    })
}

fn finite<const N: usize>(values: [f64; N]) -> Option<[f64; N]> {
    values.iter().all(|value| value.is_finite()).then_some(values)
}

/// The real results of `op` over the operands.
fn image(op: FloatFn, operands: &[Enclosure]) -> Option<Enclosure> {
    use FloatFn::*;
    let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
    let all = operands.iter().copied().reduce(Enclosure::hull)?;
    let at_corners = |op: FloatFn| {
        let corner = |corner: usize| {
            let end = |index: usize| {
                operands.get(index).map_or(0.0, |it| if corner >> index & 1 == 0 { it.low } else { it.high })
            };
            op.of_doubles([0, 1, 2].map(end))
        };
        (0..1 << operands.len()).map(corner).try_fold([f64::MAX, f64::MIN], |[low, high], value| {
            value.is_finite().then(|| [low.min(value), high.max(value)])
        })
    };
    let [mut low, mut high] = match op {
        Either => [all.low, all.high],
        // These are most of all that is followed.
        Add => finite([a.low + b.low, a.high + b.high])?,
        Sub => finite([a.low - b.high, a.high - b.low])?,
        Mul => {
            let [first, second, third, fourth] =
                finite([a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high])?;
            [first.min(second).min(third.min(fourth)), first.max(second).max(third.max(fourth))]
        }
        Div | Rem if b.holds_zero() => return None,
        Rem => {
            let [least, most] = at_corners(Div)?;
            (least.trunc() == most.trunc()).then(|| at_corners(Rem))??
        }
        Significand => {
            let [least, most] = at_corners(Exponent)?;
            (least == most && !a.holds_zero()).then(|| at_corners(Significand))??
        }
        Exponent if a.holds_zero() => return None,
        Sin | Cos => {
            let [low, high] = at_corners(op)?;
            let turns = [a.low, a.high].map(|end| end / TAU - if op == Sin { 0.25 } else { 0.0 });
            // The function is greatest at each whole turn, and least halfway. A double cannot place those far from zero.
            let passes =
                |part: f64| a.low < a.high && (a.magnitude() > 1e6 || (turns[1] - part).floor() >= turns[0] - part);
            [if passes(0.5) { -1.0 } else { low }, if passes(0.0) { 1.0 } else { high }]
        }
        Tan if a.high - a.low > 1.0 || libm::tan(a.low) > libm::tan(a.high) => return None,
        Atan2 if a.holds_zero() && b.low <= 0.0 => return None,
        Pow if a.holds_zero() && b.low <= 0.0 || a.low < 0.0 && b.low != b.high => return None,
        _ => at_corners(op)?,
    };
    match op {
        Cosh if a.holds_zero() => low = 1.0,
        Pow if a.holds_zero() => (low, high) = (low.min(0.0), high.max(0.0)),
        _ => {}
    }
    let straddles = match op {
        Floor | Ceil | Trunc | Round | RoundEven | Exponent => low != high,
        MinNum | MaxNum | Minimum | Maximum => a.overlaps(b),
        _ => false,
    };
    Some(Enclosure { low, high, is_smooth: all.is_smooth && !straddles, ..all })
}
