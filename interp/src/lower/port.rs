//! Ports: made by the first program that needs one, and shared with the other.

use passproof_ir::{Align, MatrixLayout, Module, Type};

use super::constant::{for_each_leaf, shape};
use super::memory::{LARGEST_OBJECT, Manner};
use super::{Lowering, Result, Unsupported};
use crate::concrete::race::history_bytes;
use crate::interface::{Class, Interface, Key, Leaf, Port, PortId};
use crate::program::{Contents, Object, Preset, Program, Scalar, Scope, Span};

/// How much of a buffer of unknown size the interpreter tries, in bytes.
pub(super) const BUFFER_SIZE: u64 = 256;

const LARGEST_FOOTPRINT: u64 = 512 << 20;
/// A leaf is listed by the interface and both programs, and has a value going in and one coming out of each. A
/// counterexample holds copies of those.
const BYTES_PER_LEAF: u64 = 256;

fn check_room(leaves: u64, other_bytes: u64) -> Result<()> {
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

    /// The port of a value in slots, which both programs must give the same leaves.
    pub(super) fn value_port(&mut self, key: Key, ty: Type) -> Result<PortId> {
        self.check_value_type(ty)?;
        let (port, new) = self.port(key);
        if new {
            self.shape_port(port, ty)?;
            return Ok(port);
        }
        let (mut expected, mut same) = (self.interface.leaves(port).iter(), true);
        for_each_leaf(self.module, ty, MatrixLayout::default(), |leaf| {
            same &= expected.next().is_some_and(|old| (old.bits, old.class) == (leaf.bits, leaf.class));
        });
        if !same || expected.next().is_some() {
            return Err(Unsupported::Interface(format!("{} has another type", self.interface[port].key)));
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

    /// The object of a port in this program, and whether it is new.
    pub(super) fn port_object(&mut self, port: PortId, size: u64, align: Align, scope: Scope) -> Result<(u32, bool)> {
        if let Some(&object) = self.tables.objects.get(&port) {
            return Ok((object, false));
        }
        let object = self.add_object(size, align, scope)?;
        self.code.program.objects[object as usize].port = Some(port);
        self.tables.objects.insert(port, object);
        Ok((object, true))
    }

    /// The start of a port of untyped words, which has at least `least_size` bytes. If it is open-ended, the
    /// interpreter tries up to `size`.
    pub(super) fn buffer(&mut self, key: Key, least_size: u64, size: u64, offset_bits: u8) -> Result<(PortId, Scalar)> {
        let size = if size > least_size { size.max(self.options.buffer_room) } else { size };
        if size > LARGEST_OBJECT {
            return Err(Unsupported::Limit("a buffer of more than 16 MiB"));
        }
        let (port, _) = self.port(key);
        if size > BUFFER_SIZE {
            let others = self.interface.ids().filter(|&other| other != port).map(|other| self.interface[other].size);
            check_room((others.sum::<u64>() + size) / 4, 0)?;
        }
        let is_after = self.before.is_some();
        let data = &mut self.interface[port];
        // What BEFORE says of a buffer stands, so that AFTER cannot make room for an access out of bounds.
        if !is_after || !data.raw {
            data.open_ended |= size > least_size;
            data.least_size = data.least_size.max(least_size);
            data.size = data.size.max(size);
        }
        data.raw = true;
        let (object, _) = self.port_object(port, size, BUFFER_ALIGN, Scope::Dispatch)?;
        Ok((port, self.code.pointer_to(object, offset_bits)))
    }

    /// A port that holds one value of type `ty`, and its object.
    pub(super) fn typed_port(&mut self, key: Key, ty: Type, align: Align, scope: Scope) -> Result<(PortId, u32)> {
        let module = self.module;
        let (port, new) = self.port(key);
        let (object, new_object) = self.port_object(port, module.types.size(ty), align, scope)?;
        if new {
            self.shape_port(port, ty)?;
        } else if new_object {
            let leaves = &mut self.code.program.leaves;
            let start = leaves.len();
            let data = &self.interface[port];
            let old = self.before.zip(data.global).map(|(before, global)| (before, before[global].ty));
            if old.is_some_and(|old| pair_leaves(old, (module, ty), 0, leaves)) {
                let object = &mut self.code.program.objects[object as usize];
                object.leaves = Span::since(start, leaves);
                self.interface[port].retyped =
                    object.size != data.size || object.leaves.of(leaves) != self.interface.leaves(port);
            } else {
                // The bytes stay where they were. Only a stage's variables may shrink, by what it does not use.
                leaves.truncate(start);
                let object = &mut self.code.program.objects[object as usize];
                if object.size < data.size && matches!(data.key, Key::Global(_)) {
                    return Err(Unsupported::Interface(format!("{} has other leaves and is smaller", data.key)));
                }
                object.size = object.size.max(data.size);
            }
        }
        Ok((port, object))
    }

    /// Ends the invocation's claim on its outputs.
    pub(super) fn discard(&mut self) -> Result<()> {
        let (flag, yes) = (self.discarded_flag()?, self.code.constant(8, 1));
        let yes = self.code.value([yes]);
        self.store(Type::I8, flag, yes, Manner::PLAIN);
        Ok(())
    }

    pub(super) fn discarded_flag(&mut self) -> Result<Scalar> {
        let (_, object) = self.typed_port(Key::Discarded, Type::I8, Align::ONE, Scope::Invocation)?;
        self.code.program.objects[object as usize].contents = Contents::Zero;
        Ok(self.code.pointer_to(object, 64))
    }
}

/// Buffers start on a multiple of this; a pointer argument's offset decides how aligned it is.
const BUFFER_ALIGN: Align = Align::PAGE;

/// Pushes the leaves of the new type that stand for those of the old one, or returns false if they do not pair up.
fn pair_leaves(old: (&Module, Type), new: (&Module, Type), bit_offset: u64, leaves: &mut Vec<Leaf>) -> bool {
    let (old_types, types) = (&old.0.types, &new.0.types);
    if old_types.leaf_count(old.1) == 0 {
        return true;
    }
    match (old_types.part_count(old.1), types.part_count(new.1)) {
        (None, None) => {
            let ((old_bits, old_class), (bits, class)) = (shape(old.0, old.1), shape(new.0, new.1));
            leaves.push(Leaf { bit_offset, bits, class });
            class == old_class && (bits == old_bits || old_bits == 1)
        }
        (Some(count), Some(new_count)) if count == new_count => (0..count).all(|index| {
            let offset = types.part_bit_offset(new.1, index);
            let parts = old_types.part(old.1, index).zip(types.part(new.1, index));
            parts.is_some_and(|(old_part, part)| {
                pair_leaves((old.0, old_part), (new.0, part), bit_offset + offset, leaves)
            })
        }),
        _ => false,
    }
}

/// Gives buffers their words, and each program an object with leaves for every port that is memory.
pub(super) fn finish(interface: &mut Interface, programs: &mut [&mut Program]) -> Result<()> {
    for port in interface.ports.iter_mut().filter(|port| port.raw) {
        let (start, hints) = (interface.leaves.len(), port.leaves);
        interface.leaves.extend((0..port.size).step_by(4).map(|offset| Leaf {
            bit_offset: offset * 8,
            bits: (port.size - offset).min(4) as u8 * 8,
            class: Class::Mixed,
        }));
        // Until now its leaves were those of a type that the buffer is used as, if any.
        for hint in hints.range() {
            let Leaf { bit_offset, bits, class } = interface.leaves[hint];
            let classes: &[Class] = match (class, bits) {
                (Class::Float, 16) => &[Class::Halves],
                (Class::Float, 64) => &[Class::DoubleLow, Class::DoubleHigh],
                (Class::Float, _) => &[Class::Float],
                _ => &[Class::Int; 2][..bits.div_ceil(32).min(2).into()],
            };
            let words = interface.leaves.iter_mut().skip(start + (bit_offset / 32) as usize);
            words.zip(classes).for_each(|(word, &class)| word.class = class);
        }
        port.leaves = Span::since(start, &interface.leaves);
    }
    for program in programs {
        let mut present = smallvec::SmallVec::<[bool; 32]>::from_elem(false, interface.ports.len());
        program.objects.iter().filter_map(|object| object.port).for_each(|port| present[port.index()] = true);
        for port in interface.ids().filter(|&port| interface[port].key.is_memory() && !present[port.index()]) {
            let data = &interface[port];
            let contents = if data.key == Key::Discarded { Contents::Zero } else { Contents::Undef };
            let (leaves, initials) = Default::default();
            let align = if data.raw { BUFFER_ALIGN } else { data.align };
            let (size, scope, port) = (data.size, Scope::Dispatch, Some(port));
            program.objects.push(Object {
                size,
                align,
                scope,
                read_only: data.read_only,
                port,
                global: None,
                leaves,
                contents,
                initials,
            });
        }
        for object in &mut program.objects {
            let Some(port) = object.port.filter(|_| object.leaves.is_empty()) else { continue };
            let start = program.leaves.len();
            program.leaves.extend_from_slice(interface.leaves(port));
            object.leaves = Span::since(start, &program.leaves);
            if interface[port].raw {
                object.size = interface[port].size;
            }
        }
        check_room(program.leaves.len() as u64, program.footprint() + history_bytes(program))?;
    }
    Ok(())
}
