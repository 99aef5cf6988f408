//! The values of terms, given those of their variables and uninterpreted functions.

use passproof_interp::primitive::{Binary, Test, resize};
use passproof_ir::low_bits;
use rustc_hash::FxHashMap;

use super::{Kind, Node, Term, Terms, mask};

impl Terms {
    /// The value of a node on these operands; `None` for what has no meaning of its own.
    pub fn compute(&self, node: &Node, values: [u128; 3]) -> Option<u128> {
        let ([a, b, c], width) = (values, node.width);
        let operand_width = |at: usize| self.width(node.args[at]);
        let binary = |op: Binary| op.apply(width as u8, a, b);
        Some(match node.kind {
            Kind::Not => !a & mask(width),
            Kind::And => a & b,
            Kind::Or => a | b,
            Kind::Xor => a ^ b,
            Kind::Add => binary(Binary::Add),
            Kind::Mul => binary(Binary::Mul),
            Kind::UDiv => binary(Binary::UDiv),
            Kind::SDiv => binary(Binary::SDiv),
            Kind::URem => binary(Binary::URem),
            Kind::SRem => binary(Binary::SRem),
            Kind::Shl => binary(Binary::Shl),
            Kind::LShr => binary(Binary::LShr),
            Kind::AShr => binary(Binary::AShr),
            Kind::Eq => (a == b).into(),
            Kind::Ult => (a < b).into(),
            Kind::Slt => Test::Slt.holds(operand_width(0) as u8, a, b).into(),
            Kind::Overflows(test) => test.holds(operand_width(0) as u8, a, b).into(),
            Kind::Ite => [c, b][a as usize],
            Kind::Extract(low) => low_bits(a >> low, width),
            Kind::Concat => a << operand_width(1) | b,
            Kind::SExt => resize(true, operand_width(0) as u8, width as u8, a),
            Kind::Float(float) => float.operation.apply(operand_width(0), width, values),
            _ => return None,
        })
    }

    pub(super) fn folded(&self, node: &Node) -> Option<u128> {
        let mut values = [0; 3];
        for (value, &operand) in values.iter_mut().zip(node.operands()) {
            *value = self.value(operand)?;
        }
        let result = self.compute(node, values)?;
        (!matches!(node.kind, Kind::Float(float) if !float.fixes(node.width, result, values))).then_some(result)
    }
}

/// Values for variables, and for uninterpreted functions at some points. All else is zero.
#[derive(Clone, Debug, Default)]
pub struct Model {
    points: FxHashMap<Point, u128>,
}

/// A variable or function, its width, and its operands.
pub type Point = (Kind, u32, [u128; 3]);

impl Model {
    pub fn values(&self, terms: &Terms, roots: &[Term]) -> Vec<u128> {
        let mut evaluator = Evaluator::new(terms, roots);
        evaluator.run(&mut self.clone(), |_| 0);
        roots.iter().map(|&root| evaluator.value(root)).collect()
    }

    /// Each variable or application that has a value, with the values of its operands.
    pub fn points(&self) -> impl Iterator<Item = (Point, u128)> {
        self.points.iter().map(|(&point, &value)| (point, value))
    }

    pub fn get(&self, point: Point) -> Option<u128> {
        self.points.get(&point).copied()
    }

    pub fn set(&mut self, point: Point, value: u128) {
        self.points.insert(point, value);
    }
}

/// Evaluates a fixed set of terms again and again.
pub struct Evaluator<'a> {
    terms: &'a Terms,
    cone: Vec<Term>,
    values: Vec<u128>,
}

impl<'a> Evaluator<'a> {
    pub fn new(terms: &'a Terms, roots: &[Term]) -> Evaluator<'a> {
        Evaluator { terms, cone: terms.cone(roots), values: vec![0; terms.count()] }
    }

    pub fn cone(&self) -> &[Term] {
        &self.cone
    }

    /// Where the model says nothing of a term, `choose` does, and the model keeps that.
    pub fn run(&mut self, model: &mut Model, mut choose: impl FnMut(Term) -> u128) {
        for &term in &self.cone {
            let node = &self.terms[term];
            let operands = node.args.map(|arg| self.values.get(arg.index()).copied().unwrap_or(0));
            self.values[term.index()] =
                self.terms.value(term).or_else(|| self.terms.compute(node, operands)).unwrap_or_else(|| {
                    let point = model.points.entry((node.kind, node.width, operands));
                    *point.or_insert_with(|| low_bits(choose(term), super::smt::sort_width(node.width)))
                });
        }
    }

    pub fn value(&self, term: Term) -> u128 {
        self.values[term.index()]
    }
}
