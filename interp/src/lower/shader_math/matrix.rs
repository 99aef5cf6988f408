//! Products, transposes, determinants and inverses.

use passproof_ir::{FloatPredicate, Intrinsic, TypeKind};

use super::formula::{Formula, Slots};
use crate::lower::Lowering;
use crate::lower::instruction::Operation;
use crate::primitive::FloatFn;
use crate::program::{Slot, Span};

/// A matrix, or a vector as one column.
struct Matrix {
    /// Column by column.
    leaves: Slots,
    rows: usize,
}

impl Matrix {
    fn columns(&self) -> impl Iterator<Item = &[Slot]> {
        self.leaves.chunks(self.rows)
    }

    fn transposed(&self) -> Matrix {
        let leaves = (0..self.rows).flat_map(|row| self.columns().map(move |column| column[row])).collect();
        Matrix { leaves, rows: self.leaves.len() / self.rows }
    }

    fn without(&self, row: usize, column: usize) -> Matrix {
        let kept =
            self.leaves.iter().enumerate().filter(|(index, _)| index % self.rows != row && index / self.rows != column);
        Matrix { leaves: kept.map(|(_, &leaf)| leaf).collect(), rows: self.rows - 1 }
    }
}

impl Lowering<'_> {
    pub(super) fn matrix(&mut self, intrinsic: Intrinsic, operation: Operation) -> Option<Span> {
        use Intrinsic::*;
        let operand = |index: usize| {
            let (ty, leaves) = (self.type_of(operation.operands[index]), self.code.slots(operation.args[index]));
            let columns = if let TypeKind::Matrix { columns, .. } = self.module.types.kind(ty) { columns } else { 1 };
            Matrix { rows: leaves.len() / columns as usize, leaves }
        };
        let result = match intrinsic {
            VectorTimesScalar | MatrixTimesScalar => {
                return Some(self.formula(operation).lanewise(operation.args, |formula, [a, b]| formula.mul(a, b)));
            }
            Transpose => operand(0).transposed().leaves,
            OuterProduct => {
                let (column, row) = (operand(0), operand(1).transposed());
                self.formula(operation).product(&column, &row)
            }
            VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix => {
                let (left, right) =
                    (if intrinsic == VectorTimesMatrix { operand(0).transposed() } else { operand(0) }, operand(1));
                self.formula(operation).inherited().product(&left, &right)
            }
            Determinant | MatrixInverse => {
                let (square, mut formula) = (operand(0), self.formula(operation).inherited());
                if intrinsic == Determinant {
                    Slots::from_elem(formula.determinant(&square), 1)
                } else {
                    formula.inverse(&square)
                }
            }
            _ => return None,
        };
        Some(self.code.value(result))
    }
}

impl Formula<'_, '_> {
    fn product(&mut self, left: &Matrix, right: &Matrix) -> Slots {
        let rows = left.transposed();
        let pairs = right.columns().flat_map(|column| rows.columns().map(move |row| (row, column)));
        pairs.map(|(row, column)| self.dot(row, column)).collect()
    }

    fn cofactor(&mut self, square: &Matrix, row: usize, column: usize) -> Slot {
        let minor = self.determinant(&square.without(row, column));
        if (row + column).is_multiple_of(2) { minor } else { self.code.negated(minor) }
    }

    fn determinant(&mut self, square: &Matrix) -> Slot {
        if square.rows == 1 {
            return square.leaves[0];
        }
        let cofactors: Slots = (0..square.rows).map(|row| self.cofactor(square, row, 0)).collect();
        self.dot(&square.leaves[..square.rows], &cofactors)
    }

    fn inverse(&mut self, square: &Matrix) -> Slots {
        let determinant = self.determinant(square);
        let leaf = |index: usize| {
            let cofactor = self.cofactor(square, index / square.rows, index % square.rows);
            let quotient = self.apply(FloatFn::Div, &[cofactor, determinant]);
            self.undefined_at(quotient, determinant, FloatPredicate::Oeq, 0.0)
        };
        (0..square.leaves.len()).map(leaf).collect()
    }
}
