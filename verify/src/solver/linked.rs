//! Z3 as a linked library, and the worker process that runs it. Its queries and answers are lines of JSON.

use std::sync::OnceLock;
use std::{env, io, process};

use z3::ast::{BV, Bool};
use z3::{Model, Params, SatResult, Tactic};

use super::process::END_OF_REPLY;
use super::{Answer, MEMORY_LIMIT_MB, Query, SolverError, smtlib};

const WORKER_ARGUMENT: &str = "--z3-worker";

static WORKER_COMMAND: OnceLock<[String; 2]> = OnceLock::new();

/// Serves queries if this process is a worker, and otherwise notes how to start one.
pub fn isolate() {
    if env::args_os().nth(1).is_some_and(|argument| argument == WORKER_ARGUMENT) {
        for query in io::stdin().lines().map_while(|line| serde_json::from_str(&line.ok()?).ok()) {
            println!("{}\n{END_OF_REPLY}", serde_json::to_string(&solve(&query)).unwrap_or_default());
        }
        process::exit(0);
    }
    if let Some(program) = env::current_exe().ok().and_then(|path| path.into_os_string().into_string().ok()) {
        _ = WORKER_COMMAND.set([program, WORKER_ARGUMENT.to_owned()]);
    }
}

pub fn worker_command() -> Option<&'static [String; 2]> {
    WORKER_COMMAND.get()
}

pub fn request(query: &Query) -> String {
    serde_json::to_string(query).unwrap_or_default() + "\n"
}

/// Z3's warnings may come before the answer.
pub fn answer(reply: &str) -> Answer {
    reply.lines().find_map(|line| serde_json::from_str(line).ok()).unwrap_or(Answer::Failed(SolverError::Died))
}

pub fn solve(query: &Query) -> Answer {
    z3::set_global_param("memory_max_size", &MEMORY_LIMIT_MB.to_string());
    let steps = query.tactics.iter().map(|name| Tactic::new(name));
    let solver = steps.reduce(|first, next| first.and_then(&next)).map_or_else(z3::Solver::new, |all| all.solver());
    let mut params = Params::new();
    params.set_u32("timeout", query.milliseconds());
    solver.set_params(&params);
    solver.from_string(query.script.as_str());
    // Z3 asserts nothing of a script in which it finds an error.
    if solver.get_assertions().is_empty() {
        return Answer::Failed(SolverError::Refused("it has an error".to_owned()));
    }
    match solver.check() {
        SatResult::Unsat => Answer::Unsat,
        SatResult::Sat => solver
            .get_model()
            .and_then(|model| query.wanted.iter().map(|(name, width)| value(&model, name, *width)).collect())
            .map_or_else(|| Answer::Failed(SolverError::NoModel("a value is missing".to_owned())), Answer::Sat),
        SatResult::Unknown => Answer::Failed(SolverError::GaveUp),
    }
}

fn value(model: &Model, name: &str, width: u32) -> Option<u128> {
    if width == 1 {
        return model.eval(&Bool::new_const(name), true)?.as_bool().map(u128::from);
    }
    smtlib::literal(&model.eval(&BV::new_const(name, width), true)?.to_string())
}
