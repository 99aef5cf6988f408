//! Floats in fewer bits: packing, unpacking and quantizing.

use passproof_ir::FloatPredicate::{Olt, Ugt};
use passproof_ir::{IntPredicate, Intrinsic};

use super::formula::Formula;
use crate::lower::Lowering;
use crate::lower::instruction::Operation;
use crate::primitive::{Binary, Conversion, FloatFn, Format, Test, Word, classes};
use crate::program::{Damage, Latitude, Slot, Span};

const LEAST_NORMAL_HALF: f64 = 1.0 / 16384.0;
const LEAST_HALF: f64 = LEAST_NORMAL_HALF / 1024.0;
const GREATEST_HALF: f64 = 65504.0;
/// The bits of a single's fraction that a half lacks.
const DROPPED_BITS: u128 = 0x1fff;

/// A fixed-point number in [0, 1], or if it is signed in [-1, 1].
#[derive(Clone, Copy)]
struct Normalised {
    bits: u8,
    signed: bool,
}

impl Normalised {
    /// The integer that stands for 1.
    fn unit(self) -> u128 {
        u128::mask(self.bits - u8::from(self.signed))
    }
}

impl Lowering<'_> {
    pub(super) fn packing(&mut self, intrinsic: Intrinsic, operation: Operation) -> Option<Span> {
        use Intrinsic::*;
        let value = operation.args[0];
        let format = Normalised {
            bits: if matches!(intrinsic, PackSnorm4x8 | PackUnorm4x8 | UnpackSnorm4x8 | UnpackUnorm4x8) {
                8
            } else {
                16
            },
            signed: matches!(intrinsic, PackSnorm4x8 | PackSnorm2x16 | UnpackSnorm4x8 | UnpackSnorm2x16),
        };
        Some(match intrinsic {
            PackSnorm4x8 | PackUnorm4x8 | PackSnorm2x16 | PackUnorm2x16 => {
                let fields =
                    self.formula(operation).lanewise(&[value], |formula, [a]| formula.fixed_point_field(a, format));
                self.bitcast(fields, 32)
            }
            UnpackSnorm4x8 | UnpackUnorm4x8 | UnpackSnorm2x16 | UnpackUnorm2x16 => {
                let fields = self.bitcast(value, format.bits);
                self.formula(operation).lanewise(&[fields], |formula, [a]| formula.fixed_point_value(a, format))
            }
            PackHalf2x16 => {
                let halves = self.convert_halves(operation, value, 16);
                self.bitcast(halves, 32)
            }
            UnpackHalf2x16 => {
                let halves = self.bitcast(value, 16);
                self.convert_halves(operation, halves, 32)
            }
            PackDouble2x32 => {
                let double = self.bitcast(value, 64);
                self.formula_at(operation, 64).lanewise(&[double], |formula, [a]| {
                    let result = formula.code.passed_through(formula.mode, a);
                    formula.code.damage_if_constant(
                        Damage::Unspecified,
                        result,
                        Test::Class,
                        a,
                        (classes::NAN | classes::INFINITE).into(),
                    )
                })
            }
            UnpackDouble2x32 => {
                let double = self
                    .formula(operation)
                    .lanewise(&[value], |formula, [a]| formula.code.passed_through(formula.mode, a));
                self.bitcast(double, 32)
            }
            QuantizeToF16 => self.formula(operation).lanewise(&[value], |formula, [a]| formula.quantize(a)),
            _ => return None,
        })
    }

    /// Between singles and halves. The direction of rounding is open whatever the execution modes say.
    fn convert_halves(&mut self, operation: Operation, value: Span, to_bits: u8) -> Span {
        let of_halves = self.formula_at(operation, 16).mode.latitude;
        let mut formula = self.formula_at(operation, 32);
        formula.permit(of_halves | Latitude::REGROUP);
        formula.lanewise(&[value], |formula, [a]| {
            formula.code.convert(Conversion::FloatToFloat, formula.mode.latitude, a, to_bits)
        })
    }
}

impl Formula<'_, '_> {
    fn fixed_point_field(&mut self, a: Slot, format: Normalised) -> Slot {
        let least = if format.signed { -1.0 } else { 0.0 };
        let [least, most, unit] = [least, 1.0, format.unit() as f64].map(|number| self.code.float_like(a, number));
        let clamped = self.clamp(a, least, most);
        let scaled = self.exactly(FloatFn::Mul, &[clamped, unit]);
        let scaled = self.code.as_operand(self.mode, scaled);
        // The product may be rounded either way, which is by less than this.
        let whole = self.round_either_way(scaled, if self.is_strict { 0.0 } else { 1.0 / 128.0 });
        let field =
            self.code.convert(Conversion::FloatToInt { signed: format.signed }, Latitude::empty(), whole, format.bits);
        self.code.damage_if_constant(Damage::Unspecified, field, Test::Class, a, classes::NAN.into())
    }

    fn fixed_point_value(&mut self, mut field: Slot, format: Normalised) -> Slot {
        if format.signed {
            let least = self.code.like(field, format.unit().wrapping_neg());
            field = self.code.first_if(IntPredicate::Sgt, field, least);
        }
        let whole = self.code.convert(Conversion::IntToFloat { signed: format.signed }, Latitude::empty(), field, 32);
        let unit = self.code.float_like(whole, format.unit() as f64);
        self.roughly(FloatFn::Div, &[whole, unit])
    }

    /// The single that `a` is as a half. What would be a denormal half must become zero.
    fn quantize(&mut self, a: Slot) -> Slot {
        if self.is_strict {
            let convert = |a, bits| self.code.convert(Conversion::FloatToFloat, Latitude::empty(), a, bits);
            let rounded = [16, 32].into_iter().fold(a, convert);
            return self.zero_if_tiny(rounded, rounded);
        }
        let rounded = self.either_neighbour(a);
        let result = self.zero_if_tiny(a, rounded);
        // Just below the least normal half, rounding up may reach it.
        let (magnitude, middle) =
            (self.code.absolute(a), self.code.float_like(a, LEAST_NORMAL_HALF - LEAST_HALF / 2.0));
        let gap = self.exactly(FloatFn::Sub, &[magnitude, middle]);
        let gap = self.code.absolute(gap);
        let result = self.undefined_at(result, gap, Olt, LEAST_HALF / 2.0);
        self.undefined_at(result, magnitude, Ugt, GREATEST_HALF)
    }

    /// `rounded`, or a zero where `a` is too small for a normal half. A zero's sign is the only freedom that it adds.
    fn zero_if_tiny(&mut self, a: Slot, rounded: Slot) -> Slot {
        let (magnitude, sign) =
            (self.code.absolute(a), self.code.binary_with(Binary::And, a, Format(32).sign().into()));
        let is_tiny = self.code.compare_with(Test::Float(Olt), magnitude, Format(32).encode(LEAST_NORMAL_HALF).into());
        let zero = self.code.passed_through(self.mode, sign);
        self.code.select(is_tiny, zero, rounded)
    }

    /// `a` with a half's precision, rounded up or down.
    fn either_neighbour(&mut self, a: Slot) -> Slot {
        let raised = self.code.binary_with(Binary::Add, a, DROPPED_BITS);
        let [down, up] = [a, raised].map(|bits| self.code.binary_with(Binary::And, bits, !DROPPED_BITS));
        let rounds_up = self.code.arbitrary(1);
        self.code.select(rounds_up, up, down)
    }
}
