//! What the prover can say.

use std::fmt;

use passproof_interp::concrete::Inputs;
use passproof_interp::interface::Key;
use passproof_interp::program::{Gap, Ub};
use passproof_interp::{Discrepancy, Unsupported};
use thiserror::Error;

use crate::solver::SolverError;

#[derive(Debug)]
pub enum Decision<C> {
    /// AFTER refines BEFORE on every input.
    Proved(Method),
    /// On every run within the bound, and there are such runs.
    Bounded(Bound),
    /// The interpreter has confirmed a difference.
    Differs(C),
    /// On this input AFTER may do what BEFORE cannot, whatever it chooses. A second query has confirmed that, since
    /// one run of the interpreter cannot show it.
    Refuted {
        inputs: Box<Inputs>,
        /// Otherwise its buffers are larger than `inputs` can hold.
        is_whole: bool,
        concern: Concern,
    },
    Unknown(Obstacle),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Any loops were unrolled to their ends.
    AllPaths,
    Induction,
    /// BEFORE has undefined behaviour on every input.
    AlwaysUndefined,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    /// How often each loop may go round.
    Rounds(u32),
    /// Internal globals hold their initial values.
    FirstCall,
    /// The specialisation constants that size arrays and workgroups have their defaults.
    DefaultSizes,
}

/// What may differ.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum Concern {
    #[error("{0} may differ")]
    Port(Key),
    #[error("memory may differ")]
    Memory,
    #[error("AFTER may have undefined behaviour ({0})")]
    Undefined(Ub),
    #[error("the calls, barriers and atomic or volatile accesses may differ")]
    Trace,
    #[error("a promise or a demand about a value may have been added or lost")]
    Marks,
    #[error("the operands of a subgroup operation or a freeze may differ")]
    Operands,
    #[error("the loops may not run in step")]
    Loops,
    #[error("a pointer in memory may be read as a number, or a number as a pointer")]
    Unmodelled,
}

/// Why there is no verdict.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum Obstacle {
    #[error("the proof ran out of time")]
    Timeout,
    #[error("the function is too large to prove")]
    TooLarge,
    #[error("no run stays within {0} rounds of each loop")]
    NoRunFits(u32),
    #[error("the prover has no model of {0}")]
    Unsupported(&'static str),
    #[error("a result depends on floats that AFTER may compute less exactly, or that the prover cannot relate")]
    FloatFreedom,
    #[error("{0}, but no input was found that shows it")]
    Unconfirmed(Concern),
    #[error("{0}")]
    Discrepancy(Discrepancy),
    #[error("the prover has no model of {0}")]
    Gap(Gap),
    #[error(transparent)]
    Lowering(#[from] Unsupported),
    #[error(transparent)]
    Solver(SolverError),
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Bound::Rounds(rounds) => write!(f, "for every run in which no loop goes round more than {rounds} times"),
            Bound::DefaultSizes => f.write_str("for the default sizes of arrays and workgroups"),
            Bound::FirstCall => f.write_str("for the first call, while internal globals hold their initial values"),
        }
    }
}

impl Obstacle {
    /// The kind of obstacle, for tallies.
    pub fn cause(&self) -> &'static str {
        match self {
            Obstacle::Timeout => "the proof ran out of time",
            Obstacle::TooLarge => "too large to prove",
            Obstacle::NoRunFits(_) => "no run stays within the bound",
            Obstacle::Unsupported(_) | Obstacle::Gap(_) => "outside the prover's model",
            Obstacle::FloatFreedom => "floats that the prover cannot relate",
            Obstacle::Unconfirmed(_) => "a possible difference could not be replayed",
            Obstacle::Discrepancy(discrepancy) => discrepancy.cause(),
            Obstacle::Lowering(unsupported) => unsupported.cause(),
            Obstacle::Solver(SolverError::Missing) => "no SMT solver was found: install z3, or give --solver",
            Obstacle::Solver(_) => "the solver failed",
        }
    }
}
