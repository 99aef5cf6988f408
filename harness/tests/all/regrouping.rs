//! Random float expressions against random rewrites of them. No permitted rewrite may be a finding, and most wrong ones must be.

use std::fmt::Write;

use passproof_check::compare::{CompareOptions, Comparer, Outcome};
use passproof_formats::{Format, read};
use passproof_ir::Module;
use rand::prelude::*;

/// Ordinary, huge, tiny, and pairs that cancel.
const CONSTANTS: [f32; 16] = [
    0.299,
    0.587,
    2.7,
    3.0,
    -0.1,
    1.0,
    -1.0,
    255.0,
    1e20,
    -1e20,
    3e37,
    1e-20,
    2e-38,
    16_777_216.0,
    -16_777_216.0,
    1.000_000_1,
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operator {
    Add,
    Sub,
    Mul,
    Div,
}

#[derive(Clone, Debug, PartialEq)]
enum Expression {
    Argument(u8),
    Constant(f32),
    Binary(Operator, Box<Expression>, Box<Expression>),
}

use Expression::*;
use Operator::*;

fn binary(operator: Operator, a: &Expression, b: &Expression) -> Expression {
    Binary(operator, Box::new(a.clone()), Box::new(b.clone()))
}

impl Expression {
    fn random(rng: &mut SmallRng, depth: u32, constants: &[f32]) -> Expression {
        match rng.random_range(0..8) {
            1.. if depth > 0 => {
                let operator = *[Add, Add, Sub, Mul, Mul, Div].choose(rng).unwrap();
                let [a, b] = [(); 2].map(|()| Expression::random(rng, depth - 1, constants));
                binary(operator, &a, &b)
            }
            0..3 => Constant(*constants.choose(rng).unwrap()),
            _ => Argument(rng.random_range(0..3)),
        }
    }

    /// All that one identity of real arithmetic makes of it, at its root.
    fn equals(&self) -> Vec<Expression> {
        let Binary(operator, a, b) = self else { return Vec::new() };
        let mut all = Vec::new();
        match (operator, &**a, &**b) {
            (_, &Constant(a), &Constant(b)) => {
                // A compiler folds only what stays a normal number.
                let folded = [a + b, a - b, a * b, a / b][*operator as usize];
                all.extend((folded.is_normal() || a.abs() == b.abs() && folded == 0.0).then_some(Constant(folded)));
            }
            (Add | Mul, _, _) => all.push(binary(*operator, b, a)),
            (Div, _, _) => all.push(binary(Mul, a, &binary(Div, &Constant(1.0), b))),
            (Sub, _, _) => all.push(binary(Add, a, &binary(Mul, &Constant(-1.0), b))),
        }
        if let Binary(inner, x, y) = &**a {
            all.extend(match (inner, operator) {
                (Add, Add | Sub) | (Mul, Mul | Div) => Some(binary(*inner, x, &binary(*operator, y, b))),
                (Div, Div) => Some(binary(Div, x, &binary(Mul, y, b))),
                (Add | Sub, Mul | Div) => Some(binary(*inner, &binary(*operator, x, b), &binary(*operator, y, b))),
                (Mul, Add | Sub)
                    if let Binary(Mul, other, z) = &**b
                        && other == x =>
                {
                    Some(binary(Mul, x, &binary(*operator, y, z)))
                }
                _ => None,
            });
        }
        all
    }

    fn rewrite(&mut self, rng: &mut SmallRng) {
        match self {
            Binary(_, a, b) if rng.random_bool(0.5) => if rng.random() { a } else { b }.rewrite(rng),
            _ => *self = self.equals().choose(rng).unwrap_or(self).clone(),
        }
    }

    fn emit(&self, flags: &str, code: &mut String) -> String {
        match self {
            Argument(index) => format!("%a{index}"),
            Constant(value) => format!("{:#018X}", f64::from(*value).to_bits()),
            Binary(operator, a, b) => {
                let (a, b, opcode) =
                    (a.emit(flags, code), b.emit(flags, code), format!("f{operator:?}").to_lowercase());
                let name = format!("%v{}", code.len());
                writeln!(code, "  {name} = {opcode} {flags} float {a}, {b}").unwrap();
                name
            }
        }
    }

    /// The seed chooses the flags, and whether the arguments show that they are floats.
    fn module(&self, seed: u64) -> Module {
        let ty = if seed & 1 == 0 { "float" } else { "i32" };
        let mut code = format!("define float @f({ty} noundef %w0, {ty} noundef %w1, {ty} noundef %w2) {{\n");
        (0..3).for_each(|index| writeln!(code, "  %a{index} = bitcast {ty} %w{index} to float").unwrap());
        let result = self.emit(if seed & 2 == 0 { "reassoc nsz arcp contract" } else { "fast" }, &mut code);
        read(format!("{code}  ret float {result}\n}}").as_bytes(), Format::Llvm, &Default::default()).unwrap()
    }
}

/// For each seed, an expression over `constants` and its outcome against what `change` and some permitted rewrites make of it.
fn outcomes(seeds: u64, constants: &[f32], change: fn(&Expression) -> Expression) -> Vec<(String, Outcome)> {
    let mut comparer = Comparer::new(CompareOptions { search: false, ..CompareOptions::default() });
    let outcome = |seed| {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let before = Expression::random(rng, 3, constants);
        let mut after = change(&before);
        (0..8).for_each(|_| after.rewrite(rng));
        let outcome = comparer.compare(&before.module(seed), &after.module(seed), seed).remove(0).outcome;
        (format!("seed {seed}: {before:?} against {after:?}"), outcome)
    };
    (0..seeds).map(outcome).collect()
}

#[test]
fn permitted_rewrites_are_no_findings() {
    let mut all = outcomes(2000, &CONSTANTS, Expression::clone);
    let tested = all.iter().filter(|(_, outcome)| matches!(outcome, Outcome::Tested { .. })).count();
    all.retain(|(_, outcome)| matches!(outcome, Outcome::Differs(_)));
    let shown: Vec<_> = all
        .iter()
        .filter_map(
            |(case, outcome)| {
                if let Outcome::Differs(found) = outcome { Some(format!("{case}\n{found}")) } else { None }
            },
        )
        .collect();
    assert!(shown.is_empty(), "{} findings\n{}", shown.len(), shown.join("\n"));
    assert!(tested >= 1600, "only {tested} are tested");
}

#[test]
fn a_small_wrong_term_is_a_finding() {
    let all = outcomes(300, &CONSTANTS[..8], |right| binary(Add, right, &binary(Mul, &Argument(0), &Constant(0.01))));
    let caught = all.iter().filter(|(_, outcome)| matches!(outcome, Outcome::Differs(_))).count();
    assert!(caught >= 285, "only {caught} are caught");
}
