//! The flags of the prover.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use passproof_check::proof::{ProofOptions, Solver};

use crate::args::duration;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Engine {
    /// Interpret first, then prove
    Auto,
    /// Only interpret
    Test,
    /// Only prove
    Prove,
}

#[derive(Args)]
#[command(next_help_heading = "Proving")]
pub struct ProofArgs {
    /// The longest that the work on one function may take [default: 10s; for the proofs of fuzz 100ms]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// How often a loop may go round, where it can be neither unrolled to its end nor proved by induction
    #[arg(long, value_name = "N")]
    unroll: Option<u32>,
    /// Any program that speaks SMT-LIB on standard input, such as `z3 -in` or `cvc5` [default: the first that is found]
    #[arg(long, value_name = "COMMAND")]
    solver: Option<Solver>,
    /// Write each query that the solver gets to this folder
    #[arg(long, value_name = "DIR")]
    emit_smt: Option<PathBuf>,
}

impl ProofArgs {
    /// `timeout` is the command's own, if it is not the usual one.
    pub fn options(self, engine: Engine, timeout: Option<Duration>) -> Result<Option<ProofOptions>> {
        if engine == Engine::Test {
            return Ok(None);
        }
        if let Some(folder) = &self.emit_smt {
            std::fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
        }
        let timeout = self.timeout.or(timeout).unwrap_or(ProofOptions::default().timeout);
        Ok(Some(ProofOptions {
            test_first: engine == Engine::Auto,
            timeout,
            unroll: self.unroll,
            emit_smt: self.emit_smt,
            solver: self.solver.unwrap_or_default(),
        }))
    }
}
