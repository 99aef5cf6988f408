//! Float operations under a mode that a module requires: directed rounding, and flushing denormals.

use super::{Conversion, FloatFn, Format, Word, classes};
use crate::program::Latitude;

impl Format {
    /// `a`, or a zero of its sign if it is denormal.
    pub fn flushed(self, a: u64) -> u64 {
        if self.class(a) & classes::DENORMAL != 0 { a & self.sign() } else { a }
    }

    /// `value + error` rounded as `modes` say, where `error` is too small to change `value` as a double.
    fn rounded(self, modes: Latitude, value: f64, error: f64) -> u64 {
        let nearest = self.encode(value);
        let excess = if self.value(nearest) == value { -error } else { self.value(nearest) - value };
        let is_negative = nearest & self.sign() != 0;
        let upward = match modes & Latitude::TOWARD_ZERO {
            Latitude::ROUND_UP => true,
            Latitude::ROUND_DOWN => false,
            Latitude::TOWARD_ZERO => is_negative,
            _ => return nearest,
        };
        match (upward && excess < 0.0 || !upward && excess > 0.0, upward == is_negative) {
            (false, _) => nearest,
            (true, true) if nearest & !self.sign() == 0 => nearest,
            (true, true) => nearest - 1,
            (true, false) => nearest + 1,
        }
    }
}

/// What rounding lost of `a + b`.
fn sum_error(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let part = sum - a;
    (a - (sum - part)) + (b - part)
}

impl FloatFn {
    /// As [`FloatFn::apply`], under the modes among `latitude`.
    pub fn apply_in(self, latitude: Latitude, bits: u8, mut operands: [u64; 3]) -> u64 {
        let format = Format(bits);
        if latitude.contains(Latitude::FLUSH_OPERANDS) {
            operands = operands.map(|a| format.flushed(a));
        }
        let [a, b, c] = operands;
        let mut result = self.apply(bits, a, b, c);
        let [x, y, z] = operands.map(|a| format.value(a));
        if latitude.intersects(Latitude::TOWARD_ZERO)
            && !format.is_nan(result)
            && [x, y, z].iter().all(|x| x.is_finite())
        {
            let value = self.in_double(format, a, b, c);
            let error = match self {
                FloatFn::Div if y == 0.0 => 0.0,
                FloatFn::Add | FloatFn::Sub | FloatFn::Mul | FloatFn::Div | FloatFn::Fma if value.is_infinite() => {
                    -value
                }
                FloatFn::Add => sum_error(x, y),
                FloatFn::Sub => sum_error(x, -y),
                FloatFn::Mul => x.mul_add(y, -value),
                FloatFn::Div => (-value).mul_add(y, x) / y,
                FloatFn::Fma => ((x * y + z) - value) + sum_error(x * y, z) + x.mul_add(y, -(x * y)),
                FloatFn::Sqrt => (-value).mul_add(value, x),
                _ => 0.0,
            };
            result = format.rounded(latitude, value, error);
        }
        if latitude.contains(Latitude::FLUSH_RESULT) { format.flushed(result) } else { result }
    }
}

impl Conversion {
    /// As [`Conversion::apply`], under the modes among `latitude`.
    pub fn apply_in(self, latitude: Latitude, bits: u8, to_bits: u8, mut a: u128) -> u128 {
        let (from, to) = (Format(bits), Format(to_bits));
        let (value, error) = match self {
            Conversion::FloatToInt { .. } => return self.apply(bits, to_bits, a),
            _ if !latitude.intersects(Latitude::MODES) => return self.apply(bits, to_bits, a),
            Conversion::FloatToFloat => {
                if latitude.contains(Latitude::FLUSH_OPERANDS) {
                    a = from.flushed(a as u64).into();
                }
                (from.value(a as u64), 0.0)
            }
            Conversion::IntToFloat { .. } if !latitude.intersects(Latitude::TOWARD_ZERO) => {
                return self.apply(bits, to_bits, a);
            }
            Conversion::IntToFloat { signed } => {
                let whole =
                    if signed { passproof_ir::sign_extend(a, bits.into()) } else { (a & u128::mask(127)) as i128 };
                (whole as f64, whole.wrapping_sub(whole as f64 as i128) as f64)
            }
        };
        let result = if value.is_finite() { to.rounded(latitude, value, error) } else { to.encode(value) };
        (if latitude.contains(Latitude::FLUSH_RESULT) { to.flushed(result) } else { result }).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directed_results_lie_on_either_side_of_the_real_one() {
        bolero::check!().with_iterations(20_000).with_type::<(i32, i32, i8, u8)>().for_each(|&(a, b, scale, op)| {
            let (x, y) = (a as f32, b as f32 * 2f32.powi((scale % 20).into()));
            let (op, real) = match op % 3 {
                0 => (FloatFn::Add, f64::from(x) + f64::from(y)),
                1 => (FloatFn::Sub, f64::from(x) - f64::from(y)),
                _ => (FloatFn::Mul, f64::from(x) * f64::from(y)),
            };
            let [down, up, inward] = [Latitude::ROUND_DOWN, Latitude::ROUND_UP, Latitude::TOWARD_ZERO]
                .map(|mode| f32::from_bits(op.apply_in(mode, 32, [x, y, x].map(|it| it.to_bits().into())) as u32));
            assert!(f64::from(down) <= real && real <= f64::from(up), "{op:?} of {x} and {y}");
            assert!(up == down || up == down.next_up(), "{op:?} of {x} and {y}");
            assert_eq!(inward, if real < 0.0 { up } else { down });
        });
    }

    #[test]
    fn rounding_toward_zero_never_overflows() {
        let most = f32::MAX.to_bits().into();
        assert_eq!(FloatFn::Add.apply_in(Latitude::TOWARD_ZERO, 32, [most; 3]), most);
        let most = f64::MAX.to_bits();
        assert_eq!(FloatFn::Mul.apply_in(Latitude::TOWARD_ZERO, 64, [most; 3]), most);
    }
}
