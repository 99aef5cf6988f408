//! The ports of one program.

use passproof_ir::{Align, MatrixLayout, Type};

use super::constant::for_each_leaf;
use super::memory::LARGEST_OBJECT;
use super::{Lowering, Result, Unsupported};
use crate::interface::{Key, Leaf, Port, PortId};
use crate::program::{Preset, Scalar, Scope, Span};

/// How much of a buffer of unknown size the interpreter tries at first, in bytes.
pub(super) const BUFFER_SIZE: u64 = 256;
/// Buffers start on a multiple of this; a pointer argument's offset decides how aligned it is.
pub(crate) const BUFFER_ALIGN: Align = Align::PAGE;
/// Marks a number that stands in for a binding or a location that has not been assigned.
pub(crate) const UNBOUND: u32 = 1 << 31;
const LARGEST_FOOTPRINT: u64 = 512 << 20;
/// A leaf is listed by the interface and both programs, and has a value going in and one coming out of each. A
/// counterexample holds copies of those.
const BYTES_PER_LEAF: u64 = 256;

pub(crate) fn check_room(leaves: u64, other_bytes: u64) -> Result<()> {
    let fits = leaves.saturating_mul(BYTES_PER_LEAF).saturating_add(other_bytes) <= LARGEST_FOOTPRINT;
    fits.then_some(()).ok_or(Unsupported::Limit("a program that needs more than 512 MiB"))
}

impl Lowering<'_> {
    /// The port of this key, and whether it is new.
    pub(super) fn port(&mut self, key: Key) -> (PortId, bool) {
        let next = PortId(self.interface.ports.len() as u32);
        let port = *self.ports.entry(key).or_insert_with_key(|key| {
            self.interface.ports.push(Port::new(key.clone()));
            next
        });
        (port, port == next)
    }

    /// Gives a new port the leaves of `ty`.
    fn shape_port(&mut self, port: PortId, ty: Type) -> Result<()> {
        let leaves = &mut self.interface.leaves;
        let start = leaves.len();
        check_room(self.module.types.leaf_count(ty).saturating_add(start as u64), 0)?;
        for_each_leaf(self.module, ty, MatrixLayout::default(), |leaf| leaves.push(leaf));
        let leaves = Span::since(start, leaves);
        let port = &mut self.interface[port];
        (port.leaves, port.size) = (leaves, self.module.types.size(ty));
        Ok(())
    }

    /// The port of a value in slots.
    pub(super) fn value_port(&mut self, key: Key, ty: Type) -> Result<PortId> {
        self.check_value_type(ty)?;
        let (port, new) = self.port(key);
        if new {
            self.shape_port(port, ty)?;
        } else if self.interface[port].size != self.module.types.size(ty) {
            return super::unsupported(format!("{} with two types", self.interface[port].key));
        }
        Ok(port)
    }

    /// The value of an input port of type `ty`.
    pub(super) fn input(&mut self, port: PortId, ty: Type) -> Result<Span> {
        let mut next = 0;
        self.filled(ty, |this, bits, is_object| {
            next += u32::from(!is_object);
            let leaf = next - 1;
            this.code
                .preset(bits, if is_object { Preset::InputObject { port, leaf } } else { Preset::Input { port, leaf } })
        })
    }

    /// The object of a port in this program.
    pub(super) fn port_object(&mut self, port: PortId, size: u64, align: Align, scope: Scope) -> Result<u32> {
        if let Some(&object) = self.tables.objects.get(&port) {
            return Ok(object);
        }
        let object = self.add_object(size, align, scope)?;
        self.code.program.objects[object as usize].port = Some(port);
        self.tables.objects.insert(port, object);
        Ok(object)
    }

    /// The start of a port of untyped words, which has at least `least_size` bytes. If it is open-ended, the
    /// interpreter tries up to `size`.
    pub(super) fn buffer(&mut self, key: Key, least_size: u64, size: u64, offset_bits: u8) -> Result<(PortId, Scalar)> {
        let size = if size > least_size { size.max(self.options.buffer_room) } else { size };
        if size > LARGEST_OBJECT {
            return Err(Unsupported::Limit("a buffer of more than 16 MiB"));
        }
        let (port, _) = self.port(key);
        let data = &mut self.interface[port];
        data.open_ended |= size > least_size;
        (data.least_size, data.size, data.raw) = (data.least_size.max(least_size), data.size.max(size), true);
        let object = self.port_object(port, size, BUFFER_ALIGN, Scope::Dispatch)?;
        Ok((port, self.code.pointer_to(object, offset_bits)))
    }

    /// Lets the first type that a buffer is used as suggest inputs for its words. Each part lies at an offset, and those from
    /// the start of `elements` on repeat at its stride.
    pub(super) fn suggest_contents(
        &mut self,
        port: PortId,
        parts: impl IntoIterator<Item = (u64, Type, MatrixLayout)>,
        elements: Option<(u64, u64)>,
    ) {
        let (module, data) = (self.module, &self.interface[port]);
        if !data.raw || !data.leaves.is_empty() {
            return;
        }
        let (size, leaves) = (data.size, &mut self.interface.leaves);
        let start = leaves.len();
        for (offset, ty, matrix) in
            parts.into_iter().filter(|&(offset, ty, _)| offset < size && module.types.leaf_count(ty) <= size)
        {
            for_each_leaf(module, ty, matrix, |leaf| {
                leaves.push(Leaf { bit_offset: leaf.bit_offset.saturating_add(offset * 8), ..leaf })
            });
        }
        let hints = Span::since(start, leaves);
        (self.interface[port].leaves, self.interface[port].elements) =
            (hints, elements.filter(|&(_, stride)| stride > 0));
    }

    /// The same, for a buffer that is an array of `element`.
    pub(super) fn suggest_elements(&mut self, port: PortId, element: Type) {
        self.suggest_contents(
            port,
            [(0, element, MatrixLayout::default())],
            Some((0, self.module.types.size(element))),
        );
    }

    /// The port of a pointer whose object is known.
    pub(super) fn port_of(&self, pointer: Scalar) -> Option<PortId> {
        self.code.program.objects.get(self.code.known(pointer.object?)? as usize)?.port
    }

    /// What device addresses point into.
    pub(super) fn device_memory(&mut self) -> Result<Scalar> {
        let (port, start) = self.buffer(Key::DeviceMemory, 0, 4 * BUFFER_SIZE, 64)?;
        self.interface[port].space = passproof_ir::AddrSpace(1);
        Ok(start)
    }

    /// A port that holds one value of type `ty`, and its object.
    pub(super) fn typed_port(&mut self, key: Key, ty: Type, align: Align, scope: Scope) -> Result<(PortId, u32)> {
        let (port, new) = self.port(key);
        let object = self.port_object(port, self.module.types.size(ty), align, scope)?;
        if new {
            self.shape_port(port, ty)?;
            self.interface[port].sharers = u32::from(scope == Scope::Invocation);
        }
        Ok((port, object))
    }
}
