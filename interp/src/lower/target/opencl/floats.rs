//! OpenCL's functions of floats: its maths, common, geometric and relational functions.

use passproof_ir::FloatPredicate::{self, *};
use passproof_ir::{Access, Intrinsic};

use crate::interface::Class;
use crate::lower::Lowering;
use crate::lower::code::Code;
use crate::lower::float_mode::FloatMode;
use crate::lower::opaque::Operands;
use crate::lower::target::call::{Call, Decoded, Refusal, require};
use crate::primitive::{Binary, Conversion, FloatFn, Format, Test, classes};
use crate::program::{Latitude, Opaque, Operand, Slot, Span};

/// Those with no primitive. Each is the same unknown function of its lanes in every spelling.
const UNKNOWN: &str = "acospi asinpi atanpi atan2pi cbrt cospi erf erfc expm1 hypot lgamma log1p logb nextafter remainder sinpi \
    tanpi tgamma";
const FORMULAS: &str =
    "fabs copysign ldexp fmod fdim mad rsqrt powr pown rootn sincos fract modf frexp maxmag minmag recip divide";

/// Without the prefix that lets it be less precise.
fn precise_form(word: &str) -> &str {
    ["native_", "half_", "fast_"].iter().find_map(|prefix| word.strip_prefix(prefix)).unwrap_or(word)
}

pub(super) fn is_listed(word: &str) -> bool {
    let word = precise_form(word);
    primitive(word).is_some() || UNKNOWN.split(' ').chain(FORMULAS.split(' ')).any(|known| known == word)
}

fn primitive(word: &str) -> Option<FloatFn> {
    macro_rules! table {
        ($($word:pat => $op:ident),*) => { match word { $($word => Some(FloatFn::$op),)* _ => None } };
    }
    table!("acos" => Acos, "acosh" => Acosh, "asin" => Asin, "asinh" => Asinh, "atan" => Atan, "atan2" => Atan2, "atanh" => Atanh,
        "ceil" => Ceil, "cos" => Cos, "cosh" => Cosh, "exp" => Exp, "exp2" => Exp2, "exp10" => Exp10, "floor" => Floor,
        "fma" | "mad" => Fma, "fmax" | "max" => MaxNum, "fmin" | "min" => MinNum, "fmod" => Rem, "log" => Log, "log2" => Log2,
        "log10" => Log10, "pow" => Pow, "rint" => RoundEven, "round" => Round, "sin" => Sin, "sinh" => Sinh, "sqrt" => Sqrt,
        "tan" => Tan, "tanh" => Tanh, "trunc" => Trunc, "divide" => Div)
}

/// What a relational function tests of its one or two operands.
fn relation(word: &str) -> Option<(Test, u16)> {
    let compares = |predicate: FloatPredicate| Some((Test::Float(predicate), 0));
    match word {
        "isnan" => Some((Test::Class, classes::NAN)),
        "isinf" => Some((Test::Class, classes::INFINITE)),
        "isfinite" => Some((Test::Class, classes::NORMAL | classes::DENORMAL | classes::ZERO)),
        "isnormal" => Some((Test::Class, classes::NORMAL)),
        "signbit" => Some((Test::Slt, 0)),
        "isequal" => compares(Oeq),
        "isnotequal" => compares(Une),
        "isgreater" => compares(Ogt),
        "isgreaterequal" => compares(Oge),
        "isless" => compares(Olt),
        "islessequal" => compares(Ole),
        "islessgreater" => compares(One),
        "isordered" => compares(Ord),
        "isunordered" => compares(Uno),
        _ => None,
    }
}

impl Lowering<'_> {
    pub(in crate::lower) fn opencl_float(&mut self, given: &str, call: &Call) -> Decoded<Span> {
        let (word, bits) = (precise_form(given), call.float_bits(call.ty(0)?)?);
        let mut mode = self.mode_of(call.operation);
        if !self.is_llvm() {
            mode = mode.without(Latitude::CONTRACT);
        }
        // In LLVM IR the call's own metadata says how precise a root is.
        if word != given || word == "sqrt" && bits == 32 && !self.is_llvm() {
            mode = mode.with(Latitude::APPROXIMATE);
        }
        if word == "mad" {
            mode = mode.with(Latitude::CONTRACT);
        }
        let code = &mut self.code;
        Ok(match (word, primitive(word)) {
            (_, Some(op)) if op.arity() == 1 => {
                code.lanewise(call.floats::<1>()?, |code, it| code.float_in(mode, op, &it))
            }
            (_, Some(op)) if op.arity() == 2 => {
                code.lanewise(call.floats::<2>()?, |code, it| code.float_in(mode, op, &it))
            }
            (_, Some(op)) => code.lanewise(call.floats::<3>()?, |code, it| code.float_in(mode, op, &it)),
            ("recip", _) => code.lanewise(call.floats()?, |code, [a]| code.reciprocal(mode, a)),
            ("rsqrt", _) => code.lanewise(call.floats()?, |code, [a]| code.reciprocal_root(mode, a)),
            ("powr", _) => code.lanewise(call.floats()?, |code, [a, b]| code.positive_power(mode, a, b)),
            ("pown" | "rootn", _) => code.lanewise([call.value(0)?, call.ints_beside(1)?], |code, [a, count]| {
                code.whole_power(mode, a, count, word == "rootn")
            }),
            ("fdim", _) => code.lanewise(call.floats()?, |code, [a, b]| {
                let (is_below, zero) = (code.fcmp(mode, Ole, a, b), code.like(a, 0));
                let difference = code.float_in(mode, FloatFn::Sub, &[a, b]);
                code.select(is_below, zero, difference)
            }),
            ("maxmag" | "minmag", _) => {
                code.lanewise(call.floats()?, |code, operands| code.by_magnitude(mode, word == "maxmag", operands))
            }
            ("clamp", _) => code.lanewise(call.floats()?, |code, [a, least, most]| {
                let raised = code.float_in(mode, FloatFn::MaxNum, &[a, least]);
                code.float_in(mode, FloatFn::MinNum, &[raised, most])
            }),
            ("sincos" | "fract" | "modf" | "frexp", _) => self.with_second_result(word, mode, call)?,
            _ if let Some((test, classes)) = relation(word) => self.relational(test, classes, mode, call)?,
            _ if UNKNOWN.split(' ').any(|known| known == word) => self.unknown_function(word, call)?,
            _ => self.shader_function(word, call)?,
        })
    }

    /// The functions that the IR has as intrinsics.
    fn shader_function(&mut self, word: &str, call: &Call) -> Decoded<Span> {
        use Intrinsic::*;
        let (intrinsic, args): (_, &[Span]) = match word {
            "fabs" => (FAbs, &call.floats::<1>()?),
            "sign" => (FSign, &call.floats::<1>()?),
            "degrees" => (Degrees, &call.floats::<1>()?),
            "radians" => (Radians, &call.floats::<1>()?),
            "length" => (Length, &call.floats::<1>()?),
            "normalize" => (Normalize, &call.floats::<1>()?),
            "copysign" => (CopySign, &call.floats::<2>()?),
            "step" => (Step, &call.floats::<2>()?),
            "dot" => (Dot, &call.floats::<2>()?),
            "distance" => (Distance, &call.floats::<2>()?),
            "mix" => (Mix, &call.floats::<3>()?),
            "smoothstep" => (SmoothStep, &call.floats::<3>()?),
            "ldexp" => (Ldexp, &[call.value(0)?, call.ints_beside(1)?]),
            "cross" => {
                let operands = call.floats::<2>()?;
                require(operands.iter().all(|operand| operand.len() >= 3))?;
                let product = self.as_intrinsic(Cross, call, &operands.map(|operand| operand.part(0, 3)))?;
                let fourth = (operands[0].len() == 4).then(|| self.code.like(self.code.scalar(product, 0).bits, 0));
                let fourth = self.code.value(fourth);
                return Ok(self.concatenate(&[product, fourth]));
            }
            _ => return Err(Refusal::NotListed),
        };
        self.as_intrinsic(intrinsic, call, args)
    }

    /// True is one in a scalar, and all ones in a vector.
    fn relational(&mut self, test: Test, classes: u16, mode: FloatMode, call: &Call) -> Decoded<Span> {
        let bits = call.int_bits(call.result)?;
        let truths = match test {
            Test::Float(predicate) => {
                self.code.lanewise(call.floats()?, |code, [a, b]| code.fcmp(mode, predicate, a, b))
            }
            _ => self.code.lanewise(call.floats()?, |code, [a]| code.compare_with(test, a, classes.into())),
        };
        Ok(self.code.lanewise([truths], |code, [truth]| code.resize(truths.len() > 1, truth, bits)))
    }

    fn unknown_function(&mut self, word: &str, call: &Call) -> Decoded<Span> {
        let args = if call.len() == 2 { &call.floats::<2>()?[..] } else { &call.floats::<1>()?[..] };
        let (bits, mut results) = (call.float_bits(call.ty(0)?)?, crate::lower::subgroup::Slots::new());
        for lane in 0..call.like_result(0)?.len() {
            let operands: Operands =
                args.iter().map(|&arg| Operand::plain(self.code.broadcast(arg, lane), Class::Float)).collect();
            results.push(self.code.slot(bits));
            let result = Operand::plain(results[lane].into(), Class::Float);
            self.emit_opaque(&format!("OpenCL's {word} in {bits} bits"), Opaque::UNKNOWN, &operands, &[result]);
        }
        Ok(self.code.value(results))
    }

    /// A function that stores its second result through its second operand.
    fn with_second_result(&mut self, word: &str, mode: FloatMode, call: &Call) -> Decoded<Span> {
        let (value, types) = (call.like_result(0)?, &self.module.types);
        let lane_type = if word == "frexp" { passproof_ir::Type::I32 } else { types.scalar(call.result) };
        let (start, manner) = self.access_through(call, 1, lane_type, Access::WRITE)?;
        let each = |this: &mut Self, op| this.code.lanewise([value], |code, [a]| code.float_in(mode, op, &[a]));
        let both = match word {
            "frexp" => self.frexp(mode, value, 32),
            "modf" => self.modf(mode, value),
            "sincos" => {
                let both = [FloatFn::Sin, FloatFn::Cos].map(|op| each(self, op));
                self.concatenate(&both)
            }
            _ => {
                let fractions = self.code.lanewise([value], |code, [a]| {
                    let is_infinite = code.compare_with(Test::Class, a, classes::INFINITE.into());
                    let (zero, fraction) =
                        (code.binary_with(Binary::And, a, Format(code.width(a)).sign().into()), code.fraction(mode, a));
                    code.select(is_infinite, zero, fraction)
                });
                let wholes = each(self, FloatFn::Floor);
                self.concatenate(&[fractions, wholes])
            }
        };
        for lane in 0..value.len() {
            let place = self.moved_by(start, lane as u64 * types.size(lane_type));
            self.write(lane_type, place, both.part(value.len() + lane, 1), manner);
        }
        Ok(both.part(0, value.len()))
    }
}

impl Code<'_> {
    /// `value`, or a NaN where `condition` is set.
    fn nan_if(&mut self, mode: FloatMode, condition: Slot, value: Slot) -> Slot {
        let nan = self.float_like(value, f64::NAN);
        let nan = self.float_in(mode, FloatFn::Canonical, &[nan]);
        self.select(condition, nan, value)
    }

    /// `powr` is `exp2(b * log2(a))`, and so NaN wherever that product is.
    fn positive_power(&mut self, mode: FloatMode, a: Slot, b: Slot) -> Slot {
        let (base, one) = (self.absolute(a), self.float_like(a, 1.0));
        let power = self.float_in(mode, FloatFn::Pow, &[base, b]);
        let mut is = |value, wanted: u16| self.compare_with(Test::Class, value, wanted.into());
        let (is_extreme, is_zero, is_infinite) =
            (is(a, classes::ZERO | classes::INFINITE), is(b, classes::ZERO), is(b, classes::INFINITE));
        let is_one = self.compare(Test::Float(Oeq), a, one);
        let reasons = [
            self.binary(Binary::And, is_extreme, is_zero),
            self.binary(Binary::And, is_one, is_infinite),
            self.compare_with(Test::Float(Olt), a, 0),
            self.compare(Test::Float(Uno), a, b),
        ];
        let is_nan = reasons.into_iter().reduce(|any, reason| self.binary(Binary::Or, any, reason)).unwrap_or(is_one);
        self.nan_if(mode, is_nan, power)
    }

    /// `a` to the power of the integer `count`, or if `is_root`, of one over it.
    fn whole_power(&mut self, mode: FloatMode, a: Slot, count: Slot, is_root: bool) -> Slot {
        let (bits, base) = (self.width(a), self.absolute(a));
        // The exponent stands for the exact one, which lies between its roundings.
        let mut exponent = self.convert(Conversion::IntToFloat { signed: true }, Latitude::ROUNDING, count, bits);
        if is_root {
            let one = self.float_like(a, 1.0);
            exponent = self.float(FloatFn::Div, Latitude::ROUNDING, &[one, exponent]);
        }
        let (power, is_odd) =
            (self.float(FloatFn::Pow, mode.latitude, &[base, exponent]), self.resize(false, count, 1));
        let (sign, zero) = (self.binary_with(Binary::And, a, Format(bits).sign().into()), self.like(a, 0));
        let sign = self.select(is_odd, sign, zero);
        let mut result = self.binary(Binary::Xor, power, sign);
        if is_root {
            let (is_negative, is_even) =
                (self.compare(Test::Float(Olt), a, zero), self.binary_with(Binary::Xor, is_odd, 1));
            let (is_complex, is_zeroth) =
                (self.binary(Binary::And, is_negative, is_even), self.compare_with(Test::Eq, count, 0));
            let is_nan = self.binary(Binary::Or, is_complex, is_zeroth);
            result = self.nan_if(mode, is_nan, result);
        }
        self.excluding(mode, result, &[a, result])
    }

    fn by_magnitude(&mut self, mode: FloatMode, wants_greater: bool, [a, b]: [Slot; 2]) -> Slot {
        let (op, predicate) = if wants_greater { (FloatFn::MaxNum, Ogt) } else { (FloatFn::MinNum, Olt) };
        let ([first, second], tie) = ([a, b].map(|it| self.absolute(it)), self.float_in(mode, op, &[a, b]));
        let (first_wins, second_wins) =
            (self.fcmp(mode, predicate, first, second), self.fcmp(mode, predicate, second, first));
        let otherwise = self.select(second_wins, b, tie);
        self.select(first_wins, a, otherwise)
    }
}
