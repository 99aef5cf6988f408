//! Translation validation: proves that one function or shader refines another, or finds an input on which it does not.
//!
//! Both are lowered as for the interpreter and run by the same machine, on terms instead of numbers (`symbolic`).
//! Terms are normalised as they are built (`term`), so that most of what must be shown (`refinement`) is the equality
//! of a term with itself. What remains goes to evaluation and then to Z3 (`decide`), and a model is believed only once
//! the interpreter has replayed it (`ladder`).

mod alignment;
mod attempt;
mod beyond;
mod budget;
mod calls;
mod condition;
mod decide;
mod expand;
mod ladder;
mod later_calls;
mod memory;
mod promises;
mod prover;
mod quantified;
mod refinement;
mod search;
mod solver;
mod symbolic;
mod term;
mod verdict;
mod witness;
mod world;

pub use prover::{Claim, Options, Prover, Replay};
pub use solver::{Solver, SolverError, isolate_linked_solver};
pub use verdict::{Bound, Concern, Method, Obstacle, Verdict};
