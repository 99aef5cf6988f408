//! How far a float function may be from the real one.
//!
//! A shader's bounds are those of Vulkan's "Precision of Individual Operations", with the formulas that it inherits them
//! from worked out, and widened where Direct3D allows more. Any other library is held to OpenCL's loosest bound.

use std::f64::consts::LN_2;

use super::enclosure::Enclosure;
use crate::primitive::{FloatFn, Format};
use crate::program::Latitude;

/// In units of the last place. OpenCL's table has nothing above that of `pow`.
const LIBRARY_ERROR: f64 = 16.0;
/// Vulkan and OpenCL allow 2.5 units. The rest leaves room for a reciprocal, and for a root by way of its inverse.
const DIVISION_ERROR: f64 = 8.0;

/// The absolute error of `op`, whose real results on `operands` are `result`. Zero if it is correctly rounded, and `None`
/// if nothing bounds it.
pub(super) fn error(
    op: FloatFn,
    latitude: Latitude,
    format: Format,
    operands: &[Enclosure],
    result: Enclosure,
) -> Option<f64> {
    use FloatFn::*;
    let is_half = format.0 == 16 || latitude.contains(Latitude::HALF_PRECISION);
    let is_rough = latitude.contains(Latitude::APPROXIMATE);
    // A shader's doubles need be no more precise than its singles.
    let precise_as = Format(if is_half {
        16
    } else if is_rough {
        32
    } else {
        format.0
    });
    let (unit, size) = (precise_as.epsilon(), result.magnitude());
    let (x, y) = (operands[0].magnitude(), operands[operands.len() - 1].magnitude());
    let units = |count: f64| if size == 0.0 { 0.0 } else { count * unit * size.max(format.least_normal()) };
    match op {
        Div if is_rough || latitude.intersects(Latitude::RECIPROCAL | Latitude::REGROUP) => {
            let has_reciprocal =
                operands[1].absolute().low >= format.least_normal() && y <= 1.0 / format.least_normal();
            return has_reciprocal.then(|| units(DIVISION_ERROR));
        }
        Sqrt if is_rough => return Some(units(DIVISION_ERROR)),
        // It may round its product first.
        Fma if latitude.intersects(Latitude::REGROUP | Latitude::CONTRACT) => {
            return Some(units(1.0) + unit * x * operands[1].magnitude());
        }
        _ if !op.is_approximate() => return Some(0.0),
        _ if !is_rough => return Some(units(LIBRARY_ERROR)),
        _ => {}
    }
    let (sine, near_one, inverse_tangent) =
        if is_half { (2f64.powi(-7), 2f64.powi(-7), 5.0) } else { (2f64.powi(-10), 2f64.powi(-21), 4096.0) };
    let logarithm = |size: f64| (3.0 * unit * size).max(near_one);
    let exponential = |exponent: f64| 4.0 + 2.0 * exponent;
    // What the error of a square does to the root of its distance from one.
    let near_root = |distance: f64| 8.0 * unit * x * x / distance.max(8.0 * unit).sqrt();
    Some(match op {
        Sin | Cos => sine,
        Tan => {
            let cosine = 1.0 / (1.0 + size * size).sqrt() - sine;
            (cosine > 0.0).then(|| sine * (1.0 + size) / cosine + units(DIVISION_ERROR))?
        }
        Asin | Acos => units(inverse_tangent + DIVISION_ERROR) + near_root(1.0 - x * x) + inverse_tangent * unit / 8.0,
        Atan | Atan2 => units(inverse_tangent),
        Exp | Exp2 => units(exponential(x)),
        Exp10 => units(exponential(4.0 * x)),
        Log | Log2 | Log10 => logarithm(size),
        Pow if size == 0.0 => 0.0,
        Pow => {
            let least = operands[0].absolute().low.max(format.least_normal());
            let exponent = libm::log2(x).abs().max(libm::log2(least).abs());
            size * libm::expm1(LN_2 * y * logarithm(exponent)) + units(exponential(2.0 * y * exponent))
        }
        Sinh | Cosh => exponential(x) * unit * libm::cosh(x) * 2.0,
        Tanh => (4.0 * exponential(x) + DIVISION_ERROR) * unit,
        Asinh => logarithm(size) + 32.0 * unit * if operands[0].low < 0.0 { x * x + 1.0 } else { 1.0 },
        Acosh => logarithm(size) + near_root(operands[0].low.powi(2) - 1.0) / x + DIVISION_ERROR * unit,
        _ => logarithm(size) + DIVISION_ERROR * unit / (1.0 - x),
    })
    .filter(|error| error.is_finite())
}
