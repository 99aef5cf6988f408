//! Which bits of a float result the languages leave open.
//!
//! No tolerance is sound where arithmetic may be regrouped: `(x + 1e20) - 1e20` may be `0` or `x`. So a relaxed result
//! is specified only if it and its operands are *small*: multiples of a fixed power of two, of bounded size, with few
//! significant bits. Such arithmetic is exact, sums and products of such constants fold exactly, and two programs that
//! both stay small throughout compute real numbers, on which every permitted rewriting agrees.

use super::partial::{Partial, smear};
use crate::primitive::{Conversion, FloatFn, Format, Word, classes};
use crate::program::Latitude;

const REWRITABLE: Latitude = Latitude::REGROUP.union(Latitude::CONTRACT).union(Latitude::RECIPROCAL);

/// How far an approximated function may be off, relatively and absolutely. It is wider than Vulkan's bounds on the
/// ranges where Vulkan gives any.
const TOLERANCE: f64 = 1.0 / 256.0;
const HALF_TOLERANCE: f64 = 1.0 / 16.0;

fn is_small(value: f64, as_half: bool) -> bool {
    let (steps_per_unit, limit, significant_bits) = if as_half { (8.0, 64.0, 5) } else { (256.0, 4096.0, 12) };
    let steps = value.abs() * steps_per_unit;
    value.abs() < limit
        && steps.fract() == 0.0
        && (steps == 0.0 || (steps as u64) >> (steps as u64).trailing_zeros() < 1 << significant_bits)
}

/// Whether `latitude` says nothing at all about an operation that meets `a`.
fn is_excused(latitude: Latitude, format: Format, a: u64) -> bool {
    let class = format.class(a);
    latitude.contains(Latitude::DENORMALS) && class & classes::DENORMAL != 0
        || latitude.contains(Latitude::SPECIALS) && class & (classes::NAN | classes::INFINITE) != 0
        || latitude.contains(Latitude::HALF_PRECISION) && !is_small(format.value(a), true)
}

/// A NaN that an operation on `operands` gives.
fn any_nan(format: Format, from: Format, operands: &[u64]) -> Partial<u64> {
    let signalling = operands.iter().any(|&a| from.class(a) == classes::SIGNALLING_NAN);
    let payload = if signalling { format.fraction() } else { format.quiet() - 1 };
    Partial { bits: format.infinity() | format.quiet(), open: format.sign() | payload }
}

/// The result of `op` on specified operands, with all that the languages leave open.
pub(super) fn float(op: FloatFn, latitude: Latitude, bits: u8, operands: [u64; 3]) -> Partial<u64> {
    use FloatFn::*;
    let (format, [a, b, c]) = (Format(bits), operands);
    let result = op.apply(bits, a, b, c);
    let anything = Partial { bits: result, open: u64::mask(bits) };
    if [a, b, c, result].iter().any(|&value| is_excused(latitude, format, value)) {
        return anything;
    }
    let inexact = op.is_approximate() || matches!(op, Add | Sub | Mul | Div | Rem | Fma | Sqrt);
    let rewritable = inexact && latitude.intersects(REWRITABLE);
    let small = |value| is_small(value, bits == 16);
    if rewritable
        && !(operands.iter().all(|&a| small(format.value(a)))
            && (op.is_approximate() || small(op.in_double(format, a, b, c))))
    {
        return anything;
    }
    let is_zero = |a| format.class(a) & classes::ZERO != 0;
    let free_sign = rewritable || latitude.contains(Latitude::ZERO_SIGN);
    // Each of these may give a number for a quiet NaN, and either that or a NaN for a signalling one.
    if matches!(op, MinNum | MaxNum | Pow) && [a, b].iter().any(|&a| format.class(a) == classes::SIGNALLING_NAN)
        || matches!(op, Atan2 | Pow) && free_sign && (is_zero(a) || is_zero(b) && op == Atan2)
    {
        return anything;
    }
    if format.is_nan(result) {
        return if op == Identity { Partial::exact(result) } else { any_nan(format, format, &operands) };
    }
    let roughly_rounded = matches!(op, Div | Sqrt) && latitude.contains(Latitude::APPROXIMATE) && !rewritable;
    if op.is_approximate() || roughly_rounded && !is_zero(result) {
        let (value, floor) = (format.value(result), if op.is_approximate() { 1.0 } else { 0.0 });
        let as_half = bits == 16 || latitude.contains(Latitude::HALF_PRECISION);
        let error = value.abs().max(floor) * if as_half { HALF_TOLERANCE } else { TOLERANCE };
        let open = smear(format.encode(value - error) ^ format.encode(value + error))
            | if is_zero(result) { format.sign() } else { 0 };
        return if value.is_finite() { Partial { bits: result, open } } else { anything };
    }
    let either_zero = matches!(op, MinNum | MaxNum) && is_zero(a) && is_zero(b) && a != b;
    let open_sign = either_zero || free_sign && (is_zero(result) || op == Div && is_zero(b));
    Partial { bits: result, open: if open_sign { format.sign() } else { 0 } }
}

/// The bits that the languages leave open in `result`, the conversion of the specified operand `a`.
pub(super) fn conversion(
    conversion: Conversion,
    latitude: Latitude,
    bits: u8,
    to_bits: u8,
    a: u128,
    result: u128,
) -> u128 {
    let (from, to) = (Format(bits), Format(to_bits));
    let back = match conversion {
        Conversion::FloatToInt { .. } => return 0,
        Conversion::FloatToFloat if is_excused(latitude, from, a as u64) => return u128::mask(to_bits),
        Conversion::FloatToFloat => Conversion::FloatToFloat,
        Conversion::IntToFloat { signed } => Conversion::FloatToInt { signed },
    };
    if is_excused(latitude, to, result as u64) {
        return u128::mask(to_bits);
    }
    if to.is_nan(result as u64) {
        return any_nan(to, from, &[a as u64]).open.into();
    }
    // The greatest integer may round up, and saturate back to itself.
    let saturates =
        back != Conversion::FloatToFloat && bits > 8 && (a == u128::mask(bits) || a == u128::sign(bits) - 1);
    if latitude.intersects(REWRITABLE)
        && (back.apply(to_bits, bits, result) != a
            || saturates && a > 1 << to.fraction_bits() && to.value(result as u64) > 0.0)
    {
        return u128::mask(to_bits);
    }
    let open_sign = latitude.contains(Latitude::ZERO_SIGN) && to.class(result as u64) & classes::ZERO != 0;
    if open_sign { to.sign().into() } else { 0 }
}
