//! What a symbolic run found out about a program.

use passproof_interp::program::Fault;

use crate::condition::Condition;
use crate::memory::{Datum, Region};
use crate::term::Term;

#[derive(Default)]
pub struct Record {
    pub hazards: Vec<Hazard>,
    /// Where runs were not followed because of a bound.
    pub cuts: Vec<Condition>,
    /// Where a pointer is read as a number, or the other way round.
    pub unmodelled: Vec<Term>,
    pub events: Vec<Happening>,
    pub touches: Vec<Touch>,
    /// The loops that were run once for all their rounds.
    pub rounds: Vec<Round>,
    pub escaped_in_loop: bool,
    /// The offsets that every run accesses memory at, as far as they depend on `undef`.
    pub certain_offsets: Vec<Term>,
    /// `None` if no run ends.
    pub end: Option<End>,
    /// The objects that the outside knows by another number: their own, and that one.
    pub identities: Vec<(u32, u32)>,
    /// A power of two that divides the position and length of every access to a log.
    pub grain: Option<u32>,
}

/// A way to undefined behaviour.
#[derive(Clone, Copy)]
pub struct Hazard {
    pub when: Condition,
    pub condition: Term,
    pub fault: Fault,
    /// If the hazard is that these bytes are not there or not so aligned.
    pub extent: Option<Extent>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extent {
    pub object: Term,
    pub offset: Term,
    pub size: u64,
    pub align: u64,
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    Operation(u32),
    Barrier,
    Ordering(u64),
    AtomicLoad,
    AtomicStore,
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
}
