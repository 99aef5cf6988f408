//! The many ways to spell the address of a part, and pointers that are chosen, stored or cast.

use passproof_ir::{AddrSpace, CastOp, Flags, InstData, IntOp, IntPredicate, Op, Type, TypeKind, Value};
use smallvec::{SmallVec, smallvec};

use super::objects::{Home, Place};
use super::palette::is_plain;
use super::{Builder, Demand, Risk};
use crate::{Features, odds};

/// From a composite to one of its parts.
#[derive(Clone, Copy)]
struct Step {
    container: Type,
    part: Type,
    index: Value,
    /// In bytes, if the index is constant.
    offset: Option<u64>,
}

impl Builder<'_, '_> {
    /// A part of `place`, at any depth.
    pub(super) fn any_part(&mut self, place: &Place) -> Place {
        let wanted = self.inner_type(place.ty, odds::WHOLE_AGGREGATE);
        self.part(place, wanted)
    }

    /// A part of type `wanted`, which `place` holds.
    pub(super) fn part(&mut self, place: &Place, wanted: Type) -> Place {
        let mut reached = *place;
        let mut steps = SmallVec::<[Step; 4]>::new();
        while let Some((index, _)) = self.part_toward(reached.ty, wanted) {
            let dynamic = self.types().element(reached.ty).is_some()
                && self.sometimes(Features::DYNAMIC_INDICES, odds::DYNAMIC_INDEX);
            steps.push(self.step(&mut reached, index, dynamic));
        }
        self.follow(reached, &steps)
    }

    pub(super) fn child(&mut self, place: &Place, index: u32) -> Place {
        let mut reached = *place;
        let step = self.step(&mut reached, index, false);
        self.follow(reached, &[step])
    }

    /// The element of an array that `index` chooses.
    pub(super) fn element(&mut self, array: &Place, index: Value) -> Place {
        let mut reached = *array;
        let step = Step { index, offset: None, ..self.step(&mut reached, 1, false) };
        self.follow(reached, &[step])
    }

    /// Makes `place` describe its part `index`, or any element if `dynamic`, but leaves its pointer as it is.
    fn step(&mut self, place: &mut Place, index: u32, dynamic: bool) -> Step {
        let container = place.stored;
        let stride = self.types().stride(container);
        let member = self.types().members(container).get(index as usize).map(|member| member.offset);
        let offset = (!dynamic).then(|| member.unwrap_or(stride * u64::from(index)));
        (place.ty, place.stored) = (self.part_type(place.ty, index.into()), self.part_type(container, index.into()));
        (place.align, place.whole) = (place.align.at_offset(offset.unwrap_or(stride)), false);
        let index = if dynamic {
            let len = self.types().part_count(container).unwrap_or(1) as u32;
            let depth = self.demand.depth.min(1);
            self.demanding(Demand { depth, ..self.demand }, |builder| builder.index(len))
        } else if member.is_some() {
            self.word(index)
        } else if self.frame.is_dead && self.sometimes(Features::EDGE_CASES, odds::INDEX_PAST_THE_END_IN_DEAD_CODE) {
            self.constant_index(self.types().part_count(container).unwrap_or(0) as u32)
        } else {
            self.constant_index(index)
        };
        Step { container, part: place.stored, index, offset }
    }

    /// Moves the pointer of `place` along `steps`, in one instruction or several.
    fn follow(&mut self, mut place: Place, mut steps: &[Step]) -> Place {
        if self.recipe.spirv && self.sometimes(Features::ESCAPES, odds::COPIED_POINTER) {
            let copy = self.emit(Op::Copy, self.type_of(place.pointer), &[place.pointer]);
            place.pointer = self.derived_from(copy, place.pointer);
        }
        while !steps.is_empty() {
            let count = if self.choose.chance(odds::ADDRESS_IN_STAGES) {
                self.choose.between(1, steps.len())
            } else {
                steps.len()
            };
            let (now, later) = steps.split_at(count);
            place.pointer = if self.recipe.spirv { self.chain(&place, now) } else { self.gep(place.pointer, now) };
            steps = later;
        }
        place
    }

    fn chain(&mut self, base: &Place, steps: &[Step]) -> Value {
        let indices: SmallVec<[Value; 4]> = steps.iter().map(|step| step.index).collect();
        self.access_chain(base.pointer, base.space, steps[steps.len() - 1].part, &indices)
    }

    pub(super) fn access_chain(&mut self, base: Value, space: AddrSpace, pointee: Type, indices: &[Value]) -> Value {
        let flags =
            if self.sometimes(Features::FLAGS, odds::IN_BOUNDS_CHAIN) { Flags::INBOUNDS } else { Flags::empty() };
        let data = InstData { flags, ..InstData::new(Op::AccessChain, self.module.pointer_to(pointee, space)) };
        let mut operands: SmallVec<[Value; 6]> = smallvec![base];
        operands.extend_from_slice(indices);
        let chain = self.insert(data, &operands);
        self.derived_from(chain, base)
    }

    fn gep(&mut self, base: Value, steps: &[Step]) -> Value {
        let (offset, first) = (steps.iter().map(|step| step.offset).sum::<Option<u64>>(), steps[0]);
        match offset {
            Some(0) if self.choose.chance(odds::OMITTED_ZERO_OFFSET) => return base,
            Some(offset) if self.sometimes(Features::BYTE_OFFSETS, odds::EVEN) => return self.byte_gep(base, offset),
            _ => {}
        }
        let mut operands: SmallVec<[Value; 6]> = smallvec![base];
        let is_array = matches!(self.types().kind(first.container), TypeKind::Array { .. });
        let element = if is_array && steps.len() == 1 && self.sometimes(Features::BYTE_OFFSETS, odds::STRIDE_IN_BYTES) {
            self.module.types.array(Type::I8, self.types().size(first.part))
        } else if is_array && self.choose.chance(odds::INDEX_FROM_FIRST_ELEMENT) {
            first.part
        } else {
            operands.push(self.constant_index(0));
            let flexible = is_array && self.sometimes(Features::EMPTY_ARRAYS, odds::FLEXIBLE_ARRAY);
            if flexible { self.module.types.array(first.part, 0) } else { first.container }
        };
        operands.extend(steps.iter().map(|step| step.index));
        self.gep_of(element, &operands)
    }

    pub(super) fn byte_gep(&mut self, base: Value, offset: u64) -> Value {
        let offset = self.word(offset as u32);
        self.gep_of(Type::I8, &[base, offset])
    }

    fn gep_of(&mut self, element: Type, operands: &[Value]) -> Value {
        let flags = self.choose.pick(&[Flags::INBOUNDS, Flags::INBOUNDS, Flags::INBOUNDS | Flags::NUW, Flags::empty()]);
        self.address_op(InstData { flags, element, ..InstData::new(Op::Gep, self.type_of(operands[0])) }, operands)
    }

    /// An instruction, or the constant expression that means the same.
    fn address_op(&mut self, data: InstData, operands: &[Value]) -> Value {
        if self.has(Features::CONSTANT_EXPRESSIONS)
            && operands.iter().all(is_constant)
            && self.choose.chance(odds::CONSTANT_ADDRESS_EXPRESSION)
        {
            return self.constant_expression(data, operands);
        }
        self.insert(data, operands)
    }

    /// A part of any object in scope.
    fn some_place(&mut self, accept: impl Fn(&Self, &Place) -> bool) -> Option<Place> {
        let place = self.find_place(accept)?;
        let wanted = self.inner_type(place.ty, odds::EVEN);
        Some(Place { whole: false, ..self.part(&place, wanted) })
    }

    /// Keeps an address for later statements, and reads from it so that it has a user.
    pub(super) fn keep_view(&mut self, place: Place) -> Option<()> {
        self.frame.places.push(place);
        let part = self.any_part(&place);
        self.offer_contents(&part);
        Some(())
    }

    pub(super) fn view(&mut self) -> Option<()> {
        let place = self.some_place(|builder, place| builder.is_aggregate(place.ty))?;
        self.keep_view(place)
    }

    /// Whether `object` has a part that can stand in for `model`.
    pub(super) fn can_stand_in(&self, object: &Place, model: &Place) -> bool {
        let allows_access =
            if model.writable { object.writable && object.risk == model.risk } else { object.risk <= model.risk };
        allows_access && object.space == model.space && self.holds(object.ty, model.ty)
    }

    /// A place that others can stand in for, since it claims no more alignment than any of them has.
    pub(super) fn model_place(&mut self) -> Option<Place> {
        let place = self.some_place(|_, _| true)?;
        let align = place.align.min(self.types().align(self.types().scalar(place.ty)));
        Some(Place { align, home: Home::Buffer, ..place })
    }

    /// The address of something like `model`, if need be of `model` itself.
    pub(super) fn stand_in(&mut self, model: &Place) -> Value {
        self.try_stand_in(model).unwrap_or(model.pointer)
    }

    pub(super) fn try_stand_in(&mut self, model: &Place) -> Option<Value> {
        let object =
            self.find_place(|builder, object| builder.can_stand_in(object, model) && object.align >= model.align)?;
        let part = self.part(&object, model.ty);
        (part.align >= model.align).then_some(part.pointer)
    }

    pub(super) fn pointer_selection(&mut self) -> Option<()> {
        let model = self.model_place()?;
        let arms = [model.pointer, self.stand_in(&model)];
        let [a, b] = self.maybe_swapped(arms);
        let condition = self.condition();
        let pointer = self.emit(Op::Select, self.type_of(a), &[condition, a, b]);
        self.keep_view(Place { pointer, ..model })
    }

    pub(super) fn stored_pointer(&mut self) -> Option<()> {
        let place = self.some_place(|_, _| true)?;
        let view = self.through_memory(place);
        self.keep_view(view)
    }

    /// `place` by an address that has been in a variable, or in the initializer of a global.
    pub(super) fn through_memory(&mut self, place: Place) -> Place {
        let ty = self.type_of(place.pointer);
        let slot = if self.recipe.triple.is_none() && is_constant(&place.pointer) && self.choose.flip() {
            let global = self.add_global(ty, AddrSpace(0));
            self.module[global].init = Some(place.pointer);
            self.new_place(global.into(), ty, self.types().align(ty), Home::Global)
        } else {
            let slot = self.allocate(ty);
            self.store(&slot, place.pointer);
            slot
        };
        let pointer = self.load(&Place { risk: Risk::None, ..slot });
        Place { pointer, ..place }
    }

    pub(super) fn generic_view(&mut self) -> Option<()> {
        let place = self.some_place(Self::has_generic_view)?;
        let view = self.as_generic(&place);
        self.keep_view(view)
    }

    pub(super) fn as_generic(&mut self, place: &Place) -> Place {
        let space = self.generic_space();
        let ty = self.module.types.pointer(space);
        let pointer = self.address_op(InstData::new(Op::Cast(CastOp::AddrSpace), ty), &[place.pointer]);
        Place { pointer, space, ..*place }
    }

    /// Some bytes of an object as another type. They may be padding, or part of a NaN.
    pub(super) fn punned_view(&mut self) -> Option<()> {
        let ty = self.number_type();
        let size = self.types().store_size(ty);
        let fits = |builder: &Self, place: &Place| {
            is_plain(builder.types(), place.ty) && builder.types().store_size(place.ty) >= size
        };
        let place = self.find_place(fits).filter(|_| is_plain(self.types(), ty))?;
        let unit = if self.choose.chance(odds::MISALIGNED_VIEW) { 1 } else { u64::from(self.width(ty) / 8) };
        let offset = self.choose.below(((self.types().store_size(place.ty) - size) / unit + 1) as usize) as u64 * unit;
        let pointer = if offset == 0 { place.pointer } else { self.byte_gep(place.pointer, offset) };
        let (writable, align) = (place.writable && place.risk == Risk::Undefined, place.align.at_offset(offset));
        let view =
            Place { pointer, ty, stored: ty, align, writable, risk: Risk::Undefined, home: Home::Buffer, ..place };
        self.keep_view(Place { whole: false, ..view })
    }

    /// The addresses of two parts of one object.
    fn address_pair(&mut self) -> Option<[Value; 2]> {
        let place = self.find_place(|builder, place| builder.is_aggregate(place.ty))?;
        let wanted = Some(self.inner_type(place.ty, odds::ADDRESS_COMPARED_WITH_ITSELF))
            .filter(|&part| self.types().size(part) > 0)?;
        Some([self.part(&place, wanted).pointer, self.part(&place, wanted).pointer])
    }

    pub(super) fn address_difference(&mut self, ty: Type) -> Option<Value> {
        // Pointers may be as short as this, and above their width the difference would depend on where the object lies.
        let pair = if self.width(ty) <= 32 { self.address_pair()? } else { return None };
        let operands = pair.map(|pointer| self.emit(Op::Cast(CastOp::PtrToInt), ty, &[pointer]));
        Some(self.emit(Op::Int(IntOp::Sub), ty, &operands))
    }

    pub(super) fn address_comparison(&mut self, ty: Type) -> Option<Value> {
        let operands = self.address_pair()?;
        let predicate = self.choose.pick(&[IntPredicate::Eq, IntPredicate::Ne, IntPredicate::Ult]);
        Some(self.emit(Op::ICmp(predicate), ty, &operands))
    }
}

fn is_constant(value: &Value) -> bool {
    matches!(value, Value::Const(_) | Value::Global(_))
}
