//! Casts between numbers, and operations that pass a value through.

use passproof_ir::{CastOp, Flags, InstData, IntOp, Op, Type, Value};

use super::palette::{is_plain, with_sign};
use super::{Builder, Phase, Risk};
use crate::{Features, odds};

impl Builder<'_, '_> {
    pub(super) fn conversion(&mut self, ty: Type) -> Option<Value> {
        let scalar = if self.choose.chance(odds::CONVERSION_FROM_BOOLEAN) { Type::BOOL } else { self.scalar_type() };
        let from = self.shaped_like(ty, scalar);
        let (old, new) = (self.width(from), self.width(ty));
        match (self.is_float(from), self.is_float(ty)) {
            _ if self.recipe.spirv && new == 1 => None,
            (false, false) if old == new => None,
            (false, false) => {
                let value = self.value(from);
                Some(self.resized(value, ty))
            }
            (false, true) => self.int_to_float(from, ty),
            (true, false) => self.float_to_int(from, ty),
            (true, true) => (old != new && (!self.recipe.spirv || self.accept_risk(Risk::Inexact))).then(|| {
                let op = if new < old { CastOp::FpTrunc } else { CastOp::FpExt };
                let value = self.value(from);
                self.emit(Op::Cast(if self.recipe.spirv { CastOp::FConvert } else { op }), ty, &[value])
            }),
        }
    }

    /// An integer or boolean as an integer of another width, with either kind of extension.
    pub(super) fn resized(&mut self, value: Value, ty: Type) -> Value {
        let (old, signed) = (self.width(self.type_of(value)), self.choose.flip());
        let (op, flags) = if self.recipe.spirv {
            if old == 1 {
                let operands = [value, self.module.int(ty, if signed { -1 } else { 1 }), self.module.int(ty, 0)];
                return self.emit(Op::Select, ty, &operands);
            }
            (if signed || self.is_signed(ty) { CastOp::SConvert } else { CastOp::UConvert }, Flags::empty())
        } else if self.width(ty) < old {
            (CastOp::Trunc, self.promise(Flags::NSW | Flags::NUW, odds::LESSER_FLAG))
        } else if signed {
            (CastOp::SExt, Flags::empty())
        } else {
            (CastOp::ZExt, self.promise(Flags::NNEG, odds::LESSER_FLAG))
        };
        self.insert(InstData { flags, ..InstData::new(Op::Cast(op), ty) }, &[value])
    }

    fn int_to_float(&mut self, from: Type, ty: Type) -> Option<Value> {
        if (self.recipe.spirv && self.width(from) == 1) || !self.may_use_floats() {
            return None;
        }
        let mut value = self.value(from);
        // Only small numbers keep the arithmetic after them comparable.
        if self.width(from) > 1
            && (self.recipe.spirv || self.has(Features::FAST_MATH))
            && self.choose.chance(odds::SMALL_INT_TO_FLOAT)
        {
            value = self.with_constant(IntOp::And, value, 7);
        }
        let op = self.choose.pick(&[CastOp::SiToFp, CastOp::UiToFp]);
        Some(self.emit(Op::Cast(op), ty, &[value]))
    }

    fn float_to_int(&mut self, from: Type, ty: Type) -> Option<Value> {
        // SPIR-V makes a conversion out of range undefined behaviour, and not merely an undefined value.
        let allowed =
            self.width(ty) > 1 && self.demand.phase != Phase::Specialised && self.accept_risk(Risk::Undefined);
        allowed.then(|| {
            let op = if self.is_signed(ty) || self.choose.chance(odds::FLOAT_TO_SIGNED) {
                CastOp::FpToSi
            } else {
                CastOp::FpToUi
            };
            let value = self.value(from);
            self.emit(Op::Cast(op), ty, &[value])
        })
    }

    pub(super) fn bitcast(&mut self, ty: Type) -> Option<Value> {
        let drawn = if !self.recipe.spirv && self.choose.chance(odds::BITCAST_FROM_BOOLEANS) {
            Type::BOOL
        } else {
            self.scalar_type()
        };
        let signed = self.has(Features::SIGNED_TYPES) && self.choose.flip();
        let scalar = with_sign(&mut self.module.types, drawn, signed);
        let (total, width) = (self.width(ty) * self.types().vector_len(ty).unwrap_or(1), self.width(scalar));
        let longest = self.palette.lens.iter().max().map_or(1, |&len| len.max(4));
        if !total.is_multiple_of(width) || total / width > longest {
            return None;
        }
        let from = if total == width { scalar } else { self.module.types.vector(scalar, total / width) };
        let packs = !is_plain(self.types(), from) || !is_plain(self.types(), ty);
        if from == ty
            || (packs && !self.has(Features::PACKED_LANES))
            || (self.is_float(from) && !self.accept_risk(Risk::Inexact))
        {
            return None;
        }
        let value = self.value(from);
        Some(self.emit(Op::Cast(CastOp::Bitcast), ty, &[value]))
    }

    /// An integer as `ty`, which differs from its type at most in signedness.
    pub(super) fn signed_as(&mut self, value: Value, ty: Type) -> Value {
        if self.type_of(value) == ty {
            value
        } else if let Some(bits) = self.module.bits_of(value) {
            self.bits(ty, bits)
        } else if self.demand.phase == Phase::Specialised {
            let zero = self.module.int(ty, 0);
            self.emit(Op::Int(IntOp::Add), ty, &[value, zero])
        } else {
            self.emit(Op::Cast(CastOp::Bitcast), ty, &[value])
        }
    }

    pub(super) fn selection(&mut self, ty: Type) -> Option<Value> {
        let arms = [self.operand(ty), self.operand(ty)];
        let lanes = if self.is_aggregate(ty) { Type::BOOL } else { self.shaped_like(ty, Type::BOOL) };
        // Choosing between what was compared is how minimum, maximum and clamp are spelt.
        let compares_arms =
            self.choose.chance(odds::SELECT_OF_COMPARED) && !self.is_aggregate(ty) && self.width(ty) > 1;
        let condition = if compares_arms && (!self.is_float(ty) || self.may_use_floats()) {
            let compared = self.maybe_swapped(arms);
            self.compare(lanes, compared)
        } else {
            let shape = self.choose.pick(&[Type::BOOL, lanes]);
            self.value(shape)
        };
        Some(self.emit(Op::Select, ty, &[condition, arms[0], arms[1]]))
    }

    pub(super) fn freeze(&mut self, ty: Type) -> Option<Value> {
        let value = self.value(ty);
        Some(self.emit(Op::Freeze, ty, &[value]))
    }

    pub(super) fn copy(&mut self, ty: Type) -> Option<Value> {
        let value = self.operand(ty);
        Some(self.emit(Op::Copy, ty, &[value]))
    }
}
