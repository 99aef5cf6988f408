//! Operations that are not made of steps: calls of external functions, volatile accesses, image samples, and whatever has
//! no model.

use passproof_ir::Access;

use super::{Obligation, Scalar, Slot, Span};
use crate::image::Sampling;
use crate::interface::Class;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The language requires it to be kept, in its place in the trace.
    Required,
    /// A volatile access to one scalar. It is required too, unless its first operand points into a local object; then
    /// it is no event. The offset of that operand means nothing if its port is retyped. It may change what that
    /// operand points to; in the concrete engine it never does.
    Volatile,
    /// It has effects, but a tool that knows more than we do may drop or change it.
    Optional,
    /// It has no place in the trace, but whether it happens on some operands matters: a call that only reads, which
    /// may be undefined where BEFORE does not make it, or an annotation on a value.
    Unordered(Obligation),
}

bitflags::bitflags! {
    /// What attributes say of a function beyond its accesses to memory.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Promises: u8 {
        const WILL_RETURN = 1;
        const NO_UNWIND = 1 << 1;
        const NO_FREE = 1 << 2;
        const NO_SYNC = 1 << 3;
        const NO_CALLBACK = 1 << 4;
        const NO_RECURSE = 1 << 5;
        const SPECULATABLE = 1 << 6;
        const NO_RETURN = 1 << 7;
    }
}

bitflags::bitflags! {
    /// What a function may keep of a pointer, as in `captures(…)`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Captures: u8 {
        const IS_NULL = 1;
        const ADDRESS = 0b11;
        const READING = 1 << 2;
        const PROVENANCE = 0b11 << 2;
        /// The same four bits, for what it keeps only in its result.
        const RETURNED = 0xf0;
    }
}

/// What is known of a called function that has no body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Callee {
    pub promises: Promises,
    /// What it may do to state that only other calls see.
    pub hidden: Access,
    /// Its attributes follow from its name, whether or not a module repeats them.
    pub is_intrinsic: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Opaque {
    /// An index into [`Interface::names`](crate::interface::Interface::names).
    pub operation: u32,
    /// These two are in [`Program::operands`](super::Program::operands).
    pub operands: Span,
    pub results: Span,
    /// The results of an event in the trace depend on its place there; all others on the operands and what is read.
    pub event: Option<Event>,
    /// What it may do to the memory that the outside can reach.
    pub reach: Access,
    pub callee: Option<Callee>,
    /// A digest of the invocations that run it together, if it may depend on that.
    pub active_set: Option<Slot>,
    /// It sees the stage's outputs, as emitting a vertex does.
    pub sees_outputs: bool,
    /// What follows it may never run.
    pub may_not_return: bool,
    /// It has a real meaning that we do not know, so a difference that rests on it shows nothing. An external function
    /// is not made up: it may really return anything.
    pub made_up: bool,
    /// Rays that are nearly the same hit the same things. So in a test its results ignore the last bits of float operands, which
    /// rounding leaves open.
    pub is_geometric: bool,
    /// The concrete engine computes its results from an image.
    pub sampling: Option<Sampling>,
}

impl Opaque {
    /// Works out from a call's attributes what kind of event it is.
    pub(crate) fn classify_call(&mut self) {
        let Some(Callee { promises, hidden, .. }) = self.callee else { return };
        let never_returns = promises.contains(Promises::NO_RETURN);
        let writes = (self.reach | hidden).contains(Access::WRITE);
        // A library function that only reads does return, whether or not a module says so. `exit` does not.
        self.may_not_return = !promises.contains(Promises::WILL_RETURN) && (writes || !self.made_up) || never_returns;
        self.event = if writes || never_returns {
            Some(if self.made_up { Event::Optional } else { Event::Required })
        } else if self.may_not_return {
            Some(Event::Unordered(Obligation::Same))
        } else {
            (!promises.contains(Promises::SPECULATABLE) && !self.made_up)
                .then_some(Event::Unordered(Obligation::Promise))
        };
    }

    /// Whether it has a place in the trace.
    pub fn is_ordered(&self) -> bool {
        matches!(self.event, Some(Event::Required | Event::Volatile | Event::Optional))
    }

    /// Whether its results may depend on the events before it.
    pub fn reads_hidden_state(&self) -> bool {
        self.reach.contains(Access::READ) || self.callee.is_some_and(|callee| callee.hidden.contains(Access::READ))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub value: Scalar,
    pub class: Class,
    /// What the operation may do to the object that a pointer points into.
    pub pointee: Access,
    pub captures: Captures,
    /// It reads only this many bytes from the pointer on, as for `byval`.
    pub copied: Option<u64>,
    /// The bytes from the pointer on that it writes before it reads them, in [`Program::ranges`](super::Program::ranges).
    pub initialized: Span,
}

impl Operand {
    /// One that is not used to reach memory.
    pub fn plain(value: Scalar, class: Class) -> Operand {
        let (pointee, captures) = (Access::empty(), Captures::empty());
        Operand { value, class, pointee, captures, copied: None, initialized: Span::default() }
    }
}
