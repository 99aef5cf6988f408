//! Z3, behind an interface of SMT-LIB text in and values out.

mod backend;
#[cfg(not(feature = "vendored-z3"))]
mod library;
mod worker;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use backend::z3_version;
use worker::Worker;
pub use worker::{WORKER_ARGUMENT, serve};

const MEMORY_LIMIT_MB: u32 = 2048;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Query {
    /// Declarations and at least one assertion.
    pub script: String,
    /// Z3's tactics, to be applied in turn. With none, it chooses.
    pub tactics: Vec<String>,
    /// The names and widths of the constants whose values a model is to give.
    pub wanted: Vec<(String, u32)>,
    pub limit: Duration,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Answer {
    Unsat,
    Sat(Vec<u128>),
    TimedOut,
    Failed(String),
}

/// The program that workers run, if there is one, and those that are idle.
static POOL: Mutex<(Option<PathBuf>, Vec<Worker>)> = Mutex::new((None, Vec::new()));

fn pool() -> MutexGuard<'static, (Option<PathBuf>, Vec<Worker>)> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// While this lives, Z3 runs in worker processes, which start when they are needed and are killed if they overrun.
/// Otherwise it runs in the calling thread, and is trusted to keep its limits.
pub struct Workers(());

impl Workers {
    /// `program` must call [`serve`] when its first argument is [`WORKER_ARGUMENT`].
    pub fn of(program: PathBuf) -> Workers {
        pool().0 = Some(program);
        Workers(())
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        *pool() = (None, Vec::new());
    }
}

pub(crate) fn solve(query: &Query) -> Answer {
    let Some(program) = pool().0.clone() else { return backend::solve(query) };
    let idle = pool().1.pop();
    let mut worker = match idle.map_or_else(|| Worker::start(&program), Ok) {
        Ok(worker) => worker,
        Err(error) => return Answer::Failed(format!("Z3 could not be started: {error}")),
    };
    worker.ask(query).inspect(|_| pool().1.push(worker)).unwrap_or_else(|last_answer| last_answer)
}
