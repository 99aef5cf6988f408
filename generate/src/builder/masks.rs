//! What a vectoriser makes of a branch: loads, stores and blends that share one mask, on memory that may be the same.

use passproof_ir::{Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use super::objects::Place;
use super::palette::is_plain;
use super::scope::Known;
use super::{Builder, Demand};
use crate::odds;

const STEPS: [usize; 2] = [3, 6];

impl Builder<'_, '_> {
    pub(super) fn masked_region(&mut self) -> Option<()> {
        let scalar = self.scalar_type();
        let ty = self.vector_of(scalar).filter(|&ty| is_plain(self.types(), ty))?;
        let object =
            self.find_place(|builder, place| place.writable && builder.holds(place.ty, ty)).unwrap_or_else(|| {
                let pair = self.module.types.array(ty, 2);
                let variable = self.local_of(pair);
                self.frame.places.push(variable);
                variable
            });
        let lanes = self.shaped_like(ty, Type::BOOL);
        let (mask, mut place) = (self.steering(lanes), self.part(&object, ty));
        self.risk = self.risk.max(object.risk);
        self.demanding(Demand { tolerated: object.risk, depth: 1, ..self.demand }, |builder| {
            let mut loaded = SmallVec::<[Value; 4]>::new();
            for _ in 0..builder.choose.between(STEPS[0], STEPS[1]) {
                if builder.choose.chance(odds::OTHER_MASKED_ADDRESS) {
                    place = builder.part(&object, ty);
                }
                let is_inverse = builder.choose.chance(odds::INVERSE_MASK);
                let own = if is_inverse { builder.unary(Op::Not, lanes, mask) } else { mask };
                match builder.choose.below(3) {
                    0 => builder.masked_store(&place, own),
                    1 if let Some(value) = loaded.pop() => builder.blend(own, value),
                    _ => loaded.push(builder.masked_load(&place, own)),
                }
            }
            loaded.into_iter().for_each(|value| builder.blend(mask, value));
        });
        Some(())
    }

    fn masked_load(&mut self, place: &Place, mask: Value) -> Value {
        let elsewhere = if self.choose.flip() { self.null(place.ty) } else { self.operand(place.ty) };
        self.emit(Op::Intrinsic(Intrinsic::MaskedLoad), place.ty, &[place.pointer, mask, elsewhere])
    }

    fn masked_store(&mut self, place: &Place, mask: Value) {
        let value = self.operand(place.ty);
        self.emit(Op::Intrinsic(Intrinsic::MaskedStore), Type::VOID, &[value, place.pointer, mask]);
    }

    fn blend(&mut self, mask: Value, value: Value) {
        let ty = self.type_of(value);
        let pair = [value, self.operand(ty)];
        let [chosen, other] = self.maybe_swapped(pair);
        let blended = self.emit(Op::Select, ty, &[mask, chosen, other]);
        self.frame.values.push(Known::unused(blended, ty, self.risk));
    }
}
