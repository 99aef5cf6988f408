//! The steps that instructions are lowered to.

use super::{Fault, Move, Slot};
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
    /// only under [`Options::mark_uses`](crate::Options::mark_uses).
    Use {
        to: Slot,
        a: Slot,
    },
    Move(Move),
    /// Damages `to`, in place, where the test holds. Poison in `a` or `b` does not matter: `to` is then poison already.
    Spoil {
        damage: Damage,
        test: Test,
        bits: u8,
        to: Slot,
        a: Slot,
        b: Slot,
    },
    /// Undefined behaviour if an operand is poison, or if the test holds for any value that they may have.
    Forbid {
        fault: Fault,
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Damage {
    Poison,
    /// Any value but poison.
    Unspecified,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectFact {
    /// In bytes.
    Size,
    /// Zero for the null object. A port's is an input; any other's is arbitrary, but aligned and apart from the rest.
    Address,
}

bitflags::bitflags! {
    /// The ways in which a float result may differ from the one that IEEE 754 gives.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Latitude: u8 {
        /// Any identity of real arithmetic may be used: regrouping, contraction, reciprocals.
        const REGROUP = 1;
        /// The function is only approximated.
        const APPROXIMATE = 1 << 1;
        /// The sign of a zero operand or result may be either.
        const ZERO_SIGN = 1 << 2;
        /// With a denormal operand or result, the result is any value.
        const DENORMALS = 1 << 3;
        /// With an infinite or NaN operand or result, the result is any value.
        const SPECIALS = 1 << 4;
        /// It may be computed with the range and precision of a half.
        const HALF_PRECISION = 1 << 5;
        /// Two narrower cases of `REGROUP`: fusing or splitting a multiply-add, and dividing by way of a reciprocal.
        const CONTRACT = 1 << 6;
        const RECIPROCAL = 1 << 7;
    }
}
