//! Integers that stay below a bound, to choose an element, a lane or a case by.

use passproof_ir::{CastOp, IntOp, Op, Type, Value};

use super::scope::Known;
use super::{Builder, Phase, Risk};
use crate::{Features, odds};

impl Builder<'_, '_> {
    /// A value below `limit`, which fits in `ty`, and is safe to steer by.
    pub(super) fn bounded(&mut self, ty: Type, limit: u32) -> Value {
        let outer_risk = std::mem::take(&mut self.risk);
        let value = self.steering(ty);
        let bounded = if !limit.is_power_of_two() && !self.is_signed(ty) && self.has(Features::DIVISIONS) {
            self.with_constant(IntOp::URem, value, limit.into())
        } else {
            self.with_constant(IntOp::And, value, (1 << limit.ilog2()) - 1)
        };
        if self.types().vector_len(ty).is_none() {
            self.frame.values.push(Known { below: limit.min(255) as u8, ..Known::used(bounded, ty, self.risk) });
        }
        self.risk = self.risk.max(outer_risk);
        bounded
    }

    /// An integer of any type that selects one of `len` parts.
    pub(super) fn index(&mut self, len: u32) -> Value {
        // Counters that are shifted or reversed make one trip of a loop depend on another.
        let shift = u32::from(len > 1 && self.choose.chance(odds::INDEX_FROM_NEIGHBOUR));
        let fits =
            |known: &Known| known.below != u8::MAX && u32::from(known.below) + shift <= len && known.risk == Risk::None;
        let reuses = self.demand.phase == Phase::Runtime && self.choose.chance(odds::REUSED_INDEX);
        let known = if reuses { self.recall(fits) } else { None }.map(|known| match shift {
            0 => known,
            _ if self.choose.chance(odds::NEXT_RATHER_THAN_REVERSED_INDEX) => self.with_constant(IntOp::Add, known, 1),
            _ => {
                let ty = self.type_of(known);
                let last = self.bits(ty, (len - 1).min(127).into());
                self.emit(Op::Int(IntOp::Sub), ty, &[last, known])
            }
        });
        known.unwrap_or_else(|| {
            let ty = Some(self.int_type()).filter(|&ty| (8..=64).contains(&self.width(ty))).unwrap_or(Type::I32);
            let limit = len.min(64) + u32::from(self.is_edge_case());
            let is_computed =
                limit > 2 && self.demand.phase == Phase::Runtime && self.choose.chance(odds::COMPUTED_INDEX);
            if is_computed && let Some(index) = self.computed_index(ty, limit) {
                index
            } else {
                self.bounded(ty, limit)
            }
        })
    }

    /// A value below `limit` whose bound only follows from several operations, as a pass that bounds indices must work out.
    fn computed_index(&mut self, ty: Type, limit: u32) -> Option<Value> {
        let part = self.choose.between(2, limit as usize - 1) as u32;
        Some(match self.choose.below(5) {
            0 => {
                let terms = [self.bounded(ty, part), self.bounded(ty, limit + 1 - part)];
                self.emit(Op::Int(IntOp::Add), ty, &terms)
            }
            1 => {
                let row = self.bounded(ty, limit / part);
                let terms = [self.with_constant(IntOp::Mul, row, part.into()), self.bounded(ty, part)];
                self.emit(Op::Int(IntOp::Add), ty, &terms)
            }
            2 if self.has(Features::SHIFTS) => {
                let (value, amount) = (self.steering(ty), self.width(ty) - limit.ilog2());
                self.with_constant(IntOp::LShr, value, amount.into())
            }
            3 if self.has(Features::SELECTS) => {
                let [a, b] = [part, limit].map(|limit| self.bounded(ty, limit));
                let ([a, b], condition) = (self.maybe_swapped([a, b]), self.steering(Type::BOOL));
                self.emit(Op::Select, ty, &[condition, a, b])
            }
            4 if self.has(Features::CASTS) && !self.recipe.spirv && ty != Type::I32 => {
                let widening = self.choose.pick(&[CastOp::ZExt, CastOp::SExt]);
                let value = self.bounded(Type::I32, limit);
                self.emit(Op::Cast(if self.width(ty) < 32 { CastOp::Trunc } else { widening }), ty, &[value])
            }
            _ => return None,
        })
    }
}
