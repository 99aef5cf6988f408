//! Vectors and aggregates. With constant positions these only rearrange slots, and cost nothing to run.

use passproof_ir::{Type, Value};

use super::instruction::Operation;
use super::{Lowering, Result, unsupported};
use crate::primitive::{Test, Word};
use crate::program::{Preset, Scalar, Span};

impl Lowering<'_> {
    pub(super) fn concatenate(&mut self, parts: &[Span]) -> Span {
        let scalars = &mut self.code.program.scalars;
        let start = scalars.len();
        parts.iter().for_each(|part| scalars.extend_from_within(part.range()));
        Span::since(start, scalars)
    }

    /// A value of `ty` from its parts. Against a specialised length, the validator could not count them.
    pub(super) fn construct(&mut self, ty: Type, parts: &[Span]) -> Result<Span> {
        let whole = self.concatenate(parts);
        if whole.len() as u64 != self.module.types.leaf_count(ty) {
            return unsupported("an array with more or fewer parts than its specialised length");
        }
        Ok(whole)
    }

    /// The leaves of the first operand that the literals from operand `from` on select.
    fn selected(&self, operation: Operation, from: usize) -> Result<Span> {
        let path = operation.operands[from..].iter().filter_map(|index| index.literal().map(u64::from));
        let Some((ty, first)) = self.module.types.follow(self.type_of(operation.operands[0]), path) else {
            return unsupported("a literal index past the end of its composite");
        };
        Ok(operation.args[0].part(first as usize, self.module.types.leaf_count(ty) as usize))
    }

    pub(super) fn extract(&mut self, operation: Operation) -> Result<Span> {
        self.selected(operation, 1)
    }

    pub(super) fn insert(&mut self, operation: Operation) -> Result<Span> {
        let (whole, old) = (operation.args[0], self.selected(operation, 2)?);
        Ok(self.concatenate(&[Span { end: old.start, ..whole }, operation.args[1], Span { start: old.end, ..whole }]))
    }

    pub(super) fn select(&mut self, operation: Operation) -> Span {
        let &[condition, a, b] = operation.args else { return Span::default() };
        let value = self.code.build(a.len(), |code, leaf| {
            code.select_scalar(code.broadcast(condition, leaf).bits, code.scalar(a, leaf), code.scalar(b, leaf))
        });
        self.with_float_flags(operation.data, value)
    }

    /// How many of `len` lanes an index in `index` can name.
    fn reachable_lanes(&self, index: Span, len: usize) -> usize {
        u128::mask(self.code.width(self.code.scalar(index, 0).bits)).min(len as u128 - 1) as usize + 1
    }

    pub(super) fn extract_lane(&mut self, vector: Span, index: Span) -> Span {
        let (reachable, damage) = (self.reachable_lanes(index, vector.len()), self.damage());
        let (code, index) = (&mut self.code, index.start as usize);
        let index = code.program.scalars[index].bits;
        if let Some(lane) = code.known(index).filter(|&lane| lane < vector.len() as u64) {
            return vector.part(lane as usize, 1);
        }
        // The first lane is selected too, so that a poison index gives poison even if there is no other.
        let mut result = code.scalar(vector, reachable - 1);
        for lane in 0..(reachable - 1).max(1) {
            let is_lane = code.compare_with(Test::Eq, index, lane as u128);
            result = code.select_scalar(is_lane, code.scalar(vector, lane), result);
        }
        result.bits = code.damage_above(damage, result.bits, index, vector.len() as u128 - 1);
        code.value([result])
    }

    pub(super) fn insert_lane(&mut self, vector: Span, value: Span, index: Span) -> Span {
        let (reachable, damage) = (self.reachable_lanes(index, vector.len()), self.damage());
        let (value, index) = (self.code.scalar(value, 0), self.code.scalar(index, 0).bits);
        self.code.build(vector.len(), |code, lane| {
            let old = code.scalar(vector, lane);
            let is_lane = code.compare_with(Test::Eq, index, lane.min(reachable - 1) as u128);
            let new = code.select_scalar(is_lane, if lane < reachable { value } else { old }, old);
            Scalar { bits: code.damage_above(damage, new.bits, index, vector.len() as u128 - 1), ..new }
        })
    }

    pub(super) fn shuffle(&mut self, operation: Operation) -> Span {
        let (a, b) = (operation.args[0], operation.args[1]);
        let absent = if self.module.dialect == passproof_ir::Dialect::Llvm { Preset::Poison } else { Preset::Undef };
        let mask = &operation.operands[2..];
        self.code.build(mask.len(), |code, lane| match mask[lane] {
            Value::Literal(source) if (source as usize) < a.len() => code.scalar(a, source as usize),
            Value::Literal(source) if (source as usize) < a.len() + b.len() => {
                code.scalar(b, source as usize - a.len())
            }
            _ => {
                let model = code.scalar(a, 0);
                Scalar { bits: code.preset(code.width(model.bits), absent), ..model }
            }
        })
    }
}
