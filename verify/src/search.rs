//! Looks for a model by evaluation, which settles most satisfiable formulas, and all tiny ones, without a solver.

use passproof_interp::primitive::Format;
use passproof_ir::low_bits;
use rand::prelude::*;

use crate::term::{Evaluator, Kind, Model, Term, Terms, mask};

/// How many terms are evaluated, in all, to try every value of the variables.
const ENUMERATION_BUDGET: usize = 1 << 17;
/// The same for random values.
const SAMPLING_BUDGET: usize = 1 << 15;
const MAX_SAMPLES: usize = 200;

pub enum Found {
    Model(Model),
    /// Every value was tried.
    NoModel,
    Nothing,
}

/// A value that is more likely than most to show a difference.
pub fn interesting_value(rng: &mut SmallRng, width: u32) -> u128 {
    let power = 1u128 << rng.random_range(0..width.max(1));
    let value = match rng.random_range(0..10) {
        _ if width <= 2 => rng.random(),
        0 => 0,
        1 | 2 => rng.random_range(0..9),
        3 => rng.random_range(0..5u128).wrapping_neg(),
        4 => power,
        5 => (power - 1) << rng.random_range(0..3),
        6 => mask(width - 1) + rng.random_range(0..2),
        7 if matches!(width, 16 | 32 | 64) => {
            let numbers = [1.0, -1.0, 0.5, 3.0, -2.5, 0.1, 1e20, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
            Format(width as u8).encode(numbers[rng.random_range(0..numbers.len())]).into()
        }
        _ => rng.random(),
    };
    low_bits(value, width)
}

/// `likely` gives the value that a variable has in most models, if it has one.
pub fn search(terms: &Terms, formula: Term, likely: impl Fn(Term) -> Option<u128>) -> Found {
    let mut evaluator = Evaluator::new(terms, &[formula]);
    let size = evaluator.cone().len();
    let bits = evaluator.cone().iter().fold(0, |bits: u32, &term| match terms[term].kind {
        Kind::Var(_) => bits + terms.width(term),
        // Evaluation shows only one of the results that these may have.
        Kind::Float(float) if float.operation.computes_nans() || !float.latitude.is_empty() => bits + u32::BITS,
        Kind::Apply(_) | Kind::Pair | Kind::Write | Kind::Undef(_) => bits + u32::BITS,
        _ => bits,
    });
    let mut satisfies = |choose: &mut dyn FnMut(Term) -> u128| {
        let mut model = Model::default();
        evaluator.run(&mut model, choose);
        (evaluator.value(formula) == 1).then_some(model)
    };
    if bits < u32::BITS && size << bits <= ENUMERATION_BUDGET {
        let model = (0..1u128 << bits).find_map(|mut digits| {
            satisfies(&mut |variable| {
                let rest = digits >> terms.width(variable);
                std::mem::replace(&mut digits, rest)
            })
        });
        return model.map_or(Found::NoModel, Found::Model);
    }
    let mut rng = SmallRng::seed_from_u64(0);
    let model = (0..(SAMPLING_BUDGET / size).clamp(8, MAX_SAMPLES)).find_map(|round| {
        // One odd value often shows a difference, where many make BEFORE undefined.
        let odd_share = if round < 4 { 0.0 } else { [0.0, 0.03, 0.1, 0.3][round % 4] };
        satisfies(&mut |term| match likely(term) {
            Some(value) if !rng.random_bool(odd_share) => value,
            // Small values first, for counterexamples that are easy to read.
            _ if round < 3 || round % 3 == 0 => rng.random_range(0..=round.min(3) as u128 * 2),
            _ => interesting_value(&mut rng, terms.width(term)),
        })
    });
    model.map_or(Found::Nothing, Found::Model)
}
