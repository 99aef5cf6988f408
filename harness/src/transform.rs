//! Applies built-in passes for the sake of their output.

use passproof_ir::Module;
use passproof_passes::{Pass, Skipped};

use crate::error::Result;
use crate::subject::Subject;

/// Runs `passes` in order on a valid module. Gives each object that one of them left alone.
pub fn apply(passes: &[Pass], module: &mut Module) -> Result<Vec<(Pass, Skipped)>> {
    Subject::Passes(passes.to_vec()).try_on(module.dialect)?;
    let run = |&pass: &Pass| pass.run(module).skipped.into_iter().map(move |skipped| (pass, skipped));
    Ok(passes.iter().flat_map(run).collect())
}
