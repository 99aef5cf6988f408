//! The encodings of floats.

/// How the bits of a float stand for a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatEncoding {
    /// IEEE 754's binary format of the type's width: half, single or double.
    Ieee,
    /// The upper half of a single: LLVM's `bfloat` and SPIR-V's `BFloat16KHR`. It is always 16 bits wide.
    BFloat,
}

impl FloatEncoding {
    /// How many of the `bits` of a float hold its fraction. The rest are its sign and exponent.
    pub fn fraction_bits(self, bits: u32) -> u32 {
        match (self, bits) {
            (FloatEncoding::BFloat, _) => 7,
            (_, 16) => 10,
            (_, 32) => 23,
            _ => 52,
        }
    }

    /// The float of `bits` bits that is nearest to `value`, with ties to even.
    #[inline]
    pub fn nearest(self, value: f64, bits: u32) -> u64 {
        match self {
            FloatEncoding::Ieee => float_bits(value, bits),
            FloatEncoding::BFloat => half::bf16::from_f32(round_to_odd(value)).to_bits().into(),
        }
    }

    /// The number that `float`, which has `bits` bits, stands for.
    #[inline]
    pub fn value(self, float: u64, bits: u32) -> f64 {
        match self {
            FloatEncoding::Ieee => float_value(float, bits),
            FloatEncoding::BFloat => float_value(float << 16, 32),
        }
    }
}

/// The encoding of the IEEE float of `bits` bits that is nearest to `value`.
#[inline]
pub fn float_bits(value: f64, bits: u32) -> u64 {
    match bits {
        16 => half::f16::from_f32(round_to_odd(value)).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Narrows so that a second rounding gives what a single one would have.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || !nearest.is_finite() {
        return nearest;
    }
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(toward_zero | 1)
}

/// The number that `encoding` stands for as an IEEE float of `bits` bits.
#[inline]
pub fn float_value(encoding: u64, bits: u32) -> f64 {
    match bits {
        16 => half::f16::from_bits(encoding as u16).to_f64(),
        32 => f32::from_bits(encoding as u32).into(),
        _ => f64::from_bits(encoding),
    }
}
