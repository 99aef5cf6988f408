//! Five GPU compiler passes, each with its contract.
//!
//! Equal results do not show that a pass did its job, since doing nothing keeps them equal. A contract states the job
//! as a property of the output, so it can be held against any tool that claims to be the pass.

mod data_scalarization;
mod indices;
mod ispc;
mod outcome;
mod pass;
mod precise;
mod retype;
mod rule;
mod scalar_replacement;
mod sketch;
mod support;
mod zero_size;

pub use outcome::{Outcome, Skipped, Template, Violation};
use pass::Row;
pub use pass::{ParsePassError, Pass};
pub use precise::{adversary, overlooked};
pub use rule::Rule;

const TABLE: &[Row] = &[data_scalarization::ROW, ispc::ROW, zero_size::ROW, precise::ROW, scalar_replacement::ROW];
