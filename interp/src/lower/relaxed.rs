//! `RelaxedPrecision` on what does no float arithmetic: a value that is moved, stored or passed need keep only the precision of a
//! half, and an integer only 16 bits.

use passproof_ir::{CastOp, InstData, List, MatrixLayout, Note, Op, Type, TypeKind, Value};
use smallvec::SmallVec;
use spirv::Decoration;

use super::code::Code;
use super::{Floats, Lowering};
use crate::primitive::{Binary, FloatFn};
use crate::program::{Damage, Latitude, Scalar, Slot, Span};

impl Code<'_> {
    /// `value`, unspecified unless the 32-bit integer `a` fits in 16 bits.
    fn unless_wide(&mut self, value: Slot, a: Slot, signed: bool) -> Slot {
        let from_least = self.binary_with(Binary::Add, a, if signed { 0x8000 } else { 0 });
        self.damage_above(Damage::Unspecified, value, from_least, 0xffff)
    }
}

impl Lowering<'_> {
    pub(super) fn narrowed(&mut self, ty: Type, value: Span) -> Span {
        let (types, mut kinds) = (&self.module.types, SmallVec::<[TypeKind; 16]>::new());
        if self.options.floats == Floats::Strict || types.leaf_count(ty) != value.len() as u64 {
            return value;
        }
        types.for_each_leaf(ty, MatrixLayout::default(), &mut |leaf| kinds.push(types.kind(leaf.ty)));
        self.code.begin_instruction();
        self.code.build(value.len(), |code, leaf| {
            let scalar = code.scalar(value, leaf);
            let bits = match kinds[leaf] {
                TypeKind::Float { bits: 32, .. } => {
                    code.float(FloatFn::Identity, Latitude::HALF_PRECISION, &[scalar.bits])
                }
                TypeKind::Int { bits: 32, signed } => code.unless_wide(scalar.bits, scalar.bits, signed),
                _ => scalar.bits,
            };
            Scalar { bits, ..scalar }
        })
    }

    /// A parameter or a result, under the decorations in `notes`.
    pub(super) fn narrowed_by(&mut self, notes: List<Note>, ty: Type, value: Span) -> Span {
        let is_relaxed =
            !notes.is_empty() && self.module.notes.decoration(notes, None, Decoration::RelaxedPrecision).is_some();
        if is_relaxed { self.narrowed(ty, value) } else { value }
    }

    /// The result of an instruction that has the decoration.
    pub(super) fn relaxed_result(&mut self, data: &InstData, operands: &[Value], mut value: Span) -> Span {
        let types = &self.module.types;
        let has_own_latitude = match data.op {
            Op::Float(_) | Op::FNeg | Op::Intrinsic(_) => true,
            Op::Cast(op) => op != CastOp::Bitcast,
            _ => false,
        };
        if self.options.floats == Floats::Strict || types.float_bits(data.ty).is_some() && has_own_latitude {
            return value;
        }
        // The low bits of any other result do not depend on the high bits of its operands.
        use passproof_ir::IntOp::*;
        let reads_high_bits =
            matches!(data.op, Op::Int(UDiv | SDiv | URem | SRem | SMod | LShr | AShr) | Op::ICmp(_) | Op::Intrinsic(_));
        for &operand in operands.iter().take_while(|_| reads_high_bits) {
            let TypeKind::Int { bits: 32, signed } = types.kind(types.scalar(self.type_of(operand))) else { continue };
            if let Some(arg) = self.value(operand).ok().filter(|arg| arg.len() == value.len()) {
                value = self.code.lanewise([value, arg], |code, [value, a]| code.unless_wide(value, a, signed));
            }
        }
        self.narrowed(data.ty, value)
    }
}
