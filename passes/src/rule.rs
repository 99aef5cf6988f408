//! The rules of the passes' contracts.

use std::fmt;

/// A rule, named for the way in which it is broken. Signatures hold these names, so they must not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    VectorInGlobal,
    VectorInAlloca,
    DynamicLane,
    BooleanLanes,
    StillBroadcast,
    LostFlags,
    DeadVectorOperation,
    NeededEmptyArray,
    EmptyArrayInGlobal,
    EmptyArrayInAlloca,
    EmptyArrayInGep,
    EmptyAlloca,
    EmptyArrayMoved,
    ChangedCode,
    MarkerLeft,
    InexactOperand,
    NeedlesslyPrecise,
    PreciseValueChanges,
    NotSplit,
    VolatileAccess,
    AtomicAccess,
}

impl Rule {
    /// What is wrong with a module that breaks it.
    pub fn text(self) -> &'static str {
        match self {
            Rule::VectorInGlobal => "a vector is left in a global",
            Rule::VectorInAlloca => "a vector is left in an alloca",
            Rule::DynamicLane => "a lane is still chosen at run time",
            Rule::BooleanLanes => "boolean lanes in an alloca are not widened to i32",
            Rule::StillBroadcast => "a vector operation on one lane is still broadcast",
            Rule::LostFlags => "the scalar operation lost the flags of the vector operation",
            Rule::DeadVectorOperation => "the vector operation is left behind with no user",
            Rule::NeededEmptyArray => "an empty array was replaced on a target that needs it",
            Rule::EmptyArrayInGlobal => "an empty array is left in a global",
            Rule::EmptyArrayInAlloca => "an empty array is left in an alloca",
            Rule::EmptyArrayInGep => "an empty array is left in a GEP",
            Rule::EmptyAlloca => "an alloca of no bytes is left",
            Rule::EmptyArrayMoved => "an instruction still moves an empty array",
            Rule::ChangedCode => "more than flags and markers changed",
            Rule::MarkerLeft => "a marker call is left",
            Rule::InexactOperand => "an operand of a precise value may still be inexact",
            Rule::NeedlesslyPrecise => "an operation that cannot reach a precise value was made precise",
            Rule::PreciseValueChanges => "a precise value changes with an operation that may be inexact",
            Rule::NotSplit => "a struct or array variable was not split",
            Rule::VolatileAccess => "a volatile access was split or lost",
            Rule::AtomicAccess => "an atomic access was lost, or is no longer aligned to its size",
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}
