//! LLVM's float, vector and memory intrinsics, and the way to all the others.

use passproof_ir::{FloatPredicate, IntPredicate, Intrinsic, Place};

use super::code::Code;
use super::float_mode::FloatMode;
use super::instruction::Operation;
use super::{Lowering, Result, shader_math};
use crate::primitive::{Binary, Conversion, FloatFn, Format, Test, classes};
use crate::program::{Damage, Latitude, Slot, Span, Ub};

impl Lowering<'_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, operation: Operation) -> Result<Span> {
        let data = operation.data;
        if data.notes.is_empty() || !self.is_llvm() {
            return self.bare_intrinsic(intrinsic, operation);
        }
        let mut args = super::call::Values::from_slice(operation.args);

        for (index, arg) in args.iter_mut().enumerate() {
            let place = Place::Param(index as u32);
            if !intrinsic.touches_memory() {
                *arg = self.with_attributes(data.notes, place, *arg);
            } else {
                *arg = self.with_access_attributes(data.notes, place, *arg);
            }
        }
        let result = self.bare_intrinsic(intrinsic, Operation { args: &args, ..operation })?;
        let result = self.with_attributes(data.notes, Place::Return, result);
        self.with_metadata(data.notes, result)
    }

    /// The meaning of an intrinsic, whatever attributes its call has.
    pub(super) fn bare_intrinsic(&mut self, intrinsic: Intrinsic, operation: Operation) -> Result<Span> {
        use Intrinsic::*;
        if let Some(result) = shader_math::lower(self, intrinsic, operation)? {
            return Ok(result);
        }
        if let Some(result) = self.integer_intrinsic(intrinsic, operation) {
            return Ok(result);
        }
        let args = operation.args;
        Ok(match (intrinsic, float_function(intrinsic)) {
            (_, Some(op)) if args.len() == 1 => self.float_lanewise::<1>(op, operation),
            (_, Some(op)) if args.len() == 2 => self.float_lanewise::<2>(op, operation),
            (_, Some(op)) => self.float_lanewise::<3>(op, operation),
            (MemCpy | MemMove | MemSet, _) => self.bulk(intrinsic, operation)?,
            (MaskedLoad | MaskedStore | MaskedGather | MaskedScatter, _) => self.masked(intrinsic, operation)?,
            (LifetimeStart | LifetimeEnd, _) => {
                if let Some(object) = self.code.scalar(args[args.len() - 1], 0).object {
                    self.code.set_alive(object, intrinsic == LifetimeStart);
                }
                Span::default()
            }
            (Assume, _) => {
                self.code.require(Ub::Assumption, self.code.scalar(args[0], 0).bits);
                Span::default()
            }
            (Expect, _) => args[0],
            (Reverse, _) => self.code.build(args[0].len(), |code, lane| code.scalar(args[0], args[0].len() - 1 - lane)),
            (
                ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor | ReduceSMin | ReduceSMax | ReduceUMin
                | ReduceUMax,
                _,
            ) => self.reduce(args[0], |code, a, b| match intrinsic {
                ReduceAdd => code.binary(Binary::Add, a, b),
                ReduceMul => code.binary(Binary::Mul, a, b),
                ReduceAnd => code.binary(Binary::And, a, b),
                ReduceOr => code.binary(Binary::Or, a, b),
                ReduceXor => code.binary(Binary::Xor, a, b),
                ReduceSMin => code.first_if(IntPredicate::Slt, a, b),
                ReduceSMax => code.first_if(IntPredicate::Sgt, a, b),
                ReduceUMin => code.first_if(IntPredicate::Ult, a, b),
                _ => code.first_if(IntPredicate::Ugt, a, b),
            }),
            _ => self.float_intrinsic(intrinsic, operation)?,
        })
    }

    /// Combines the leaves of `value` from first to last.
    pub(super) fn reduce(&mut self, value: Span, mut combine: impl FnMut(&mut Code, Slot, Slot) -> Slot) -> Span {
        let result = self.code.slots(value).into_iter().reduce(|a, b| combine(&mut self.code, a, b));
        self.code.value(result)
    }

    fn float_intrinsic(&mut self, intrinsic: Intrinsic, operation: Operation) -> Result<Span> {
        use Intrinsic::*;
        let (args, mut mode) = (operation.args, self.mode_of(operation));
        Ok(match intrinsic {
            FAbs => self.code.lanewise([args[0]], |code, [a]| {
                let absolute = code.absolute(a);
                code.passed_through(mode, absolute)
            }),
            CopySign => self.code.lanewise([args[0], args[1]], |code, [a, b]| {
                let (magnitude, b) = (code.absolute(a), code.passed_through(mode, b));
                let sign = code.binary_with(Binary::And, b, Format(code.width(b)).sign().into());
                let result = code.binary(Binary::Or, magnitude, sign);
                code.passed_through(mode, result)
            }),
            FMulAdd => {
                mode.latitude.set(Latitude::CONTRACT, self.options.floats == super::Floats::Target);
                self.code.lanewise([args[0], args[1], args[2]], |code, slots| code.float_in(mode, FloatFn::Fma, &slots))
            }
            IsFpClass => {
                let wanted = self.module.bits_of(operation.operands[1]).unwrap_or(0);
                self.code.lanewise([args[0]], |code, [a]| code.compare_with(Test::Class, a, wanted))
            }
            MinimumNum | MaximumNum => {
                let op = if intrinsic == MinimumNum { FloatFn::Minimum } else { FloatFn::Maximum };
                self.code.lanewise([args[0], args[1]], |code, operands| code.preferring_numbers(mode, op, operands))
            }
            FpToSiSat | FpToUiSat => {
                let (conversion, bits) =
                    (Conversion::FloatToInt { signed: intrinsic == FpToSiSat }, self.bits(operation.data.ty));
                self.code.lanewise([args[0]], |code, [a]| code.convert(conversion, Latitude::empty(), a, bits))
            }
            Ldexp => self.code.lanewise([args[0], args[1]], |code, [a, exponent]| code.ldexp(mode, a, exponent)),
            Powi => {
                // The order of the multiplications is open, so only exact results are sure.
                mode.latitude |= Latitude::REGROUP;
                self.code.lanewise([args[0], args[1]], |code, [a, exponent]| {
                    let exponent = code.convert(
                        Conversion::IntToFloat { signed: true },
                        Latitude::REGROUP,
                        exponent,
                        code.width(a),
                    );
                    code.float_in(mode, FloatFn::Pow, &[a, exponent])
                })
            }
            Frexp => {
                let exponent_bits =
                    self.module.types.members(operation.data.ty).get(1).map_or(32, |member| self.bits(member.ty));
                self.frexp(mode, args[0], exponent_bits)
            }
            Modf => self.modf(mode, args[0]),
            ReduceFAdd | ReduceFMul => {
                let op = if intrinsic == ReduceFAdd { FloatFn::Add } else { FloatFn::Mul };
                let terms = self.concatenate(args);
                self.reduce(terms, |code, a, b| code.float_in(mode, op, &[a, b]))
            }
            ReduceFMin | ReduceFMax | ReduceFMinimum | ReduceFMaximum => {
                let op = match intrinsic {
                    ReduceFMin => FloatFn::MinNum,
                    ReduceFMax => FloatFn::MaxNum,
                    ReduceFMinimum => FloatFn::Minimum,
                    _ => FloatFn::Maximum,
                };
                // Repeating a lane changes nothing, and gives a vector of one lane its flags.
                let terms = self.concatenate(&[args[0].part(0, 1), args[0]]);
                self.reduce(terms, |code, a, b| code.float_in(mode, op, &[a, b]))
            }
            _ => return super::unsupported(intrinsic.name()),
        })
    }

    /// The significands of `value`, then its exponents as integers of `exponent_bits` bits.
    pub(super) fn frexp(&mut self, mode: FloatMode, value: Span, exponent_bits: u8) -> Span {
        let significands = self.code.lanewise([value], |code, [a]| code.float_in(mode, FloatFn::Significand, &[a]));
        let exponents = self.code.lanewise([value], |code, [a]| {
            let exponent = code.float(FloatFn::Exponent, mode.latitude - Latitude::ZERO_SIGN, &[a]);
            let exponent =
                code.convert(Conversion::FloatToInt { signed: true }, Latitude::empty(), exponent, exponent_bits);
            code.damage_if_constant(
                Damage::Unspecified,
                exponent,
                Test::Class,
                a,
                (classes::NAN | classes::INFINITE).into(),
            )
        });
        self.concatenate(&[significands, exponents])
    }

    /// The fractional parts of `value`, then its whole parts.
    pub(super) fn modf(&mut self, mode: FloatMode, value: Span) -> Span {
        let wholes = self.code.lanewise([value], |code, [a]| code.float_in(mode, FloatFn::Trunc, &[a]));
        let exact = FloatMode { latitude: mode.latitude - Latitude::REGROUP, ..mode };
        let fractions = self.code.lanewise([value, wholes], |code, [a, whole]| {
            // A whole number leaves a zero of its own sign, and so does an infinity.
            let is_whole = code.compare(Test::Float(FloatPredicate::Oeq), a, whole);
            let zero = code.binary_with(Binary::And, a, Format(code.width(a)).sign().into());
            let difference = code.float_in(exact, FloatFn::Sub, &[a, whole]);
            let fraction = code.select(is_whole, zero, difference);
            code.passed_through(mode, fraction)
        });
        self.concatenate(&[fractions, wholes])
    }
}

impl Code<'_> {
    /// `a` times two to the power of the signed integer `exponent`.
    pub fn ldexp(&mut self, mode: FloatMode, a: Slot, exponent: Slot) -> Slot {
        // Exponents that round, or become infinite, are far past the point where the result stops changing.
        let exponent =
            self.convert(Conversion::IntToFloat { signed: true }, Latitude::empty(), exponent, self.width(a));
        let result = self.float(FloatFn::Scale, mode.latitude, &[a, exponent]);
        self.excluding(mode, result, &[a, result])
    }
}

/// The primitive that an intrinsic is, on all its operands.
fn float_function(intrinsic: Intrinsic) -> Option<FloatFn> {
    macro_rules! same_names {
        ($($name:ident)*) => {
            match intrinsic {
                $(Intrinsic::$name => Some(FloatFn::$name),)*
                Intrinsic::Rint | Intrinsic::NearbyInt => Some(FloatFn::RoundEven),
                Intrinsic::Canonicalize => Some(FloatFn::Canonical),
                _ => None,
            }
        };
    }
    same_names!(Sqrt Fma Floor Ceil Trunc Round RoundEven MinNum MaxNum Minimum Maximum Sin Cos Tan Asin Acos Atan Atan2
        Sinh Cosh Tanh Asinh Acosh Atanh Exp Exp2 Exp10 Log Log2 Log10 Pow)
}
