//! The float instructions that LLVM has no operation for.

use std::f64::consts::TAU;

use passproof_ir::FloatPredicate::{Oeq, Oge, Olt, Uno};
use passproof_ir::Intrinsic;

use crate::lower::Lowering;
use crate::lower::code::Code;
use crate::lower::float_mode::FloatMode;
use crate::lower::target::call::{Call, Decoded, Refusal, require};
use crate::primitive::{Binary, Conversion, FloatFn, Format, Test, classes};
use crate::program::{Latitude, Slot, Span};

impl Lowering<'_> {
    pub(super) fn amdgpu_float(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        if name == "cvt.off.f32.i4" {
            let nibble = self.code.resize(false, call.word(0)?, 4);
            let whole = self.code.convert(Conversion::IntToFloat { signed: true }, Latitude::empty(), nibble, 32);
            let sixteenth = self.code.float_like(whole, 0.0625);
            let offset = self.code.float(FloatFn::Mul, Latitude::empty(), &[whole, sixteenth]);
            return Ok(self.code.value([offset]));
        }
        let (bits, [first]) = (call.float_bits(call.ty(0)?)?, call.floats()?);
        let mode = self.mode_of(call.operation);
        // Those of singles flush denormals, though LLVM folds them as if they did not. Those of halves round as if exact.
        let estimate = mode.with(match bits {
            // A root and a reciprocal that may be contracted become one estimate.
            16 if mode.latitude.contains(Latitude::CONTRACT) => Latitude::APPROXIMATE,
            16 => Latitude::empty(),
            32 => Latitude::APPROXIMATE | Latitude::DENORMALS,
            _ => Latitude::APPROXIMATE,
        });
        let flushing = if bits == 32 { mode.with(Latitude::FLUSH_OPERANDS | Latitude::FLUSH_RESULT) } else { mode };
        let code = &mut self.code;
        Ok(match name {
            "rcp" => code.lanewise([first], |code, [a]| code.reciprocal(estimate, a)),
            "sqrt" => code.lanewise([first], |code, [a]| code.float_in(estimate, FloatFn::Sqrt, &[a])),
            "rsq" => code.lanewise([first], |code, [a]| code.reciprocal_root(estimate, a)),
            "fdiv.fast" => code.lanewise(call.floats()?, |code, [a, b]| code.float_in(estimate, FloatFn::Div, &[a, b])),
            "log" => code.lanewise([first], |code, [a]| code.float_in(flushing, FloatFn::Log2, &[a])),
            "exp2" => code.lanewise([first], |code, [a]| code.float_in(flushing, FloatFn::Exp2, &[a])),
            "tanh" => code.lanewise([first], |code, [a]| code.float_in(estimate, FloatFn::Tanh, &[a])),
            // The operand counts whole turns.
            "sin" | "cos" => code.lanewise([first], |code, [a]| {
                let (turn, rough) = (code.float_like(a, TAU), mode.with(Latitude::APPROXIMATE | Latitude::ROUNDING));
                let angle = code.float_in(rough, FloatFn::Mul, &[a, turn]);
                code.float_in(rough, if name == "sin" { FloatFn::Sin } else { FloatFn::Cos }, &[angle])
            }),
            "fract" => code.lanewise([first], |code, [a]| code.fraction(mode, a)),
            "fmad.ftz" => code.lanewise(call.floats()?, |code, [a, b, c]| {
                let product = code.float_in(flushing, FloatFn::Mul, &[a, b]);
                code.float_in(flushing, FloatFn::Add, &[product, c])
            }),
            "fmul.legacy" => code.lanewise(call.floats()?, |code, factors| {
                let factors = code.legacy_factors(mode, factors);
                code.float_in(mode, FloatFn::Mul, &factors)
            }),
            "fma.legacy" => code.lanewise(call.floats()?, |code, [a, b, c]| {
                let [a, b] = code.legacy_factors(mode, [a, b]);
                code.float_in(mode, FloatFn::Fma, &[a, b, c])
            }),
            "fmed3" => code.lanewise(call.floats()?, |code, operands| code.median(mode, operands)),
            "class" => {
                let wanted = code.resize(false, call.word(1)?, 10);
                let wanted = code.resize(false, wanted, bits);
                code.lanewise([first], |code, [a]| code.compare(Test::Class, a, wanted))
            }
            "frexp.mant" => code.lanewise([first], |code, [a]| code.float_in(mode, FloatFn::Significand, &[a])),
            "frexp.exp" => {
                let to_bits = call.int_bits(call.result)?;
                code.lanewise([first], |code, [a]| {
                    let exponent = code.float(FloatFn::Exponent, mode.latitude - Latitude::ZERO_SIGN, &[a]);
                    let exponent =
                        code.convert(Conversion::FloatToInt { signed: true }, Latitude::empty(), exponent, to_bits);
                    let (is_special, zero) = (
                        code.compare_with(Test::Class, a, (classes::NAN | classes::INFINITE).into()),
                        code.like(exponent, 0),
                    );
                    code.select(is_special, zero, exponent)
                })
            }
            "ldexp" => self.as_intrinsic(Intrinsic::Ldexp, call, &[first, call.ints_beside(1)?])?,
            "cvt.pkrtz" => {
                let both = self.concatenate(&call.floats::<2>()?);
                let latitude = mode.latitude & Latitude::DENORMALS | Latitude::TOWARD_ZERO;
                self.code.lanewise([both], |code, [a]| code.convert(Conversion::FloatToFloat, latitude, a, 16))
            }
            "cubeid" | "cubema" | "cubesc" | "cubetc" => {
                require(bits == 32)?;
                code.lanewise(call.floats()?, |code, point| code.cube_coordinate(mode, name, point))
            }
            _ => return Err(Refusal::NotListed),
        })
    }
}

impl Code<'_> {
    /// Zero times anything is +0, even times infinity or NaN.
    fn legacy_factors(&mut self, mode: FloatMode, factors: [Slot; 2]) -> [Slot; 2] {
        let zero = self.like(factors[0], 0);
        let [first, second] = factors.map(|factor| self.fcmp(mode, Oeq, factor, zero));
        let has_zero = self.binary(Binary::Or, first, second);
        factors.map(|factor| self.select(has_zero, zero, factor))
    }

    /// With a NaN among the three, it is the least of the others.
    fn median(&mut self, mode: FloatMode, [a, b, c]: [Slot; 3]) -> Slot {
        let [low, high] = [FloatFn::MinNum, FloatFn::MaxNum].map(|op| self.float_in(mode, op, &[a, b]));
        let [least, capped] = [low, high].map(|bound| self.float_in(mode, FloatFn::MinNum, &[bound, c]));
        let middle = self.float_in(mode, FloatFn::MaxNum, &[low, capped]);
        let [first, second] = [a, b].map(|other| self.compare(Test::Float(Uno), other, c));
        let has_nan = self.binary(Binary::Or, first, second);
        self.select(has_nan, least, middle)
    }

    /// What `name` gives of the face of a cube that a direction points at.
    fn cube_coordinate(&mut self, mode: FloatMode, name: &str, [x, y, z]: [Slot; 3]) -> Slot {
        let ([size_x, size_y, size_z], [minus_x, minus_y, minus_z]) =
            ([x, y, z].map(|it| self.absolute(it)), [x, y, z].map(|it| self.negated(it)));
        let faces = match name {
            "cubeid" => [0, 1, 2, 3, 4, 5].map(|face| self.constant(32, Format(32).encode(face.into()).into())),
            "cubema" => [x, x, y, y, z, z],
            "cubesc" => [minus_z, z, x, x, x, minus_x],
            _ => [minus_y, minus_y, z, minus_z, minus_y, minus_y],
        };
        let [along_x, along_y, along_z] = [(x, 0), (y, 2), (z, 4)].map(|(axis, face)| {
            let is_negative = self.compare_with(Test::Float(Olt), axis, 0);
            self.select(is_negative, faces[face + 1], faces[face])
        });
        let [over_x, over_y, y_over_x] =
            [(size_z, size_x), (size_z, size_y), (size_y, size_x)].map(|(a, b)| self.compare(Test::Float(Oge), a, b));
        let (is_z, flat) = (self.binary(Binary::And, over_x, over_y), self.select(y_over_x, along_y, along_x));
        let result = self.select(is_z, along_z, flat);
        if name == "cubema" {
            self.float_in(mode, FloatFn::Add, &[result, result])
        } else {
            self.passed_through(mode, result)
        }
    }
}
