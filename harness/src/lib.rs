//! Differential testing of compiler passes.
//!
//! To check a pass of your own under `cargo test` or `cargo fuzz`, start at [`Property`]. The crates that a pass is
//! written against are re-exported here, so this is the only dependency that it needs.

mod blame;
mod campaign;
mod check;
mod contract;
mod counter;
mod error;
mod failure;
mod fuzz;
mod interrupt;
mod judge;
mod known;
mod lit;
mod panic;
mod process;
#[cfg(feature = "prove")]
mod proof;
pub mod property;
mod reducing;
mod replay;
mod settings;
mod shape;
mod signature;
mod soak;
mod source;
mod subject;
mod transform;
mod trivial;
mod watcher;

pub use error::{Error, Result};
pub use passproof_check::Verdict;
use passproof_check::{Conclusion, Fault, Ruling, Status, compare};
pub use passproof_formats as formats;
pub use passproof_generate as generate;
pub use passproof_ir as ir;
pub use passproof_passes as passes;
pub use passproof_record::Finding;
pub use property::{Property, Refutation};
pub use subject::{Driver, Subject, Tool};

/// What the `passproof` command is made of. It changes with the command, and is no stable interface.
///
/// A [`Judge`](internal::Judge) rules on what a subject makes of one module. A [`Check`](internal::Check) does that
/// for files, and a [`Campaign`](internal::Campaign) for generated modules.
#[doc(hidden)]
pub mod internal {
    pub use crate::campaign::{Campaign, Checkpoint, Context, Plan};
    pub use crate::check::Check;
    pub use crate::contract::Contracts;
    pub use crate::failure::Failure;
    pub use crate::fuzz::{load_corpus, plans, run as fuzz};
    pub use crate::interrupt::catch_signals;
    pub use crate::judge::{Judge, Judgement};
    pub use crate::lit::run as check_lit;
    #[cfg(feature = "prove")]
    pub use crate::proof::{RewriteTally, prove_rewrite, prove_rewrites, tallies};
    pub use crate::reducing::{Reduced, Reducer, reduced_signature};
    pub use crate::replay::run as replay;
    pub use crate::settings::Settings;
    pub use crate::soak::{Config as SoakConfig, run as soak};
    pub use crate::source::{FileKind, Source, dialect_of, find_modules, save};
    pub use crate::subject::serve_if_asked as serve_driver_if_asked;
    pub use crate::transform::apply as apply_passes;
    pub use crate::watcher::Watcher;
}

/// What our locks guard stays whole if another thread panics, and that panic ends the run.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
