//! What only shaders and kernels have: other invocations, and the resources and stages of a pipeline.

mod descriptors;
mod device_addresses;
mod fragments;
mod images;
mod kernels;
mod launch;
mod messages;
mod rays;
mod sampling;
mod stages;
mod storage_images;
mod subgroups;
mod targets;
mod varyings;
mod workgroups;

use passproof_ir::{CastOp, Flags, InstData, NoteKind, Op, Type, TypeKind, Value};
use smallvec::{SmallVec, smallvec};
use spirv::Op as Opcode;

pub(super) use self::descriptors::Bindings;
pub(super) use self::images::Images;
pub(super) use self::kernels::has_kernel;
pub(super) use self::launch::Launch;
pub(super) use self::varyings::Varyings;
use super::Builder;

type Values = SmallVec<[Value; 8]>;

impl Builder<'_, '_> {
    /// A SPIR-V instruction that the IR carries by its opcode. `flags` are those that the reader would give it.
    fn foreign(&mut self, opcode: Opcode, flags: Flags, ty: Type, operands: &[Value]) -> Value {
        self.insert(InstData { flags, ..InstData::new(Op::Foreign(opcode as u16), ty) }, operands)
    }

    /// The type that this instruction declares, which SPIR-V allows only once in a module.
    fn opaque_type(&mut self, opcode: Opcode, operands: &[Value]) -> Type {
        let kind = NoteKind::Instruction { opcode: opcode as u16, ty: Type::VOID };
        let (types, notes) = (&mut self.module.types, &mut self.module.notes);
        let is_it = |&ty: &Type| match types.kind(ty) {
            TypeKind::Opaque(note) => notes[note].kind == kind && notes.operands(note) == operands,
            _ => false,
        };
        types.iter().find(is_it).unwrap_or_else(|| types.intern(TypeKind::Opaque(notes.add(kind, operands))))
    }

    /// A scalar, or a vector of it if there are several lanes.
    fn with_lanes(&mut self, scalar: Type, lanes: u32) -> Type {
        if lanes == 1 { scalar } else { self.module.types.vector(scalar, lanes) }
    }

    /// Some lanes of `value` as a `ty`. Both are scalars or vectors, and both are floats or both integers.
    pub(super) fn fitted(&mut self, value: Value, ty: Type) -> Value {
        let from = self.type_of(value);
        let reshaped = self.shaped_like(ty, self.types().scalar(from));
        let value = match (self.types().vector_len(from), self.types().vector_len(ty)) {
            _ if reshaped == from => value,
            (Some(old), None) => {
                let lane = self.choose.below(old as usize) as u32;
                self.part_at(value, &[lane])
            }
            (Some(old), Some(new)) => {
                let mut operands: Values = smallvec![value, value];
                let first = self.choose.below(old as usize) as u32;
                operands.extend((0..new).map(|lane| Value::Literal((first + lane) % old)));
                self.emit(Op::Shuffle, reshaped, &operands)
            }
            (None, new) => self.assemble(reshaped, &Values::from_elem(value, new.unwrap_or(1) as usize)),
        };
        let cast = match self.width(ty).cmp(&self.width(from)) {
            std::cmp::Ordering::Equal => return self.signed_as(value, ty),
            _ if !self.is_float(ty) => return self.resized(value, ty),
            _ if self.recipe.spirv => CastOp::FConvert,
            std::cmp::Ordering::Less => CastOp::FpTrunc,
            std::cmp::Ordering::Greater => CastOp::FpExt,
        };
        self.emit(Op::Cast(cast), ty, &[value])
    }
}
