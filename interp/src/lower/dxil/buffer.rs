//! Accesses to buffers by handle. Out of bounds, a load gives zero and a store does nothing.

use passproof_ir::{Align, AtomicOp, IntPredicate, Type};
use smallvec::SmallVec;

use super::Call;
use super::binding::IMAGE_STRIDE;
use super::resource::Layout;
use crate::interface::Key;
use crate::lower::memory::Manner;
use crate::lower::{Lowering, Result};
use crate::primitive::{Binary, Test, Word};
use crate::program::{Contents, Damage, Preset, Scalar, Scope, Slot, Span, Step, SyncScope};

/// Direct3D's limit on the stride of a structured buffer.
const LARGEST_ELEMENT: u64 = 2048;

#[derive(Clone, Copy)]
enum Stride {
    /// The elements of a buffer. An access does not go on into the next, unless they are bytes.
    Elements(u32),
    /// The same, with the stride that the handle holds.
    InHandle,
    /// The rows of a constant buffer.
    Rows(u32),
}

/// `offset` bytes into element `index` of a buffer.
#[derive(Clone, Copy)]
pub(super) struct Place {
    handle: Scalar,
    index: Slot,
    stride: Stride,
    offset: Option<Slot>,
}

impl Place {
    pub(super) fn in_elements(handle: Scalar, index: Slot, stride: u32, offset: Option<Slot>) -> Place {
        Place { handle, index, stride: Stride::Elements(stride), offset }
    }

    pub(super) fn in_rows(handle: Scalar, index: Slot, stride: u32) -> Place {
        Place { handle, index, stride: Stride::Rows(stride), offset: None }
    }

    /// In the resource of the call's first operand, unless that is plainly no buffer.
    pub(super) fn by_handle(call: Call, index: Slot, offset: Option<Slot>) -> Option<Place> {
        let handle = call.handle(0).filter(|handle| call.lowering.code.known(handle.bits) != Some(0))?;
        let stride = match call.format(0).map(|format| format.layout) {
            Some(Layout::Elements { stride, .. }) => Stride::Elements(stride),
            Some(_) => return None,
            None => Stride::InHandle,
        };
        Some(Place { handle, index, stride, offset })
    }
}

/// A place in 64-bit numbers, which cannot wrap.
#[derive(Clone, Copy)]
struct Window {
    handle: Scalar,
    start: Slot,
    /// Where the buffer or the element ends.
    end: Slot,
}

impl Lowering<'_> {
    fn stride_of(&mut self, place: Place) -> Slot {
        match place.stride {
            Stride::Elements(stride) | Stride::Rows(stride) => self.code.constant(64, stride.into()),
            Stride::InHandle => {
                let stride = self.code.resize(false, place.handle.bits, 64);
                if self.tables.dxil.has_images {
                    let condition = self.code.compare_with(Test::Overlap, stride, IMAGE_STRIDE.into());
                    self.code.emit(Step::Doubt { condition, is_followed: false });
                }
                stride
            }
        }
    }

    fn size_of(&mut self, handle: Scalar) -> Slot {
        self.tables.dxil.chosen_handle |= handle.object.is_some_and(|object| self.code.known(object).is_none());
        let size = self.object_size(handle);
        self.code.resize(false, size, 64)
    }

    fn window(&mut self, place: Place) -> Window {
        let (stride, mut end) = (self.stride_of(place), self.size_of(place.handle));
        let code = &mut self.code;
        let index = code.resize(false, place.index, 64);
        let element = code.binary(Binary::Mul, index, stride);
        if !matches!(place.stride, Stride::Rows(_)) {
            let (next, is_bytes) = (code.binary(Binary::Add, element, stride), code.compare_with(Test::Eq, stride, 1));
            let nearer = code.first_if(IntPredicate::Ult, next, end);
            end = code.select(is_bytes, end, nearer);
        }
        let offset = place.offset.map(|offset| code.resize(false, offset, 64));
        Window {
            handle: place.handle,
            start: offset.map_or(element, |offset| code.binary(Binary::Add, element, offset)),
            end,
        }
    }

    /// The invocations whose plain accesses to a resource can be ordered with each other.
    pub(super) fn resource_scope(&self, handle: Scalar) -> SyncScope {
        let (port, coherent) = (self.port_of(handle), &self.tables.dxil.coherent);
        let is_coherent = port.map_or(!coherent.is_empty(), |port| coherent.contains(&port));
        if is_coherent { SyncScope::Device } else { SyncScope::Workgroup }
    }

    /// A scalar of type `ty` at `distance` bytes into a window, which is accessed only if it lies inside.
    fn scalar_in(&mut self, window: Window, distance: u64, ty: Type) -> (Scalar, Slot, Manner) {
        if let Some(port) = self.port_of(window.handle) {
            self.suggest_elements(port, ty);
        }
        let (scope, code) = (self.resource_scope(window.handle), &mut self.code);
        let start = code.binary_with(Binary::Add, window.start, distance.into());
        let end = code.binary_with(Binary::Add, start, self.module.types.store_size(ty).into());
        let inside = code.compare(Test::Ule, end, window.end);
        let pointer = Scalar { bits: code.resize(false, start, code.width(window.handle.bits)), ..window.handle };
        (pointer, inside, Manner { condition: Some(inside), scope, ..Manner::PLAIN })
    }

    /// The type and byte offset of each leaf of `ty`.
    pub(super) fn scalars_of(&self, ty: Type) -> SmallVec<[(Type, u64); 8]> {
        let mut scalars = SmallVec::new();
        self.module
            .types
            .for_each_leaf(ty, Default::default(), &mut |leaf| scalars.push((leaf.ty, leaf.bit_offset / 8)));
        scalars
    }

    /// A pointer to an element. Run as on a device, one that lies outside the buffer points to zeros.
    pub(super) fn subscript(&mut self, place: Place, ty: Type) -> Result<Span> {
        let pointer = self.element_pointer(place, ty);
        let (Stride::Elements(stride), true) = (place.stride, self.runs_as_device()) else { return Ok(pointer) };
        let zeros = match self.tables.dxil.zeros {
            Some(zeros) => zeros,
            None => self.add_object(LARGEST_ELEMENT, Align::PAGE, Scope::Dispatch)?,
        };
        self.tables.dxil.zeros = Some(zeros);
        let object = &mut self.code.program.objects[zeros as usize];
        (object.contents, object.read_only) = (Contents::Zero, true);
        let (Window { start, end, .. }, bits) = (self.window(place), self.bits(ty));
        let code = &mut self.code;
        let next = code.binary_with(Binary::Add, start, stride.into());
        let (inside, zeros) = (code.compare(Test::Ule, next, end), code.pointer_to(zeros, bits));
        let chosen = code.select_scalar(inside, code.scalar(pointer, 0), zeros);
        Ok(code.value([chosen]))
    }

    /// One bit for whether `pointer` is not the zeros of a subscript out of bounds, if it may be.
    pub(super) fn is_in_bounds(&mut self, pointer: Scalar) -> Option<Slot> {
        let (zeros, object) = self.tables.dxil.zeros.zip(pointer.object)?;
        let is_inside = self.code.compare_with(Test::Ne, object, zeros.into());
        (self.code.known(is_inside) != Some(1)).then_some(is_inside)
    }

    /// Leaving the buffer through such a pointer is undefined behaviour.
    pub(super) fn element_pointer(&mut self, place: Place, ty: Type) -> Span {
        let (start, bits) = (self.window(place).start, self.bits(ty));
        let offset = self.code.resize(false, start, bits);
        let mut offset = self.code.damage_above(Damage::Poison, offset, start, u128::mask(bits));
        if self.tables.dxil.has_arrays && self.code.known(place.handle.bits).is_none() {
            // A later element of an array is a far part of an earlier one, and one past the end is poison.
            let far = self.image_alone(place.handle).bits;
            let far = self.code.resize(false, far, bits);
            offset = self.code.binary(Binary::Add, offset, far);
        }
        self.plain_pointer(Scalar { bits: offset, ..place.handle })
    }

    pub(super) fn buffer_load(&mut self, place: Place, ty: Type, mask: u64, has_status: bool) -> Result<Span> {
        self.check_value_type(ty)?;

        let (window, scalars) = (self.window(place), self.scalars_of(ty));
        let mut leaves = SmallVec::<[Slot; 8]>::new();
        for (index, &(ty, distance)) in scalars.iter().enumerate() {
            leaves.push(if has_status && index + 1 == scalars.len() {
                // Every tile is taken to be mapped.
                self.code.constant(self.bits(ty), 1)
            } else if mask >> index.min(63) & 1 == 0 {
                self.code.preset(self.bits(ty), Preset::Undef)
            } else {
                let (pointer, inside, manner) = self.scalar_in(window, distance, ty);
                let (loaded, zero) = (self.load(ty, pointer, manner)?, self.code.constant(self.bits(ty), 0));
                self.code.select(inside, self.code.scalar(loaded, 0).bits, zero)
            });
        }
        Ok(self.code.value(leaves))
    }

    pub(super) fn buffer_store(&mut self, place: Place, ty: Type, values: &[Span], mask: u64) -> Result<Span> {
        let (window, scalars) = (self.window(place), self.scalars_of(ty));
        for (position, &value) in (0..).zip(values).filter(|&(position, _)| mask >> position & 1 == 1) {
            for (leaf, &(scalar, distance)) in scalars.iter().enumerate() {
                let (pointer, _, manner) =
                    self.scalar_in(window, position * self.module.types.size(ty) + distance, scalar);
                let manner = Manner { condition: self.unless_helper(manner.condition)?, ..manner };
                self.store(scalar, pointer, value.part(leaf, 1), manner);
            }
        }
        Ok(Span::default())
    }

    pub(super) fn buffer_atomic(
        &mut self,
        place: Place,
        ty: Type,
        op: AtomicOp,
        expected: Option<Slot>,
        value: Span,
    ) -> Result<Span> {
        let window = self.window(place);
        let (pointer, _, manner) = self.scalar_in(window, 0, ty);
        let manner = Manner { condition: self.unless_helper(manner.condition)?, scope: SyncScope::Device, ..manner };
        self.atomic_if(op, ty, (pointer, manner), expected, value)
    }

    /// The count is the first leaf of the result, and a buffer has no other dimensions.
    pub(super) fn element_count(&mut self, place: Place, ty: Type) -> Result<Span> {
        let (size, stride) = (self.size_of(place.handle), self.stride_of(place));
        let mut count = Some(self.code.binary(Binary::UDiv, size, stride));
        self.filled(ty, |this, bits, _| match count.take() {
            Some(count) => this.code.resize(false, count, bits),
            None => this.code.preset(bits, Preset::Undef),
        })
    }

    /// The counter of the buffer that a handle names, if that is one of those which have been opened.
    fn counter_of(&mut self, handle: Scalar) -> Result<Scalar> {
        let is_candidate = |&port: &crate::interface::PortId| match self.port_of(handle) {
            Some(only) => port == only,
            None => self.interface[port].raw && !self.interface[port].read_only && self.interface[port].image.is_none(),
        };
        let (buffers, bits): (Vec<_>, _) = (self.interface.ids().filter(is_candidate).collect(), self.bits(Type::PTR));
        let (mut chosen, mut found) = (self.code.pointer_to(0, bits), self.code.constant(1, 0));
        for buffer in buffers {
            let key = Key::Global(format!("counter of {}", self.interface[buffer].key).into());
            let (port, object) = self.typed_port(key, Type::I32, Align::ONE, Scope::Dispatch)?;
            self.interface[port].exclusive = true;
            let (counter, start) =
                (self.code.pointer_to(object, bits), self.code.pointer_to(self.tables.objects[&buffer], bits));
            let is_it =
                self.code.compare(Test::Eq, handle.object.unwrap_or(handle.bits), start.object.unwrap_or(start.bits));
            (chosen, found) =
                (self.code.select_scalar(is_it, counter, chosen), self.code.binary(Binary::Or, found, is_it));
        }
        if self.code.known(found) != Some(1) {
            let condition = self.code.binary_with(Binary::Xor, found, 1);
            self.code.emit(Step::Doubt { condition, is_followed: false });
        }
        Ok(chosen)
    }

    /// Gives the counter before an increment, and after a decrement.
    pub(super) fn update_counter(&mut self, handle: Scalar, step: Slot, is_bound: bool) -> Result<Span> {
        let pointer = if is_bound { handle } else { self.counter_of(handle)? };
        let step = self.code.resize(true, step, 32);
        let manner = Manner { condition: self.unless_helper(None)?, scope: SyncScope::Device, ..Manner::PLAIN };
        let steps = self.code.value([step]);
        let old = self.atomic(AtomicOp::Add, Type::I32, pointer, steps, manner)?;
        Ok(self.code.lanewise([old], |code, [old]| {
            let (new, goes_down) = (code.binary(Binary::Add, old, step), code.compare_with(Test::Slt, step, 0));
            code.select(goes_down, new, old)
        }))
    }
}
