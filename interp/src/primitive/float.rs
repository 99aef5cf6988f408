//! IEEE 754 operations on encodings, rounded to nearest even.

use passproof_ir::{float_bits, float_value, sign_extend};

use super::Word;

/// The classes of floats, as `llvm.is.fpclass` numbers them.
pub mod classes {
    pub const SIGNALLING_NAN: u16 = 1;
    pub const NAN: u16 = 0b11;
    pub const INFINITE: u16 = 1 << 2 | 1 << 9;
    pub const NORMAL: u16 = 1 << 3 | 1 << 8;
    pub const DENORMAL: u16 = 1 << 4 | 1 << 7;
    pub const ZERO: u16 = 1 << 5 | 1 << 6;
}

/// The float type of 16, 32 or 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format(pub u8);

impl Format {
    #[inline(always)]
    pub fn fraction_bits(self) -> u32 {
        match self.0 {
            16 => 10,
            32 => 23,
            _ => 52,
        }
    }

    #[inline(always)]
    pub fn sign(self) -> u64 {
        u64::sign(self.0)
    }

    #[inline(always)]
    pub fn fraction(self) -> u64 {
        (1 << self.fraction_bits()) - 1
    }

    #[inline(always)]
    pub fn infinity(self) -> u64 {
        (self.sign() - 1) & !self.fraction()
    }

    /// The distance from 1 to the next float.
    #[inline(always)]
    pub fn epsilon(self) -> f64 {
        self.pick([1.0 / 1024.0, f32::EPSILON.into(), f64::EPSILON])
    }

    #[inline(always)]
    pub fn least_normal(self) -> f64 {
        self.pick([1.0 / 16384.0, f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE])
    }

    #[inline(always)]
    pub fn greatest(self) -> f64 {
        self.pick([65504.0, f32::MAX.into(), f64::MAX])
    }

    #[inline(always)]
    fn pick(self, [half, single, double]: [f64; 3]) -> f64 {
        match self.0 {
            16 => half,
            32 => single,
            _ => double,
        }
    }

    /// The bit that makes a NaN quiet.
    #[inline(always)]
    pub fn quiet(self) -> u64 {
        1 << (self.fraction_bits() - 1)
    }

    #[inline(always)]
    pub fn is_nan(self, a: u64) -> bool {
        a & (self.sign() - 1) > self.infinity()
    }

    /// A number that orders floats as they compare, with both zeros at 0 and NaNs beyond the infinities.
    #[inline(always)]
    pub(super) fn order(self, a: u64) -> i64 {
        let magnitude = (a & (self.sign() - 1)) as i64;
        if a & self.sign() == 0 { magnitude } else { -magnitude }
    }

    /// The one of the [`classes`] that `a` is in.
    #[inline(always)]
    pub fn class(self, a: u64) -> u16 {
        let magnitude = a & (self.sign() - 1);
        let from_zero =
            u32::from(magnitude > 0) + u32::from(magnitude > self.fraction()) + u32::from(magnitude == self.infinity());
        let position = if self.is_nan(a) {
            u32::from(a & self.quiet() != 0)
        } else if a & self.sign() == 0 {
            6 + from_zero
        } else {
            5 - from_zero
        };
        1 << position
    }

    #[inline(always)]
    pub fn value(self, a: u64) -> f64 {
        float_value(a, self.0.into())
    }

    #[inline(always)]
    pub fn encode(self, value: f64) -> u64 {
        float_bits(value, self.0.into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatFn {
    /// `a`, bit for bit even if it is a NaN. It only carries a latitude.
    Identity,
    /// `a` or `b`, as the implementation chooses.
    Either,
    /// `a`, which is known to lie between zero and one however it was rounded.
    Fraction,
    /// `a`, but a NaN counts as computed.
    Canonical,
    Add,
    Sub,
    Mul,
    Div,
    /// C's `fmod`.
    Rem,
    Fma,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// Halves go away from zero.
    Round,
    RoundEven,
    /// These two ignore one quiet NaN. Of two zeros either may be the result, and with a signalling NaN anything.
    MinNum,
    MaxNum,
    /// These two give NaN if either operand is, and order -0 below +0.
    Minimum,
    Maximum,
    /// `a` times two to the power of `b`, which is a float that holds an integer.
    Scale,
    /// `a` scaled into [0.5, 1); zero, infinity and NaN stay.
    Significand,
    /// The power of two that goes with `Significand`, as a float; zero where that changes nothing.
    Exponent,

    // The rest are not correctly rounded, and always have `Latitude::LIBRARY`.
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Exp,
    Exp2,
    Exp10,
    Log,
    Log2,
    Log10,
    Pow,
}

impl FloatFn {
    pub fn is_approximate(self) -> bool {
        self as u8 >= FloatFn::Sin as u8
    }

    /// How many operands it takes.
    pub fn arity(self) -> usize {
        use FloatFn::*;
        match self {
            Fma => 3,
            Either | Add | Sub | Mul | Div | Rem | Scale | Atan2 | Pow | MinNum | MaxNum | Minimum | Maximum => 2,
            _ => 1,
        }
    }

    /// Gives one of the permitted results, the same on every machine but for the payload of a NaN.
    #[inline(always)]
    pub fn apply(self, bits: u8, a: u64, b: u64, c: u64) -> u64 {
        let single = |x: u64| f32::from_bits(x as u32);
        let result = match (self, bits) {
            (FloatFn::Identity | FloatFn::Either | FloatFn::Fraction, _) => return a,
            (FloatFn::Add, 32) => single(a) + single(b),
            (FloatFn::Sub, 32) => single(a) - single(b),
            (FloatFn::Mul, 32) => single(a) * single(b),
            (FloatFn::Div, 32) => single(a) / single(b),
            (FloatFn::Fma, 32) => single(a).mul_add(single(b), single(c)),
            _ => return Format(bits).encode(self.in_double(Format(bits), a, b, c)),
        };
        result.to_bits().into()
    }

    /// The result before it is narrowed. Doubles are wide enough that narrowing rounds the basic operations correctly.
    pub fn in_double(self, format: Format, a: u64, b: u64, c: u64) -> f64 {
        self.of_doubles([a, b, c].map(|operand| format.value(operand)))
    }

    /// The function itself, as nearly as doubles give it.
    pub fn of_doubles(self, [a, b, c]: [f64; 3]) -> f64 {
        let least = |a: f64, b: f64| if a.total_cmp(&b).is_le() { a } else { b };
        match self {
            FloatFn::Identity | FloatFn::Either | FloatFn::Fraction | FloatFn::Canonical => a,
            FloatFn::Add => a + b,
            FloatFn::Sub => a - b,
            FloatFn::Mul => a * b,
            FloatFn::Div => a / b,
            FloatFn::Rem => a % b,
            FloatFn::Fma => a.mul_add(b, c),
            FloatFn::Sqrt => a.sqrt(),
            FloatFn::Floor => a.floor(),
            FloatFn::Ceil => a.ceil(),
            FloatFn::Trunc => a.trunc(),
            FloatFn::Round => a.round(),
            FloatFn::RoundEven => a.round_ties_even(),
            FloatFn::MinNum | FloatFn::MaxNum if a.is_nan() => b,
            FloatFn::MinNum | FloatFn::MaxNum if b.is_nan() => a,
            FloatFn::Minimum | FloatFn::Maximum if a.is_nan() || b.is_nan() => f64::NAN,
            FloatFn::MinNum | FloatFn::Minimum => least(a, b),
            FloatFn::MaxNum | FloatFn::Maximum => -least(-a, -b),
            FloatFn::Scale => libm::scalbn(a, b as i32),
            FloatFn::Significand => libm::frexp(a).0,
            FloatFn::Exponent => libm::frexp(a).1.into(),
            FloatFn::Sin => libm::sin(a),
            FloatFn::Cos => libm::cos(a),
            FloatFn::Tan => libm::tan(a),
            FloatFn::Asin => libm::asin(a),
            FloatFn::Acos => libm::acos(a),
            FloatFn::Atan => libm::atan(a),
            FloatFn::Atan2 => libm::atan2(a, b),
            FloatFn::Sinh => libm::sinh(a),
            FloatFn::Cosh => libm::cosh(a),
            FloatFn::Tanh => libm::tanh(a),
            FloatFn::Asinh => libm::asinh(a),
            FloatFn::Acosh => {
                // `libm` gives a number for some large negative ones.
                if a < 1.0 { f64::NAN } else { libm::acosh(a) }
            }
            FloatFn::Atanh => libm::atanh(a),
            FloatFn::Exp => libm::exp(a),
            FloatFn::Exp2 => libm::exp2(a),
            FloatFn::Exp10 => libm::exp10(a),
            FloatFn::Log => libm::log(a),
            FloatFn::Log2 => libm::log2(a),
            FloatFn::Log10 => libm::log10(a),
            FloatFn::Pow => libm::pow(a, b),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    FloatToFloat,
    /// Toward zero and saturating, with 0 for NaN.
    FloatToInt {
        signed: bool,
    },
    IntToFloat {
        signed: bool,
    },
}

impl Conversion {
    #[inline(always)]
    pub fn apply(self, bits: u8, to_bits: u8, a: u128) -> u128 {
        let value = || Format(bits).value(a as u64);
        match self {
            Conversion::FloatToFloat => Format(to_bits).encode(value()).into(),
            // The usual widths have instructions of their own.
            Conversion::FloatToInt { signed: true } if (bits, to_bits) == (32, 32) => {
                (f32::from_bits(a as u32) as i32 as u32).into()
            }
            Conversion::IntToFloat { signed: true } if (bits, to_bits) == (32, 32) => {
                (a as i32 as f32).to_bits().into()
            }
            Conversion::FloatToInt { signed: false } if to_bits <= 64 => {
                (value() as u64).min(u64::mask(to_bits)).into()
            }
            Conversion::FloatToInt { signed: false } => (value() as u128).min(u128::mask(to_bits)),
            Conversion::FloatToInt { signed: true } => {
                let most = (u128::sign(to_bits) - 1) as i128;
                let whole = if to_bits <= 64 { (value() as i64).into() } else { value() as i128 };
                whole.clamp(-most - 1, most) as u128 & u128::mask(to_bits)
            }
            Conversion::IntToFloat { signed } => {
                let negative = signed && a >= u128::sign(bits);
                let magnitude = if negative { sign_extend(a, bits.into()).unsigned_abs() } else { a };
                // Going through a double would round twice, except for halves, which overflow first.
                let rounded = match i64::try_from(magnitude) {
                    Ok(small) if small < 1 << 53 => small as f64,
                    _ if to_bits == 32 => (magnitude as f32).into(),
                    _ => magnitude as f64,
                };
                Format(to_bits).encode(if negative { -rounded } else { rounded }).into()
            }
        }
    }
}
