//! What only SPIR-V has: its variables, and the instructions that the IR carries by their opcodes.

mod access;
mod built_in;
mod event;
mod group;
mod image;
mod kernel;
mod resource;
mod specialisation;
mod stage;
mod untyped;
mod variable;

use std::fmt::Write;

use passproof_ir::{Access, Flags, IntPredicate, List, Module, Note, NoteKind, Type, TypeKind, Value};
use spirv::{Decoration, Op};

pub(super) use self::access::Pointee;
pub(super) use self::group::has_group_operation;
pub use self::image::image_type;
pub(super) use self::image::stated_image;
pub use self::resource::SAMPLER_CLASS;
pub(crate) use self::resource::resource_key;
pub(crate) use self::specialisation::{spec_id, workgroup_size_constant};
pub use self::stage::{StageScalar, stage_scalars};
pub(super) use self::variable::stated_of;
use super::instruction::Operation;
use super::{Lowering, Result, unsupported};
use crate::program::{Event, Opaque, Span};

/// What has been lowered so far, in one program.
#[derive(Default)]
pub(super) struct Seen {
    stage: stage::Variables,
    /// Whether a resource has been chosen at run time, and how many `Aliased` buffers are used.
    has_dynamic_index: bool,
    aliased: u32,
    /// The object that stands for the lock of a fragment's critical section.
    interlock: Option<u32>,
}

fn has(module: &Module, notes: List<Note>, decoration: Decoration) -> bool {
    !notes.is_empty() && module.notes.decoration(notes, None, decoration).is_some()
}

/// The instruction that declares an opaque type, with its operands.
pub fn opaque_type(module: &Module, ty: Type) -> Option<(Op, &[Value])> {
    let TypeKind::Opaque(note) = module.types.kind(ty) else { return None };
    let NoteKind::Instruction { opcode, .. } = module.notes[note].kind else { return None };
    Some((Op::from_u32(opcode.into())?, module.notes.operands(note)))
}

impl Lowering<'_> {
    pub(super) fn foreign(&mut self, opcode: u16, operation: Operation) -> Result<Span> {
        let data = operation.data;
        let Some(op) = Op::from_u32(opcode.into()).filter(|_| !data.flags.contains(Flags::UNKNOWN)) else {
            return unsupported(format!("opcode {opcode}"));
        };
        for family in [
            Self::image_instruction,
            Self::group_instruction,
            Self::stage_instruction,
            Self::kernel_instruction,
            Self::untyped_instruction,
        ] {
            if let Some(result) = family(self, op, operation)? {
                // The validator does not check the types of these instructions.
                return if self.has_type(result, data.ty)? {
                    Ok(result)
                } else {
                    unsupported(format!("this signature of Op{op:?}"))
                };
            }
        }
        match (op, operation.args) {
            (Op::Nop, _) => return Ok(Span::default()),
            (Op::PtrEqual, &[a, b]) => return self.compare_pointers(IntPredicate::Eq, a, b),
            (Op::PtrNotEqual, &[a, b]) => return self.compare_pointers(IntPredicate::Ne, a, b),
            _ if self.module.types.space(data.ty).is_some() => {
                return unsupported(format!("the pointer that Op{op:?} gives"));
            }
            _ => {}
        }
        let has_effects = data.has_effects();
        let opaque = Opaque {
            event: has_effects.then_some(Event::Optional),
            active_set: data.flags.contains(Flags::CONVERGENT).then(|| self.active_set()),
            ..Opaque::UNKNOWN
        };
        let through_pointers = if has_effects { Access::all() } else { Access::READ };
        self.uninterpreted(&self.foreign_name(op, operation), opaque, operation, |this, index| {
            if this.module.types.space(this.type_of(operation.operands[index])).is_some() {
                through_pointers
            } else {
                Access::empty()
            }
        })
    }

    /// The opcode with its literal operands, which are part of what it means.
    fn foreign_name(&self, op: Op, operation: Operation) -> String {
        let mut name = format!("Op{op:?}");
        for &operand in operation.operands {
            let operand = if let Value::Note(import) = operand {
                *self.module.notes.operands(import).first().unwrap_or(&operand)
            } else {
                operand
            };
            // Writing to a string cannot fail.
            let _ = match operand {
                Value::Literal(literal) => write!(name, " {literal}"),
                Value::Text(text) => write!(name, " {}", &self.module.symbols[text]),
                _ => Ok(()),
            };
        }
        name
    }
}
