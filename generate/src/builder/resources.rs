//! What a Vulkan pipeline binds: buffers with explicit layouts, push constants and specialisation constants.

use passproof_ir::{
    Align, ConstKind, EntityRef, EntryPoint, ExecutionMode, Global, IntOp, List, Op, Shader, Type, TypeKind, Value,
};
use smallvec::SmallVec;
use spirv::{Capability, Decoration, StorageClass};

use super::Builder;
use super::objects::{Home, Place};
use super::palette::is_plain;
use crate::{BATCH, Features};

/// How many bindings, and how many specialisation constants, are set aside for each case of a batch.
const SLOTS: u32 = 8;

/// The size of push constants that every device allows, in bytes.
const MOST_PUSH_CONSTANTS: u64 = 128;

/// The same for all cases: optimizers look at the capabilities, and a case must fare the same alone as in a batch.
pub(crate) fn compute_shader() -> Shader {
    use Capability::*;
    let numbers = [Shader, Int8, Int16, Int64, Float16, Float64];
    let short = [StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess, StoragePushConstant16];
    let bytes = [StorageBuffer8BitAccess, UniformAndStorageBuffer8BitAccess, StoragePushConstant8];
    passproof_ir::Shader {
        version: (1, 5),
        capabilities: numbers.into_iter().chain(short).chain(bytes).map(|capability| capability as u32).collect(),
        addressing_model: spirv::AddressingModel::Logical as u32,
        memory_model: spirv::MemoryModel::GLSL450 as u32,
        ..Default::default()
    }
}

/// A storage buffer that gains members as the program is built, and gets its type in the end.
#[derive(Default)]
pub(super) struct Record {
    global: Option<Global>,
    members: Vec<Laid>,
}

/// A type with an explicit layout.
#[derive(Clone, Copy)]
struct Laid {
    ty: Type,
    size: u64,
    align: Align,
    /// Zero unless it is a matrix or an array of them.
    matrix_stride: u64,
}

impl Builder<'_, '_> {
    /// The twin of `ty` in a buffer whose arrays, structs and matrices are aligned to at least `least`.
    fn lay_out(&mut self, ty: Type, least: Align) -> Laid {
        let vector = |lanes: u64, lane: u64| (lanes * lane, Align::covering(lanes * lane));
        match self.types().kind(ty) {
            TypeKind::Struct { .. } => {
                let count = self.types().members(ty).len() as u64;
                let members: SmallVec<[Laid; 4]> =
                    (0..count).map(|index| self.lay_out(self.part_type(ty, index), least)).collect();
                self.laid_struct(&members, least, false)
            }
            TypeKind::Array { element, len, length } => {
                let element = self.lay_out(element, least);
                self.laid_array(element, TypeKind::Array { element: element.ty, len, length }, least)
            }
            TypeKind::Matrix { column, columns } => {
                let shape = [columns.into(), self.types().leaf_count(column)];
                let [lines, along] = if self.interface.row_major { [shape[1], shape[0]] } else { shape };
                let align = vector(along, self.types().stride(column)).1.max(least);
                Laid { ty, size: lines * align.bytes(), align, matrix_stride: align.bytes() }
            }
            _ => {
                let (size, align) = vector(self.types().leaf_count(ty), u64::from(self.width(ty) / 8));
                Laid { ty, size, align, matrix_stride: 0 }
            }
        }
    }

    fn laid_array(&mut self, element: Laid, kind: TypeKind, least: Align) -> Laid {
        let align = element.align.max(least);
        let stride = align.round_up(element.size + u64::from(self.choose.one_in(8)));
        let ty = self.module.types.distinct(kind, &[]);
        let notes = self.module.notes.decorated(List::EMPTY, None, Decoration::ArrayStride, &[stride as u32]);
        self.module.annotate_type(ty, notes);
        Laid { ty, size: self.types().size(ty), align, ..element }
    }

    fn laid_struct(&mut self, members: &[Laid], least: Align, is_block: bool) -> Laid {
        let notes = &mut self.module.notes;
        let mut list = if is_block { notes.decorated(List::EMPTY, None, Decoration::Block, &[]) } else { List::EMPTY };
        let (mut end, mut align) = (0, least);
        for (index, member) in (0..).zip(members) {
            let offset = member.align.round_up(end);
            list = notes.decorated(list, Some(index), Decoration::Offset, &[offset as u32]);
            if member.matrix_stride > 0 {
                let order = if self.interface.row_major { Decoration::RowMajor } else { Decoration::ColMajor };
                list = notes.decorated(list, Some(index), order, &[]);
                list = notes.decorated(list, Some(index), Decoration::MatrixStride, &[member.matrix_stride as u32]);
            }
            (end, align) = (offset + member.size, align.max(member.align));
        }
        let types: SmallVec<[Type; 16]> = members.iter().map(|member| member.ty).collect();
        let ty = self.module.types.distinct(TypeKind::Struct { packed: false }, &types);
        self.module.annotate_type(ty, list);
        Laid { ty, size: align.round_up(end), align, matrix_stride: 0 }
    }

    /// The number of this case's `slot`, which no other case of its batch has.
    fn slot_number(&self, slot: u32) -> u32 {
        (self.label.seed % BATCH) as u32 * SLOTS + slot
    }

    fn bind(&mut self, global: Global, slot: u32) {
        self.interface.bindings += 1;
        self.decorate(global, Decoration::DescriptorSet, &[self.label.program]);
        self.decorate(global, Decoration::Binding, &[self.slot_number(slot)]);
    }

    /// A buffer or a block of push constants that holds one `ty`.
    pub(super) fn resource(&mut self, ty: Type) -> Option<()> {
        let class = match self.choose.below(4) {
            0 if self.has(Features::ADDRESS_SPACES) => StorageClass::Uniform,
            1 if self.has(Features::ADDRESS_SPACES) && !self.interface.has_push_constants => StorageClass::PushConstant,
            _ => StorageClass::StorageBuffer,
        };
        let place = self.bound_place(ty, class)?;
        let writable = class == StorageClass::StorageBuffer && self.is_alone() && self.choose.eighths(7);
        let Value::Global(global) = place.pointer else { return None };
        let mut pointers = SmallVec::<[Value; 2]>::from_slice(&[place.pointer]);
        if writable && self.has(Features::ALIASING) {
            self.decorate(global, Decoration::Aliased, &[]);
            let alias = self.add_global(place.stored, place.space);
            self.module[alias].notes = self.module[global].notes;
            pointers.push(alias.into());
        } else if !writable && class == StorageClass::StorageBuffer {
            self.decorate(global, Decoration::NonWritable, &[]);
        }
        self.globals.extend(pointers.into_iter().map(|pointer| Place { pointer, writable, ..place }));
        Some(())
    }

    /// An element of a buffer whose length the pipeline decides.
    pub(super) fn runtime_array(&mut self) -> Option<()> {
        let ty = self.object_type();
        let slot = self.free_slot().filter(|_| self.host.is_none() && is_plain(self.types(), ty))?;
        let element = self.lay_out(ty, Align::ONE);
        let array = self.laid_array(element, TypeKind::RuntimeArray { element: element.ty }, Align::ONE);
        let (block, space) = (self.laid_struct(&[array], Align::ONE, true).ty, StorageClass::StorageBuffer.into());
        let global = self.add_global(block, space);
        self.bind(global, slot);
        let operands =
            [self.steering(Type::I32), self.emit(Op::ArrayLength, Type::I32, &[global.into(), Value::Literal(0)])];
        let indices = [self.word(0), self.emit(Op::Int(IntOp::URem), Type::I32, &operands)];
        let pointer = self.access_chain(global.into(), space, element.ty, &indices);
        let place = self.new_place(pointer, ty, Align::ONE, Home::Buffer);
        self.keep_view(Place { stored: element.ty, writable: self.is_alone(), ..place })
    }

    fn free_slot(&self) -> Option<u32> {
        // The first two are for the inputs and the outputs.
        Some(self.interface.bindings + 2).filter(|&slot| slot < SLOTS)
    }

    /// A new block whose one member is a `ty`, if a slot is left for it.
    pub(super) fn bound_place(&mut self, ty: Type, class: StorageClass) -> Option<Place> {
        let slot = self.free_slot()?;
        let least = if class == StorageClass::Uniform { Align::covering(16) } else { Align::ONE };
        let member = self.lay_out(ty, least);
        if class == StorageClass::PushConstant && member.size > MOST_PUSH_CONSTANTS {
            return None;
        }
        let stored = self.laid_struct(&[member], least, true).ty;
        let global = self.add_global(stored, class.into());
        if class == StorageClass::PushConstant {
            self.interface.has_push_constants = true;
        } else {
            self.bind(global, slot);
        }
        let block = self.module.types.structure(&[ty], false);
        Some(Place { stored, ..self.new_place(global.into(), block, Align::ONE, Home::Buffer) })
    }

    /// The address of member `index` of a record, through the element at `element` if there is one for each invocation.
    fn member_address(&mut self, record: fn(&mut Self) -> &mut Record, index: usize, element: Option<Value>) -> Value {
        let space = StorageClass::StorageBuffer.into();
        let global = record(self).global.unwrap_or_else(|| self.add_global(Type::I32, space));
        record(self).global = Some(global);
        let (ty, index) = (record(self).members[index].ty, self.word(index as u32));
        match element {
            Some(element) => {
                let first = self.word(0);
                self.access_chain(global.into(), space, ty, &[first, element, index])
            }
            None => self.access_chain(global.into(), space, ty, &[index]),
        }
    }

    pub(super) fn shader_input(&mut self, ty: Type) -> Value {
        if ty == Type::I32 && !self.is_alone() && self.choose.one_in(2) {
            return self.invocation_index();
        }
        let count = self.interface.inputs.members.len();
        let mut earlier = self.choose.rotation(count).filter(|_| count >= 8);
        let index = earlier.find(|&index| self.interface.inputs.members[index].ty == ty).unwrap_or_else(|| {
            let member = self.lay_out(ty, Align::ONE);
            self.interface.inputs.members.push(member);
            count
        });
        let pointer = self.member_address(|builder| &mut builder.interface.inputs, index, None);
        self.emit(Op::Load, ty, &[pointer])
    }

    pub(super) fn shader_output(&mut self, value: Value) {
        let (ty, index) = (self.type_of(value), self.interface.outputs.members.len());
        let member = self.lay_out(ty, Align::ONE);
        self.interface.outputs.members.push(member);
        let value = self.as_twin(value, ty, member.ty);
        let element = (!self.is_alone()).then(|| self.invocation_index());
        let pointer = self.member_address(|builder| &mut builder.interface.outputs, index, element);
        self.emit(Op::Store, Type::VOID, &[pointer, value]);
    }

    pub(super) fn scalar_spec_constant(&mut self, ty: Type) -> Option<Value> {
        let count = self.interface.spec_constants.len() as u32;
        let earlier = self.choose.try_pick(&self.interface.spec_constants).filter(|&old| self.type_of(old) == ty);
        if earlier.is_some() || count == SLOTS {
            return earlier;
        }
        let default = passproof_ir::low_bits(self.scalar_bits(ty, false), self.width(ty));
        let constant = self.module.consts.distinct(ty, ConstKind::Specialised(default), &[]);
        let id = self.label.program * BATCH as u32 * SLOTS + self.slot_number(count);
        self.module.consts[constant].notes = self.module.notes.decorated(List::EMPTY, None, Decoration::SpecId, &[id]);
        self.interface.spec_constants.push(constant.into());
        Some(constant.into())
    }

    fn finish_record(&mut self, record: Record, slot: u32, copies: u32) {
        let Some(global) = record.global else { return };
        let mut block = self.laid_struct(&record.members, Align::ONE, copies == 1);
        if copies > 1 {
            let kind = TypeKind::Array { element: block.ty, len: copies.into(), length: None };
            let array = self.laid_array(block, kind, Align::ONE);
            block = self.laid_struct(&[array], Align::ONE, true);
        }
        self.module[global].ty = block.ty;
        self.module[global].pointer = self.module.pointer_to(block.ty, StorageClass::StorageBuffer.into());
        self.bind(global, slot);
    }

    pub(super) fn finish_records(&mut self) {
        let (inputs, outputs) =
            (std::mem::take(&mut self.interface.inputs), std::mem::take(&mut self.interface.outputs));
        self.finish_record(inputs, 0, 1);
        self.finish_record(outputs, 1, self.interface.invocations);
    }

    pub(super) fn finish_shader(&mut self) {
        self.finish_records();
        let size = [self.interface.invocations, 1, 1].map(Value::Literal).to_vec();
        let entry_point = EntryPoint {
            stage: spirv::ExecutionModel::GLCompute as u32,
            func: self.frame.func,
            name: self.function_mut().name,
            interface: (self.interface.first_global..self.module.global_bound()).map(Global::new).collect(),
            modes: vec![ExecutionMode { mode: spirv::ExecutionMode::LocalSize as u32, operands: size }],
        };
        self.module.shader.entry_points.push(entry_point);
    }
}
