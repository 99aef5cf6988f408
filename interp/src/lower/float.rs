//! Float arithmetic.

use passproof_ir::{Contents, Flags, FloatOp, FloatPredicate, InstData, Op};
use smallvec::SmallVec;

use super::code::Code;
use super::constant::for_each_leaf;
use super::float_mode::FloatMode;
use super::instruction::Operation;
use super::{Lowering, Role};
use crate::interface::Class;
use crate::primitive::{Binary, FloatFn, Format, Test};
use crate::program::{Latitude, Scalar, Slot, Span};

impl Lowering<'_> {
    /// The mode of an instruction whose first operand is made of floats.
    pub(super) fn mode_of(&self, operation: Operation) -> FloatMode {
        self.float_mode(operation.data, self.code.width(self.code.scalar(operation.args[0], 0).bits))
    }

    /// `op` on the first `N` operands, lane by lane.
    pub(super) fn float_lanewise<const N: usize>(&mut self, op: FloatFn, operation: Operation) -> Span {
        let mode = self.mode_of(operation);
        let operands: [Span; N] = std::array::from_fn(|index| operation.args[index]);
        self.code.lanewise(operands, |code, slots| code.float_in(mode, op, &slots))
    }

    pub(super) fn float_arithmetic(&mut self, op: FloatOp, operation: Operation) -> Span {
        let op = match op {
            FloatOp::Add => FloatFn::Add,
            FloatOp::Sub => FloatFn::Sub,
            FloatOp::Mul => FloatFn::Mul,
            FloatOp::Div => FloatFn::Div,
            FloatOp::Rem if !self.rules.relaxed_floats => FloatFn::Rem,
            FloatOp::Rem | FloatOp::Mod => {
                // Vulkan defines both by a formula, whose quotient is inexact.
                let round = if op == FloatOp::Rem { FloatFn::Trunc } else { FloatFn::Floor };
                let mode = self.mode_of(operation);
                return self.code.lanewise([operation.args[0], operation.args[1]], |code, [a, b]| {
                    let quotient = code.float_in(mode, FloatFn::Div, &[a, b]);
                    let whole = code.float_in(mode, round, &[quotient]);
                    let product = code.float_in(mode, FloatFn::Mul, &[b, whole]);
                    code.float_in(mode, FloatFn::Sub, &[a, product])
                });
            }
        };
        self.float_lanewise::<2>(op, operation)
    }

    pub(super) fn float_negate(&mut self, operation: Operation) -> Span {
        let mode = self.mode_of(operation);
        self.code.lanewise([operation.args[0]], |code, [a]| {
            let negated = code.negated(a);
            code.passed_through(mode, negated)
        })
    }

    pub(super) fn fcmp(&mut self, predicate: FloatPredicate, operation: Operation) -> Span {
        let mode = self.mode_of(operation);
        self.code.lanewise([operation.args[0], operation.args[1]], |code, [a, b]| code.fcmp(mode, predicate, a, b))
    }

    /// Applies the fast-math flags of a phi or a select to its value.
    pub(super) fn with_float_flags(&mut self, data: &InstData, value: Span) -> Span {
        // Vulkan lets a choice between floats lose the sign of a zero. AFTER need not take that freedom.
        if self.has_vulkan_floats()
            && self.role == Role::Before
            && data.op != Op::Call
            && !(self.is_llvm() && data.flags.intersects(Flags::NNAN | Flags::NINF))
        {
            return self.with_open_zeros(data, value);
        }
        if !data.flags.intersects(Flags::NNAN | Flags::NINF | Flags::NSZ) {
            return value;
        }
        let mut mode = self.float_mode(data, 0);
        // The flag only repeats what the function says of all its values, also of those that BEFORE loads.
        if self.role != Role::Before && self.tables.body.modes.ignores_zero_sign() {
            mode.latitude -= Latitude::ZERO_SIGN;
        }
        self.code.lanewise([value], |code, [a]| code.passed_through(mode, a))
    }

    fn with_open_zeros(&mut self, data: &InstData, value: Span) -> Span {
        if !self.module.types.contents(data.ty).contains(Contents::FLOAT) {
            return value;
        }
        let mut latitudes = SmallVec::<[Latitude; 16]>::new();
        for_each_leaf(self.module, data.ty, Default::default(), |leaf| {
            let latitude = self.float_mode(data, leaf.bits).latitude & Latitude::ZERO_SIGN;
            latitudes.push(if leaf.class == Class::Float { latitude } else { Latitude::empty() });
        });
        self.code.build(value.len(), |code, leaf| {
            let scalar = code.scalar(value, leaf);
            Scalar { bits: code.float(FloatFn::Identity, latitudes[leaf], &[scalar.bits]), ..scalar }
        })
    }
}

impl Code<'_> {
    /// `op` under `mode`, with the poison that its flags make.
    pub fn float_in(&mut self, mode: FloatMode, op: FloatFn, operands: &[Slot]) -> Slot {
        let result = self.float(op, mode.latitude, operands);
        let result = self.excluding(mode, result, operands);
        self.excluding(mode, result, &[result])
    }

    /// `result`, damaged where one of `floats` is in a class that `mode` forbids.
    pub fn excluding(&mut self, mode: FloatMode, result: Slot, floats: &[Slot]) -> Slot {
        if mode.forbidden == 0 {
            return result;
        }
        floats.iter().fold(result, |result, &a| {
            self.damage_if_constant(mode.damage, result, Test::Class, a, mode.forbidden.into())
        })
    }

    /// `a` as an operation that computes nothing hands it on: a NaN keeps its bits.
    pub fn passed_through(&mut self, mode: FloatMode, a: Slot) -> Slot {
        let mut latitude =
            mode.latitude & (Latitude::ZERO_SIGN | Latitude::DENORMALS | Latitude::SPECIALS | Latitude::HALF_PRECISION);
        if mode.latitude.contains(Latitude::FLUSH_RESULT) {
            latitude |= Latitude::DENORMALS;
        }
        let result = self.float(FloatFn::Identity, latitude, &[a]);
        self.excluding(mode, result, &[a])
    }

    /// `a` as an operation that gives no float sees it: unspecified where the mode says nothing about it.
    pub fn as_operand(&mut self, mode: FloatMode, a: Slot) -> Slot {
        let open = mode.latitude & (Latitude::SPECIALS | Latitude::HALF_PRECISION);
        if mode.latitude.contains(Latitude::FLUSH_OPERANDS) {
            return self.float(FloatFn::Canonical, open | Latitude::FLUSH_OPERANDS, &[a]);
        }
        self.float(FloatFn::Identity, open | mode.latitude & Latitude::DENORMALS, &[a])
    }

    pub fn fcmp(&mut self, mode: FloatMode, predicate: FloatPredicate, a: Slot, b: Slot) -> Slot {
        let (seen_a, seen_b) = (self.as_operand(mode, a), self.as_operand(mode, b));
        let result = self.compare(Test::Float(predicate), seen_a, seen_b);
        self.excluding(mode, result, &[a, b])
    }

    /// `a` with its sign bit flipped.
    pub fn negated(&mut self, a: Slot) -> Slot {
        self.binary_with(Binary::Xor, a, Format(self.width(a)).sign().into())
    }

    /// `a` with its sign bit cleared.
    pub fn absolute(&mut self, a: Slot) -> Slot {
        self.binary_with(Binary::And, a, (Format(self.width(a)).sign() - 1).into())
    }
}

/// Formulas that several targets have an instruction or a function for.
impl Code<'_> {
    pub fn reciprocal(&mut self, mode: FloatMode, a: Slot) -> Slot {
        let one = self.float_like(a, 1.0);
        self.float_in(mode, FloatFn::Div, &[one, a])
    }

    /// It is one operation, which does not round its root.
    pub fn reciprocal_root(&mut self, mode: FloatMode, a: Slot) -> Slot {
        let root = self.float_in(mode, FloatFn::Sqrt, &[a]);
        self.reciprocal(mode.with(Latitude::APPROXIMATE), root)
    }

    /// What `a` is above its floor. That is below one even where the difference rounds up to it.
    pub fn fraction(&mut self, mode: FloatMode, a: Slot) -> Slot {
        let whole = self.float_in(mode, FloatFn::Floor, &[a]);
        let (rest, most) = (self.float_in(mode, FloatFn::Sub, &[a, whole]), Format(self.width(a)).encode(1.0) - 1);
        let most = self.like(a, most.into());
        self.float_in(mode, FloatFn::Minimum, &[rest, most])
    }

    /// `op`, which is `Minimum` or `Maximum`, where any NaN gives way to the other operand.
    pub fn preferring_numbers(&mut self, mode: FloatMode, op: FloatFn, [a, b]: [Slot; 2]) -> Slot {
        let operands = [(a, b), (b, a)].map(|(this, other)| {
            let is_nan = self.compare_with(Test::Class, this, crate::primitive::classes::NAN.into());
            self.select(is_nan, other, this)
        });
        let result = self.float_in(mode, op, &operands);
        self.excluding(mode, result, &[a, b])
    }

    /// The whole number that `a` rounds to in the direction that `rounding` gives, or else to the nearest.
    pub fn rounded_whole(&mut self, mode: FloatMode, rounding: Latitude, a: Slot) -> Slot {
        let op = match rounding & Latitude::TOWARD_ZERO {
            Latitude::TOWARD_ZERO => return a,
            Latitude::ROUND_UP => FloatFn::Ceil,
            Latitude::ROUND_DOWN => FloatFn::Floor,
            _ => FloatFn::RoundEven,
        };
        self.float_in(mode, op, &[a])
    }
}
