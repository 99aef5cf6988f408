//! Float literals. LLVM spells a `float` as the `double` of the same value, keeping a NaN's payload.

use std::fmt::Write;

use passproof_ir::FloatEncoding;

const DOUBLE_FRACTION: u32 = 52;

/// What stands before the four digits of a 16-bit float.
pub(super) fn short_prefix(encoding: FloatEncoding) -> &'static str {
    if encoding == FloatEncoding::BFloat { "0xR" } else { "0xH" }
}

/// Hardware conversions would make a signalling NaN quiet.
fn widen(float: u64, bits: u32, encoding: FloatEncoding) -> u64 {
    let value = encoding.value(float, bits);
    if bits == 64 || !value.is_nan() {
        return value.to_bits();
    }
    let payload = (float << (DOUBLE_FRACTION - encoding.fraction_bits(bits))) & ((1 << DOUBLE_FRACTION) - 1);
    (float >> (bits - 1)) << 63 | f64::INFINITY.to_bits() | payload
}

/// The float of `bits` bits that has exactly the value of `double`.
pub(super) fn narrow(double: u64, bits: u32, encoding: FloatEncoding) -> Option<u64> {
    let value = f64::from_bits(double);
    let float = if bits == 64 || !value.is_nan() {
        encoding.nearest(value, bits)
    } else {
        let payload = (double & ((1 << DOUBLE_FRACTION) - 1)) >> (DOUBLE_FRACTION - encoding.fraction_bits(bits));
        (double >> 63) << (bits - 1) | encoding.nearest(f64::INFINITY, bits) | payload
    };
    (widen(float, bits, encoding) == double).then_some(float)
}

/// In decimal if six digits after the point are exact, as LLVM does.
pub(super) fn push_literal(out: &mut String, float: u64, bits: u32, encoding: FloatEncoding) {
    if bits == 16 {
        _ = write!(out, "{}{float:04X}", short_prefix(encoding));
        return;
    }
    let value = f64::from_bits(widen(float, bits, encoding));
    let decimal = format!("{value:.6e}");
    _ = match decimal.split_once('e').filter(|_| decimal.parse() == Ok(value)) {
        Some((digits, exponent)) => write!(out, "{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0)),
        None => write!(out, "0x{:016X}", value.to_bits()),
    };
}
