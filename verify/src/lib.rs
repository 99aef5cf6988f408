//! Translation validation: proves that one function or shader refines another, or finds an input on which it does not.
//!
//! # What a proof shows
//!
//! For every input and every launch on which BEFORE is well defined, and for every choice that AFTER may make, AFTER is well
//! defined too and does something that BEFORE may do: the same events in the same order, the same result, and the same final
//! memory, up to what BEFORE leaves open. [`Decision::Bounded`] says the same of only some inputs, and names which.
//!
//! # Why
//!
//! 1. *Nothing in the modules is passed over.* The prover reads only the two lowered programs. Lowering turns each attribute,
//!    decoration and mode into steps, a claim or a mark, or finds it listed as inert. A claim that only one side makes, or a
//!    behaviour that lowering knows it leaves out, rules a proof out (`prover`).
//! 2. *One invocation stands for all.* Each program is run once, on terms, as an arbitrary invocation of an arbitrary launch
//!    (`symbolic`). All that others can do to it comes through events: calls, barriers, fences and atomic accesses. What an event
//!    returns or leaves in memory is an unknown function of its place in the trace, the same on both sides, and the traces are
//!    shown to agree. Between two events AFTER touches no shared memory that BEFORE leaves alone, so it adds no race.
//! 3. *A subgroup operation is trusted only on equal operands.* Its result is named by its operands and by the condition under
//!    which it runs. Equal terms are equal in every invocation, so they give the same active set and the same result. Operands
//!    that are other terms must be shown equal in an arbitrary invocation.
//! 4. *AFTER chooses first.* Each of its choices is a free variable. BEFORE then makes choices that it is allowed, mostly by
//!    copying AFTER's, and any that work will do. Under float latitude that includes computing the same real function in
//!    AFTER's way, which is checked as an identity of polynomials (`symbolic::reals`). It may also give up poison, and
//!    take AFTER's term for a value that is shown to equal it (`symbolic::sweep`).
//! 5. *Loops* are unrolled to their ends, or shown to run in step under an invariant that is itself checked. Otherwise the
//!    verdict is bounded.
//! 6. *Each way to fail is a formula* (`refinement`). Terms are normalised by equivalences as they are built (`term`), so most of
//!    these are false at sight. The rest must be unsatisfiable (`decide`). Leaving an operation uninterpreted only adds models.
//!
//! A model is never believed by itself: the interpreter replays it, or a second query confirms it with the input fixed (`ladder`).
//!
//! # What it trusts
//!
//! The readers; the lowering and its tables, which the interpreter shares; the rules that normalise terms, which are tested
//! against evaluation; and the solver's answer that a formula has no model.
mod attempt;

mod budget;

mod condition;
mod decide;
mod expand;
mod ladder;

mod memory;

mod prover;
mod quantified;
mod reach;
mod refinement;
mod search;
mod solver;
mod subject;
mod symbolic;
mod term;
mod verdict;
mod witness;
mod world;

pub use prover::{Claim, Prover, ProverOptions, Replay};
pub use solver::{Solver, SolverError, isolate_linked_solver};
pub use verdict::{Bound, Concern, Decision, Method, Obstacle};
