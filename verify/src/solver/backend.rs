//! One query, put to Z3 in this process.

use z3::ast::{BV, Bool};
use z3::{Model, Params, SatResult, Tactic};

use super::{Answer, MEMORY_LIMIT_MB, Query};

#[cfg(not(feature = "vendored-z3"))]
use super::library::load;

#[cfg(feature = "vendored-z3")]
fn load() -> Result<(), String> {
    Ok(())
}

/// The version of the Z3 in use, or why there is none.
pub fn z3_version() -> Result<&'static str, String> {
    load().map(|()| z3::full_version())
}

pub(super) fn solve(query: &Query) -> Answer {
    if let Err(why) = load() {
        return Answer::Failed(why);
    }
    z3::set_global_param("memory_max_size", &MEMORY_LIMIT_MB.to_string());
    let steps = query.tactics.iter().map(|name| Tactic::new(name));
    let solver = steps.reduce(|first, next| first.and_then(&next)).map_or_else(z3::Solver::new, |all| all.solver());
    let mut params = Params::new();
    params.set_u32("timeout", query.limit.as_millis().clamp(1, u32::MAX.into()) as u32);
    solver.set_params(&params);
    solver.from_string(query.script.as_str());
    // Z3 asserts nothing of a script in which it finds an error.
    if solver.get_assertions().is_empty() {
        return Answer::Failed("Z3 did not accept the query".to_owned());
    }
    match solver.check() {
        SatResult::Unsat => Answer::Unsat,
        SatResult::Sat => solver
            .get_model()
            .and_then(|model| query.wanted.iter().map(|(name, width)| value(&model, name, *width)).collect())
            .map_or_else(|| Answer::Failed("Z3 gave no model".to_owned()), Answer::Sat),
        SatResult::Unknown => match solver.get_reason_unknown().unwrap_or_default() {
            reason if reason.contains("timeout") || reason.contains("canceled") => Answer::TimedOut,
            reason => Answer::Failed(format!("Z3 gave up: {reason}")),
        },
    }
}

fn value(model: &Model, name: &str, width: u32) -> Option<u128> {
    if width == 1 {
        return model.eval(&Bool::new_const(name), true)?.as_bool().map(u128::from);
    }
    let literal = model.eval(&BV::new_const(name, width), true)?.to_string();
    u128::from_str_radix(literal.get(2..)?, if literal.starts_with("#x") { 16 } else { 2 }).ok()
}
