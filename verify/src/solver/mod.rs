//! The SMT solver, behind an interface of SMT-LIB text in and values out.
//!
//! A solver can overrun its time, exhaust memory or crash, so it runs in a [`process`] of its own, where each of those
//! is only an answer.

#[cfg(feature = "system-z3")]
mod linked;
mod process;
mod smtlib;

use std::env;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use thiserror::Error;

use process::{Process, Reply, Request};

/// Names the solver wherever none is given, as `--solver` would.
const SOLVER_VARIABLE: &str = "PASSPROOF_SOLVER";
/// The commands that are looked for on the `PATH`, best first.
#[cfg(not(feature = "system-z3"))]
const USUAL_COMMANDS: [&str; 2] = ["z3 -in", "cvc5"];
const MEMORY_LIMIT_MB: u32 = 2048;
/// How long after its limit Z3 may still answer by itself, which saves starting it again.
const GRACE: Duration = Duration::from_millis(50);

/// Why a query has no answer, other than a lack of time.
#[derive(Clone, Debug, Error, PartialEq, Eq, Serialize, Deserialize)]
pub enum SolverError {
    #[error(
        "no SMT solver was found: put `z3` on the PATH (`apt install z3`, `brew install z3` or `pip install z3-solver`), \
         or name one with --solver"
    )]
    Missing,
    #[error("the solver `{command}` cannot be started: {cause}")]
    CannotStart { command: String, cause: String },
    #[error("the solver refused the query: {0}")]
    Refused(String),
    #[error("the solver gave up")]
    GaveUp,
    #[error("the solver ended without an answer, as it does when it runs out of memory")]
    Died,
    #[error("the solver gave no answer, but said: {0}")]
    NoAnswer(String),
    #[error("the solver's model cannot be read: {0}")]
    NoModel(String),
    #[error("a query cannot be written to {path}: {cause}")]
    CannotEmit { path: PathBuf, cause: String },
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Query {
    /// Declarations and at least one assertion.
    pub script: String,
    /// Z3's tactics, to be applied in turn. With none it chooses, as other solvers always do.
    pub tactics: Vec<String>,
    /// The names and widths of the constants whose values a model is to give. One bit is `Bool`.
    pub wanted: Vec<(String, u32)>,
    pub limit: Duration,
}

impl Query {
    /// The limit as Z3 takes it: in milliseconds, rounded up.
    fn milliseconds(&self) -> u32 {
        u32::try_from(self.limit.as_millis() + 1).unwrap_or(u32::MAX)
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Answer {
    Unsat,
    Sat(Vec<u128>),
    TimedOut,
    Failed(SolverError),
}

#[derive(Debug)]
enum Backend {
    /// The `z3` program. It takes tactics, and one process answers many queries.
    Z3(Vec<String>),
    /// Any other program. It gets only standard SMT-LIB, and one query in each process.
    Standard(Vec<String>),
    #[cfg(feature = "system-z3")]
    Linked,
}

impl Backend {
    fn of(command: &str) -> Result<Backend, SolverError> {
        let unusable = |cause: String| SolverError::CannotStart { command: command.to_owned(), cause };
        let words = shell_words::split(command).map_err(|error| unusable(error.to_string()))?;
        let program = words.first().ok_or_else(|| unusable("the command is empty".to_owned()))?;
        let program = which::which(program).map_err(|_| unusable("there is no such program".to_owned()))?;
        Ok(if program.ends_with("z3") { Backend::Z3(words) } else { Backend::Standard(words) })
    }

    fn find() -> Result<Backend, SolverError> {
        match env::var(SOLVER_VARIABLE) {
            Ok(command) if !command.is_empty() => Backend::of(&command),
            #[cfg(feature = "system-z3")]
            _ => Ok(Backend::Linked),
            #[cfg(not(feature = "system-z3"))]
            _ => USUAL_COMMANDS.iter().find_map(|command| Backend::of(command).ok()).ok_or(SolverError::Missing),
        }
    }
}

/// An SMT solver. Its processes start when they are needed, are shared by its clones, and end with the last of those.
///
/// A command such as `cvc5` parses into one. The default is the first of these that exists: the command in the variable
/// `PASSPROOF_SOLVER`, the Z3 that the feature `system-z3` or `vendored-z3` links in, and `z3` or `cvc5` on the `PATH`.
#[derive(Clone, Debug, Default)]
pub struct Solver(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    /// Found on first use, since most runs never ask a solver.
    backend: OnceLock<Result<Backend, SolverError>>,
    idle: Mutex<Vec<Process>>,
}

impl FromStr for Solver {
    type Err = SolverError;

    fn from_str(command: &str) -> Result<Solver, SolverError> {
        let backend = Backend::of(command)?;
        Ok(Solver(Arc::new(Shared { backend: Ok(backend).into(), idle: Mutex::default() })))
    }
}

impl Solver {
    /// Which solver this is, or why there is none.
    pub fn name(&self) -> Result<String, SolverError> {
        Ok(match self.backend()? {
            Backend::Z3(words) | Backend::Standard(words) => shell_words::join(words),
            #[cfg(feature = "system-z3")]
            Backend::Linked => format!("Z3 {}", z3::full_version()),
        })
    }

    /// Whether scripts must do without Z3's extensions of SMT-LIB.
    pub(crate) fn is_standard(&self) -> bool {
        matches!(self.backend(), Ok(Backend::Standard(_)))
    }

    pub(crate) fn solve(&self, query: &Query) -> Answer {
        let started = Instant::now();
        let (answer, process) = self.ask(query).unwrap_or_else(|error| (Answer::Failed(error), None));
        let answer = match answer {
            Answer::Failed(SolverError::GaveUp) if started.elapsed() >= query.limit => Answer::TimedOut,
            answer => answer,
        };
        // Z3 may keep the memory that made it fail.
        if !matches!(answer, Answer::Failed(_)) {
            self.idle().extend(process);
        }
        answer
    }

    /// The answer, and the process that gave it if that can take another query.
    fn ask(&self, query: &Query) -> Result<(Answer, Option<Process>), SolverError> {
        type Read = fn(&str, &Query) -> Answer;
        let (words, request, read): (&[String], _, Read) = match self.backend()? {
            Backend::Z3(words) => (words, Request::Next(smtlib::for_z3(query)), smtlib::answer),
            Backend::Standard(words) => (words, Request::Last(smtlib::standard(query)), smtlib::answer),
            #[cfg(feature = "system-z3")]
            Backend::Linked => match linked::worker_command() {
                Some(words) => (words, Request::Next(linked::request(query)), |reply, _| linked::answer(reply)),
                None => return Ok((linked::solve(query), None)),
            },
        };
        let idle = self.idle().pop();
        let process = idle.map_or_else(|| Process::start(words), Ok)?;
        Ok(match process.exchange(&request, query.limit.saturating_add(GRACE)) {
            Reply::Text(reply, process) => (read(&reply, query), process),
            Reply::Late => (Answer::TimedOut, None),
        })
    }

    fn backend(&self) -> Result<&Backend, SolverError> {
        self.0.backend.get_or_init(Backend::find).as_ref().map_err(Clone::clone)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Process>> {
        self.0.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Lets a linked Z3 run in copies of this program, which can be killed. Call it first in `main`: in such a copy it
/// answers queries and never returns.
///
/// Without this call a linked Z3 runs in the calling thread, and is trusted to keep its limits. Other solvers are
/// programs of their own, and are not affected.
pub fn isolate_linked_solver() {
    #[cfg(feature = "system-z3")]
    linked::isolate();
}
