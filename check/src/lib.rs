//! What "the same" means: two modules go in, and rulings with their evidence come out.
//!
//! A [`Checker`] is the way in. It runs both modules on many inputs ([`compare`]), and asks the prover about what
//! shows no difference. Nothing here reads a file or starts a subject.

mod checker;
pub mod compare;
#[cfg(feature = "prove")]
pub mod proof;
mod verdict;

pub use checker::{Checked, Checker};
pub use verdict::{Conclusion, Fault, Origin, Ruling, Status, Verdict, generalised};
