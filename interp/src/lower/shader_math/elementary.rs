//! The float functions that work lane by lane.

use std::f64::consts::PI;

use passproof_ir::FloatPredicate::{Oeq, Oge, Ogt, Ole, Olt, Une, Uno};
use passproof_ir::{Function, Intrinsic, Module, Op};

use super::formula::Formula;
use crate::lower::Lowering;
use crate::lower::instruction::Operation;
use crate::primitive::{Binary, FloatFn, Format, Test, classes};
use crate::program::{Damage, Latitude, Slot, Span};

impl Lowering<'_> {
    pub(super) fn elementary(&mut self, intrinsic: Intrinsic, operation: Operation) -> Option<Span> {
        use Intrinsic::*;
        let keeps_sines = self.options.keeps_sines;
        let (args, mut formula) = (operation.args, self.formula(operation));
        Some(match intrinsic {
            IsNan | IsInf => formula.lanewise(args, |formula, [a]| {
                let a = formula.code.float(
                    FloatFn::Identity,
                    formula.mode.latitude & (Latitude::SPECIALS | Latitude::HALF_PRECISION),
                    &[a],
                );
                let class = if intrinsic == IsNan { classes::NAN } else { classes::INFINITE };
                formula.code.compare_with(Test::Class, a, class.into())
            }),
            FSign => formula.lanewise(args, |formula, [a]| formula.sign(a)),
            RoundAny => formula.lanewise(args, |formula, [a]| {
                let a = formula.code.as_operand(formula.mode, a);
                let rounded = formula.round_either_way(a, 0.0);
                formula.code.passed_through(formula.mode, rounded)
            }),
            Fract => formula.lanewise(args, |formula, [a]| {
                let whole = formula.apply(FloatFn::Floor, &[a]);
                let rest = formula.sub(a, whole);
                formula.code.float_step(FloatFn::Fraction, Default::default(), [rest; 3])
            }),
            FMin | FMax => formula.lanewise(args, |formula, [a, b]| {
                let result = formula.apply(if intrinsic == FMin { FloatFn::MinNum } else { FloatFn::MaxNum }, &[a, b]);
                formula.undefined_if(result, a, Uno, b)
            }),
            FClamp | NClamp => formula.lanewise(args, |formula, [a, least, most]| {
                let mut result = formula.clamp(a, least, most);
                if intrinsic == FClamp {
                    result =
                        [least, most].into_iter().fold(result, |result, b| formula.undefined_if(result, a, Uno, b));
                }
                formula.undefined_if(result, least, Ogt, most)
            }),
            Step => formula.lanewise(args, |formula, [edge, a]| {
                let is_below = formula.code.fcmp(formula.mode, Olt, a, edge);
                let [zero, one] = [0.0, 1.0].map(|number| formula.code.float_like(a, number));
                formula.choose(is_below, zero, one)
            }),
            Mix => formula.inherited().lanewise(args, |formula, [a, b, share]| {
                let rest = formula.taken_from(1.0, share);
                formula.dot(&[a, b], &[rest, share])
            }),
            SmoothStep => {
                formula.inherited().lanewise(args, |formula, [start, end, a]| formula.smooth_step(start, end, a))
            }
            Fma => formula.lanewise(args, |formula, operands| formula.fused_or_not(operands)),
            Ldexp => formula.lanewise(args, |formula, [a, exponent]| formula.scale(a, exponent)),
            Radians | Degrees => formula.lanewise(args, |formula, [a]| {
                let factor = if intrinsic == Radians { PI / 180.0 } else { 180.0 / PI };
                let (op, by) = if formula.is_strict { (FloatFn::Mul, factor) } else { (FloatFn::Div, factor.recip()) };
                let by = formula.code.float_like(a, by);
                formula.roughly(op, &[a, by])
            }),
            InverseSqrt => formula.lanewise(args, |formula, [a]| {
                let one = formula.code.float_like(a, 1.0);
                formula.over_root(one, a)
            }),
            Pow => formula.lanewise(args, |formula, [base, exponent]| formula.power(base, exponent)),
            _ => {
                let (op, limits) = bounded_function(intrinsic, keeps_sines)?;
                formula.lanewise(args, |formula, [a]| formula.bounded(op, a, limits))
            }
        })
    }
}

/// How many sines and cosines a module has.
pub(in crate::lower) fn sines(module: &Module) -> usize {
    let in_function = |function: &Function| {
        function
            .all_insts()
            .filter(|&inst| matches!(function[inst].op, Op::Intrinsic(Intrinsic::Sin | Intrinsic::Cos)))
            .count()
    };
    module.funcs().map(|func| in_function(&module[func])).sum()
}

/// A function whose error Vulkan bounds only up to some magnitude of its operand, with that magnitude for halves and
/// for singles. Past it the formula overflows or cancels, or there is no formula.
fn bounded_function(intrinsic: Intrinsic, keeps_sines: bool) -> Option<(FloatFn, [f64; 2])> {
    // A pass must be right on every device, also on one that keeps Direct3D's wider bound. Only if it computes a sine itself may it
    // use all that Vulkan leaves open.
    let angles = [PI, if keeps_sines { 100.0 * PI } else { PI }];
    Some(match intrinsic {
        Intrinsic::Sin => (FloatFn::Sin, angles),
        Intrinsic::Cos => (FloatFn::Cos, angles),
        Intrinsic::Tan => (FloatFn::Tan, [1.0, 1.25]),
        Intrinsic::Sinh => (FloatFn::Sinh, [9.0, 80.0]),
        Intrinsic::Cosh => (FloatFn::Cosh, [9.0, 80.0]),
        Intrinsic::Tanh => (FloatFn::Tanh, [9.0, 80.0]),
        Intrinsic::Asinh => (FloatFn::Asinh, [2.0, 32.0]),
        Intrinsic::Acosh => (FloatFn::Acosh, [128.0, 1e18]),
        _ => return None,
    })
}

impl Formula<'_, '_> {
    fn by_width(&self, a: Slot, [half, wider]: [f64; 2]) -> f64 {
        if self.code.width(a) == 16 { half } else { wider }
    }

    fn bounded(&mut self, op: FloatFn, a: Slot, limits: [f64; 2]) -> Slot {
        let result = self.apply(op, &[a]);
        self.unbounded_beyond(result, a, self.by_width(a, limits))
    }

    fn power(&mut self, base: Slot, exponent: Slot) -> Slot {
        let result = self.apply(FloatFn::Pow, &[base, exponent]);
        let result = self.undefined_at(result, base, Olt, 0.0);
        let (is_zero, one) = (self.is(base, Oeq, 0.0), self.code.float_like(base, 1.0));
        let exponent_of_zero = self.code.select(is_zero, exponent, one);
        let result = self.undefined_at(result, exponent_of_zero, Ole, 0.0);
        // The exponent multiplies the error of the logarithm.
        self.unbounded_beyond(result, exponent, self.by_width(base, [3.0, 1024.0]))
    }

    /// `a` divided by the square root of `square`.
    pub fn over_root(&mut self, a: Slot, square: Slot) -> Slot {
        let square = self.code.as_operand(self.mode, square);
        let root = self.exactly(FloatFn::Sqrt, &[square]);
        self.roughly(FloatFn::Div, &[a, root])
    }

    fn sign(&mut self, a: Slot) -> Slot {
        let format = Format(self.code.width(a));
        let sign = self.code.binary_with(Binary::And, a, format.sign().into());
        let unit = self.code.binary_with(Binary::Or, sign, format.encode(1.0).into());
        let is_zero = self.is(a, Oeq, 0.0);
        let result = self.choose(is_zero, sign, unit);
        self.undefined_if(result, a, Uno, a)
    }

    /// Clamping before the division is the same in real numbers, and keeps more quotients exact.
    fn smooth_step(&mut self, start: Slot, end: Slot, a: Slot) -> Slot {
        let (along, length, zero) = (self.sub(a, start), self.sub(end, start), self.code.float_like(a, 0.0));
        let along = self.clamp(along, zero, length);
        let t = self.apply(FloatFn::Div, &[along, length]);
        let (square, twice) = (self.mul(t, t), self.add(t, t));
        let rest = self.taken_from(3.0, twice);
        let result = self.mul(square, rest);
        self.undefined_if(result, start, Oge, end)
    }

    /// Even under `NoContraction` it may round once or twice, so it is known where the two agree.
    fn fused_or_not(&mut self, [a, b, c]: [Slot; 3]) -> Slot {
        let fused = self.apply(FloatFn::Fma, &[a, b, c]);
        if self.is_strict || self.mode.latitude.contains(Latitude::REGROUP) {
            return fused;
        }
        let product = self.mul(a, b);
        let apart = self.add(product, c);
        let result = self.code.copy(fused);
        self.undefined_if(result, fused, Une, apart)
    }

    /// `ldexp`, which is undefined for exponents above the type's and may give zero for those below.
    fn scale(&mut self, a: Slot, exponent: Slot) -> Slot {
        let bits = self.code.width(a);
        let most = 1_i128 << (u32::from(bits) - Format(bits).fraction_bits() - 2);
        let result = self.code.ldexp(self.mode, a, exponent);
        let exponent = self.code.resize(true, exponent, self.code.width(exponent).max(16));
        let highest = self.code.like(exponent, most as u128);
        let result = self.code.damage_if(Damage::Unspecified, result, Test::Slt, highest, exponent);
        self.code.damage_if_constant(Damage::Unspecified, result, Test::Slt, exponent, (2 - most) as u128)
    }
}
