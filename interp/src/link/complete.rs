//! The last step before programs can run: every port gets its final leaves, and every program an object for it.

use spirv::BuiltIn;

use crate::interface::{Class, Interface, Key, Leaf, Port, PortId, Varying};
use crate::lower::{BUFFER_ALIGN, Result, check_room};
use crate::program::{Contents, Object, Preset, Program, Scope, Span};

pub(crate) fn complete(interface: &mut Interface, programs: &mut [&mut Program]) -> Result<()> {
    check_room(interface.ports.iter().filter(|port| port.raw).map(|port| port.size / 4).sum(), 0)?;
    for id in interface.ids() {
        match interface[id].key {
            Key::Specialisation(number) if interface.pinned.contains(&number) => pin(interface, id, programs),
            _ if interface[id].raw => cut_into_words(interface, id),
            _ => repeat_leaves(interface, id),
        }
    }
    let launch = interface.launches.usual();
    if let [before, after] = programs {
        keep_first_values(interface, before, after);
    }
    for program in programs {
        let mut present = smallvec::SmallVec::<[bool; 32]>::from_elem(false, interface.ports.len());
        program.objects.iter().filter_map(|object| object.port).for_each(|port| present[port.index()] = true);
        let absent = interface.ids().filter(|&port| interface[port].key.is_memory() && !present[port.index()]);
        program.objects.extend(absent.map(|port| stand_in(port, &interface[port])));
        for object in &mut program.objects {
            let Some(id) = object.port.filter(|_| object.leaves.is_empty()) else { continue };
            let (port, start) = (&interface[id], program.leaves.len());
            program.leaves.extend_from_slice(port.copy_for(0).of(&interface.leaves));
            object.leaves = Span::since(start, &program.leaves);
            object.size = if port.raw { port.size } else { object.size.max(port.size) };
        }
        check_room(program.leaves.len() as u64, program.footprint(&launch))?;
    }
    Ok(())
}

/// A variable that AFTER no longer uses keeps the value of its initializer, if the input gives it no other.
fn keep_first_values(interface: &Interface, before: &Program, after: &mut Program) {
    for object in &before.objects {
        let Some(id) = object.port else { continue };
        let port = &interface[id];
        if port.has_initializer && port.is_input() && !port.only_default_is_sure && after.object_of(id).is_none() {
            let start = after.initials.len();
            after.initials.extend_from_slice(object.initials.of(&before.initials));
            let initials = Span::since(start, &after.initials);
            after.objects.push(Object { contents: object.contents, initials, ..stand_in(id, port) });
        }
    }
}

fn pin(interface: &mut Interface, id: PortId, programs: &mut [&mut Program]) {
    interface[id].from_initializer = true;
    for (_, preset) in programs.iter_mut().flat_map(|program| &mut program.presets) {
        if matches!(*preset, Preset::Input { port, .. } if port == id) {
            *preset = Preset::Bits(interface[id].default.unwrap_or(0));
        }
    }
}

/// Until now the leaves of a buffer were those of a type that it is used as, if any.
fn cut_into_words(interface: &mut Interface, id: PortId) {
    let (Port { size, leaves: hints, elements, .. }, start) = (&interface.ports[id.index()], interface.leaves.len());
    let word =
        |offset: u64| Leaf { bit_offset: offset * 8, bits: (size - offset).min(4) as u8 * 8, class: Class::Mixed };
    interface.leaves.extend((0..*size).step_by(4).map(word));
    let (older, words) = interface.leaves.split_at_mut(start);
    for &Leaf { bit_offset, bits, class } in hints.of(older) {
        let classes: &[Class] = match (class, bits) {
            (Class::Float, 16) => &[Class::Halves],
            (Class::Float, 64) => &[Class::DoubleLow, Class::DoubleHigh],
            (Class::Float, _) => &[Class::Float],
            (Class::Address, _) | (Class::Pointer(_), 64) => &[Class::Address, Class::AddressHigh],
            (Class::Int, ..=16) => &[Class::Mixed],
            _ => &[Class::Int, Class::High][..bits.div_ceil(32).min(2).into()],
        };
        let stride = elements.filter(|&(first, _)| bit_offset / 8 >= first).map_or(*size, |(_, stride)| stride);
        for offset in (bit_offset / 8..*size).step_by(stride.max(1) as usize) {
            words[(offset / 4) as usize..].iter_mut().zip(classes).for_each(|(word, &class)| word.class = class);
        }
    }
    interface[id].leaves = Span::since(start, &interface.leaves);
}

/// Gives each of the invocations that run side by side its own arguments, stage variables and result.
fn repeat_leaves(interface: &mut Interface, id: PortId) {
    let copies = interface.launches.copies().checked_div(interface[id].sharers).unwrap_or(1);
    if copies > 1 {
        let (one, start) = (interface[id].leaves, interface.leaves.len());
        (0..copies).for_each(|_| interface.leaves.extend_from_within(one.range()));
        (interface[id].leaves, interface[id].copies) = (Span::since(start, &interface.leaves), copies);
    }
}

/// The object of a port that only the other program uses.
fn stand_in(id: PortId, port: &Port) -> Object {
    use BuiltIn::*;
    // A shader that never writes one of these has the effect of writing zero, or is at least not free to write anything.
    let has_default = match port.key {
        Key::Output(Varying::BuiltIn(number)) => matches!(
            BuiltIn::from_u32(number),
            Some(
                ClipDistance
                    | CullDistance
                    | Layer
                    | ViewportIndex
                    | FragDepth
                    | FragStencilRefEXT
                    | SampleMask
                    | PrimitiveShadingRateKHR
                    | CullPrimitiveEXT
            )
        ),
        _ => port.key == Key::Discarded,
    };
    let scope = if port.sharers > 0 { Scope::Invocation } else { Scope::Dispatch };
    Object {
        port: Some(id),
        read_only: port.read_only,
        contents: if has_default { Contents::Zero } else { Contents::Undef },
        ..Object::new(port.size, if port.raw { BUFFER_ALIGN } else { port.align }, scope)
    }
}
