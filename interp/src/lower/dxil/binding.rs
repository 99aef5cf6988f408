//! Handles. One is a pointer to its resource's port, whose offset holds the stride of the elements instead: DXC's
//! accesses do not state that, and a handle can reach them through phis and memory.

use passproof_ir::Type;

use super::resource::{Class, Format, Layout};
use crate::interface::Key;
use crate::lower::port::{BUFFER_SIZE, UNBOUND};
use crate::lower::{Lowering, Result, Role, unsupported};
use crate::primitive::{Binary, Test};
use crate::program::{Damage, Gap, Obligation, Preset, Scalar, Slot, Span, Subject};

/// The most bytes of a buffer that the interpreter tries unless it is asked for more.
const MOST_ROOM: u64 = 1 << 16;

/// What a handle of an image holds in place of a stride.
pub(super) const IMAGE_STRIDE: u32 = 1 << 31;

/// Where an array of resources begins.
#[derive(Clone, Copy)]
pub(super) enum Binding {
    /// Each element has a register of its own.
    Registers {
        class: Class,
        space: u32,
        first: u32,
    },
    /// Vulkan's: the elements share one binding.
    Descriptors {
        set: u32,
        binding: u32,
    },
    Heap,
}

/// The array that a handle is from if these slots have these values.
#[derive(Clone)]
pub(super) struct Range {
    pub when: Vec<(Slot, u32)>,
    pub binding: Binding,
    /// Zero or all ones if it has no end.
    pub count: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Index {
    Known(u32),
    /// With the value that it has for the first element.
    Computed(Slot, u32, Marking),
}

/// Whether an index is marked as one that may differ between invocations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Marking {
    NonUniform,
    Uniform,
    /// It comes through memory or a call, in a module that marks some index.
    Untraced,
}

/// What a call asks for that makes a handle.
#[derive(Clone)]
pub(super) struct Request {
    pub ranges: Vec<Range>,
    pub index: Index,
    pub format: Format,
}

/// A handle that has been lowered.
#[derive(Clone)]
pub(super) struct Handle {
    pub request: Request,
    /// The resources that it may name. One from a heap has none until it is annotated.
    pub keys: Vec<Key>,
}

impl Request {
    pub fn new(binding: Binding, count: u32, index: Index, format: Format) -> Request {
        Request { ranges: vec![Range { when: Vec::new(), binding, count }], index, format }
    }
}

impl Binding {
    pub fn key(self, element: u32, format: Format) -> Key {
        match self {
            Binding::Registers { class, space, first } => {
                let (binding, index) =
                    if first < UNBOUND { (first.wrapping_add(element), 0) } else { (first, element) };
                // A key's class 0 is SPIR-V's.
                Key::Resource { class: class as u8 + 1, set: space, binding, index }
            }
            Binding::Descriptors { set, binding } => {
                let class = if format.layout == Layout::Sampler { Class::Sampler as u8 + 1 } else { 0 };
                Key::Resource { class, set, binding, index: element }
            }
            // A descriptor is of one kind, so the same index for another kind is never used in the same run.
            Binding::Heap => Key::heap(
                element,
                &match format.layout {
                    Layout::Sampler => "a sampler".to_owned(),
                    Layout::Texels { image, .. } => image.to_string(),
                    Layout::Block { .. } => "a constant buffer".to_owned(),
                    _ if format.is_writable => "a writable buffer".to_owned(),
                    _ => "a buffer".to_owned(),
                },
            ),
        }
    }
}

impl Lowering<'_> {
    /// A handle of type `ty`, which is poison if the conditions of no range hold.
    pub(super) fn choose_resource(&mut self, mut request: Request, ty: Type) -> Result<Span> {
        let (format, bits, mut keys) = (request.format, self.bits(ty), Vec::new());
        if let Index::Computed(slot, ..) = &mut request.index {
            // An annotation or a counter may use it after a loop.
            let index = self.code.resize(false, *slot, 32);
            let index = self.code.value([index]);
            let kept = self.code.keep(index);
            *slot = self.code.scalar(kept, 0).bits;
        }
        if format.layout == Layout::Unknown && matches!(request.ranges[..], [Range { binding: Binding::Heap, .. }]) {
            self.record_handle(Handle { request, keys });
            return self.uniform(ty, Preset::Bits(0));
        }
        let index = self.resource_index(&request);
        let (mut chosen, mut found) = (None, self.code.constant(1, 0));
        for range in &request.ranges {
            let mut open = |this: &mut Self, element| {
                let key = range.binding.key(element, format);
                keys.push(key.clone());
                this.open_resource(key, format, bits)
            };
            // The bounds of DXIL's buffers are checked, which a far part of another buffer could not stand for.
            let may_fold = matches!(range.binding, Binding::Descriptors { .. })
                || matches!(format.layout, Layout::Texels { .. } | Layout::Sampler);
            let count = Some(u64::from(range.count)).filter(|&count| (1..u32::MAX.into()).contains(&count));
            let handle = match self.code.known(index) {
                Some(only) => open(self, only as u32)?,
                None => self.choose_element(index, count, may_fold && !format.is_writable, open)?,
            };
            let mut is_it = self.code.constant(1, 1);
            for &(slot, value) in &range.when {
                let equal = self.code.compare_with(Test::Eq, slot, value.into());
                is_it = self.code.binary(Binary::And, is_it, equal);
            }
            found = self.code.binary(Binary::Or, found, is_it);
            chosen = Some(chosen.map_or(handle, |other| self.code.select_scalar(is_it, handle, other)));
        }
        self.record_handle(Handle { request, keys });
        let Some(mut handle) = chosen else { return self.uniform(ty, Preset::Poison) };
        handle.bits = self.code.damage_if_constant(Damage::Poison, handle.bits, Test::Eq, found, 0);
        Ok(self.code.value([handle]))
    }

    /// Counted from the first element, as a device takes it.
    fn resource_index(&mut self, request: &Request) -> Slot {
        let (index, marking) = match request.index {
            Index::Known(index) => return self.code.constant(32, index.into()),
            Index::Computed(index, first, marking) => {
                (self.code.binary_with(Binary::Sub, index, first.into()), marking)
            }
        };
        if request.ranges.iter().all(|range| range.count == 1) {
            return index;
        }
        self.tables.dxil.has_arrays = true;
        let is_marked = marking == Marking::NonUniform || marking == Marking::Untraced && self.role != Role::Before;
        if marking == Marking::Untraced {
            self.gap(Gap::UntracedIndex);
        }
        if !is_marked {
            self.promise_uniform(index);
        }
        self.descriptor_index(index, is_marked)
    }

    /// The same resource, now that its format is known. It is one of `origins`, if those could be traced.
    pub(super) fn annotate(
        &mut self,
        mut handle: Scalar,
        origins: Vec<Handle>,
        format: Format,
        ty: Type,
    ) -> Result<Span> {
        match &origins[..] {
            [only] if only.keys.is_empty() && format.layout != Layout::Unknown => {
                return self.choose_resource(Request { format, ..only.request.clone() }, ty);
            }
            _ if origins.iter().any(|origin| origin.keys.is_empty()) => {
                return unsupported("a handle from a heap that is not annotated at once");
            }
            _ => {}
        }
        let keys: Vec<Key> = origins.iter().flat_map(|origin| origin.keys.clone()).collect();
        for key in &keys {
            self.open_resource(key.clone(), format, self.code.width(handle.bits))?;
        }
        if let Some(first) = origins.into_iter().next() {
            self.record_handle(Handle { request: Request { format, ..first.request }, keys });
        }
        self.tables.dxil.has_images |= matches!(format.layout, Layout::Texels { .. });
        // A later element of an array keeps what tells it from the others.
        handle.bits = match self.tables.dxil.has_arrays && self.port_of(handle).is_none() {
            true => {
                let alone = self.image_alone(handle).bits;
                self.code.binary_with(Binary::Or, alone, stride(format).into())
            }
            false => self.code.like(handle.bits, stride(format).into()),
        };
        Ok(self.code.value([handle]))
    }

    pub(super) fn open_resource(&mut self, key: Key, format: Format, bits: u8) -> Result<Scalar> {
        // There is an element for each invocation of two workgroups, and always room to spare, so that the size is an input.
        let elements = (2 * self.expected_invocations()).max(64);
        let room = |stride: u32| (u64::from(stride.max(4)) * elements).clamp(BUFFER_SIZE, MOST_ROOM);
        let start = match format.layout {
            Layout::Sampler => return self.open_sampler(key, bits),
            Layout::Texels { image, .. } => self.open_image(key, image, bits)?,
            Layout::Block { size: size @ 1.., .. } => {
                self.buffer(key, size.into(), u64::from(size).next_multiple_of(16) + 16, bits)?.1
            }
            Layout::Elements { stride, .. } => self.buffer(key, 0, room(stride), bits)?.1,
            Layout::Block { .. } | Layout::Unknown => self.buffer(key, 0, room(0), bits)?.1,
        };
        let Some(port) = self.port_of(start) else { return Ok(start) };
        self.interface[port].read_only = !format.is_writable;
        self.code.program.objects[self.tables.objects[&port] as usize].read_only = !format.is_writable;
        self.tables.dxil.coherent.extend(format.is_coherent.then_some(port));
        self.tables.dxil.has_images |= matches!(format.layout, Layout::Texels { .. });
        if format.is_ordered {
            self.claim(Obligation::Demand, Subject::Port(port), "rasterizer order");
        }
        match format.layout {
            Layout::Elements { stride: stride @ 2.., element: Some(element) } => {
                self.suggest_contents(port, [(0, element, Default::default())], Some((0, stride.into())));
            }
            Layout::Block { contents: Some(contents), .. } => {
                self.suggest_contents(port, [(0, contents, Default::default())], None);
            }
            _ => {}
        }
        Ok(Scalar { bits: self.code.constant(bits, stride(format).into()), ..start })
    }
}

/// What the offset of a handle holds.
fn stride(format: Format) -> u32 {
    match format.layout {
        Layout::Elements { stride, .. } => stride,
        Layout::Texels { .. } => IMAGE_STRIDE,
        _ => 0,
    }
}
