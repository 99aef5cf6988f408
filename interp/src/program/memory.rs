//! Objects, and accesses to them. Memory is little-endian, and each bit may be unspecified or poison by itself.

use passproof_ir::{Align, AtomicOp, Global};

use super::{Preset, Scalar, Slot, Span, Storage, SyncScope};
use crate::interface::{Interface, PortId};

/// How many copies of an object there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// An alloca or function variable: dead until its `Begin`.
    Local,
    Invocation,
    Workgroup,
    Dispatch,
}

/// The memory that an object lies in, as a generic pointer tells them apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Segment {
    /// Nothing states it.
    #[default]
    Open,
    Global,
    Workgroup,
    Private,
    Constant,
}

/// What an object holds at the start, where neither an input nor an initial value says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    Undef,
    Zero,
}

#[derive(Clone, Copy, Debug)]
pub struct Object {
    /// For a port that is [`open_ended`](crate::interface::Port::open_ended), the size is an input instead.
    pub size: u64,
    pub align: Align,
    pub scope: Scope,
    pub storage: Storage,
    /// That of its port counts, if it has one.
    pub segment: Segment,
    pub read_only: bool,
    /// No step of the program can write it, so reading it cannot race.
    pub unwritten: bool,
    /// The name by which other modules know it, if it is no port, in [`Interface::names`](crate::interface::Interface::names).
    pub name: Option<u32>,
    pub port: Option<PortId>,
    /// The variable that it is, if it is a global one.
    pub global: Option<Global>,
    /// Where the port's leaves lie in this program, in [`Program::leaves`](super::Program::leaves). A leaf may be wider
    /// than the port's, and then holds the same number.
    pub leaves: Span,
    pub contents: Contents,
    /// In [`Program::initials`](super::Program::initials). A port's input, if one is given, takes their place. Pointers
    /// and expressions in an initializer are stored by steps, with [`AccessKind::Initialize`].
    pub initials: Span,
}

impl Object {
    /// A writable object that is no port and starts out undefined.
    pub fn new(size: u64, align: Align, scope: Scope) -> Object {
        Object {
            size,
            align,
            scope,
            storage: if scope == Scope::Workgroup { Storage::Workgroup } else { Storage::Buffer },
            segment: if scope == Scope::Local { Segment::Private } else { Segment::Open },
            read_only: false,
            unwritten: false,
            name: None,
            port: None,
            global: None,
            leaves: Span::default(),
            contents: Contents::Undef,
            initials: Span::default(),
        }
    }

    /// The memory that it lies in.
    pub fn segment_in(&self, interface: &Interface) -> Segment {
        self.port.map_or(self.segment, |port| interface[port].segment)
    }

    /// Whether it only stands for the address of a function.
    pub fn is_function(&self) -> bool {
        self.read_only && self.global.is_none() && self.port.is_none() && self.is_shared()
    }

    /// Whether several invocations may access the same copy.
    pub fn is_shared(&self) -> bool {
        matches!(self.scope, Scope::Workgroup | Scope::Dispatch)
    }
}

/// The promises about aliasing that an access is under, each a bit. It is undefined behaviour for two accesses of one
/// invocation to overlap if one writes and the later `excludes` a tag that the earlier `carries`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tags {
    pub carries: u64,
    pub excludes: u64,
}

/// A leaf of an initializer. The value is bits, poison or undef.
#[derive(Clone, Copy, Debug)]
pub struct Initial {
    pub bit_offset: u64,
    pub bits: u8,
    pub value: Preset,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Plain,
    /// Does not race with other atomic accesses. A store names the operation that computed it.
    Atomic(AtomicOp),
    /// LLVM's `unordered`: it does not race either, but two of them need not see the writes in one order.
    Unordered,
    /// May write a constant, and is skipped for a port whose contents are given.
    Initialize,
}

/// A load or store. It is undefined behaviour unless the offset is free of poison and undef, all `size` bytes lie in a
/// live object, and both the object's alignment and the offset are multiples of `align`. As an exception, a load
/// from a dead local object gives poison.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub object: Slot,
    pub offset: Slot,
    pub size: u64,
    pub align: Align,
    pub kind: AccessKind,
    /// For an atomic access, the invocations that it is atomic with. For any other, those that it can be ordered with.
    pub scope: SyncScope,
    pub tags: Tags,
    /// It may also reach what is no memory, so it does not show that a pointer from outside is valid.
    pub volatile: bool,
    /// If present, one bit without which nothing happens, and a load gives any value.
    pub condition: Option<Slot>,
    /// In [`Program::pieces`](super::Program::pieces).
    pub pieces: Span,
}

/// One scalar of an access. A loaded one is poison if any of its bits is. Reading a pointer from anything but a pointer
/// or zeros, or a number from a pointer, is outside the model.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub value: Scalar,
    pub bit_offset: u64,
    pub bits: u8,
}

/// `memcpy`, `memmove` or `memset`. A poison or undef `len` is undefined behaviour. With a `len` of zero nothing else
/// is checked; otherwise the rules of an [`Access`] hold for both ranges.
#[derive(Clone, Copy, Debug)]
pub struct Bulk {
    pub target: Scalar,
    pub target_align: Align,
    /// A pointer, or the byte to fill with.
    pub source: Scalar,
    pub source_align: Align,
    pub len: Slot,
    /// Otherwise ranges that overlap without being the same are undefined behaviour.
    pub may_overlap: bool,
    pub target_tags: Tags,
    pub source_tags: Tags,
    pub volatile: bool,
}

impl Bulk {
    /// A `memmove` that promises nothing.
    pub fn plain(target: Scalar, source: Scalar, len: Slot) -> Bulk {
        let (align, tags) = (Align::ONE, Tags::default());
        Bulk {
            target,
            target_align: align,
            source,
            source_align: align,
            len,
            may_overlap: true,
            target_tags: tags,
            source_tags: tags,
            volatile: false,
        }
    }
}
