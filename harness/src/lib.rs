//! Differential testing of compiler passes.
//!
//! To check a pass of your own under `cargo test` or `cargo fuzz`, start at [`Property`]. Beneath it, a [`Judge`] rules
//! on what a [`Subject`] makes of one module; [`check`] does that for files, and a [`campaign`] for generated modules,
//! whose findings it keeps in a [`store`].

pub mod campaign;
pub mod check;
pub mod contract;
mod counter;
mod error;
mod failure;
pub mod files;
pub mod fuzz;
pub mod interrupt;
mod judge;
pub mod lit;
pub mod operations;
mod panic;
pub mod process;
#[cfg(feature = "prove")]
pub mod proof;
pub mod property;
pub mod reduce;
pub mod replay;
mod shape;
pub mod soak;
pub mod source;
pub mod store;
mod subject;
mod traits;
pub mod transform;
mod trivial;
mod watcher;

pub use error::{AtPath, Error, Result};
pub use failure::Failure;
pub use judge::{Judge, Judgement, Settings};
pub use passproof_check::{Conclusion, Fault, Ruling, Status, Verdict, compare};
pub use property::{Property, Refutation};
pub use subject::{Subject, SubjectSpec, Tool, split_list};
pub use watcher::Watcher;
pub use {
    passproof_formats as formats, passproof_generate as generate, passproof_ir as ir, passproof_passes as passes,
};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
