//! What every instruction means, and a lane-parallel interpreter of the GPU memory model.
//!
//! Lowering turns an entry function into a [`Program`](program::Program) of scalar steps on numbered slots. The meaning
//! of each instruction is written there, once. The [`Machine`](machine::Machine) runs a program's blocks under masks in
//! any [`Domain`](machine::Domain), which supplies only the [`primitive`] operations and memory: here the lanes of a
//! vector, and in `passproof-verify` terms.

pub mod image;
pub mod interface;
pub mod machine;
pub mod primitive;
pub mod program;

pub mod concrete;
mod entry;
mod link;
mod lower;
mod specialise;
pub mod vocabulary;

/// What lowering reads from the declarations of a SPIR-V module, for those who run one elsewhere.
pub mod reflection {
    pub use crate::lower::spirv::{SAMPLER_CLASS, StageScalar, image_type, opaque_type, stage_scalars};
}

pub use entry::{Entry, INITIALIZERS, Matched, entries, match_entries};
pub use link::{Change, Discrepancy, Pair};
pub use lower::{Floats, LowerOptions, Lowerer, Role, UNIFORM_INDEX, Unsupported};
pub use specialise::{Sizing, sizing_constants, specialisation_defaults, specialisation_type, specialised};
