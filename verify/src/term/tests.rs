//! The simplifier against the interpreter's primitives, and against Z3, on random terms.

use std::time::Duration;

use passproof_interp::primitive::{Binary, Conversion, FloatFn, Format, Test, Unary, resize};
use passproof_interp::program::Latitude;
use passproof_ir::{FloatPredicate, low_bits};
use rand::prelude::*;
use rustc_hash::FxHashSet;

use super::*;
use crate::search::interesting_value;
use crate::solver::{Answer, Query, Solver};

const WIDTHS: [u32; 8] = [1, 2, 5, 8, 16, 32, 64, 128];
const BINARY: [Binary; 13] = {
    use Binary::*;
    [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor]
};
const TESTS: [Test; 12] = {
    use Test::*;
    [Eq, Ne, Ult, Ule, Slt, Sle, Overlap, UAddOverflows, SAddOverflows, SSubOverflows, UMulOverflows, SMulOverflows]
};
const FUNCTIONS: [FloatFn; 16] = {
    use FloatFn::*;
    [Canonical, Add, Sub, Mul, Div, Fma, Sqrt, Floor, Ceil, Trunc, Round, RoundEven, MinNum, MaxNum, Minimum, Maximum]
};

/// Terms, each with the value that the interpreter computes for the operations that it was built from.
struct Pool {
    rng: SmallRng,
    terms: Terms,
    built: Vec<(Term, u128)>,
    variables: Vec<(Term, u128)>,
}

impl Pool {
    fn grown(seed: u64, steps: usize) -> Pool {
        let mut pool =
            Pool { rng: SmallRng::seed_from_u64(seed), terms: Terms::default(), built: vec![], variables: vec![] };
        let widths = [1, pool.pick(&WIDTHS), pool.pick(&WIDTHS)];
        for _ in 0..steps {
            let (width, other) = (pool.pick(&widths), pool.pick(&widths));
            let result = if pool.rng.random_ratio(1, 8) { pool.float_step() } else { Some(pool.step(width, other)) };
            pool.built.extend(result);
        }
        pool
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        *items.choose(&mut self.rng).unwrap()
    }

    fn operand(&mut self, width: u32) -> (Term, u128) {
        let recent = self.built.iter().rev().filter(|(term, _)| self.terms.width(*term) == width).take(5);
        let (old, value) = (recent.choose(&mut self.rng).copied(), interesting_value(&mut self.rng, width));
        match (self.rng.random_range(0..8), old) {
            (0 | 1, _) => (self.terms.constant(width, value), value),
            (2, _) | (_, None) => {
                let variable = (self.terms.variable(width), value);
                self.variables.push(variable);
                self.built.push(variable);
                variable
            }
            (_, Some(old)) => old,
        }
    }

    fn step(&mut self, width: u32, other: u32) -> (Term, u128) {
        let ((a, x), (b, y), bits) = (self.operand(width), self.operand(width), width as u8);
        match self.rng.random_range(0..20) {
            0..9 => {
                let op = self.pick(&BINARY);
                (self.terms.binary(op, a, b), op.apply(bits, x, y))
            }
            9..13 => {
                let test = self.pick(&TESTS);
                (self.terms.test(test, a, b), test.holds(bits, x, y).into())
            }
            13..16 => {
                let (condition, holds) = self.operand(1);
                (self.terms.ite(condition, a, b), if holds == 1 { x } else { y })
            }
            16 => (self.terms.sext(a, other), resize(true, bits, other as u8, x)),
            17 => (self.terms.resize(a, other), low_bits(x, other)),
            18 if width.is_multiple_of(8) && self.rng.random_ratio(1, 3) => {
                use Unary::*;
                let op = self.pick(&[CountOnes, LeadingZeros, TrailingZeros, ReverseBits, ReverseBytes]);
                (self.terms.unary(op, a), op.apply(bits, x))
            }
            _ => (self.terms.not(a), low_bits(!x, width)),
        }
    }

    /// `None` if several results are permitted.
    fn float_step(&mut self) -> Option<(Term, u128)> {
        let (width, other) = (self.pick(&[16, 32, 64]), self.pick(&[16, 32, 64]));
        let operands = [(); 3].map(|()| self.operand(width));
        let [(a, x), (b, y), _] = operands;
        let signed = self.rng.random();
        let (operation, to) = match self.rng.random_range(0..8) {
            0..3 => {
                let predicate = self.pick(FloatPredicate::ALL);
                let test = self.pick(&[Test::Float(predicate), Test::Class]);
                return Some((self.terms.test(test, a, b), test.holds(width as u8, x, y).into()));
            }
            3 => return Some((self.terms.negate_float(a), x ^ u128::from(Format(width as u8).sign()))),
            4 => (Operation::Convert(self.pick(&[Conversion::FloatToFloat, Conversion::IntToFloat { signed }])), other),
            5 => (Operation::Convert(Conversion::FloatToInt { signed }), self.pick(&WIDTHS)),
            _ => (Operation::Function(self.pick(&FUNCTIONS)), width),
        };
        let (float, values) = (Float { operation, latitude: Latitude::empty() }, operands.map(|operand| operand.1));
        let result = operation.apply(width, to, values);
        let term = self.terms.float(float, to, &operands.map(|operand| operand.0)[..operation.arity()]);
        float.fixes(to, result, values).then_some((term, result))
    }
}

#[test]
fn simplified_terms_have_the_values_that_the_interpreter_computes() {
    for seed in 0..4000 {
        let Pool { terms, built, variables, .. } = Pool::grown(seed, 60);
        let mut evaluator = Evaluator::new(&terms, &built.iter().map(|entry| entry.0).collect::<Vec<_>>());
        evaluator.run(&mut Model::default(), |term| variables.iter().find(|entry| entry.0 == term).unwrap().1);
        for (step, &(term, value)) in built.iter().enumerate() {
            let facts = terms.facts(term);
            assert_eq!(evaluator.value(term), value, "seed {seed}, step {step}: {:?}", terms[term]);
            assert!((facts.min..=facts.max).contains(&value) && value & facts.zeros == 0 && !value & facts.ones == 0);
        }
    }
}

#[test]
fn z3_gives_simplified_terms_the_same_values() {
    let Ok(solver) = "z3 -in".parse::<Solver>() else { return eprintln!("skipped: z3 is not on the PATH") };
    for seed in 0..100 {
        let Pool { mut terms, built, variables, .. } = Pool::grown(seed, 60);
        // Unsimplified equations, so that Z3 has all the work.
        let mut equations = |entries: Vec<(Term, u128)>| {
            entries.into_iter().fold(Term::TRUE, |all, (term, value)| {
                let value = terms.constant_like(term, value);
                let equation = terms.node(Kind::Eq, 1, &[term, value]);
                terms.and(all, equation)
            })
        };
        let (given, expected) = (equations(variables), equations(built));
        let formula = terms.unless(given, expected);
        for is_standard in [false, true] {
            let script = Script::new(&terms, formula, &FxHashSet::default(), Precision::Exact, is_standard).text;
            let tactics = ["propagate-values", "solve-eqs", "simplify", "smt"].map(str::to_owned).to_vec();
            let query = Query { script, tactics, wanted: vec![], limit: Duration::from_secs(600) };
            assert_eq!(solver.solve(&query), Answer::Unsat, "seed {seed}");
        }
    }
}
