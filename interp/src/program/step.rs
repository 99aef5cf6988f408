//! The steps that instructions are lowered to.

use super::{Fence, Move, Slot, Ub};
use crate::primitive::{Binary, Conversion, FloatFn, Test, Unary};

/// `bits` is the width of the operands. Unless it says otherwise, a step's result is poison if any operand is.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Unary {
        op: Unary,
        bits: u8,
        to: Slot,
        a: Slot,
    },
    /// Truncates or extends from `bits` to `to_bits`.
    Resize {
        signed: bool,
        bits: u8,
        to_bits: u8,
        to: Slot,
        a: Slot,
    },
    Binary {
        op: Binary,
        bits: u8,
        to: Slot,
        a: Slot,
        b: Slot,
    },
    /// The result is one bit.
    Compare {
        test: Test,
        bits: u8,
        to: Slot,
        a: Slot,
        b: Slot,
    },
    /// Operands that `op` does not take repeat the first. A NaN result has any sign and payload, and may be signalling
    /// only if an operand is.
    Float {
        op: FloatFn,
        latitude: Latitude,
        bits: u8,
        to: Slot,
        a: Slot,
        b: Slot,
        c: Slot,
    },
    /// NaN results are as for `Float`.
    Convert {
        conversion: Conversion,
        latitude: Latitude,
        bits: u8,
        to_bits: u8,
        to: Slot,
        a: Slot,
    },
    /// Poison only if the condition or the chosen operand is.
    Select {
        to: Slot,
        condition: Slot,
        a: Slot,
        b: Slot,
    },
    /// One arbitrary value in place of poison or unspecified bits.
    Freeze {
        to: Slot,
        a: Slot,
    },
    /// `a`, at one use by an instruction: what is `undef` in it is chosen here, once for all the steps that follow. Made
    /// only under [`mark_uses`](crate::LowerOptions::mark_uses).
    Use {
        to: Slot,
        a: Slot,
    },
    Move(Move),
    /// Damages `to`, in place, where the test holds. Poison in `a` or `b` does not matter: `to` is then poison already.
    DamageIf {
        damage: Damage,
        test: Test,
        bits: u8,
        to: Slot,
        a: Slot,
        b: Slot,
    },
    /// Undefined behaviour if an operand is poison, or if the test holds for any value that they may have.
    Forbid {
        fault: Ub,
        test: Test,
        bits: u8,
        a: Slot,
        b: Slot,
    },
    /// Undefined behaviour if `a` is poison or has `undef` bits.
    RequireDefined {
        a: Slot,
    },
    /// `a`, which an atomic access read: with several invocations, it depends on their order.
    Unordered {
        to: Slot,
        a: Slot,
    },

    Fact {
        fact: ObjectFact,
        to: Slot,
        object: Slot,
    },
    /// An index into [`Program::accesses`](super::Program::accesses).
    Load(u32),
    Store(u32),
    /// An index into [`Program::bulks`](super::Program::bulks).
    Bulk(u32),
    /// The object's contents become `undef`. If it is a local one, it is alive from now on.
    Begin {
        object: Slot,
    },
    /// A local object dies; any other's contents become `undef`.
    End {
        object: Slot,
    },
    /// An index into [`Program::opaques`](super::Program::opaques).
    Opaque(u32),
    /// With an `object`, it belongs to an atomic access there, and orders nothing unless others can access that.
    Fence {
        fence: Fence,
        object: Option<Slot>,
    },
    /// The accesses so far no longer carry these [`Tags`](super::Tags): a new call or scope begins.
    ForgetTags(u64),
    /// The lowering cannot tell whether the program is still well defined where the one-bit `condition` is set, or
    /// does not follow it there. No test counts such a run; a proof does if `is_followed`.
    Doubt {
        condition: Slot,
        is_followed: bool,
    },
    /// What is left of a step that linking dropped.
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Damage {
    Poison,
    /// Any value but poison.
    Unspecified,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectFact {
    /// In bytes.
    Size,
    /// Zero for the null object. A port's is an input; any other's is arbitrary, but aligned and apart from the rest.
    Address,
    /// The same, as a number that the program may pass on or turn into a pointer again.
    Exposed,
    /// These two take an address in place of an object, and give the pointer that it is.
    ObjectAt,
    OffsetAt,
    /// Its [`Segment`](super::Segment), as a number.
    Segment,
    /// Of an image: one number of its [`Shape`](crate::image::Shape).
    Shape(crate::image::Measure),
    /// Of a sampler: its state, as [`Sampler::encode`](crate::image::Sampler::encode) gives it.
    Sampler,
}

bitflags::bitflags! {
    /// The ways in which a float result may differ from the one that IEEE 754 gives by default, or must.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Latitude: u16 {
        /// Any identity of real arithmetic may be used: regrouping, contraction, reciprocals.
        const REGROUP = 1;
        /// A division, root or library function is only as precise as a shader's has to be.
        const APPROXIMATE = 1 << 1;
        /// The sign of a zero operand or result may be either.
        const ZERO_SIGN = 1 << 2;
        /// A denormal operand or result may become zero.
        const DENORMALS = 1 << 3;
        /// With an infinite or NaN operand or result, the result is any value.
        const SPECIALS = 1 << 4;
        /// It may be computed with the range and precision of a half.
        const HALF_PRECISION = 1 << 5;
        /// Two narrower cases of `REGROUP`: fusing or splitting a multiply-add, and dividing by way of a reciprocal.
        const CONTRACT = 1 << 6;
        const RECIPROCAL = 1 << 7;
        /// A library function is as precise as OpenCL's has to be, and not correctly rounded.
        const LIBRARY = 1 << 8;
        /// It may round in any direction.
        const ROUNDING = 1 << 9;

        /// The rest are no freedoms, but modes that it must follow. With both of the first two it rounds toward zero.
        const ROUND_UP = 1 << 10;
        const ROUND_DOWN = 1 << 11;
        const FLUSH_OPERANDS = 1 << 12;
        const FLUSH_RESULT = 1 << 13;
        /// These two only record that later steps make the result poison, for a prover that regroups.
        const NO_NAN = 1 << 14;
        const NO_INFINITY = 1 << 15;
    }
}

impl Latitude {
    pub const TOWARD_ZERO: Latitude = Latitude::ROUND_UP.union(Latitude::ROUND_DOWN);
    pub const MODES: Latitude = Latitude::TOWARD_ZERO.union(Latitude::FLUSH_OPERANDS).union(Latitude::FLUSH_RESULT);
    pub const FINITE: Latitude = Latitude::NO_NAN.union(Latitude::NO_INFINITY);
    pub const REWRITES: Latitude = Latitude::REGROUP.union(Latitude::CONTRACT).union(Latitude::RECIPROCAL);

    /// Only what is left open.
    pub fn freedoms(self) -> Latitude {
        self - Latitude::MODES - Latitude::FINITE
    }
}
