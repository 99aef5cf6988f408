//! Float arithmetic, and the latitude that each language gives it.

use passproof_ir::{
    Attribute, Contents, Dialect, Flags, FloatOp, FloatPredicate, Function, InstData, Module, Op, Place, Value,
};
use smallvec::SmallVec;
use spirv::{Decoration, ExecutionMode, FPFastMathMode};

use super::code::Code;
use super::constant::for_each_leaf;
use super::instruction::Operation;
use super::{Floats, Lowering};
use crate::interface::Class;
use crate::primitive::{Binary, FloatFn, Format, Test, classes};
use crate::program::{Damage, Latitude, Scalar, Slot, Span};

/// How one float instruction may depart from IEEE 754.
#[derive(Clone, Copy, Debug)]
pub(super) struct FloatMode {
    pub latitude: Latitude,
    /// The classes of operand and result that make the result poison.
    pub forbidden: u16,
}

impl Lowering<'_> {
    /// The mode of an instruction that computes on floats of `bits` bits.
    pub(super) fn float_mode(&self, data: &InstData, bits: u8) -> FloatMode {
        let mut forbidden = 0;
        for (flag, class) in [(Flags::NNAN, classes::NAN), (Flags::NINF, classes::INFINITE)] {
            forbidden |= if data.flags.contains(flag) { class } else { 0 };
        }
        let latitude = match self.options.floats {
            Floats::Strict => Latitude::empty(),
            Floats::Target if self.rules.relaxed_floats => self.vulkan_latitude(data, bits),
            Floats::Target => self.flag_latitude(data, bits),
        };
        FloatMode { latitude, forbidden }
    }

    fn flag_latitude(&self, data: &InstData, bits: u8) -> Latitude {
        let (mut latitude, Flushing { singles, others }) = (Latitude::empty(), self.tables.body.flushing);
        latitude.set(Latitude::DENORMALS, if bits == 32 { singles } else { others });
        latitude.set(Latitude::REGROUP, data.flags.contains(Flags::REASSOC));
        latitude.set(Latitude::CONTRACT, data.flags.contains(Flags::CONTRACT));
        latitude.set(Latitude::RECIPROCAL, data.flags.contains(Flags::ARCP));
        latitude.set(Latitude::ZERO_SIGN, data.flags.contains(Flags::NSZ));
        let approximate = data.flags.contains(Flags::AFN) || self.module.attachment(data.notes, "fpmath").is_some();
        latitude.set(Latitude::APPROXIMATE, approximate);
        latitude
    }

    fn vulkan_latitude(&self, data: &InstData, bits: u8) -> Latitude {
        let has_mode = |mode| {
            let is_width = |operands: &[Value]| operands.first().and_then(|width| width.literal()) == Some(bits.into());
            self.shader.is_some_and(|shader| shader.modes(mode).any(is_width))
        };
        let decorated = |decoration| self.module.notes.decoration(data.notes, None, decoration).is_some();
        // Rounding in another direction is modelled as being sure only of exact results.
        let other_rounding = has_mode(ExecutionMode::RoundingModeRTZ) || decorated(Decoration::FPRoundingMode);
        // Division and square root are never correctly rounded.
        let mut latitude = Latitude::APPROXIMATE;
        if let Some(mask) = self.fast_math_mask(data, bits) {
            latitude |= fast_math_latitude(mask);
        } else {
            latitude.set(Latitude::REGROUP, !data.flags.contains(Flags::PRECISE));
            latitude.set(Latitude::ZERO_SIGN | Latitude::SPECIALS, !has_mode(ExecutionMode::SignedZeroInfNanPreserve));
        }
        if other_rounding {
            latitude |= Latitude::REGROUP;
        }
        latitude.set(Latitude::DENORMALS, !has_mode(ExecutionMode::DenormPreserve));
        latitude.set(Latitude::HALF_PRECISION, data.flags.contains(Flags::RELAXED_PRECISION));
        latitude | super::shader_math::assumed_latitude(data.op)
    }

    /// The mask that the instruction states, or else its entry point for this width.
    fn fast_math_mask(&self, data: &InstData, bits: u8) -> Option<u32> {
        let module = self.module;
        let default = || {
            self.shader?.modes(ExecutionMode::FPFastMathDefault).find_map(|operands| match *operands {
                [Value::Type(ty), mask] if module.types.bits(ty) == u64::from(bits) => module.bits_of(mask),
                _ => None,
            })
        };
        module
            .notes
            .decoration_literal(data.notes, None, Decoration::FPFastMathMode)
            .or_else(|| Some(default()? as u32))
    }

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
        if self.rules.relaxed_floats && self.before.is_none() && data.op != Op::Call {
            return self.with_open_zeros(data, value);
        }
        if !data.flags.intersects(Flags::NNAN | Flags::NINF | Flags::NSZ) {
            return value;
        }
        let mode = self.float_mode(data, 0);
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

    /// `result`, poison where one of `floats` is in a class that `mode` forbids.
    pub fn excluding(&mut self, mode: FloatMode, result: Slot, floats: &[Slot]) -> Slot {
        if mode.forbidden == 0 {
            return result;
        }
        floats
            .iter()
            .fold(result, |result, &a| self.spoil_with(Damage::Poison, result, Test::Class, a, mode.forbidden.into()))
    }

    /// `a` as an operation that computes nothing hands it on: a NaN keeps its bits.
    pub fn passed_through(&mut self, mode: FloatMode, a: Slot) -> Slot {
        let latitude =
            mode.latitude & (Latitude::ZERO_SIGN | Latitude::DENORMALS | Latitude::SPECIALS | Latitude::HALF_PRECISION);
        let result = self.float(FloatFn::Identity, latitude, &[a]);
        self.excluding(mode, result, &[a])
    }

    /// `a` as an operation that gives no float sees it: unspecified where the mode says nothing about it.
    pub fn as_operand(&mut self, mode: FloatMode, a: Slot) -> Slot {
        self.float(
            FloatFn::Identity,
            mode.latitude & (Latitude::DENORMALS | Latitude::SPECIALS | Latitude::HALF_PRECISION),
            &[a],
        )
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

/// The floats whose denormals an LLVM function may flush.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Flushing {
    singles: bool,
    others: bool,
}

impl Flushing {
    pub fn of(module: &Module, function: &Function) -> Flushing {
        let (mut general, mut singles) = (false, None);
        for (attribute, _) in module.notes.attributes(function.notes, Place::Function) {
            let Attribute::Other(text) = attribute else { continue };
            let Some((name, modes)) = module.symbols[text].split_once(['=', '(']) else { continue };
            let flushes = || modes.trim_matches(['"', ')']).split(',').any(|mode| !matches!(mode, "ieee" | "preserve"));
            match name.trim_matches('"') {
                "denormal-fp-math" | "denormal_fpenv" => general = flushes(),
                "denormal-fp-math-f32" | "fp32-denorm-mode" => singles = Some(flushes()),
                _ => {}
            }
        }
        // DXIL's default mode for singles is `any`.
        Flushing { singles: singles.unwrap_or(general || module.dialect == Dialect::Dxc), others: general }
    }
}

/// What a mask of `FPFastMathMode` allows.
fn fast_math_latitude(mask: u32) -> Latitude {
    use FPFastMathMode as Mode;
    let grants = [
        (Mode::NOT_NAN | Mode::NOT_INF | Mode::FAST, Latitude::SPECIALS),
        (Mode::NSZ | Mode::FAST, Latitude::ZERO_SIGN),
        (Mode::ALLOW_RECIP, Latitude::RECIPROCAL),
        (Mode::ALLOW_CONTRACT, Latitude::CONTRACT),
        (Mode::ALLOW_REASSOC | Mode::ALLOW_TRANSFORM | Mode::FAST, Latitude::REGROUP),
    ];
    grants.into_iter().filter(|(modes, _)| modes.bits() & mask != 0).map(|(_, latitude)| latitude).collect()
}
