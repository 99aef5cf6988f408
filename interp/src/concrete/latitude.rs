//! One float operation in one lane, with all that the languages leave open: NaN payloads and signs of zero as unspecified
//! bits, and everything else as an [`Enclosure`].

use smallvec::SmallVec;

use super::enclosure::{self, Enclosure};
use super::partial::{self, Partial, smear};
use crate::primitive::{Binary, Conversion, FloatFn, Format, Test, Word, classes};
use crate::program::Latitude;

/// A scalar that is not poison. If it has an enclosure, its open bits cover that.
#[derive(Clone, Copy, Debug)]
pub(super) struct Number<W> {
    pub value: Partial<W>,
    pub enclosure: Option<Enclosure>,
    pub is_constant: bool,
}

impl<W: Word> From<Partial<W>> for Number<W> {
    fn from(value: Partial<W>) -> Number<W> {
        Number { value, enclosure: None, is_constant: false }
    }
}

impl<W: Word> Number<W> {
    /// Any value, of which `bits` is the one that a plain run has.
    pub fn anything(width: u8, bits: W) -> Number<W> {
        Partial { bits, open: W::mask(width) }.into()
    }

    /// A float in `enclosure`, or with none any value.
    pub fn enclosed(format: Format, bits: u64, enclosure: Option<Enclosure>) -> Number<W> {
        let Some(enclosure) = enclosure else { return Number::anything(format.0, W::of(bits)) };
        // Bounds on a real number may lie between two floats, and what a plain run gives is always permitted.
        let plain = Some(format.value(bits)).filter(|plain| plain.is_finite()).unwrap_or(enclosure.low);
        let enclosure = Enclosure { low: enclosure.low.min(plain), high: enclosure.high.max(plain), ..enclosure };
        let partial = if enclosure.low == enclosure.high && format.value(bits) == enclosure.low {
            // Which of the two zeros it is may have hung on the rounding.
            return Partial { bits: W::of(bits), open: W::of(if enclosure.low == 0.0 { format.sign() } else { 0 }) }
                .into();
        } else {
            enclosure.partial(format, bits)
        };
        Number {
            value: Partial { bits: W::of(bits), open: W::of(partial.open) },
            enclosure: Some(enclosure),
            is_constant: false,
        }
    }

    /// The numbers that it may be as a float, unless it may be a NaN.
    pub fn span(self, format: Format) -> Option<Enclosure> {
        self.enclosure.or_else(|| {
            if self.value.open.is_zero() {
                return Some(format.value(self.value.bits.low())).filter(|it| !it.is_nan()).map(Enclosure::point);
            }
            let ends = self.value.floats(format)?.into_iter().map(|bits| format.value(bits));
            ends.map(|end| (!end.is_nan()).then(|| Enclosure::point(end))).reduce(|a, b| Some(a?.hull(b?)))?
        })
    }

    /// The value that may be this one or `other`.
    pub fn or(self, other: Number<W>, width: u8) -> Number<W> {
        let plain = Number::from(self.value.or(other.value));
        if self.enclosure.is_none() && other.enclosure.is_none() {
            return plain;
        }
        let format = Format(width);
        let hull = self.span(format).zip(other.span(format)).map(|(a, b)| Enclosure { is_smooth: false, ..a.hull(b) });
        hull.filter(|hull| hull.magnitude().is_finite())
            .map_or(plain, |hull| Number::enclosed(format, self.value.bits.low(), Some(hull)))
    }
}

/// Whether the test holds, or `None` if that is open.
pub(super) fn test<W: Word>(test: Test, bits: u8, a: Number<W>, b: Number<W>) -> Option<bool> {
    let format = Format(bits);
    let spans = match test {
        _ if a.enclosure.is_none() && b.enclosure.is_none() => None,
        Test::Float(_) => a.span(format).zip(b.span(format).map(Ok)),
        Test::Class => a.span(format).zip(Some(Err(b.value.bits.low()))),
        _ => None,
    };
    spans.map_or_else(|| partial::test(test, bits, a.value, b.value), |(a, b)| enclosure::test(test, format, a, b))
}

/// An integer operation that gives `result` in a plain run. Flipping, clearing or setting the sign keeps an enclosure.
pub(super) fn binary<W: Word>(op: Binary, bits: u8, a: Number<W>, b: Number<W>, result: W) -> Number<W> {
    let (float, mask) = if a.enclosure.is_some() { (a, b) } else { (b, a) };
    let kept =
        float.enclosure.filter(|_| mask.value.open.is_zero()).and_then(|enclosure| match (op, mask.value.bits) {
            (Binary::Xor | Binary::Or, zero) if zero.is_zero() => Some(enclosure),
            (Binary::Xor, sign) if sign == W::sign(bits) => Some(enclosure.negated()),
            (Binary::Or, sign) if sign == W::sign(bits) => Some(enclosure.absolute().negated()),
            (Binary::And, rest) if rest == W::sign(bits) - W::one() => Some(enclosure.absolute()),
            _ => None,
        });
    match kept {
        Some(_) => Number::enclosed(Format(bits), result.low(), kept),
        None => Partial { bits: result, open: partial::binary(op, bits, a.value, b.value) }.into(),
    }
}

/// `a`, with no more of its enclosure than lies between zero and one.
pub(super) fn fraction<W: Word>(bits: u8, a: Number<W>) -> Number<W> {
    let within = |span: Enclosure| Enclosure { low: span.low.clamp(0.0, 1.0), high: span.high.clamp(0.0, 1.0), ..span };
    a.enclosure.map_or(a, |span| Number::enclosed(Format(bits), a.value.bits.low(), Some(within(span))))
}

/// `a` without the negative part of its enclosure, if it has one and a plain run does not give such a number. Shaders take
/// `sqrt(1 - c * c)` of a cosine that may round to just above one, and nothing would be known of them from there on.
pub(super) fn not_negative<W: Word>(bits: u8, a: Number<W>) -> Option<Number<W>> {
    let span = a.enclosure.filter(|span| span.low < 0.0 && Format(bits).value(a.value.bits.low()) >= 0.0)?;
    Some(Number { enclosure: Some(Enclosure { low: 0.0, is_smooth: false, ..span }), ..a })
}

/// Whether it is huge or tiny. A product or quotient of up to five other numbers stays in the range of a single.
pub(super) fn is_extreme(bits: u8, value: u64) -> bool {
    const LIMIT: f64 = (1 << 24) as f64;
    let size = Format(bits).value(value).abs();
    size != 0.0 && !(1.0 / LIMIT..=LIMIT).contains(&size)
}

/// A single or double is *small* only if it is below the limit, and a whole number of these steps to the unit.
pub const SMALL_LIMIT: f64 = 4096.0;
pub const SMALL_STEPS: f64 = 256.0;

/// A multiple of a fixed power of two, of bounded size, with few significant bits. Sums and products that stay so are
/// exact however they are grouped, which keeps `floor(2 * x)` decided for a whole `x`.
fn is_small(value: f64, as_half: bool) -> bool {
    let (steps_per_unit, limit, significant_bits) =
        if as_half { (8.0, 64.0, 5) } else { (SMALL_STEPS, SMALL_LIMIT, 12) };
    let steps = value.abs() * steps_per_unit;
    value.abs() < limit
        && steps.fract() == 0.0
        && (steps == 0.0 || (steps as u64) >> (steps as u64).trailing_zeros() < 1 << significant_bits)
}

/// A NaN that an operation on `operands` gives.
fn any_nan(format: Format, from: Format, operands: &[u64]) -> Partial<u64> {
    let signalling = operands.iter().any(|&a| from.class(a) == classes::SIGNALLING_NAN);
    let payload = if signalling { format.fraction() } else { format.quiet() - 1 };
    Partial { bits: format.infinity() | format.quiet(), open: format.sign() | payload }
}

/// `op` on its operands, which gives `result` in a plain run.
pub(super) fn float<W: Word>(
    op: FloatFn,
    latitude: Latitude,
    bits: u8,
    operands: &[Number<W>],
    result: u64,
) -> Number<W> {
    let format = Format(bits);
    if operands.iter().all(|operand| operand.enclosure.is_none())
        && let Some(choices) =
            operands.iter().map(|operand| operand.value.floats(format)).collect::<Option<SmallVec<[_; 3]>>>()
    {
        let choice =
            |index: usize, which: usize| choices.get(index).map_or(choices[0][0], |all| all[which % all.len()]);
        let count = if choices.iter().all(|all| all.len() == 1) { 1 } else { 1 << choices.len() };
        let mut each =
            (0..count).map(|which| exactly(op, latitude, format, [0, 1, 2].map(|index| choice(index, which >> index))));
        if let Some(all) = each.try_fold(Partial::exact(result), |all, next| Some(all.or(next?))) {
            // One NaN stands for all among the choices, and an operation that only passes it on fixes none of its bits.
            let kept =
                if op == FloatFn::Identity && format.is_nan(result) { operands[0].value.open } else { W::zero() };
            return Partial { bits: W::of(result), open: W::of(all.open) | kept }.into();
        }
    }
    let mut spans = [(Enclosure::default(), false); 3];
    let are_known = operands
        .iter()
        .zip(&mut spans)
        .all(|(it, place)| it.span(format).map(|span| *place = (span, it.is_constant)).is_some());
    let spans = are_known.then_some(&spans[..operands.len()]);
    match spans {
        // With nothing to follow, it only passes its operand on.
        None if op == FloatFn::Identity && !latitude.intersects(Latitude::SPECIALS | Latitude::HALF_PRECISION) => {
            Partial { open: operands[0].value.open | W::sign(bits), ..operands[0].value }.into()
        }
        spans => {
            Number::enclosed(format, result, spans.and_then(|spans| enclosure::apply(op, latitude, format, spans)))
        }
    }
}

/// The result of `op` on known operands, unless it takes an enclosure.
fn exactly(op: FloatFn, latitude: Latitude, format: Format, operands: [u64; 3]) -> Option<Partial<u64>> {
    use FloatFn::*;
    let ([a, b, c], result) = (operands, op.apply_in(latitude, format.0, operands));
    let anything = Some(Partial { bits: result, open: u64::mask(format.0) });
    let met = [a, b, c, result].into_iter().fold(0, |met, value| met | format.class(value));
    let (is_special, as_half) =
        (met & (classes::NAN | classes::INFINITE) != 0, latitude.contains(Latitude::HALF_PRECISION));
    let is_arithmetic = op.is_approximate() || matches!(op, Add | Sub | Mul | Div | Rem | Fma | Sqrt);
    let is_rewritable = is_arithmetic && latitude.intersects(Latitude::REWRITES);
    if is_special && (latitude.contains(Latitude::SPECIALS) || is_rewritable || as_half) {
        return anything;
    }
    let is_zero = |a| format.class(a) & classes::ZERO != 0;
    // A device may multiply a huge factor by a later one first, and zero times that infinity is no zero.
    let is_huge = |a| format.value(a).abs() > format.greatest().sqrt();
    if op == Mul
        && latitude.contains(Latitude::ROUNDING | Latitude::REGROUP)
        && is_zero(result)
        && (is_huge(a) || is_huge(b))
    {
        return anything;
    }
    if op == Div && latitude.contains(Latitude::RECIPROCAL) && format.class(b) & classes::DENORMAL != 0 {
        return None;
    }
    // It may also add a later term to one of two that cancel here, and so lose the bits of that term.
    let cancels = 2.0 * format.value(result).abs() < format.value(a).abs().max(format.value(b).abs());
    if matches!(op, Add | Sub) && latitude.contains(Latitude::ROUNDING | Latitude::REGROUP) && cancels {
        return None;
    }
    let free_sign = is_rewritable || latitude.contains(Latitude::ZERO_SIGN);
    // Each of these may give a number for a quiet NaN, and either that or a NaN for a signalling one.
    if matches!(op, MinNum | MaxNum | Pow) && [a, b].iter().any(|&a| format.class(a) == classes::SIGNALLING_NAN)
        || matches!(op, Atan2 | Pow)
            && free_sign
            && (is_zero(a) && (op == Atan2 || format.value(b) <= 0.0) || is_zero(b) && op == Atan2)
    {
        return anything;
    }
    if format.is_nan(result) {
        return Some(if op == Identity { Partial::exact(result) } else { any_nan(format, format, &operands) });
    }
    if met & classes::DENORMAL != 0 && latitude.contains(Latitude::DENORMALS) {
        // Where operands must be flushed, only an operation that a compiler folds away can still leave one.
        let unflushed = op.apply(format.0, a, b, c);
        if !latitude.contains(Latitude::FLUSH_OPERANDS) || format.class(unflushed) & classes::DENORMAL != 0 {
            return None;
        }
    }
    let is_rough = op.is_approximate() || matches!(op, Div | Sqrt) && latitude.contains(Latitude::APPROXIMATE);
    let rounds_freely = is_arithmetic && latitude.contains(Latitude::ROUNDING);
    if is_rough && is_special {
        return if latitude.contains(Latitude::APPROXIMATE) && !is_zero(result) || op.is_approximate() {
            anything
        } else {
            Some(Partial::exact(result))
        };
    }
    if op == Either && a != b || is_rough && !(is_zero(result) && is_zero(a) && !op.is_approximate()) {
        return None;
    }
    let may_fuse = matches!(op, Mul | Fma) || latitude.contains(Latitude::REGROUP) || op == Div;
    if !is_special && (is_rewritable && may_fuse || rounds_freely || as_half) {
        let small = |value| is_small(value, as_half || format.0 == 16);
        let is_exact = operands.iter().all(|&a| small(format.value(a))) && small(op.in_double(format, a, b, c));
        if !(is_exact && !matches!(op, Div | Sqrt) || is_zero(result) && is_zero(a) && op != Fma) {
            return None;
        }
    }
    let either_zero = matches!(op, MinNum | MaxNum) && is_zero(a) && is_zero(b) && a != b;
    let open_sign = either_zero || free_sign && (is_zero(result) || op == Div && is_zero(b));
    Some(Partial { bits: result, open: if open_sign { format.sign() } else { 0 } })
}

/// The conversion of `a`, which gives `result` in a plain run.
pub(super) fn convert<W: Word>(
    conversion: Conversion,
    latitude: Latitude,
    [bits, to_bits]: [u8; 2],
    a: Number<W>,
    result: W,
) -> Number<W> {
    let (from, to, anything) = (Format(bits), Format(to_bits), Number::anything(to_bits, result));
    let apply = |a: u128| W::narrow(conversion.apply_in(latitude, bits, to_bits, a));
    let span = match conversion {
        Conversion::FloatToInt { .. } => {
            let ends = a.span(from).map(|span| {
                [span.low, span.high].map(|end| W::narrow(conversion.apply(64, to_bits, end.to_bits().into())))
            });
            let is_nan = a.value.floats(from).is_some();
            let open = ends.map_or(if is_nan { W::zero() } else { W::mask(to_bits) }, |[low, high]| smear(low ^ high));
            return Partial { bits: result, open }.into();
        }
        Conversion::IntToFloat { signed } => {
            let Partial { bits: whole, open } = a.value;
            if signed && open >= W::sign(bits) {
                return anything;
            }
            let exact = Conversion::IntToFloat { signed };
            let [low, high] =
                [whole & !open, whole | open].map(|end| f64::from_bits(exact.apply(bits, 64, end.widen()) as u64));
            // A double may have rounded it already.
            let span = Enclosure { is_smooth: open.is_zero(), ..Enclosure::between(low, high) };
            if span.magnitude() >= (1u64 << 53) as f64 && latitude.intersects(Latitude::REWRITES | Latitude::ROUNDING) {
                span.scaled(f64::EPSILON)
            } else {
                span
            }
        }
        Conversion::FloatToFloat => match a.span(from) {
            Some(span)
                if span.magnitude().is_infinite()
                    && a.value.open.is_zero()
                    && !latitude.contains(Latitude::SPECIALS) =>
            {
                return Partial::exact(result).into();
            }
            Some(span) => {
                let Some(span) = span.within_range(latitude, from) else { return anything };
                span
            }
            None if latitude.contains(Latitude::SPECIALS) || a.value.floats(from).is_none() => return anything,
            None => return Partial { bits: result, open: W::of(any_nan(to, from, &[a.value.bits.low()]).open) }.into(),
        },
    };
    let is_kept = span.low == span.high && to.value(result.low()) == span.low;
    let rounds_freely = !is_kept && latitude.intersects(Latitude::REWRITES | Latitude::ROUNDING);
    let is_tiny = to.class(result.low()) & classes::DENORMAL != 0 && latitude.contains(Latitude::DENORMALS);
    if span.low == span.high
        && a.enclosure.is_none()
        && !rounds_freely
        && !is_tiny
        && !latitude.contains(Latitude::HALF_PRECISION)
    {
        let is_excused = latitude.contains(Latitude::SPECIALS) && to.class(result.low()) & classes::INFINITE != 0;
        let free_sign = latitude.contains(Latitude::ZERO_SIGN) && to.class(result.low()) & classes::ZERO != 0;
        let open = apply((a.value.bits ^ a.value.open).widen()) ^ result
            | if free_sign { W::sign(to_bits) } else { W::zero() };
        return if is_excused { anything } else { Partial { bits: result, open }.into() };
    }
    let rounded = Enclosure { low: to.value(to.encode(span.low)), high: to.value(to.encode(span.high)), ..span };
    let is_open = rounds_freely || latitude.intersects(Latitude::TOWARD_ZERO);
    let slack = if span.absolute().low < to.least_normal() { to.least_normal() * to.epsilon() } else { 0.0 };
    let rounded = if is_open && to_bits < bits.max(33) {
        span.scaled(to.epsilon()).padded(slack)
    } else if is_open {
        span.hull(rounded)
    } else {
        rounded
    };
    Number::enclosed(to, result.low(), rounded.within_range(latitude, to))
}
