//! PTX's float instructions. A name is an operation and its modifiers, as in `add.rz.ftz.sat.f`.

use passproof_ir::FloatPredicate::Ogt;

use crate::lower::Lowering;
use crate::lower::code::Code;
use crate::lower::float_mode::FloatMode;
use crate::lower::target::call::{Call, Decoded, Refusal, listed, require};
use crate::primitive::{Binary, Conversion, FloatFn, Format, Test, Word, classes};
use crate::program::{Latitude, Slot, Span};

const FLUSHES: Latitude = Latitude::FLUSH_OPERANDS.union(Latitude::FLUSH_RESULT);

#[derive(Clone, Copy, Default)]
struct Modifiers {
    /// The direction of rounding, and whether it is approximate.
    latitude: Latitude,
    flushes: bool,
    /// To the range from zero to one.
    saturates: bool,
    rectifies: bool,
    propagates_nan: bool,
    /// It compares magnitudes, and multiplies the signs.
    multiplies_signs: bool,
}

impl Modifiers {
    fn parse<'w>(words: impl Iterator<Item = &'w str>) -> Decoded<Modifiers> {
        let mut all = Modifiers::default();
        for word in words {
            match word {
                "rn" | "abs" | "f" | "d" | "f16x2" => {}
                "rz" => all.latitude |= Latitude::TOWARD_ZERO,
                "rp" => all.latitude |= Latitude::ROUND_UP,
                "rm" => all.latitude |= Latitude::ROUND_DOWN,
                "approx" | "full" => all.latitude |= Latitude::APPROXIMATE,
                "ftz" => all.flushes = true,
                "sat" => all.saturates = true,
                "relu" => all.rectifies = true,
                "nan" => all.propagates_nan = true,
                "xorsign" => all.multiplies_signs = true,
                _ => return Err(Refusal::NotListed),
            }
        }
        Ok(all)
    }
}

fn primitive(name: &str) -> Option<FloatFn> {
    use FloatFn::*;
    Some(match name {
        "add" => Add,
        "mul" => Mul,
        "div" => Div,
        "fma" => Fma,
        "sqrt" => Sqrt,
        "floor" => Floor,
        "ceil" => Ceil,
        "trunc" => Trunc,
        "round" => RoundEven,
        "ex2" => Exp2,
        "lg2" => Log2,
        "sin" => Sin,
        "cos" => Cos,
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn nvvm_float(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        let mut words = name.split('.');
        let (op, modifiers) = (listed(words.next())?, Modifiers::parse(words)?);
        let mut mode = self.float_mode(call.operation.data, self.code.width(self.code.scalar(call.value(0)?, 0).bits));
        // It flushes as its name says, whatever its function does. If both do, it is one of the function's own operations.
        if name != "sqrt.f" && !(modifiers.flushes && mode.latitude.contains(Latitude::FLUSH_OPERANDS)) {
            mode = mode.without(Latitude::DENORMALS | FLUSHES).with(if modifiers.flushes {
                FLUSHES
            } else {
                Latitude::empty()
            });
        }
        let mode = mode.with(modifiers.latitude);
        let code = &mut self.code;
        let result = match (op, primitive(op)) {
            (_, Some(op)) if op.arity() == 1 => {
                code.lanewise(call.floats::<1>()?, |code, it| code.float_in(mode, op, &it))
            }
            (_, Some(op)) if op.arity() == 2 => {
                code.lanewise(call.floats::<2>()?, |code, it| code.float_in(mode, op, &it))
            }
            (_, Some(op)) => code.lanewise(call.floats::<3>()?, |code, it| code.float_in(mode, op, &it)),
            ("rcp", _) => code.lanewise(call.floats()?, |code, [a]| code.reciprocal(mode, a)),
            ("rsqrt", _) => code.lanewise(call.floats()?, |code, [a]| code.reciprocal_root(mode, a)),
            ("fmin" | "fmax", _) => {
                let op = if op == "fmin" { FloatFn::Minimum } else { FloatFn::Maximum };
                code.lanewise(call.floats()?, |code, operands| code.extreme(mode, op, modifiers, operands))
            }
            ("fabs" | "neg" | "saturate", _) => code.lanewise(call.floats()?, |code, [a]| {
                let a = code.float_in(mode, FloatFn::Canonical, &[a]);
                match op {
                    "fabs" => code.absolute(a),
                    "neg" => code.negated(a),
                    _ => code.within_unit(a),
                }
            }),
            _ => return self.nvvm_conversion(op, mode, call),
        };
        Ok(self.code.lanewise([result], |code, [a]| match modifiers {
            Modifiers { saturates: true, .. } => code.within_unit(a),
            Modifiers { rectifies: true, .. } => {
                let zero = code.like(a, 0);
                code.float_in(mode, FloatFn::Maximum, &[a, zero])
            }
            _ => a,
        }))
    }

    /// `name` is the two types, as in `f2ull`.
    fn nvvm_conversion(&mut self, name: &str, mode: FloatMode, call: &Call) -> Decoded<Span> {
        let ((from, to), value) = (listed(name.split_once('2'))?, call.value(0)?);
        let (is_int, is_float) = (|it| matches!(it, "i" | "ui" | "ll" | "ull"), |it| matches!(it, "f" | "d"));
        require((is_int(from) || is_float(from)) && (is_float(to) || is_int(to) && is_float(from)))?;
        if is_float(to) {
            let conversion = match call.ints::<1>() {
                Ok(_) if is_int(from) => Conversion::IntToFloat { signed: !from.starts_with('u') },
                _ => call.floats::<1>().map(|_| Conversion::FloatToFloat)?,
            };
            let bits = call.float_bits(call.result)?;
            return Ok(self.code.lanewise([value], |code, [a]| code.convert(conversion, mode.latitude, a, bits)));
        }
        let (bits, conversion) = (call.int_bits(call.result)?, Conversion::FloatToInt { signed: !to.starts_with('u') });
        Ok(self.code.lanewise(call.floats()?, |code, [a]| {
            let whole = code.rounded_whole(mode.without(Latitude::TOWARD_ZERO), mode.latitude, a);
            let number = code.convert(conversion, Latitude::empty(), whole, bits);
            // NaN gives zero only between types of 32 bits.
            let of_nan = code.constant(bits, if bits == 32 && from == "f" { 0 } else { u128::sign(bits) });
            let is_nan = code.compare_with(Test::Class, a, classes::NAN.into());
            code.select(is_nan, of_nan, number)
        }))
    }
}

impl Code<'_> {
    /// The nearest number from +0 to 1, and +0 for NaN.
    fn within_unit(&mut self, a: Slot) -> Slot {
        let [zero, one] = [0.0, 1.0].map(|bound| self.float_like(a, bound));
        let [is_positive, is_large] = [zero, one].map(|bound| self.compare(Test::Float(Ogt), a, bound));
        let capped = self.select(is_large, one, a);
        self.select(is_positive, capped, zero)
    }

    fn extreme(&mut self, mode: FloatMode, op: FloatFn, modifiers: Modifiers, given: [Slot; 2]) -> Slot {
        let operands = given.map(|a| if modifiers.multiplies_signs { self.absolute(a) } else { a });
        let result = if modifiers.propagates_nan {
            self.float_in(mode, op, &operands)
        } else {
            self.preferring_numbers(mode, op, operands)
        };
        if !modifiers.multiplies_signs {
            return result;
        }
        let signs = self.binary(Binary::Xor, given[0], given[1]);
        let sign = self.binary_with(Binary::And, signs, Format(self.width(signs)).sign().into());
        self.binary(Binary::Xor, result, sign)
    }
}
