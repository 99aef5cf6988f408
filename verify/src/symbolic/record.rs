//! What a symbolic run found out about a program.

use passproof_interp::concrete::Atomicity;
use passproof_interp::program::{Fence, Obligation, SyncScope, Tags, Ub};

use crate::condition::Condition;
use crate::memory::{Datum, Region};
use crate::term::Term;

#[derive(Default)]
pub struct Record {
    pub hazards: Vec<Hazard>,
    /// The accesses that must lie within their objects, each with where it happens and the size of its object as
    /// a pointer measures it.
    pub bounded: Vec<(Condition, Extent, Term)>,
    /// Each time that some paths came to a block.
    pub entered: Vec<(u32, Condition)>,
    /// Where runs were not followed because of a bound.
    pub cuts: Vec<Condition>,
    /// Where a pointer is read as a number, or the other way round.
    pub unmodelled: Vec<Term>,
    pub events: Vec<Happening>,
    pub marks: Vec<Mark>,
    /// Where a collective or a freeze has taken the results of one of AFTER's: each of its operands, and the one that AFTER has in its place.
    pub pairings: Vec<(Condition, [Datum; 2])>,
    pub log_pairings: Vec<LogPairing>,
    pub touches: Vec<Touch>,
    pub tagged: Vec<Tagged>,
    /// Whether a loop that was run once for all its rounds begins some promise about aliasing anew in each.
    pub forgets_in_loop: bool,
    /// The loops that were run once for all their rounds.
    pub rounds: Vec<Round>,
    /// The offsets that every run accesses memory at, as far as they depend on `undef`.
    pub certain_offsets: Vec<Term>,
    /// `None` if no run ends.
    pub end: Option<End>,
    /// The objects that the outside knows by another number: their own, and that one.
    pub identities: Vec<(u32, u32)>,
    /// A power of two that divides the position and length of every access to a log.
    pub grain: Option<u32>,
}

/// A log of BEFORE's that AFTER's must refine, since BEFORE goes on with that.
pub struct LogPairing {
    pub when: Condition,
    pub objects: [usize; 2],
    pub logs: [Term; 2],
}

/// A way to undefined behaviour.
#[derive(Clone, Copy)]
pub struct Hazard {
    pub when: Condition,
    pub condition: Term,
    pub fault: Ub,
    /// If the hazard is that these bytes are not there or not so aligned.
    pub extent: Option<Extent>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extent {
    pub object: Term,
    pub offset: Term,
    pub size: u64,
    pub align: u64,
    /// That of the pointer, which `offset` is extended from.
    pub width: u32,
}

/// An access to memory that other invocations may access too.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Touch {
    pub when: Condition,
    /// In the trace.
    pub position: Term,
    /// By identity, and in a retyped object by leaf.
    pub extent: Extent,
    pub writes: bool,
    /// The invocations that it can be ordered with.
    pub scope: SyncScope,
}

/// An access under promises about aliasing.
#[derive(Clone, Copy)]
pub struct Tagged {
    pub when: Condition,
    pub extent: Extent,
    pub writes: bool,
    pub tags: Tags,
    /// The tags that were forgotten since the last such access.
    pub forgotten: u64,
    /// Whether it stands for an access in each round of a loop.
    pub is_repeated: bool,
}

/// An event that has no place in the trace.
pub struct Mark {
    pub when: Condition,
    pub operation: u32,
    pub obligation: Obligation,
    pub operands: Vec<Datum>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    Operation(u32),
    Barrier(SyncScope),
    Fence(Fence),
    AtomicLoad(Atomicity),
    AtomicStore(Atomicity),
}

impl Cause {
    /// Whether an event of AFTER's with this cause can stand for one of BEFORE's with the `other`.
    pub fn covers(self, other: Cause) -> bool {
        match (self, other) {
            (Cause::Fence(ours), Cause::Fence(theirs)) => ours.covers(theirs),
            (Cause::AtomicLoad(ours), Cause::AtomicLoad(theirs))
            | (Cause::AtomicStore(ours), Cause::AtomicStore(theirs)) => ours.covers(theirs),
            _ => self == other,
        }
    }
}

/// A region as the outside sees it.
#[derive(Clone)]
pub struct View {
    pub identity: u32,
    pub object: usize,
    pub contents: Region,
}

pub struct Happening {
    pub when: Condition,
    pub position: Term,
    pub cause: Cause,
    pub operands: Vec<Datum>,
    pub memory: Vec<View>,
}

pub struct End {
    pub when: Condition,
    /// How many events there were.
    pub position: Term,
    pub result: Vec<Datum>,
    pub memory: Vec<View>,
}

pub struct Round {
    pub entered: Condition,
    pub repeated: Condition,
    pub must_progress: bool,
}
