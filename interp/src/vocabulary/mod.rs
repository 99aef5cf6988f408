//! The closed world: every attribute, metadata kind, decoration and mode that passproof knows, each in one class.
//!
//! What is in neither table must be the same on both sides and in the same place, or the verdict is `unknown`. So a new
//! attribute cannot make a proof wrong; it only costs proofs until it gets a row here.

pub mod llvm;
pub mod spirv;

use crate::program::Obligation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// It has no bearing on behaviour.
    Inert,
    /// Lowering turns it into steps.
    Modelled,
    /// AFTER may drop it. Where AFTER has it, it must be shown to hold, or BEFORE must have it too.
    Promise,
    /// AFTER may add it, and must keep it wherever it still matters.
    Demand,
    /// The outside relies on it, so a change is a difference.
    Interface,
    /// It is in no table.
    Unlisted,
}

impl Class {
    /// What is left to compare once lowering has done its part.
    pub fn obligation(self) -> Option<Obligation> {
        match self {
            Class::Inert | Class::Modelled => None,
            Class::Promise => Some(Obligation::Promise),
            Class::Demand => Some(Obligation::Demand),
            Class::Interface => Some(Obligation::Interface),
            Class::Unlisted => Some(Obligation::Same),
        }
    }
}
