//! Handles to the things in a module, and the operand that can name any of them.

use cranelift_entity::entity_impl;

use crate::Symbol;

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u32);
        entity_impl!($name, $prefix);
    )*};
}

handles! {
    /// A type. Equal handles are the same type; unequal ones are different types, even if they look alike.
    Type "type";
    /// A constant.
    Const "const";
    /// A global variable.
    Global "global";
    /// A function.
    Func "func";
    /// A basic block of one function.
    Block "block";
    /// An instruction of one function, and its result.
    Inst "inst";
    /// Something carried with the code: an attribute, a decoration, a metadata node.
    Note "note";
}

/// An operand. The first five kinds have a type and a value at run time; the others are part of the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    Inst(Inst),
    /// A parameter of the enclosing function, by position.
    Param(u32),
    Const(Const),
    /// The address of a global.
    Global(Global),
    Func(Func),
    Block(Block),
    Type(Type),
    Note(Note),
    Literal(u32),
    Text(Symbol),
}

impl Value {
    /// The lane index of a shuffle whose result lane has no source.
    pub const NO_LANE: Value = Value::Literal(u32::MAX);

    /// The instruction whose result it is, if it is one.
    pub fn inst(self) -> Option<Inst> {
        if let Value::Inst(inst) = self { Some(inst) } else { None }
    }

    /// The constant that it is, if it is one. The address of a global is not.
    pub fn constant(self) -> Option<Const> {
        if let Value::Const(constant) = self { Some(constant) } else { None }
    }

    /// The block that it names, if it names one.
    pub fn block(self) -> Option<Block> {
        if let Value::Block(block) = self { Some(block) } else { None }
    }

    /// Its number, if it is a literal. An integer constant is not.
    pub fn literal(self) -> Option<u32> {
        if let Value::Literal(literal) = self { Some(literal) } else { None }
    }
}

macro_rules! operands_from {
    ($($name:ident)*) => {$(
        impl From<$name> for Value {
            fn from(handle: $name) -> Value {
                Value::$name(handle)
            }
        }
    )*};
}

operands_from!(Inst Const Global Func Block Type Note);
