//! LLVM's attributes, as far as they bear on behaviour.

use crate::{Align, Symbol, Type};

/// What an attribute of a function or a call describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Function,
    Return,
    Param(u32),
}

bitflags::bitflags! {
    /// What may be done to some memory.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Access: u8 {
        const READ = 1;
        const WRITE = 2;
    }
}

/// The argument of `memory(...)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryEffects {
    pub arguments: Access,
    pub inaccessible: Access,
    pub other: Access,
}

/// An attribute of a function, a call, a result or a parameter. The variants have LLVM's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    NoUndef,
    NonNull,
    Align(Align),
    Dereferenceable(u64),
    DereferenceableOrNull(u64),
    /// The note's operands are the constants that bound it, the upper one excluded.
    Range,
    /// A mask of classes as `llvm.is.fpclass` takes it.
    NoFpClass(u16),
    NoAlias,
    Returned,
    ByVal(Type),
    /// These three stand on parameters, and in old LLVM on functions.
    ReadNone,
    ReadOnly,
    WriteOnly,
    /// The note's one operand, if it has one, is the text as it was read.
    Memory(MemoryEffects),
    NoReturn,
    WillReturn,
    Convergent,
    /// Any other attribute, as it is written: `nounwind`, `captures(none)`, `"target-cpu"="x"`.
    Other(Symbol),
    /// Any other attribute whose argument is a type: `sret`, `elementtype`.
    OtherTyped(Symbol, Type),
}
