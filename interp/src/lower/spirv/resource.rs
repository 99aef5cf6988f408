//! Buffers, images and samplers, by their bindings.

use passproof_ir::{Contents, Global, Module, Op, Type, TypeKind, Value};
use smallvec::SmallVec;
use spirv::{Decoration, Op as Opcode, StorageClass};

use super::image::image_type;
use super::untyped::{Chain, heap_of};
use super::variable::is_block;
use super::{has, opaque_type};
use crate::interface::Key;
use crate::lower::instruction::Operation;
use crate::lower::memory::LARGEST_OBJECT;
use crate::lower::port::{BUFFER_SIZE, UNBOUND};
use crate::lower::{Lowering, Result, Role, unsupported};
use crate::program::{Gap, Scalar, Slot, Subject};

/// The fewest elements that the interpreter gives a runtime array.
const RUNTIME_LENGTH: u64 = 64;
/// A combined image and sampler is two ports at one binding, as it is once a pass has split it.
pub const SAMPLER_CLASS: u8 = 4;

/// A number for a variable that lacks the decorations to be known by: a hash of its name, or else its position.
pub(super) fn makeshift_number(module: &Module, global: Global) -> u32 {
    let name = &module.symbols[module[global].name];
    let position = || {
        module
            .globals()
            .take_while(|&other| other != global)
            .filter(|&other| module[other].space == module[global].space)
            .count()
    };
    UNBOUND
        | if name.is_empty() {
            position() as u32
        } else {
            std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, name) as u32
        }
}

/// The key of element `index` of a variable, if that is a resource.
pub(crate) fn resource_key(module: &Module, global: Global, index: u32) -> Option<Key> {
    let literal = |decoration| module.notes.decoration_literal(module[global].notes, None, decoration);
    match module[global].space.storage_class()? {
        StorageClass::PushConstant => Some(Key::PushConstants),
        _ if heap_of(module, global).is_some() => None,
        StorageClass::ShaderRecordBufferKHR => Some(Key::Provided("shader record".into())),
        StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer => {
            let binding = literal(Decoration::Binding).unwrap_or_else(|| makeshift_number(module, global));
            Some(Key::Resource { class: 0, set: literal(Decoration::DescriptorSet).unwrap_or(0), binding, index })
        }
        _ => None,
    }
}

fn sampler_key(key: Key) -> Key {
    if let Key::Resource { set, binding, index, .. } = key {
        Key::Resource { class: SAMPLER_CLASS, set, binding, index }
    } else {
        key
    }
}

/// The type of one resource, if `ty` is an array of them.
fn descriptor_type(module: &Module, ty: Type, class: Option<StorageClass>) -> Option<Type> {
    let is_bound =
        matches!(class, Some(StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer));
    let is_array = matches!(module.types.kind(ty), TypeKind::Array { .. } | TypeKind::RuntimeArray { .. });
    let holds_resource =
        |&element: &Type| is_block(module, element) || module.types.contents(element).contains(Contents::OPAQUE);
    if is_bound && is_array { module.types.element(ty).filter(holds_resource) } else { None }
}

impl Lowering<'_> {
    pub(super) fn resource_type(&self, global: Global) -> Type {
        let data = &self.module[global];
        descriptor_type(self.module, data.ty, data.space.storage_class()).unwrap_or(data.ty)
    }

    /// The start of resource `index` of a variable.
    pub(super) fn resource(&mut self, global: Global, index: u32) -> Result<Scalar> {
        let (module, ty) = (self.module, self.resource_type(global));
        let Some(key) = resource_key(module, global, index) else { return unsupported("this resource") };
        let start = match opaque_type(module, ty) {
            Some((Opcode::TypeSampler, _)) => self.open_sampler(sampler_key(key), 64)?,
            Some((Opcode::TypeImage | Opcode::TypeSampledImage, _)) => {
                self.open_image(key, image_type(module, ty)?, 64)?
            }
            Some(_) => self.buffer(key, 0, 0, 64)?.1,
            None if module.types.contents(ty).contains(Contents::OPAQUE) => {
                return unsupported("a struct or a nested array of resources");
            }
            None => {
                // An untyped variable may be read as a larger type than it states.
                if module.types.pointee(module[global].pointer).is_none() {
                    self.buffer(key.clone(), 0, module.types.size(ty).saturating_add(BUFFER_SIZE), 64)?;
                }
                self.open_block(key, ty)?
            }
        };
        if let Some(port) =
            self.port_of(start).filter(|&port| self.interface[port].global.replace(global) != Some(global))
        {
            self.annotate_variable(global, Subject::Port(port));
            self.tables.spirv.aliased +=
                u32::from(has(module, module[global].notes, Decoration::Aliased) && self.is_first_at_binding(global));
            if self.tables.spirv.aliased > 1 {
                self.gap(Gap::AliasedBindings);
            }
        }
        Ok(start)
    }

    fn is_first_at_binding(&self, global: Global) -> bool {
        let key = resource_key(self.module, global, 0);
        self.tables.globals.keys().all(|&other| other == global || resource_key(self.module, other, 0) != key)
    }

    pub(super) fn open_block(&mut self, key: Key, ty: Type) -> Result<Scalar> {
        let types = &self.module.types;
        let tail = types.members(ty).last().filter(|last| matches!(types.kind(last.ty), TypeKind::RuntimeArray { .. }));
        // A runtime array has an element for each invocation of a few workgroups.
        let room = |stride: u64| {
            stride.saturating_mul(RUNTIME_LENGTH.max(2 * self.expected_invocations())).clamp(4, LARGEST_OBJECT / 16)
        };
        let (least_size, size) = tail.map_or((types.size(ty), types.size(ty)), |tail| {
            (tail.offset, tail.offset.saturating_add(room(types.stride(tail.ty))))
        });
        let (port, start) = self.buffer(key, least_size, size, 64)?;
        let parts = types.members(ty).iter().map(|member| match types.kind(member.ty) {
            TypeKind::RuntimeArray { element } => (member.offset, element, member.matrix),
            _ => (member.offset, member.ty, member.matrix),
        });
        self.suggest_contents(port, parts, tail.map(|tail| (tail.offset, types.stride(tail.ty))));
        Ok(start)
    }

    /// `start`, with the state of the sampler if element `index` of the variable is a combined image and sampler.
    pub(in crate::lower) fn with_sampler(&mut self, global: Global, index: u32, start: Scalar) -> Result<Scalar> {
        let is_combined =
            matches!(opaque_type(self.module, self.resource_type(global)), Some((Opcode::TypeSampledImage, _)));
        let Some(key) = is_combined.then(|| resource_key(self.module, global, index)).flatten() else {
            return Ok(start);
        };
        let sampler = self.open_sampler(sampler_key(key), 64)?;
        Ok(self.sampled_image(start, sampler))
    }

    /// If `ty` is the array of resources that an access chain starts from, the one that `index` chooses and its type.
    pub(in crate::lower) fn descriptor(
        &mut self,
        chain: Operation,
        ty: Type,
        index: Slot,
    ) -> Result<Option<(Scalar, Type)>> {
        let (module, base) = (self.module, chain.operands[0]);
        let class = module.types.space(self.type_of(base)).and_then(|space| space.storage_class());
        let Some(element) = descriptor_type(module, ty, class) else { return Ok(None) };
        let Value::Global(global) = base else { return unsupported("a pointer to an array of resources") };
        let mut index = index;
        if self.code.known(index).is_none() {
            self.tables.spirv.has_dynamic_index = true;
            // A handle may be used in a function that is later inlined here.
            if self.role == Role::Before && !has(module, chain.data.notes, Decoration::NonUniform) {
                self.promise_uniform(index);
            }
            index = self.descriptor_index(index, self.is_marked_anywhere(chain.operands[1]));
        }
        let is_read_only = match opaque_type(module, element) {
            Some(_) => image_type(module, element).map_or(true, |image| !image.is_storage),
            None => class == Some(StorageClass::Uniform) && has(module, module.types.notes(element), Decoration::Block),
        };
        let is_read_only = is_read_only || has(module, module[global].notes, Decoration::NonWritable);
        let chosen = self.choose_element(index, module.types.part_count(ty), is_read_only, |this, index| {
            let start = this.resource(global, index)?;
            this.with_sampler(global, index, start)
        })?;
        Ok(Some((chosen, element)))
    }

    /// The indices of the arrays of resources that a pointer or a handle comes from.
    fn resource_indices(&self, value: Value) -> SmallVec<[Value; 2]> {
        let (mut pending, mut indices) = (SmallVec::<[Value; 4]>::from_slice(&[value]), SmallVec::new());
        while let (Some(value), Some(function)) = (pending.pop(), self.function) {
            let Some(inst) = value.inst() else { continue };
            let is_handle = matches!(self.module.types.kind(function[inst].ty), TypeKind::Opaque(_));
            match (function[inst].op, function.operands(inst)) {
                (op, operands) if let Some(chain) = Chain::of(op, operands) => match (chain.base, chain.indices) {
                    (Value::Global(global), &[index, ..]) if self.resource_type(global) != self.module[global].ty => {
                        indices.push(index)
                    }
                    (base, _) => pending.push(base),
                },
                (Op::Foreign(opcode), &[image, sampler]) if opcode == Opcode::SampledImage as u16 => {
                    pending.extend([image, sampler])
                }
                (Op::Load, &[source, ..]) if is_handle => pending.push(source),
                (Op::Foreign(opcode), &[source, ..]) if is_handle || opcode == Opcode::ImageTexelPointer as u16 => {
                    pending.push(source)
                }
                (Op::Copy, &[source, ..]) => pending.push(source),
                _ => {}
            }
        }
        indices
    }

    fn is_marked(&self, value: Value) -> bool {
        value
            .inst()
            .zip(self.function)
            .is_some_and(|(inst, function)| has(self.module, function[inst].notes, Decoration::NonUniform))
    }

    fn is_marked_anywhere(&self, index: Value) -> bool {
        let mut marked = self
            .function
            .into_iter()
            .flat_map(|function| function.all_insts())
            .map(Value::Inst)
            .filter(|&it| self.is_marked(it));
        marked.any(|value| value == index || self.resource_indices(value).contains(&index))
    }

    /// Vulkan wants `NonUniform` on the very operand through which a resource is accessed.
    pub(super) fn check_uniform(&mut self, operand: Value) -> Result<()> {
        if self.tables.spirv.has_dynamic_index && !self.is_marked(operand) {
            for index in self.resource_indices(operand) {
                let index = self.value(index)?;
                self.promise_uniform(self.code.scalar(index, 0).bits);
            }
        }
        Ok(())
    }
}
