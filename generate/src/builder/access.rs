//! Loads, stores and copies.

use passproof_ir::{Align, Flags, InstData, Intrinsic, Op, Type, TypeKind, Value};
use smallvec::{SmallVec, smallvec};
use spirv::{MemoryAccess, Scope, StorageClass};

use super::objects::{Home, Place};
use super::palette::is_plain;
use super::scope::Known;
use super::{Builder, Risk};
use crate::{Features, odds};

type Operands = SmallVec<[Value; 6]>;

impl Builder<'_, '_> {
    /// SPIR-V's logical pointers have no alignment.
    pub(super) fn stated(&self, align: Align) -> Option<Align> {
        (!self.recipe.spirv).then_some(align)
    }

    /// A load or store, whose claim of alignment is the usual one, the strongest that is true, or none.
    fn access(&mut self, op: Op, ty: Type, place: &Place, mut operands: Operands) -> Value {
        let usual = place.align.min(self.types().align(place.ty));
        let align = self.choose.pick(&[usual, usual, usual, usual, usual, place.align, place.align, Align::ONE]);
        let mut data = InstData { align: self.stated(align), ..InstData::new(op, ty) };
        if self.sometimes(Features::VOLATILE, odds::VOLATILE_ACCESS) && (place.writable || self.recipe.spirv) {
            data.flags = Flags::VOLATILE;
        }
        if self.recipe.spirv {
            self.add_memory_operands(&data, place, &mut operands);
        }
        self.insert(data, &operands)
    }

    fn add_memory_operands(&mut self, data: &InstData, place: &Place, operands: &mut Operands) {
        let (mut mask, first) = (MemoryAccess::empty(), operands.len());
        mask.set(MemoryAccess::VOLATILE, data.flags.contains(Flags::VOLATILE));
        if place.space == StorageClass::PhysicalStorageBuffer.into() {
            let (types, mut widest) = (self.types(), 1);
            types.for_each_leaf(place.ty, Default::default(), &mut |leaf| widest = widest.max(types.size(leaf.ty)));
            mask |= MemoryAccess::ALIGNED;
            operands.push(Value::Literal(widest as u32));
        }
        if place.is_shared && self.has_vulkan_memory_model() {
            mask |= MemoryAccess::NON_PRIVATE_POINTER;
            mask |= if data.op == Op::Load {
                MemoryAccess::MAKE_POINTER_VISIBLE
            } else {
                MemoryAccess::MAKE_POINTER_AVAILABLE
            };
            operands.push(self.scope(Scope::Workgroup));
        }
        if !mask.is_empty() {
            operands.insert(first, Value::Literal(mask.bits()));
        }
    }

    pub(super) fn load(&mut self, place: &Place) -> Value {
        self.risk = self.risk.max(place.risk);
        let value = self.access(Op::Load, place.stored, place, smallvec![place.pointer]);
        self.as_twin(value, place.stored, place.ty)
    }

    pub(super) fn store(&mut self, place: &Place, value: Value) {
        let value = self.as_twin(value, place.ty, place.stored);
        self.access(Op::Store, Type::VOID, place, smallvec![place.pointer, value]);
    }

    /// Moves a value between a type with an explicit layout and one without.
    pub(super) fn as_twin(&mut self, value: Value, from: Type, to: Type) -> Value {
        match self.few_parts(to) {
            _ if from == to => value,
            // Before SPIR-V 1.4 this was the only way.
            Some(count) if self.types().depth(to) <= 2 && self.choose.chance(odds::LOGICAL_COPY_BY_PARTS) => {
                let parts: Operands = (0..count)
                    .map(|index| {
                        let part = self.part_at(value, &[index as u32]);
                        self.as_twin(part, self.part_type(from, index), self.part_type(to, index))
                    })
                    .collect();
                self.emit(Op::Construct, to, &parts)
            }
            _ => self.emit(Op::CopyLogical, to, &[value]),
        }
    }

    pub(super) fn reading(&mut self, ty: Type) -> Option<Value> {
        let object =
            self.find_place(|builder, place| place.risk <= builder.demand.tolerated && builder.holds(place.ty, ty))?;
        if object.ty != ty && !self.is_large(object.ty) && self.choose.chance(odds::LOAD_OF_WHOLE_FOR_PART) {
            return Some(self.read_from_whole(&object, ty));
        }
        let part = self.part(&object, ty);
        Some(self.load(&part))
    }

    /// Loads more than it needs, which invites an optimizer to narrow the load.
    fn read_from_whole(&mut self, object: &Place, ty: Type) -> Value {
        let inner = self.part_toward(object.ty, ty).filter(|&(_, inner)| inner != ty && self.choose.flip());
        let whole = inner.map_or(*object, |(index, _)| self.child(object, index));
        let loaded = self.load(&Place { ty: whole.stored, ..whole });
        let part = self.extracted(loaded, whole.ty, ty);
        self.as_twin(part, self.type_of(part), ty)
    }

    pub(super) fn offer_contents(&mut self, place: &Place) {
        let value = self.load(place);
        self.offer(value);
    }

    pub(super) fn inspection(&mut self) -> Option<()> {
        let object = self.find_place(|_, _| true)?;
        let part = self.any_part(&object);
        self.offer_contents(&part);
        Some(())
    }

    fn writable_part(&mut self) -> Option<Place> {
        let object = self.find_place(|_, place| place.writable)?;
        Some(self.any_part(&object))
    }

    pub(super) fn assign(&mut self, place: &Place) {
        let value = self.tolerating(place.risk, |builder| builder.operand(place.ty));
        self.store(place, value);
    }

    pub(super) fn assignment(&mut self) -> Option<()> {
        let place = self.writable_part()?;
        self.assign(&place);
        Some(())
    }

    /// Stores something computed from the old contents.
    pub(super) fn update(&mut self) -> Option<()> {
        let place = self.writable_part()?;
        let old = self.load(&place);
        self.frame.values.push(Known::unused(old, place.ty, place.risk));
        let new = self.tolerating(place.risk, |builder| builder.computed(place.ty));
        self.store(&place, new);
        Some(())
    }

    pub(super) fn object_copy(&mut self) -> Option<()> {
        let object = self.find_place(|_, place| place.writable)?;
        let wanted = self.inner_type(object.ty, odds::EVEN);
        self.find_source(&object, wanted).map(|source| {
            let target = self.part(&object, wanted);
            self.copy_from(&target, &source);
        })
    }

    pub(super) fn copy_into(&mut self, target: &Place) -> Option<()> {
        self.find_source(target, target.ty).map(|source| self.copy_from(target, &source))
    }

    fn find_source(&mut self, target: &Place, ty: Type) -> Option<Place> {
        let source = self.find_place(|builder, place| place.risk <= target.risk && builder.holds(place.ty, ty))?;
        Some(self.part(&source, ty))
    }

    pub(super) fn copy_from(&mut self, target: &Place, source: &Place) {
        let needs_operands =
            |place: &Place| place.is_shared || place.space == StorageClass::PhysicalStorageBuffer.into();
        let by_value = target.stored != source.stored || needs_operands(target) || needs_operands(source);
        if by_value || self.choose.chance(odds::COPY_BY_LOAD_AND_STORE) {
            let value = self.load(source);
            self.store(target, value);
        } else if self.recipe.spirv {
            self.emit(Op::CopyMemory, Type::VOID, &[target.pointer, source.pointer]);
        } else {
            // Other places of one type are the same or apart, both of which `memcpy` allows.
            let may_overlap = target.home == Home::Buffer || source.home == Home::Buffer;
            let intrinsic = if may_overlap || self.choose.chance(odds::NEEDLESS_MEMMOVE) {
                Intrinsic::MemMove
            } else {
                Intrinsic::MemCpy
            };
            self.bulk(intrinsic, target, source.pointer);
        }
    }

    pub(super) fn fill(&mut self) -> Option<()> {
        let object = self.find_place(|builder, place| place.writable && is_plain(builder.types(), place.ty))?;
        let wanted = self.inner_type(object.ty, odds::EVEN);
        let target = self.part(&object, wanted);
        let varies = self.has(Features::SHORT_INTS) && self.choose.flip();
        let byte = match varies {
            true => self.tolerating(target.risk, |builder| builder.value(Type::I8)),
            false => self.module.bits(Type::I8, self.choose.pick(&[0, 0, 0x40, 0xff])),
        };
        self.bulk(Intrinsic::MemSet, &target, byte);
        Some(())
    }

    /// Writes all the bytes of `target`, or at times only the first few.
    fn bulk(&mut self, intrinsic: Intrinsic, target: &Place, from: Value) {
        let mut size = self.types().store_size(target.ty);
        if target.risk == Risk::Undefined
            && is_plain(self.types(), target.ty)
            && self.sometimes(Features::BYTE_OFFSETS, odds::EVEN)
        {
            size = self.choose.below(size as usize) as u64;
        }
        let size = self.module.bits(self.choose.pick(&[Type::I32, Type::I64]), size.into());
        let volatile = self.bits(Type::BOOL, 0);
        self.emit(Op::Intrinsic(intrinsic), Type::VOID, &[target.pointer, from, size, volatile]);
    }

    /// Reads or writes some lanes of a vector in memory.
    pub(super) fn masked_access(&mut self) -> Option<()> {
        let scalar = self.scalar_type();
        let ty = self.vector_of(scalar).filter(|&ty| is_plain(self.types(), ty))?;
        let object = self.find_place(|builder, place| builder.holds(place.ty, ty))?;
        let (place, lanes) = (self.part(&object, ty), self.shaped_like(ty, Type::BOOL));
        let (mask, value) = (self.steering(lanes), self.tolerating(place.risk, |builder| builder.operand(ty)));
        if place.writable && self.choose.flip() {
            self.emit(Op::Intrinsic(Intrinsic::MaskedStore), Type::VOID, &[value, place.pointer, mask]);
        } else {
            let loaded = self.emit(Op::Intrinsic(Intrinsic::MaskedLoad), ty, &[place.pointer, mask, value]);
            self.risk = self.risk.max(place.risk);
            self.offer(loaded);
        }
        Some(())
    }

    /// Reads or writes elements of an array through a vector of pointers.
    pub(super) fn scattered_access(&mut self) -> Option<()> {
        let numbers = |builder: &Self, place: &Place| match builder.types().kind(place.ty) {
            TypeKind::Array { element, len: 1.., .. } => {
                builder.types().part_count(element).is_none() && is_plain(builder.types(), element)
            }
            _ => false,
        };
        let array = self.find_place(numbers)?;
        let (element, len) = (self.part_type(array.ty, 0), self.types().leaf_count(array.ty).min(64) as u32);
        let ty = self.vector_of(element)?;
        let [lanes, indices, pointers] =
            [Type::BOOL, Type::I32, self.type_of(array.pointer)].map(|scalar| self.shaped_like(ty, scalar));
        let indices = match self.choose.chance(odds::CONSTANT_SCATTER_INDICES) {
            true => self.lanes(indices, |choose| choose.below(len as usize) as u128),
            false => self.bounded(indices, len),
        };
        let data = InstData { flags: Flags::INBOUNDS, element, ..InstData::new(Op::Gep, pointers) };
        let pointers = self.insert(data, &[array.pointer, indices]);
        let mask = if self.choose.flip() {
            self.lanes(lanes, |choose| choose.below(4).min(1) as u128)
        } else {
            self.steering(lanes)
        };
        let value = self.tolerating(array.risk, |builder| builder.operand(ty));
        if array.writable && self.choose.flip() {
            self.emit(Op::Intrinsic(Intrinsic::MaskedScatter), Type::VOID, &[value, pointers, mask]);
        } else {
            let loaded = self.emit(Op::Intrinsic(Intrinsic::MaskedGather), ty, &[pointers, mask, value]);
            self.risk = self.risk.max(array.risk);
            self.offer(loaded);
        }
        Some(())
    }
}
