//! SPIR-V's variables and specialisation constants: what each one is to the outside.

use passproof_ir::{Align, Const, ConstKind, Contents as Holds, Global, Module, Type, TypeKind, Value};
use spirv::{BuiltIn, Decoration, ExecutionMode, StorageClass};

use super::instruction::Operation;
use super::memory::{LARGEST_OBJECT, Manner};
use super::port::BUFFER_SIZE;
use super::start::workgroup_size_constant;
use super::{Lowering, Result, Unsupported, unsupported};
use crate::interface::{Key, Varying};
use crate::primitive::Test;
use crate::program::{Damage, Preset, Scalar, Scope, Slot, Span};

/// The fewest elements that the interpreter gives a runtime array.
const RUNTIME_LENGTH: u64 = 64;
/// The most elements of an array of resources that a dynamic index may choose among.
const MOST_DESCRIPTORS: u64 = 16;

impl Lowering<'_> {
    /// The object of a variable; for an array of resources, that of the first.
    pub(super) fn shader_variable(&mut self, global: Global) -> Result<u32> {
        let (module, data) = (self.module, &self.module[global]);
        let size = module.types.size(data.ty);
        let key = match data.space.storage_class() {
            Some(StorageClass::Private) => return self.add_object(size, Align::ONE, Scope::Invocation),
            Some(StorageClass::Workgroup) if self.is_block(data.ty) => {
                return unsupported("workgroup memory with a layout");
            }
            Some(StorageClass::Workgroup) => return self.add_object(size, Align::ONE, Scope::Workgroup),
            Some(StorageClass::Input) if dispatch_built_in(module, global).is_some() => {
                let object = self.add_object(size, Align::ONE, Scope::Invocation)?;
                self.tables.initializers.push((global, self.code.pointer_to(object, 64)));
                return Ok(object);
            }
            Some(StorageClass::Input) => Key::Input(varying(module, global)),
            Some(StorageClass::Output) => Key::Output(varying(module, global)),
            Some(
                StorageClass::PushConstant
                | StorageClass::Uniform
                | StorageClass::UniformConstant
                | StorageClass::StorageBuffer,
            ) => {
                let start = self.resource(global, 0)?;
                return Ok(start.object.and_then(|object| self.code.known(object)).unwrap_or(0) as u32);
            }
            Some(class) => return unsupported(format!("the {class:?} storage class")),
            None => return unsupported(format!("storage class {}", data.space.0)),
        };
        // A subgroup's built-ins differ between invocations, and are here the same for all.
        let (port, object) = self.typed_port(key, data.ty, Align::ONE, Scope::Invocation)?;
        if self.before.is_none() {
            self.interface[port].global = Some(global);
        }
        if self.code.program.objects[object as usize].global.is_some() {
            return unsupported("two variables at one location");
        }
        Ok(object)
    }

    fn is_block(&self, ty: Type) -> bool {
        let has = |decoration| self.module.notes.decoration(self.module.types.notes(ty), None, decoration).is_some();
        has(Decoration::Block) || has(Decoration::BufferBlock)
    }

    /// The type of one resource of a variable, if the variable is an array of them.
    fn descriptor_type(&self, global: Global) -> Option<Type> {
        let (types, data) = (&self.module.types, &self.module[global]);
        let bound = matches!(
            data.space.storage_class(),
            Some(StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer)
        );
        let is_array = matches!(types.kind(data.ty), TypeKind::Array { .. } | TypeKind::RuntimeArray { .. });
        types.element(data.ty).filter(|&element| {
            bound && is_array && (self.is_block(element) || types.contents(element).contains(Holds::OPAQUE))
        })
    }

    /// The start of resource `index` of a variable.
    fn resource(&mut self, global: Global, index: u32) -> Result<Scalar> {
        let (module, types) = (self.module, &self.module.types);
        let ty = self.descriptor_type(global).unwrap_or(module[global].ty);
        if types.element(ty).is_some() && types.contents(ty).contains(Holds::OPAQUE) {
            return unsupported("a nested array of resources");
        }
        let key = resource_key(module, global, index);
        if let Some(before) = self.before
            && !self.ports.contains_key(&key)
            && !before.globals().any(|old| resource_key(before, old, index) == key)
        {
            return Err(Unsupported::Interface(format!("{key} is new")));
        }
        // A runtime array has an element for each invocation of a few workgroups, and a few to spare.
        let invocations = self.code.program.invocations().min(1024);
        let tail = types.members(ty).last().filter(|last| matches!(types.kind(last.ty), TypeKind::RuntimeArray { .. }));
        let (least_size, size) = match (types.kind(ty), tail) {
            (TypeKind::Opaque(_), _) if self.texel_channels(ty).is_some() => (0, BUFFER_SIZE * 4),
            (TypeKind::Opaque(_), _) => (0, 0),
            (_, Some(tail)) => {
                let room = types.stride(tail.ty).saturating_mul(RUNTIME_LENGTH.max(2 * invocations));
                (tail.offset, tail.offset.saturating_add(room.clamp(4, LARGEST_OBJECT / 16)))
            }
            _ => (types.size(ty), types.size(ty)),
        };
        let (port, start) = self.buffer(key, least_size, size, 64)?;
        match self.interface[port].global {
            None if self.before.is_none() => {
                self.hint_leaves(port, ty, size);
                self.interface[port].global = Some(global);
            }
            Some(other) if other != global && self.before.is_none() => {
                let aliased =
                    |global: Global| module.notes.decoration(module[global].notes, None, Decoration::Aliased).is_some();
                if !(aliased(global) && aliased(other)) && (self.may_write(global) || self.may_write(other)) {
                    return unsupported("a binding that two variables share without being Aliased");
                }
            }
            _ => {}
        }
        Ok(start)
    }

    fn may_write(&self, global: Global) -> bool {
        let (module, data) = (self.module, &self.module[global]);
        let ty = self.descriptor_type(global).unwrap_or(data.ty);
        let writable = data.space == StorageClass::StorageBuffer.into()
            || module.notes.decoration(module.types.notes(ty), None, Decoration::BufferBlock).is_some();
        writable && module.notes.decoration(data.notes, None, Decoration::NonWritable).is_none()
    }

    /// Lets the type of a buffer suggest inputs for its words.
    fn hint_leaves(&mut self, port: crate::interface::PortId, ty: Type, size: u64) {
        let (module, leaves) = (self.module, &mut self.interface.leaves);
        let start = leaves.len();
        for member in module.types.members(ty) {
            let repeated = matches!(module.types.kind(member.ty), TypeKind::RuntimeArray { .. });
            let element = module.types.element(member.ty).filter(|_| repeated).unwrap_or(member.ty);
            let stride = if repeated { module.types.stride(member.ty).max(4) } else { size.max(1) };
            for offset in
                (member.offset..size).step_by(stride as usize).filter(|_| module.types.leaf_count(element) <= size)
            {
                super::constant::for_each_leaf(module, element, member.matrix, |leaf| {
                    leaves.push(crate::interface::Leaf {
                        bit_offset: leaf.bit_offset.saturating_add(offset * 8).min(size * 8),
                        ..leaf
                    });
                });
            }
        }
        self.interface[port].leaves = Span::since(start, &self.interface.leaves);
    }

    /// If `ty` is the array of resources that `base` is, the one that `index` chooses and its type.
    pub(super) fn descriptor(&mut self, base: Value, ty: Type, index: Slot) -> Result<Option<(Scalar, Type)>> {
        let Value::Global(global) = base else {
            let is_descriptors = self.module.types.element(ty).is_some_and(|element| self.is_block(element));
            return if is_descriptors { unsupported("a pointer to an array of resources") } else { Ok(None) };
        };
        let Some(element) = self.descriptor_type(global).filter(|_| ty == self.module[global].ty) else {
            return Ok(None);
        };
        let count = self.module.types.part_count(ty);
        let candidates = match (self.code.known(index), count) {
            (Some(only), _) => only..only.saturating_add(1),
            (None, Some(count @ ..=MOST_DESCRIPTORS)) => 0..count,
            (None, _) => return unsupported("a dynamic index into more than 16 resources"),
        };
        let mut chosen = self.resource(global, candidates.start as u32)?;
        for candidate in candidates.skip(1) {
            let (is_it, start) =
                (self.code.compare_with(Test::Eq, index, candidate.into()), self.resource(global, candidate as u32)?);
            chosen = self.code.select_scalar(is_it, start, chosen);
        }
        chosen.bits = self.code.spoil_above(
            Damage::Poison,
            chosen.bits,
            index,
            count.unwrap_or(1 << 31).saturating_sub(1).into(),
        );
        Ok(Some((chosen, element)))
    }

    /// The value of a built-in variable that says where the invocation is in its dispatch.
    pub(super) fn built_in(&mut self, global: Global) -> Result<Span> {
        let (ty, built_in) = (self.module[global].ty, dispatch_built_in(self.module, global));
        let mut leaves = smallvec::SmallVec::<[Slot; 3]>::new();
        for axis in (0..3).take(self.module.types.leaf_count(ty) as usize) {
            let id = match built_in {
                Some(BuiltIn::LocalInvocationId) => self.dispatch_id(Preset::LocalId(axis)),
                Some(BuiltIn::WorkgroupId) => self.dispatch_id(Preset::GroupId(axis)),
                Some(BuiltIn::NumWorkgroups) => self.dispatch_id(Preset::GroupCount(axis)),
                Some(BuiltIn::GlobalInvocationId) => self.global_id(axis),
                Some(BuiltIn::LocalInvocationIndex) => self.local_index(),
                _ => {
                    let size = self.require_workgroup();
                    self.code.constant(32, size[usize::from(axis)].into())
                }
            };
            leaves.push(self.code.resize(false, id, self.bits(ty)));
        }
        if leaves.len() as u64 != self.module.types.leaf_count(ty) {
            return unsupported("a built-in variable of an unusual type");
        }
        Ok(self.code.value(leaves))
    }

    /// The condition under which a write through the first operand happens: a demoted invocation writes no buffer.
    pub(super) fn unless_helper(&mut self, operation: Operation) -> Result<Option<Slot>> {
        if !self.tables.calls.demotes {
            return Ok(None);
        }
        let class =
            self.module.types.space(self.type_of(operation.operands[0])).and_then(|space| space.storage_class());
        if matches!(class, Some(StorageClass::Function | StorageClass::Private | StorageClass::Output)) {
            return Ok(None);
        }
        let flag = self.discarded_flag()?;
        let flag = self.load(Type::I8, flag, Manner::PLAIN)?;
        Ok(Some(self.code.compare_with(Test::Eq, self.code.scalar(flag, 0).bits, 0)))
    }

    /// A specialisation constant is an input, unless it is pinned to its default.
    pub(super) fn specialisation(&mut self, constant: Const, default: u128) -> Result<Slot> {
        let ty = self.module.consts[constant].ty;
        let id = spec_id(self.module, constant);
        let is_input = |id| self.ports.contains_key(&Key::Specialisation(id));
        let Some(id) = id.filter(|&id| is_input(id) || !self.interface.pinned.contains(&id) && !self.must_pin(id))
        else {
            self.interface.pinned.extend(id.filter(|id| !self.interface.pinned.contains(id)));
            return Ok(self.code.constant(self.bits(ty), default));
        };
        let port = self.value_port(Key::Specialisation(id), ty)?;
        if self.interface[port].default.replace(default).is_some_and(|old| old != default) {
            return Err(Unsupported::Interface(format!("specialisation constant {id} has another default")));
        }
        let value = self.input(port, ty)?;
        Ok(self.code.scalar(value, 0).bits)
    }

    /// Whether the constant sizes an array or a workgroup, or AFTER has frozen all such constants.
    fn must_pin(&self, id: u32) -> bool {
        self.sides.iter().any(|&(module, _)| {
            let lengths = module.types.iter().filter_map(|ty| match module.types.kind(ty) {
                TypeKind::Array { length, .. } => length.map(Value::Const),
                _ => None,
            });
            let modes = module.shader.entry_points.iter().flat_map(|point| point.modes(ExecutionMode::LocalSizeId));
            let mut pending: Vec<Value> =
                lengths.chain(modes.chain(workgroup_size_constant(module)).flatten().copied()).collect();
            let mut seen = rustc_hash::FxHashSet::default();
            while let Some(value) = pending.pop() {
                let Some(constant) = value.constant().filter(|&constant| seen.insert(constant)) else { continue };
                if spec_id(module, constant) == Some(id) {
                    return true;
                }
                pending.extend(module.consts.operands(constant));
            }
            module.consts.iter().all(|constant| spec_id(module, constant).is_none())
        })
    }
}

fn spec_id(module: &Module, constant: Const) -> Option<u32> {
    let data = &module.consts[constant];
    matches!(data.kind, ConstKind::Specialised(_))
        .then(|| module.notes.decoration_literal(data.notes, None, Decoration::SpecId))?
}

fn dispatch_built_in(module: &Module, global: Global) -> Option<BuiltIn> {
    use BuiltIn::*;
    let built_in =
        BuiltIn::from_u32(module.notes.decoration_literal(module[global].notes, None, Decoration::BuiltIn)?)?;
    matches!(
        built_in,
        LocalInvocationId | WorkgroupId | NumWorkgroups | GlobalInvocationId | LocalInvocationIndex | WorkgroupSize
    )
    .then_some(built_in)
}

/// A number for a variable that lacks the decorations to be known by: a hash of its name, or else its position.
fn makeshift_number(module: &Module, global: Global) -> u32 {
    let name = &module.symbols[module[global].name];
    let position = || {
        module
            .globals()
            .take_while(|&other| other != global)
            .filter(|&other| module[other].space == module[global].space)
            .count()
    };
    1 << 31
        | if name.is_empty() {
            position() as u32
        } else {
            std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, name) as u32
        }
}

fn resource_key(module: &Module, global: Global, index: u32) -> Key {
    if module[global].space == StorageClass::PushConstant.into() {
        return Key::PushConstants;
    }
    let literal = |decoration| module.notes.decoration_literal(module[global].notes, None, decoration);
    let binding = literal(Decoration::Binding).unwrap_or_else(|| makeshift_number(module, global));
    Key::Resource { class: 0, set: literal(Decoration::DescriptorSet).unwrap_or(0), binding, index }
}

/// A block goes by its first member.
fn varying(module: &Module, global: Global) -> Varying {
    let data = &module[global];
    let literal = |decoration| {
        let of_member = || module.notes.decoration_literal(module.types.notes(data.ty), Some(0), decoration);
        module.notes.decoration_literal(data.notes, None, decoration).or_else(of_member)
    };
    literal(Decoration::BuiltIn).map(Varying::BuiltIn).unwrap_or_else(|| Varying::Location {
        location: literal(Decoration::Location).unwrap_or_else(|| makeshift_number(module, global)),
        component: literal(Decoration::Component).unwrap_or(0),
        index: literal(Decoration::Index).unwrap_or(0),
    })
}
