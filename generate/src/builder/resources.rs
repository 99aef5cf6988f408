//! What a Vulkan pipeline binds: buffers with explicit layouts, push constants and specialisation constants.

use passproof_ir::{Align, ConstKind, Global, IntOp, List, Op, Type, TypeKind, Value};
use smallvec::SmallVec;
use spirv::{Decoration, StorageClass};

use super::Builder;
use super::objects::{Home, Place};
use super::palette::is_plain;
use crate::odds;
use crate::{BATCH, Features};

/// How many specialisation constants are set aside for each case of a batch.
const SPEC_IDS: u32 = 8;

/// The most invocations that each get an object of their own in a buffer.
const MOST_OWNERS: u32 = 16;

/// The size of push constants that every device allows, in bytes.
const MOST_PUSH_CONSTANTS: u64 = 128;

/// A type with an explicit layout.
#[derive(Clone, Copy)]
pub(super) struct Laid {
    pub ty: Type,
    pub size: u64,
    align: Align,
    /// Zero unless it is a matrix or an array of them.
    matrix_stride: u64,
}

impl Laid {
    /// For memory that has no layout.
    pub fn plain(ty: Type) -> Laid {
        Laid { ty, size: 0, align: Align::ONE, matrix_stride: 0 }
    }
}

impl Builder<'_, '_> {
    /// The twin of `ty` in a buffer whose arrays, structs and matrices are aligned to at least `least`.
    pub(super) fn lay_out(&mut self, ty: Type, least: Align) -> Laid {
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

    pub(super) fn laid_array(&mut self, element: Laid, kind: TypeKind, least: Align) -> Laid {
        let align = element.align.max(least);
        let is_padded = self.sometimes(Features::PADDED_STRIDES, odds::PADDED_STRIDE);
        let stride = align.round_up(element.size + u64::from(is_padded));
        let ty = self.module.types.distinct(kind, &[]);
        let notes = self.module.notes.decorated(List::EMPTY, None, Decoration::ArrayStride, &[stride as u32]);
        self.module.annotate_type(ty, notes);
        Laid { ty, size: self.types().size(ty), align, ..element }
    }

    pub(super) fn laid_struct(&mut self, members: &[Laid], least: Align, is_block: bool) -> Laid {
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

    /// A buffer or a block of push constants that holds one `ty`.
    pub(super) fn resource(&mut self, ty: Type) -> Option<()> {
        let class = match self.choose.below(4) {
            0 if self.has(Features::ADDRESS_SPACES) => StorageClass::Uniform,
            1 if self.has(Features::ADDRESS_SPACES) && !self.bindings.has_push_constants => StorageClass::PushConstant,
            _ => StorageClass::StorageBuffer,
        };
        if class != StorageClass::PushConstant
            && let Some(count) = self.draw_descriptor_count()
        {
            return self.buffer_of_array(ty, class, count);
        }
        let may_be_owned = class == StorageClass::StorageBuffer && (2..=MOST_OWNERS).contains(&self.launch.all());
        if may_be_owned && self.choose.flip() {
            return self.own_buffer(ty);
        }
        let (global, place) = self.bound_place(ty, class)?;
        let writable =
            class == StorageClass::StorageBuffer && self.is_alone() && self.choose.chance(odds::WRITABLE_BUFFER);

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

    /// One of an array of `count` buffers that each hold a `ty`.
    fn buffer_of_array(&mut self, ty: Type, class: StorageClass, count: u32) -> Option<()> {
        let (block, _) = self.block_of(ty, class);
        let descriptor = self.descriptor(block, class, Some(count))?;
        let writable = class == StorageClass::StorageBuffer && self.is_alone();
        if !writable && class == StorageClass::StorageBuffer {
            self.decorate(descriptor.global, Decoration::NonWritable, &[]);
        }
        let pointer = self.resource_pointer(descriptor, true);
        let place = self.block_place(pointer, ty, block);
        self.keep_view(Place { writable, ..place })
    }

    /// The invocation's own element of a buffer, which it may write.
    fn own_buffer(&mut self, ty: Type) -> Option<()> {
        let all = self.module.types.array(ty, self.launch.all().into());
        let (_, block) = self.bound_place(all, StorageClass::StorageBuffer)?;
        let (array, own) = (self.child(&block, 0), self.own_index());
        let place = self.element(&array, own);
        self.keep_view(place)
    }

    /// An element of a buffer whose length the pipeline decides.
    pub(super) fn runtime_array(&mut self) -> Option<()> {
        let ty = self.object_type();
        if self.host.is_some() || !is_plain(self.types(), ty) {
            return None;
        }
        let element = self.lay_out(ty, Align::ONE);
        let array = self.laid_array(element, TypeKind::RuntimeArray { element: element.ty }, Align::ONE);
        let (block, space) = (self.laid_struct(&[array], Align::ONE, true).ty, StorageClass::StorageBuffer.into());
        let global = self.descriptor(block, StorageClass::StorageBuffer, None)?.global;
        if !self.is_alone() {
            self.decorate(global, Decoration::NonWritable, &[]);
        }
        let operands =
            [self.steering(Type::I32), self.emit(Op::ArrayLength, Type::I32, &[global.into(), Value::Literal(0)])];
        let indices = [self.word(0), self.emit(Op::Int(IntOp::URem), Type::I32, &operands)];
        let pointer = self.access_chain(global.into(), space, element.ty, &indices);
        let place = self.new_place(pointer, ty, Align::ONE, Home::Buffer);
        self.keep_view(Place { stored: element.ty, writable: self.is_alone(), ..place })
    }

    /// The type of a block whose one member is a `ty`, and the size of that member.
    fn block_of(&mut self, ty: Type, class: StorageClass) -> (Type, u64) {
        let least = if class == StorageClass::Uniform { Align::covering(16) } else { Align::ONE };
        let member = self.lay_out(ty, least);
        (self.laid_struct(&[member], least, true).ty, member.size)
    }

    fn block_place(&mut self, pointer: Value, member: Type, stored: Type) -> Place {
        let block = self.module.types.structure(&[member], false);
        Place { stored, ..self.new_place(pointer, block, Align::ONE, Home::Buffer) }
    }

    /// A new block whose one member is a `ty`, if there is room for it.
    pub(super) fn bound_place(&mut self, ty: Type, class: StorageClass) -> Option<(Global, Place)> {
        let (block, size) = self.block_of(ty, class);
        let global = match class {
            StorageClass::PushConstant if size > MOST_PUSH_CONSTANTS => return None,
            StorageClass::PushConstant => {
                self.bindings.has_push_constants = true;
                self.add_global(block, class.into())
            }
            _ => self.descriptor(block, class, None)?.global,
        };
        Some((global, self.block_place(global.into(), ty, block)))
    }

    pub(super) fn scalar_spec_constant(&mut self, ty: Type) -> Option<Value> {
        let count = self.interface.spec_constants.len() as u32;
        let earlier = self.choose.try_pick(&self.interface.spec_constants).filter(|&old| self.type_of(old) == ty);
        if earlier.is_some() || count == SPEC_IDS {
            return earlier;
        }
        let default = passproof_ir::low_bits(self.scalar_bits(ty, false), self.width(ty));
        let constant = self.module.consts.distinct(ty, ConstKind::Specialised(default), &[]);
        let id = (self.label.program * BATCH as u32 + (self.label.seed % BATCH) as u32) * SPEC_IDS + count;
        self.module.consts[constant].notes = self.module.notes.decorated(List::EMPTY, None, Decoration::SpecId, &[id]);
        self.interface.spec_constants.push(constant.into());
        Some(constant.into())
    }
}
