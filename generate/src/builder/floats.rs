//! Float code as people write it: long chains of sums, products and library calls, with constants such as 0.299.
//!
//! Each library call gets an operand within its domain, so that a chain of ordinary inputs has an ordinary result.

use passproof_ir::{FloatOp, FloatPredicate, Intrinsic, Op, Type, Value, float_bits};

use super::{Builder, Demand, Risk};
use crate::choices::Choices;
use crate::{Features, odds};

const FAMILIAR: [f64; 16] = {
    use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2, LOG2_E, PI, TAU};
    [
        0.299,
        0.587,
        0.114,
        PI,
        TAU,
        FRAC_1_PI,
        FRAC_1_SQRT_2,
        LN_2,
        LOG2_E,
        2.2,
        0.04,
        12.92,
        0.055,
        0.5,
        2.0,
        1.0 / 255.0,
    ]
};
const LINKS: [usize; 2] = [3, 9];

/// A positive number of a few digits.
pub(super) fn ordinary_float(choose: &mut Choices) -> f64 {
    if choose.flip() {
        choose.pick(&FAMILIAR)
    } else {
        choose.between(5, 255) as f64 / choose.pick(&[100.0, 100.0, 37.0, 1000.0])
    }
}

impl Builder<'_, '_> {
    pub(super) fn float_chain(&mut self, ty: Type) -> Option<Value> {
        if self.room() < 2 * LINKS[0] || !self.accept_risk(Risk::Inexact) {
            return None;
        }
        let links = self.choose.between(LINKS[0], LINKS[1]).min(self.room() / 2);
        Some(self.demanding(Demand { depth: 0, tolerated: Risk::Inexact, ..self.demand }, |builder| {
            let first = builder.value(ty);
            (0..links).fold(first, |value, _| builder.link(value, ty))
        }))
    }

    /// A chain for later statements to use, or to branch on.
    pub(super) fn chain_definition(&mut self) -> Option<()> {
        let scalar = self.float_type()?;
        let steers = self.recipe.steers_by_floats && self.sometimes(Features::BRANCHES, odds::EVEN);
        let ty = if !steers && self.choose.flip() { self.vector_of(scalar).unwrap_or(scalar) } else { scalar };
        let value = self.float_chain(ty)?;
        self.offer(value);
        if steers {
            let condition = self.threshold(value, ty);
            self.conditional_on(condition, false);
        }
        Some(())
    }

    fn coefficient(&mut self, ty: Type) -> Value {
        let width = self.width(ty);
        self.lanes(ty, |choose| float_bits(ordinary_float(choose), width).into())
    }

    fn arithmetic(&mut self, op: FloatOp, a: Value, b: Value) -> Value {
        self.float_op(Op::Float(op), self.type_of(a), &[a, b])
    }

    fn with_coefficient(&mut self, op: FloatOp, value: Value) -> Value {
        let coefficient = self.coefficient(self.type_of(value));
        self.arithmetic(op, value, coefficient)
    }

    fn function_of(&mut self, intrinsic: Intrinsic, operands: &[Value]) -> Value {
        self.float_op(Op::Intrinsic(intrinsic), self.type_of(operands[0]), operands)
    }

    fn threshold(&mut self, value: Value, ty: Type) -> Value {
        use FloatPredicate::*;
        let (operands, lanes) = ([value, self.coefficient(ty)], self.shaped_like(ty, Type::BOOL));
        let predicate = self.choose.pick(&[Olt, Olt, Ogt, Ogt, Ole, Oge, Ult, Uge]);
        self.float_op(Op::FCmp(predicate), lanes, &operands)
    }

    fn link(&mut self, value: Value, ty: Type) -> Value {
        use FloatOp::*;
        match self.choose.below(16) {
            0..=2 => {
                let (other, op) = (self.value(ty), self.choose.pick(&[Add, Add, Sub]));
                let [scaled, plain] = self.maybe_swapped([other, value]);
                let term = self.with_coefficient(Mul, scaled);
                self.arithmetic(op, plain, term)
            }
            3 => {
                let linear = self.with_coefficient(Mul, value);
                let linear = self.with_coefficient(Add, linear);
                self.arithmetic(Mul, linear, value)
            }
            // A common factor.
            4 => {
                let other = self.value(ty);
                let terms = [self.arithmetic(Mul, value, other), self.with_coefficient(Mul, value)];
                self.arithmetic(Add, terms[0], terms[1])
            }
            5 => {
                let other = self.value(ty);
                let span = self.arithmetic(Sub, other, value);
                let part = self.with_coefficient(Mul, span);
                self.arithmetic(Add, value, part)
            }
            6 if self.has(Features::DIVISIONS) => {
                let (square, other) = (self.arithmetic(Mul, value, value), self.operand(ty));
                let positive = self.with_coefficient(Add, square);
                self.arithmetic(Div, other, positive)
            }
            7 if self.has(Features::SELECTS) => {
                let operands = [self.threshold(value, ty), self.with_coefficient(Mul, value), self.operand(ty)];
                self.emit(Op::Select, ty, &operands)
            }
            8..=12 if self.has(Features::INTRINSICS) => self.library_link(value, ty),
            _ => {
                let division = if self.has(Features::DIVISIONS) { Div } else { Mul };
                let op = self.choose.pick(&[Add, Sub, Mul, Mul, division]);
                self.with_coefficient(op, value)
            }
        }
    }

    fn library_link(&mut self, value: Value, ty: Type) -> Value {
        use Intrinsic::*;
        let (is_shader, is_vector) = (self.recipe.spirv, self.types().vector_len(ty).is_some());
        // GLSL has no transcendental functions of doubles.
        let is_narrow = self.width(ty) <= 32;
        match self.choose.below(8) {
            0 | 1 => {
                let size = self.function_of(FAbs, &[value]);
                let positive = self.with_coefficient(FloatOp::Add, size);
                match self.choose.pick(&[Sqrt, InverseSqrt, Log, Log2, Pow, Pow]) {
                    Pow if is_narrow => {
                        let exponent = self.coefficient(ty);
                        self.function_of(Pow, &[positive, exponent])
                    }
                    function @ (Log | Log2) if is_narrow => self.function_of(function, &[positive]),
                    InverseSqrt if is_shader => self.function_of(InverseSqrt, &[positive]),
                    _ => self.function_of(Sqrt, &[positive]),
                }
            }
            2 if is_narrow => {
                let (limit, function) = (self.coefficient(ty), self.choose.pick(&[Exp, Exp2]));
                let limited = self.function_of(MinNum, &[value, limit]);
                self.function_of(function, &[limited])
            }
            3 if is_narrow => {
                let function = self.choose.pick(&[Sin, Cos, Atan, Tanh]);
                self.function_of(function, &[value])
            }
            4 if is_shader && is_vector => {
                let (weights, scalar) = (self.operand(ty), self.types().scalar(ty));
                let dot = self.float_op(Op::Intrinsic(Dot), scalar, &[value, weights]);
                let direction = self.value(ty);
                self.function_of(VectorTimesScalar, &[direction, dot])
            }
            5 if is_shader => {
                let [zero, one] = [0.0, 1.0].map(|bound| self.module.float(ty, bound));
                let share =
                    if self.choose.flip() { (FClamp, [value, zero, one]) } else { (SmoothStep, [zero, one, value]) };
                let operands = [self.value(ty), self.coefficient(ty), self.function_of(share.0, &share.1)];
                self.function_of(Mix, &operands)
            }
            6 => {
                let operands = [value, self.coefficient(ty), self.operand(ty)];
                let function = if is_shader { Fma } else { self.choose.pick(&[Fma, FMulAdd]) };
                self.function_of(function, &operands)
            }
            _ => {
                let function = self.choose.pick(if is_shader { &[FMin, FMax] } else { &[MinNum, MaxNum] });
                let bound = self.coefficient(ty);
                self.function_of(function, &[value, bound])
            }
        }
    }
}
