//! What invocations do together: barriers, subgroup operations and derivatives, and the fences that order memory.

use passproof_ir::IntPredicate;

use super::{Damage, Latitude, Slot, Span};
use crate::primitive::{Binary, FloatFn};

/// A set of invocations around the current one. Each holds the ones before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SyncScope {
    #[default]
    Invocation,
    Subgroup,
    Workgroup,
    Device,
    System,
}

/// The kinds of shared memory, which a fence orders separately.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Workgroup,
    Buffer,
    Image,
}

impl Storage {
    pub const ALL: [Storage; 3] = [Storage::Workgroup, Storage::Buffer, Storage::Image];

    pub fn semantics(self) -> Semantics {
        Semantics::from_bits_retain(1 << self as u8)
    }
}

bitflags::bitflags! {
    /// What a fence does, and to which memory. More bits are never weaker.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Semantics: u8 {
        const WORKGROUP = 1;
        const BUFFER = 1 << 1;
        const IMAGE = 1 << 2;
        const MEMORY = 0b111;
        const ACQUIRE = 1 << 3;
        const RELEASE = 1 << 4;
        const SEQUENTIAL = 1 << 5;
        /// Vulkan's `MakeAvailable` beside a release, and `MakeVisible` beside an acquire.
        const PUBLISH = 1 << 6;
    }
}

/// An ordered atomic access is a relaxed one with a fence before or after it, and a barrier has one on each side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fence {
    pub scope: SyncScope,
    pub semantics: Semantics,
}

impl Fence {
    /// Whether it orders all that `other` does.
    pub fn covers(self, other: Fence) -> bool {
        self.scope >= other.scope && self.semantics.contains(other.semantics)
    }
}

/// An invocation waits at a collective until no other can still come to it. Those that are there with the same `token`
/// are its *active set*.
#[derive(Clone, Copy, Debug)]
pub struct Collective {
    pub op: CollectiveOp,
    /// `Subgroup` or `Workgroup`.
    pub scope: SyncScope,
    /// These two are in [`Program::scalars`](super::Program::scalars).
    pub operands: Span,
    pub results: Span,
    /// Tells apart invocations that left a loop in different rounds, where the language may not let them meet yet.
    pub token: Option<Slot>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CollectiveOp {
    /// For a workgroup, it is undefined behaviour unless all its invocations are active.
    Barrier,
    /// Of one bit: the invocations in which it is set, as two results of 64 bits.
    Ballot,
    /// Of an index and some values: those values in the invocation with that index, damaged if it is not active.
    Shuffle(Damage),
    /// Of an identity and a value: the values of some active invocations, combined from the first to the last.
    Scan { combine: Combine, extent: ScanExtent },
    /// Of some values: each in all four invocations of the quad, or arbitrary unless all four are active.
    Quad,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Combine {
    Int(Binary),
    /// The first of two if they compare so: a minimum or maximum.
    First(IntPredicate),
    Float(FloatFn, Latitude),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScanExtent {
    All,
    Inclusive,
    Exclusive,
    /// The aligned run of this many invocations.
    Cluster(u32),
}
