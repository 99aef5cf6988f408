//! Float literals. LLVM spells a `float` as the `double` of the same value, keeping a NaN's payload.

use std::fmt::Write;

use passproof_ir::{float_bits, float_value};

const DOUBLE_FRACTION: u32 = 52;

fn fraction_bits(bits: u32) -> u32 {
    if bits == 16 { 10 } else { 23 }
}

/// Hardware conversions would make a signalling NaN quiet.
fn widen(encoding: u64, bits: u32) -> u64 {
    let value = float_value(encoding, bits);
    if bits == 64 || !value.is_nan() {
        return value.to_bits();
    }
    let payload = (encoding << (DOUBLE_FRACTION - fraction_bits(bits))) & ((1 << DOUBLE_FRACTION) - 1);
    (encoding >> (bits - 1)) << 63 | f64::INFINITY.to_bits() | payload
}

/// The float of `bits` bits that has exactly the value of `double`.
pub(super) fn narrow(double: u64, bits: u32) -> Option<u64> {
    let value = f64::from_bits(double);
    let encoding = if bits == 64 || !value.is_nan() {
        float_bits(value, bits)
    } else {
        let payload = (double & ((1 << DOUBLE_FRACTION) - 1)) >> (DOUBLE_FRACTION - fraction_bits(bits));
        (double >> 63) << (bits - 1) | float_bits(f64::INFINITY, bits) | payload
    };
    (widen(encoding, bits) == double).then_some(encoding)
}

/// In decimal if six digits after the point are exact, as LLVM does.
pub(super) fn push_literal(out: &mut String, encoding: u64, bits: u32) {
    if bits == 16 {
        _ = write!(out, "0xH{encoding:04X}");
        return;
    }
    let value = f64::from_bits(widen(encoding, bits));
    let decimal = format!("{value:.6e}");
    _ = match decimal.split_once('e').filter(|_| decimal.parse() == Ok(value)) {
        Some((digits, exponent)) => write!(out, "{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0)),
        None => write!(out, "0x{:016X}", value.to_bits()),
    };
}
