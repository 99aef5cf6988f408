//! Operations that have no model: uninterpreted functions, and events in the trace.

use passproof_ir::Access;

use super::{Scalar, Span};
use crate::interface::Class;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The language requires it to be kept: a call of an external function.
    Required,
    /// A volatile access to one scalar. It is required too, unless its first operand points into a local object; then
    /// it is no event. The offset of that operand means nothing if its port is retyped. It may change what that
    /// operand points to; in the concrete engine it never does.
    Volatile,
    /// A tool that knows more than we do may drop or change it.
    Optional,
}

#[derive(Clone, Copy, Debug)]
pub struct Opaque {
    /// An index into [`Interface::operations`](crate::interface::Interface::operations).
    pub operation: u32,
    /// These two are in [`Program::operands`](super::Program::operands).
    pub operands: Span,
    pub results: Span,
    /// An event's results depend on its place in the trace; otherwise they depend on the operands and what is read.
    pub event: Option<Event>,
    /// What it may do to the ports that are memory, exclusive ones aside, and to state that only events see.
    pub reach: Access,
    /// Its results also depend on which invocations run it.
    pub convergent: bool,
    /// It has a real meaning that we do not know, so a difference that rests on its results shows nothing. An external
    /// function is not made up: it may really return anything.
    pub made_up: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub value: Scalar,
    pub class: Class,
    /// What the operation may do to the memory behind a pointer.
    pub pointee: Access,
}
