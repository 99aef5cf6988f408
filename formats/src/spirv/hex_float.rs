//! Hexadecimal floats as `spirv-dis` prints them: `-0x1.8p+3`.
//!
//! The exponent one above the format's largest stands for an infinity, or with a fraction for a NaN of that payload.

use passproof_ir::FloatEncoding;

/// The float that has exactly this value.
pub(super) fn parse(text: &str, bits: u32, encoding: FloatEncoding) -> Option<u64> {
    let fraction_bits = encoding.fraction_bits(bits);
    let bias = (1 << bits.checked_sub(fraction_bits + 2).filter(|&rest| rest < 11)?) - 1;
    let (is_negative, text) = text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
    let (digits, exponent) = text.strip_prefix("0x")?.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let significand = u64::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let sign = u64::from(is_negative) << (bits - 1);
    let Some(top_bit) = significand.checked_ilog2() else { return Some(sign) };
    // The value is `significand * 2^scale`. Denormals share the exponent of the smallest normal float.
    let scale = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let exponent = (scale + i64::from(top_bit)).max(1 - bias);
    let shift = scale - (exponent - i64::from(fraction_bits));
    if exponent > bias + 1 || -shift > significand.trailing_zeros().into() {
        return None;
    }
    let significand = if shift < 0 { significand >> -shift } else { significand << shift };
    // A normal float's leading one carries into the exponent.
    Some(sign | ((((exponent + bias - 1) as u64) << fraction_bits) + significand))
}

#[cfg(test)]
mod tests {
    use FloatEncoding::{BFloat, Ieee};

    use super::*;

    #[test]
    fn floats_have_their_bits() {
        for (text, bits, encoding, expected) in [
            ("0x1.8p+0", 32, Ieee, Some(0x3fc0_0000)),
            ("0x18p-4", 16, Ieee, Some(0x3e00)),
            ("0x1.8p+0", 16, BFloat, Some(0x3fc0)),
            ("-0x0p+0", 64, Ieee, Some(1 << 63)),
            ("0x1p-1074", 64, Ieee, Some(1)),
            ("0x1.8p-127", 32, Ieee, Some(0x60_0000)),
            ("-0x1p+128", 32, Ieee, Some(0xff80_0000)),
            ("0x1.0002p+128", 32, Ieee, Some(0x7f80_0100)),
            ("0x1p+129", 32, Ieee, None),
            ("0x1p-150", 32, Ieee, None),
            ("0x1.001p+0", 16, Ieee, None),
        ] {
            assert_eq!(parse(text, bits, encoding), expected, "{text}");
        }
    }
}
