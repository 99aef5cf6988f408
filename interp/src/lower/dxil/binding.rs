//! Handles. One is a pointer to its resource's port, whose offset holds the stride of the elements instead: DXC's
//! accesses do not state that, and a handle can reach them through phis and memory.

use passproof_ir::{EntityRef, Type, Value};

use super::Call;
use crate::interface::Key;
use crate::lower::port::{BUFFER_SIZE, UNBOUND};
use crate::lower::{Lowering, Result};
use crate::primitive::{Binary, Test};
use crate::program::{Damage, Preset, Scalar, Slot, Span};

/// The most elements of an array of resources that a dynamic index may choose among.
const MOST_CANDIDATES: u64 = 16;
/// The most bytes of a buffer that the interpreter tries unless it is asked for more.
const MOST_ROOM: u64 = 1 << 16;

/// DXIL's classes of resource, by their numbers.
#[derive(Clone, Copy)]
pub(super) enum Class {
    Read,
    Write,
    Constants,
    Sampler,
}

/// A range of registers.
#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub class: u8,
    pub space: u32,
    pub first: u32,
    /// Zero or all ones if it has no end.
    pub count: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Format {
    /// Zero if it has no elements that we model, as a texture has not; one if it is addressed by bytes.
    pub stride: u32,
    pub least_size: u32,
    pub element: Option<Type>,
    pub is_coherent: bool,
}

impl Format {
    pub(super) const UNKNOWN: Format = Format::elements(0);

    pub(super) const fn elements(stride: u32) -> Format {
        Format { stride, least_size: 0, element: None, is_coherent: false }
    }

    pub(super) fn constants(least_size: u32) -> Format {
        Format { least_size, ..Format::UNKNOWN }
    }
}

/// The resource that a handle names if these slots have these values.
pub(super) struct Candidate {
    when: Vec<(Slot, u32)>,
    key: Key,
    format: Format,
}

impl Candidate {
    /// The resources of `binding` that an index can choose. It comes with the value that it has for the first.
    pub(super) fn all(
        call: Call,
        binding: Binding,
        format: Format,
        index: Option<(Slot, u32)>,
        when: &[(Slot, u32)],
    ) -> Option<Vec<Candidate>> {
        let code = &call.lowering.code;
        let count = u64::from(binding.count.wrapping_sub(1)) + 1;
        let elements = match index.map(|(slot, base)| (code.known(slot), code.most(slot) as u64, u64::from(base))) {
            None => 0..1,
            Some((Some(only), _, base)) => only.checked_sub(base).map(|only| only..only.saturating_add(1))?,
            Some((None, most, base)) => 0..count.min(most.checked_sub(base)?.saturating_add(1)),
        };
        let candidate = |element: u64| {
            let chosen = index.map(|(slot, base)| (slot, base.wrapping_add(element as u32)));
            Candidate { when: when.iter().copied().chain(chosen).collect(), key: binding.key(element as u32), format }
        };
        (elements.end - elements.start <= MOST_CANDIDATES).then(|| elements.map(candidate).collect())
    }

    /// As [`Candidate::all`], for an index that is not an operand of the call.
    pub(super) fn by_value(
        call: Call,
        binding: Binding,
        format: Format,
        index: Option<Value>,
    ) -> Option<Vec<Candidate>> {
        let lowering = call.lowering;
        match index {
            None => Candidate::all(call, binding, format, None, &[]),
            Some(Value::Inst(inst)) => {
                let value = Some(lowering.tables.body.values[inst.index()]).filter(|it| it.len() == 1)?;
                Candidate::all(call, binding, format, Some((lowering.code.scalar(value, 0).bits, 0)), &[])
            }
            Some(index) => Some(vec![Candidate {
                when: Vec::new(),
                key: binding.key(lowering.module.bits_of(index)? as u32),
                format,
            }]),
        }
    }
}

impl Binding {
    fn key(self, element: u32) -> Key {
        let (binding, index) =
            if self.first < UNBOUND { (self.first.wrapping_add(element), 0) } else { (self.first, element) };
        // A key's class 0 is SPIR-V's.
        Key::Resource { class: self.class.saturating_add(1), set: self.space, binding, index }
    }
}

impl Lowering<'_> {
    /// A handle of type `ty`, which is poison if no candidate's conditions hold.
    pub(super) fn choose_resource(&mut self, candidates: &[Candidate], ty: Type) -> Result<Span> {
        let (mut chosen, mut found) = (None, self.code.constant(1, 0));
        for candidate in candidates {
            let handle = self.open_resource(candidate.key.clone(), candidate.format, self.bits(ty))?;
            let mut is_it = self.code.constant(1, 1);
            for &(slot, value) in &candidate.when {
                let equal = self.code.compare_with(Test::Eq, slot, value.into());
                is_it = self.code.binary(Binary::And, is_it, equal);
            }
            found = self.code.binary(Binary::Or, found, is_it);
            chosen = Some(chosen.map_or(handle, |other| self.code.select_scalar(is_it, handle, other)));
        }
        let Some(mut handle) = chosen else { return self.uniform(ty, Preset::Poison) };
        handle.bits = self.code.spoil_with(Damage::Poison, handle.bits, Test::Eq, found, 0);
        Ok(self.code.value([handle]))
    }

    /// The same resource, now that its format is known.
    pub(super) fn annotate(&mut self, mut handle: Scalar, format: Format) -> Result<Span> {
        let bits = self.code.width(handle.bits);
        if let Some(port) =
            self.port_of(handle).filter(|&port| matches!(self.interface[port].key, Key::Resource { .. }))
        {
            self.open_resource(self.interface[port].key.clone(), format, bits)?;
        }
        handle.bits = self.code.constant(bits, format.stride.into());
        Ok(self.code.value([handle]))
    }

    fn open_resource(&mut self, key: Key, format: Format, bits: u8) -> Result<Scalar> {
        let read_only = !matches!(key, Key::Resource { class, .. } if class == Class::Write as u8 + 1);
        // There is an element for each invocation of two workgroups, and always room to spare, so that the size is an input.
        let elements = (2 * self.expected_invocations()).max(64);
        let least_size = u64::from(format.least_size);
        let room = (u64::from(format.stride).max(4) * elements).clamp(BUFFER_SIZE, MOST_ROOM);
        let size = if least_size > 0 { least_size.next_multiple_of(16) + 16 } else { room };
        let (port, start) = self.buffer(key, least_size, size, bits)?;
        self.interface[port].read_only = read_only;
        self.tables.dxil.coherent.extend(format.is_coherent.then_some(port));
        if let Some(object) = start.object.and_then(|object| self.code.known(object)) {
            self.code.program.objects[object as usize].read_only = read_only;
        }
        if let Some(element) = format.element.filter(|_| format.stride > 1) {
            self.suggest_elements(port, element);
        }
        Ok(Scalar { bits: self.code.constant(bits, format.stride.into()), ..start })
    }
}
