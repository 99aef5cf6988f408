//! Bindings, and arrays of resources with the indices that choose from them.

use passproof_ir::{Global, List, Op, Type, TypeKind, Value};
use spirv::{Decoration, StorageClass};

use crate::builder::Builder;
use crate::{BATCH, Features, odds};

/// How many bindings are set aside for each case of a batch. The first three are for its inputs and outputs.
const SLOTS: u32 = 16;
const FIRST_FREE_SLOT: u32 = 3;

#[derive(Default)]
pub(in crate::builder) struct Bindings {
    taken: u32,
    pub has_push_constants: bool,
}

/// A variable that holds a resource of type `ty`, or an array of at least `count`.
#[derive(Clone, Copy)]
pub(in crate::builder) struct Descriptor {
    pub global: Global,
    pub ty: Type,
    pub count: Option<u32>,
}

impl Bindings {
    /// The number of a register that no other buffer of an LLVM shader has.
    pub fn take(&mut self) -> u32 {
        self.taken += 1;
        self.taken - 1
    }
}

impl Builder<'_, '_> {
    /// Binds `global` at this case's `slot`, which no other case of its batch has.
    pub fn bind(&mut self, global: Global, slot: u32) {
        self.decorate(global, Decoration::DescriptorSet, &[self.label.program]);
        self.decorate(global, Decoration::Binding, &[(self.label.seed % BATCH) as u32 * SLOTS + slot]);
    }

    /// Whether `count` more resources can be bound.
    pub fn has_slots(&self, count: u32) -> bool {
        FIRST_FREE_SLOT + self.bindings.taken + count <= SLOTS
    }

    /// The length of an array of resources, if the next resource is to be one.
    pub fn draw_descriptor_count(&mut self) -> Option<u32> {
        self.sometimes(Features::DESCRIPTOR_ARRAYS, odds::EVEN).then(|| self.choose.between(2, 3) as u32)
    }

    /// An array takes a slot for each element, since optimizers that split it number its parts so.
    pub(in crate::builder) fn descriptor(
        &mut self,
        ty: Type,
        class: StorageClass,
        count: Option<u32>,
    ) -> Option<Descriptor> {
        if !self.has_slots(count.unwrap_or(1)) {
            return None;
        }
        let whole = match count {
            None => ty,
            Some(_) if self.sometimes(Features::UNSIZED_DESCRIPTOR_ARRAYS, odds::EVEN) => {
                self.module.types.intern(TypeKind::RuntimeArray { element: ty })
            }
            Some(count) => self.module.types.array(ty, count.into()),
        };
        let global = self.add_global(whole, class.into());
        self.bind(global, FIRST_FREE_SLOT + self.bindings.taken);
        self.bindings.taken += count.unwrap_or(1);
        Some(Descriptor { global, ty, count })
    }

    /// The address of one resource. If `may_vary`, the invocations may choose different ones.
    pub(in crate::builder) fn resource_pointer(&mut self, descriptor: Descriptor, may_vary: bool) -> Value {
        let Some(count) = descriptor.count else { return descriptor.global.into() };
        let varies = may_vary && self.sometimes(Features::NON_UNIFORM, odds::EVEN);
        let index = if varies {
            let index = self.bounded(Type::I32, count);
            self.mark_non_uniform(index);
            index
        } else if self.choose.flip() {
            self.uniformly(|builder| builder.bounded(Type::I32, count))
        } else {
            self.lanes(Type::I32, |choose| choose.below(count as usize) as u128)
        };
        let pointer =
            self.access_chain(descriptor.global.into(), self.module[descriptor.global].space, descriptor.ty, &[index]);
        if varies {
            self.mark_non_uniform(pointer);
        }
        pointer
    }

    /// An image or a sampler.
    pub(super) fn handle(&mut self, descriptor: Descriptor, may_vary: bool) -> Value {
        let pointer = self.resource_pointer(descriptor, may_vary);
        let handle = self.emit(Op::Load, descriptor.ty, &[pointer]);
        self.derived_from(handle, pointer)
    }

    fn mark_non_uniform(&mut self, value: Value) {
        if let Value::Inst(inst) = value {
            self.function_mut()[inst].notes =
                self.module.notes.decorated(List::EMPTY, None, Decoration::NonUniform, &[]);
        }
    }

    /// Vulkan wants `NonUniform` on the very operand of an access, so `value` gets it if its `source` has it.
    pub fn derived_from(&mut self, value: Value, source: Value) -> Value {
        if self.has(Features::NON_UNIFORM)
            && let Value::Inst(source) = source
            && !self.function_mut()[source].notes.is_empty()
        {
            self.mark_non_uniform(value);
        }
        value
    }
}
