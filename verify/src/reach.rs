//! Asks the solver for inputs that reach blocks which no search has.
//!
//! Nothing rests on these inputs. They are for one invocation and for short loops, and the interpreter finds out what they really do.

use std::collections::BTreeMap;

use passproof_interp::concrete::Inputs;
use passproof_ir::{Func, Inst};

use crate::attempt::Attempt;
use crate::condition::Condition;
use crate::ladder::share;
use crate::symbolic::{Loops, Role, Unrolling};
use crate::term::Model;
use crate::verdict::Obstacle;
use crate::witness;

const ROUNDS: u32 = 2;
/// One block may take this part of the time that is left.
const SHARES: u32 = 3;

/// `wanted` are the first instructions of some of BEFORE's blocks.
pub fn inputs_reaching(attempt: &mut Attempt, wanted: &[(Func, Inst)]) -> Result<Vec<Inputs>, Obstacle> {
    // With nothing to mirror, floats are exact, as they are in a plain run.
    let mut run = |spare_certain| attempt.run(Role::Mirror, Loops::Unroll(Unrolling { bound: ROUNDS, spare_certain }));
    run(true).or_else(|_| run(false))?;
    let (program, mut conditions) = (attempt.problem.before.program, BTreeMap::new());
    for &(block, when) in &attempt.before.entered {
        let first = program.blocks[block as usize].origins.of(&program.origins).first();
        if first.is_some_and(|first| wanted.contains(&(first.func, first.inst))) {
            let known = conditions.entry(block).or_insert(Condition::NEVER);
            *known = attempt.world.conditions.or(*known, when);
        }
    }
    let (defined, cut, mut expander) = (attempt.defined(), attempt.cut(), attempt.expander());
    let given = attempt.world.terms.unless(defined, cut);
    let given = expander.expand(&mut attempt.world, given)?;
    let mut models: Vec<Model> = Vec::new();
    // The way to a later block often leads through earlier ones.
    for when in conditions.into_values().rev() {
        let reached = attempt.world.term(when);
        let Ok(reached) = expander.expand(&mut attempt.world, reached) else { break };
        if models.iter().any(|model| model.values(&attempt.world.terms, &[reached]) == [1]) {
            continue;
        }
        let formula = attempt.world.terms.and(given, reached);
        let ordinary = witness::ordinary(attempt, formula);
        let formula = attempt.world.terms.and(formula, ordinary);
        let deadline = share(attempt.budget.deadline, SHARES);
        models.extend(attempt.decider.model(&attempt.world, formula, deadline).ok().flatten());
    }
    let inputs = models.iter().map(|model| witness::of(attempt, model));
    Ok(inputs.filter(|inputs| attempt.problem.pair.interface.launches.allows(&inputs.launch)).collect())
}
