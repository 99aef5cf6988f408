//! How a SPIR-V instruction accesses memory: by its own operands, and by the decorations on the way to its pointer.

use passproof_ir::{
    Access, Align, Contents, Flags, Global, List, MatrixLayout, Module, Note, NoteKind, Op, Type, TypeKind, Value,
};
use spirv::{BuiltIn, Decoration, MemoryAccess, StorageClass};

use super::untyped::{BUFFER_POINTER, Chain};
use super::{has, resource_key};
use crate::lower::instruction::Operation;
use crate::lower::memory::Manner;
use crate::lower::{Lowering, Result, Role, unsupported};
use crate::program::{Scalar, Span, SyncScope, Ub};
use crate::vocabulary;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(in crate::lower) struct Qualifiers: u8 {
        const VOLATILE = 1;
        const COHERENT = 1 << 1;
        const NON_WRITABLE = 1 << 2;
        const NON_READABLE = 1 << 3;
        const RELAXED = 1 << 4;
    }
}

/// What a pointer's type does not say of what it points to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::lower) struct Pointee {
    pub matrix: MatrixLayout,
    qualifiers: Qualifiers,
    /// Its variable, if that shares a binding with others that it promises not to overlap.
    view: Option<Global>,
}

/// Those of one member, or with `None` those of the whole.
fn qualifiers(module: &Module, notes: List<Note>, wanted: impl Fn(Option<u32>) -> bool) -> Qualifiers {
    let qualifier = |&note: &Note| match module.notes[note].kind {
        NoteKind::Decoration { decoration, member } if wanted(member) => match Decoration::from_u32(decoration) {
            Some(Decoration::Volatile) => Qualifiers::VOLATILE | Qualifiers::COHERENT,
            Some(Decoration::Coherent) => Qualifiers::COHERENT,
            Some(Decoration::NonWritable) => Qualifiers::NON_WRITABLE,
            Some(Decoration::NonReadable) => Qualifiers::NON_READABLE,
            Some(Decoration::RelaxedPrecision) => Qualifiers::RELAXED,
            _ => Qualifiers::empty(),
        },
        _ => Qualifiers::empty(),
    };
    module.notes[notes].iter().map(qualifier).collect()
}

/// Those of any member of `ty`, at any depth.
fn qualifiers_within(module: &Module, ty: Type) -> Qualifiers {
    match module.types.kind(ty) {
        TypeKind::Array { element, .. } => qualifiers_within(module, element),
        TypeKind::Struct { .. } => {
            let members = module.types.members(ty).iter().map(|member| qualifiers_within(module, member.ty));
            members.collect::<Qualifiers>() | qualifiers(module, module.types.notes(ty), |member| member.is_some())
        }
        _ => Qualifiers::empty(),
    }
}

/// The mask of a memory access, and the operands that its bits bring.
#[derive(Clone, Copy, Default)]
struct MemoryOperands {
    mask: u32,
    align: Option<Align>,
    available: Option<Value>,
    visible: Option<Value>,
}

fn memory_operands(operands: &mut impl Iterator<Item = Value>) -> Option<MemoryOperands> {
    let mask = operands.next()?.literal()?;
    let mut next = |bit: MemoryAccess| if mask & bit.bits() != 0 { operands.next() } else { None };
    let align = next(MemoryAccess::ALIGNED).and_then(|bytes| Align::new(bytes.literal()?.into()));
    Some(MemoryOperands {
        mask,
        align,
        available: next(MemoryAccess::MAKE_POINTER_AVAILABLE),
        visible: next(MemoryAccess::MAKE_POINTER_VISIBLE),
    })
}

impl Lowering<'_> {
    pub(in crate::lower) fn pointee_of(&self, mut pointer: Value) -> Pointee {
        let (module, types) = (self.module, &self.module.types);
        let (mut found, mut matrix) = (Qualifiers::empty(), None);
        let own = |notes| qualifiers(module, notes, |member| member.is_none());
        // Inlining turns an initializer into a store, and keeps the decoration that only the initializer allowed.
        let of_private = |notes| own(notes) - Qualifiers::NON_WRITABLE;
        let root = loop {
            let (inst, function) = match (pointer, self.function) {
                (Value::Inst(inst), Some(function)) => (inst, function),
                (Value::Param(index), Some(function)) => {
                    found |= own(function.params[index as usize].notes);
                    break self.tables.calls.pointee(index);
                }
                (Value::Global(global), _) => {
                    break Pointee {
                        qualifiers: own(module[global].notes),
                        view: self.view(global),
                        ..Pointee::default()
                    };
                }
                _ => break Pointee::default(),
            };
            let operands = function.operands(inst);
            let same = || Chain { base: operands[0], stated: None, indices: &[] };
            let chain = match function[inst].op {
                op if let Some(chain) = Chain::of(op, operands) => chain,
                Op::Copy => same(),
                BUFFER_POINTER => break Pointee { qualifiers: own(function[inst].notes), ..Pointee::default() },
                Op::Load | Op::Foreign(_) if !operands.is_empty() && self.is_handle_or_texel(function[inst].ty) => {
                    same()
                }
                Op::Variable => {
                    found.set(
                        Qualifiers::RELAXED,
                        found.contains(Qualifiers::RELAXED) || function[inst].flags.contains(Flags::RELAXED_PRECISION),
                    );
                    break Pointee { qualifiers: of_private(function[inst].notes), ..Pointee::default() };
                }
                _ => break Pointee::default(),
            };
            pointer = chain.base;
            let (mut ty, mut layout) =
                (chain.stated.or(types.pointee(self.type_of(pointer))).unwrap_or(Type::VOID), None);
            for &index in chain.indices {
                let index = module.bits_of(index).unwrap_or(0) as u32;
                if let Some(member) = types.members(ty).get(index as usize) {
                    layout = Some(member.matrix);
                    found |= qualifiers(module, types.notes(ty), |member| member == Some(index));
                }
                ty = types.part(ty, index.into()).unwrap_or(ty);
            }
            matrix = matrix.or(layout);
        };
        Pointee { matrix: matrix.unwrap_or(root.matrix), qualifiers: found | root.qualifiers, view: root.view }
    }

    fn is_handle_or_texel(&self, ty: Type) -> bool {
        matches!(self.module.types.kind(ty), TypeKind::Opaque(_))
            || self.module.types.space(ty) == Some(StorageClass::Image.into())
    }

    fn view(&self, global: Global) -> Option<Global> {
        let (module, data) = (self.module, &self.module[global]);
        let is_buffer = matches!(data.space.storage_class(), Some(StorageClass::StorageBuffer | StorageClass::Uniform));
        if !is_buffer || has(module, data.notes, Decoration::Aliased) {
            return None;
        }
        let key = resource_key(module, global, 0);
        module
            .globals()
            .any(|other| other != global && module[other].space == data.space && resource_key(module, other, 0) == key)
            .then_some(global)
    }

    /// The manner that decorations give an access through `operand`, in memory that other invocations see.
    pub(super) fn decorated_manner(&mut self, operand: Value, ty: Type, effect: Access) -> Result<Manner> {
        let (Pointee { matrix, mut qualifiers, view }, within) =
            (self.pointee_of(operand), qualifiers_within(self.module, ty));
        qualifiers |= if self.role == Role::Before { within } else { within - Qualifiers::RELAXED };
        let breaks = |access, promise| effect.contains(access) && qualifiers.contains(promise);
        if breaks(Access::WRITE, Qualifiers::NON_WRITABLE) || breaks(Access::READ, Qualifiers::NON_READABLE) {
            self.forbid(Ub::BrokenPromise);
        }
        self.check_uniform(operand)?;
        let scope = match qualifiers.contains(Qualifiers::COHERENT) {
            _ if !self.rules.relaxed_floats => SyncScope::System,
            // A private access: nothing orders it with those of other subgroups.
            _ if self.has_vulkan_memory_model() => SyncScope::Subgroup,
            true => SyncScope::Device,
            false => SyncScope::Workgroup,
        };
        let (volatile, relaxed) = (qualifiers.contains(Qualifiers::VOLATILE), qualifiers.contains(Qualifiers::RELAXED));
        let tags = view.map_or(Manner::PLAIN.tags, |global| self.view_tags(global));
        Ok(Manner { matrix, scope, volatile, relaxed, tags, ..Manner::PLAIN })
    }

    /// How far a non-private access can be ordered, given the scope that it is made available or visible in.
    pub(super) fn shared_scope(&mut self, published: Option<Value>) -> Result<SyncScope> {
        published.map_or(Ok(SyncScope::System), |scope| self.shader_scope(scope))
    }

    pub(in crate::lower) fn shader_manner(
        &mut self,
        operation: Operation,
        index: usize,
        ty: Type,
        effect: Access,
    ) -> Result<(Scalar, Manner)> {
        let (data, operand, mut pointer) =
            (operation.data, operation.operands[index], self.code.scalar(operation.args[index], 0));
        let mut manner = self.decorated_manner(operand, ty, effect)?;
        let mut rest = operation.operands.iter().copied().skip(if data.op == Op::Load { 1 } else { 2 });
        let stated = match data.op {
            Op::Load | Op::Store if data.ordering.is_none() => memory_operands(&mut rest),
            // A second mask is for the source.
            Op::CopyMemory => {
                [memory_operands(&mut rest), memory_operands(&mut rest)].into_iter().take(index + 1).flatten().last()
            }
            _ => None,
        };
        let stated = stated.unwrap_or_default();
        manner.volatile |= stated.mask & MemoryAccess::VOLATILE.bits() != 0
            || data.op != Op::CopyMemory && data.flags.contains(Flags::VOLATILE);
        if stated.mask & MemoryAccess::NON_PRIVATE_POINTER.bits() != 0 {
            manner.scope = self.shared_scope(if effect == Access::READ { stated.visible } else { stated.available })?;
        }
        for bit in crate::concrete::lanes_of(stated.mask.into()).map(|position| 1 << position) {
            if let Some(obligation) = vocabulary::spirv::memory_operand(bit).obligation() {
                let text = format!(
                    "{:?}{}",
                    MemoryAccess::from_bits_retain(bit),
                    crate::lower::claims::operands_text(self.module, &operation.operands[index + 1..])
                );
                self.mark(obligation, &text, &operation.args[index..=index]);
            }
        }
        if pointer.object.is_none() {
            pointer.object = self.device_memory()?.object;
        }
        let class = self.module.types.space(self.type_of(operand)).and_then(|space| space.storage_class());
        // A logical pointer has no address that could be misaligned.
        if !self.rules.logical_pointers || class == Some(StorageClass::PhysicalStorageBuffer) {
            manner.align = stated.align.unwrap_or(Align::ONE);
        }
        if class == Some(StorageClass::PhysicalStorageBuffer)
            && let Some(port) = self.port_of(pointer)
        {
            self.suggest_elements(port, self.module.types.scalar(ty));
        }
        let is_shared = matches!(
            class,
            Some(
                StorageClass::Uniform
                    | StorageClass::StorageBuffer
                    | StorageClass::PhysicalStorageBuffer
                    | StorageClass::Image
            )
        );
        if is_shared && effect.contains(Access::WRITE) {
            manner.condition = self.unless_helper(None)?;
        }
        // The outputs of a patch or a mesh are shared without saying so.
        if class == Some(StorageClass::Output) {
            manner.scope = SyncScope::System;
        }
        Ok((pointer, manner))
    }

    /// What a pointer to a resource points to, by its type or else by how it was made.
    fn stated_pointee(&self, pointer: Value) -> Option<Type> {
        let types = &self.module.types;
        types.pointee(self.type_of(pointer)).or_else(|| match pointer {
            Value::Global(global) => Some(self.module[global].ty),
            _ => {
                let (function, inst) = self.function.zip(pointer.inst())?;
                let chain = Chain::of(function[inst].op, function.operands(inst))?;
                chain.indices.iter().try_fold(chain.stated?, |ty, _| types.element(ty))
            }
        })
    }

    /// The result of a load that reads no memory.
    pub(in crate::lower) fn special_load(&mut self, operation: Operation) -> Result<Option<Span>> {
        if self.is_llvm() {
            return Ok(None);
        }
        let (types, pointer, ty) = (&self.module.types, operation.operands[0], operation.data.ty);
        match pointer {
            // An image or a sampler is the resource that holds it.
            _ if types.contents(ty).contains(Contents::OPAQUE)
                && types.space(self.type_of(pointer)) == Some(StorageClass::UniformConstant.into()) =>
            {
                if types.depth(ty) > 0 {
                    return unsupported("a load of several resources");
                }
                if self.stated_pointee(pointer) != Some(ty) {
                    return unsupported("a resource that is loaded as another type");
                }
                Ok(Some(operation.args[0]))
            }
            Value::Global(global)
                if ty == Type::BOOL && self.built_in_of(global) == Some(BuiltIn::HelperInvocation) =>
            {
                let is_helper = self.is_helper()?;
                Ok(Some(self.code.value([is_helper])))
            }
            _ => Ok(None),
        }
    }
}
