//! Five GPU compiler passes, each with its contract.
//!
//! Equal results do not show that a pass did its job, since doing nothing keeps them equal. A contract states the job
//! as a property of the output, so it can be held against any tool that claims to be the pass.

mod outcome;
mod pass;

pub use outcome::{Outcome, Skipped, Template, Violation};
use pass::Row;
pub use pass::{ParsePassError, Pass};

const TABLE: &[Row] = &[];
