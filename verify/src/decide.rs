//! Whether a formula has a model, cheapest way first: by its form, by evaluation, and by Z3 with ever more precision.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::search::{Found, search};
use crate::solver::{Answer, Query, Solver, SolverError};
use crate::term::{Evaluator, Kind, Model, Precision, Script, Term};
use crate::verdict::Obstacle;
use crate::world::{Name, World};

/// How many terms are evaluated, at most, to make a model simpler.
const SIMPLIFYING_BUDGET: usize = 1 << 20;

/// Z3 replaces uninterpreted functions by a constraint for each pair of applications, but only up to a thousand.
const MAX_APPLICATIONS_TO_BLAST: usize = 40;

#[derive(Default)]
pub struct Decider {
    pub solver: Solver,
    /// Where queries are written: the start of their paths, and how many have been.
    pub emit: Option<(PathBuf, u32)>,
    pub queries: u32,
}

impl Decider {
    /// A model of one of the `failures` together with `given`. All are expanded.
    pub fn any_of(
        &mut self,
        world: &mut World,
        given: Term,
        failures: &[Term],
        deadline: Instant,
    ) -> Result<Option<Model>, Obstacle> {
        let any = world.terms.any(failures.iter().copied());
        let whole = world.terms.and(given, any);
        if failures.len() < 2 {
            return self.model(world, whole, deadline);
        }
        let now = Instant::now();
        match self.model(world, whole, now + deadline.saturating_duration_since(now) / 8) {
            Err(Obstacle::Timeout) => {}
            settled => return settled,
        }
        for &failure in failures {
            let formula = world.terms.and(given, failure);
            if let Some(model) = self.model(world, formula, deadline)? {
                return Ok(Some(model));
            }
        }
        Ok(None)
    }

    pub fn model(&mut self, world: &World, formula: Term, deadline: Instant) -> Result<Option<Model>, Obstacle> {
        match search(&world.terms, formula, |term| world.name(term).and_then(Name::likely)) {
            Found::Model(model) => return Ok(Some(model)),
            Found::NoModel => return Ok(None),
            Found::Nothing => {}
        }
        let cone = world.terms.cone(&[formula]);
        let mut precisions: Vec<_> =
            cone.iter().map(|&term| Precision::needed_by(&world.terms, &world.terms[term])).collect();
        precisions.sort_unstable();
        precisions.dedup();
        for precision in precisions {
            let Some(model) = self.ask(world, formula, &FxHashSet::default(), precision, deadline)? else {
                return Ok(None);
            };
            if model.values(&world.terms, &[formula]) == [1] {
                return Ok(Some(model));
            }
        }
        Err(Obstacle::FloatFreedom)
    }

    /// Values of the free variables for which the formula holds whatever the `bound` ones are.
    pub fn ask(
        &mut self,
        world: &World,
        formula: Term,
        bound: &FxHashSet<Term>,
        precision: Precision,
        deadline: Instant,
    ) -> Result<Option<Model>, Obstacle> {
        let limit = deadline.checked_duration_since(Instant::now()).ok_or(Obstacle::Timeout)?;
        let script = Script::new(&world.terms, formula, bound, precision, self.solver.is_standard());
        self.queries += 1;
        if let Some((stem, count)) = &mut self.emit {
            *count += 1;
            let path = stem.with_added_extension(format!("{count}.smt2"));
            let written = std::fs::write(&path, format!("(set-logic ALL)\n{}(check-sat)\n", script.text));
            written.map_err(|error| Obstacle::Solver(SolverError::CannotEmit { path, cause: error.to_string() }))?;
        }
        let Some(values) = self.solve(&script, !bound.is_empty(), limit)? else { return Ok(None) };
        let values: FxHashMap<_, _> = script.unknowns.iter().map(|unknown| unknown.0).zip(values).collect();
        let mut model = Model::default();
        Evaluator::new(&world.terms, &[formula]).run(&mut model, |term| values.get(&term).copied().unwrap_or(0));
        Ok(Some(model))
    }

    fn solve(&mut self, script: &Script, quantified: bool, limit: Duration) -> Result<Option<Vec<u128>>, Obstacle> {
        // Z3's own choice of tactics takes ten times as long as these on a small query.
        let floats: &[&str] = if script.uses_floats { &["fpa2bv", "simplify"] } else { &[] };
        let blast = ["ackermannize_bv", "simplify", "max-bv-sharing", "bit-blast", "sat"];
        let finish: &[&str] = if script.applications <= MAX_APPLICATIONS_TO_BLAST { &blast } else { &["smt"] };
        let tactics = if quantified {
            Vec::new()
        } else {
            [&["simplify", "propagate-values", "solve-eqs"], floats, finish].concat()
        };
        let wanted = script.unknowns.iter().map(|(_, name, width)| (name.clone(), *width)).collect();
        let tactics = tactics.iter().map(|&name| name.to_owned()).collect();
        match self.solver.solve(&Query { script: script.text.clone(), tactics, wanted, limit }) {
            Answer::Unsat => Ok(None),
            Answer::Sat(values) => Ok(Some(values)),
            Answer::TimedOut => Err(Obstacle::Timeout),
            Answer::Failed(why) => Err(Obstacle::Solver(why)),
        }
    }
}

/// A model of the same formula with as many plain and small values as come easily.
pub fn simplified(world: &World, formula: Term, mut model: Model) -> Model {
    let mut evaluator = Evaluator::new(&world.terms, &[formula]);
    let mut points: Vec<_> = model.points().filter(|&((kind, width, _), _)| kind != Kind::Pair && width > 0).collect();
    // Poison and other flags first.
    points.sort_by_key(|&((_, width, operands), value)| (width, operands, value));
    for (point, value) in points.into_iter().take(SIMPLIFYING_BUDGET / evaluator.cone().len() / 4) {
        let likely = world.name_of(point.0).and_then(Name::likely);
        for simpler in likely.into_iter().chain([0, 1, value & 0xff]).take_while(|&simpler| simpler != value) {
            let mut candidate = model.clone();
            candidate.set(point, simpler);
            evaluator.run(&mut candidate, |_| 0);
            if evaluator.value(formula) == 1 {
                model = candidate;
                break;
            }
        }
    }
    model
}
