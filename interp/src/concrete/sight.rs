//! The memory that an external function can reach: what it sees there, and what it leaves.

use passproof_ir::Access;
use smallvec::SmallVec;

use super::memory::Stored;
use super::partial::Partial;
use super::run::Run;
use super::{Datum, lanes_of, mix};
use crate::interface::{Class, Key, Leaf, Port};
use crate::primitive::Word;
use crate::program::{Captures, Opaque, Operand};

/// A place in memory, named in the same way by both programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Spot {
    /// A leaf of the interface.
    Leaf(u32),
    /// The word at this many bytes from where a pointer points. The first pointers are the operands, by their numbers.
    Behind { pointer: u32, offset: i32 },
}

/// What an event sees at one place. What it is not shown is `undef`.
pub type Sight = (Spot, Datum);

/// The numbers of the pointers that earlier calls have kept, and of those that are found in memory.
const FIRST_CAPTURED: u32 = 1 << 16;
const FIRST_FOUND: u32 = 2 << 16;

/// An object that an operation reaches through a pointer.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pointer: u32,
    object: usize,
    offset: u64,
    access: Access,
    operand: Option<Operand>,
}

impl<W: Word, const L: usize> Run<'_, '_, W, L> {
    fn is_reachable(&self, object: usize) -> bool {
        self.program.objects[object].port.is_some_and(|port| self.job.interface[port].is_reachable())
    }

    /// The objects that an operation reaches in one lane, but for the ports that it reaches by itself.
    pub fn windows(&mut self, opaque: &Opaque, lane: usize) -> SmallVec<[Window; 2]> {
        let mut windows = SmallVec::<[Window; 2]>::new();
        for (pointer, operand) in (0..).zip(opaque.operands.of(&self.program.operands)) {
            let Some(object) =
                operand.value.object.filter(|_| !operand.pointee.is_empty() || !operand.captures.is_empty())
            else {
                continue;
            };
            let (datum, object) = (self.datum(operand.value, lane), self.bits[object.index()][lane].low() as usize);
            if datum.poison || datum.unspecified != 0 || object == 0 || object >= self.memory.places.len() {
                continue;
            }
            let is_kept = operand.captures.intersects(Captures::PROVENANCE) && opaque.is_ordered();
            // What is kept only for reading is left out, since later calls write all that is on the list.
            let may_write_later = is_kept && operand.captures.contains(Captures::PROVENANCE);
            if may_write_later && !self.is_reachable(object) && !self.memory.captured[lane].contains(&(object as u32)) {
                self.memory.captured[lane].push(object as u32);
            }
            // Where it is only read, a compiler may pass the original in place of a copy.
            let is_replaceable = !is_kept && !operand.pointee.contains(Access::WRITE);
            if is_replaceable
                || !self.is_reachable(object)
                || !opaque.reach.contains(operand.pointee)
                || !opaque.is_ordered()
            {
                windows.push(Window {
                    pointer,
                    object,
                    offset: datum.bits as u64,
                    access: operand.pointee,
                    operand: Some(*operand),
                });
            }
        }
        if opaque.reach.is_empty() {
            return windows;
        }
        let whole = |pointer, object| Window { pointer, object, offset: 0, access: opaque.reach, operand: None };
        for (pointer, &object) in (FIRST_CAPTURED..).zip(&self.memory.captured[lane]) {
            if windows.iter().all(|window| window.object != object as usize) {
                windows.push(whole(pointer, object as usize));
            }
        }
        if !self.memory.tags.is_empty() {
            let ports = self.job.interface.ids().filter(|&port| self.job.interface[port].is_reachable());
            let mut holders: Vec<usize> = windows
                .iter()
                .map(|it| it.object)
                .chain(ports.filter_map(|port| self.program.object_of(port)))
                .collect();
            let mut next = 0;
            while let Some(&holder) = holders.get(next) {
                for object in
                    self.memory.range(holder).filter_map(|word| (self.memory.tags[word][lane] as usize).checked_sub(1))
                {
                    if object != 0 && object < self.memory.places.len() && !holders.contains(&object) {
                        windows.push(whole(FIRST_FOUND + windows.len() as u32, object));
                        holders.push(object);
                    }
                }
                next += 1;
            }
        }
        windows.retain(|window| self.memory.places[window.object].size > 0);
        windows
    }

    /// The words of a window, each with its distance from the pointer.
    fn words_of(&mut self, window: Window, lane: usize) -> impl Iterator<Item = (i32, Leaf)> + use<W, L> {
        let place = self.memory.places[window.object];
        let (start, is_alive) =
            (u64::from(self.memory.start(&place)), *self.memory.alive(window.object) >> lane & 1 == 1);
        let (first, end) = match window.operand.and_then(|operand| operand.copied) {
            _ if !is_alive || window.offset > place.size => (0, 0),
            Some(bytes) => (window.offset, place.size.min(window.offset.saturating_add(bytes))),
            None => (window.offset % 4, place.size),
        };
        (first..end).step_by(4).map(move |at| {
            let leaf = Leaf { bit_offset: (start + at) * 8, bits: (end - at).min(4) as u8 * 8, class: Class::Mixed };
            ((at as i64 - window.offset as i64) as i32, leaf)
        })
    }

    /// The bits of the word at `offset` in a window that the operation writes before it reads them.
    fn initialized(&self, window: Window, offset: i32) -> u128 {
        let ranges = window.operand.map_or(&[][..], |operand| operand.initialized.of(&self.program.ranges));
        let is_initialized = |byte: &i32| ranges.iter().any(|range| range.contains(&i64::from(offset + byte)));
        (0..4).filter(is_initialized).fold(0, |bits, byte| bits | 0xff << (8 * byte))
    }

    pub fn look_through(&mut self, windows: &[Window], lane: usize, sights: &mut Vec<Sight>) {
        for &window in windows.iter().filter(|window| window.access.contains(Access::READ)) {
            if self.program.objects[window.object].port.is_some_and(|port| self.job.interface[port].retyped) {
                continue;
            }
            for (offset, leaf) in self.words_of(window, lane) {
                let (datum, overwritten) = (self.datum_at(lane, leaf), self.initialized(window, offset));
                let past_end = !u128::mask(leaf.bits) & 0xffff_ffff;
                let datum = match datum.poison {
                    // The poison may lie only in bytes that are never read.
                    true if overwritten != 0 => Datum::UNDEF,
                    true => datum,
                    false => Datum { unspecified: datum.unspecified | overwritten | past_end, ..datum },
                };
                // A run that follows no `undef` has lost track of a float, and that is no sign that its object has ended.
                if datum.unspecified as u32 != u32::MAX
                    || datum.bounds != [0; 2]
                    || self.latitude && !self.job.tracking.undef
                {
                    sights.push((Spot::Behind { pointer: window.pointer, offset }, datum));
                }
            }
        }
    }

    /// Whether some word that the windows show is missing from `sights`, because it is `undef`.
    pub fn has_gaps(&mut self, windows: &[Window], sights: &[Sight], lane: usize) -> bool {
        let read = windows.iter().filter(|window| window.access.contains(Access::READ));
        let words: usize = read.map(|&window| self.words_of(window, lane).count()).sum();
        words != sights.iter().filter(|(spot, _)| matches!(spot, Spot::Behind { .. })).count()
    }

    /// Writes small numbers, which keep indices in range. A function need not write what it may, so `habit`
    /// decides whether it does, if there is one. That must not depend on operands, which the two sides may round differently.
    pub fn clobber_through(&mut self, windows: &[Window], lane: usize, key: u64, habit: Option<u64>, unknown: bool) {
        for &window in windows.iter().filter(|window| window.access.contains(Access::WRITE)) {
            let pointer = window.pointer.min(FIRST_CAPTURED).into();
            let (place, key) = (self.memory.places[window.object], mix(key, pointer));
            let writes = habit.is_none_or(|habit| mix(habit, pointer) >> 62 != 0);
            let port = self.program.objects[window.object].port.map(|port| &self.job.interface[port]);
            let is_retyped = port.is_some_and(|port| port.retyped);
            // A compiler may pass such an argument in place of a local copy, which the callee cannot have overrun.
            let room = port.filter(|port| port.exclusive && port.least_size > 0).map(|port| port.least_size);
            // With several invocations, writes to shared memory would be races.
            if place.read_only || is_retyped || !place.is_private() && self.races.is_watching() {
                continue;
            }
            for (offset, mut leaf) in self.words_of(window, lane) {
                if let Some(room) = room {
                    let Some(left @ 1..) = u64::try_from(offset).ok().and_then(|offset| room.checked_sub(offset))
                    else {
                        continue;
                    };
                    leaf.bits = leaf.bits.min(8 * left.min(4) as u8);
                }
                let is_due = writes || self.initialized(window, offset) != 0;
                if is_due && self.memory.tag(lane, leaf.bit_offset) == 0 {
                    let value = Partial { bits: mix(key, offset as u64) & 7, open: if unknown { u64::MAX } else { 0 } };
                    self.memory.write(lane, leaf.bit_offset, leaf.bits, Stored { value, poison: false }, 0);
                }
            }
        }
    }

    /// Visits the leaves of some ports, each with its index in the interface, and with its place in memory.
    fn leaves_of(&mut self, chosen: impl Fn(&Port) -> bool, mut visit: impl FnMut(&mut Self, usize, Leaf)) {
        let (program, interface) = (self.program, self.job.interface);
        for (number, object) in program.objects.iter().enumerate() {
            let Some(port) = object.port.filter(|&port| chosen(&interface[port])) else { continue };
            let (start, size) =
                (u64::from(self.memory.start(&self.memory.places[number])) * 8, self.memory.places[number].size);
            for (index, &leaf) in self.own_leaves(port).zip(object.leaves.of(&program.leaves)) {
                if leaf.bit_offset + u64::from(leaf.bits) <= size * 8 {
                    visit(self, index, Leaf { bit_offset: start + leaf.bit_offset, ..leaf });
                }
            }
        }
    }

    /// The ports that an operation sees by itself, leaf by leaf.
    pub fn look_at_ports(&mut self, opaque: &Opaque, lane: usize, sights: &mut Vec<Sight>) {
        self.leaves_of(
            |port| sees(opaque, port),
            |run, index, leaf| sights.push((Spot::Leaf(index as u32), run.datum_at(lane, leaf))),
        );
    }

    /// A checksum of the same in each lane, and the lanes in which something there is more than its bits.
    pub fn sum_ports(&mut self, opaque: &Opaque) -> ([u64; L], u64) {
        let (mut sums, mut row, mut unclear) = ([0u64; L], [0u64; L], 0);
        self.leaves_of(
            |port| sees(opaque, port),
            |run, index, leaf| {
                unclear |= run.memory.read_row(leaf.bit_offset, leaf.bits.min(64), &mut row)
                    | if leaf.bits > 64 { u64::MAX } else { 0 };
                for lane in lanes_of(if run.memory.tags.is_empty() { 0 } else { run.mask }) {
                    if let Some(object) = run.memory.tag(lane, leaf.bit_offset).checked_sub(1) {
                        row[lane] = super::events::digest(Datum::pointer(run.target(object as usize), row[lane]));
                    }
                }
                // The programs may list their objects in different orders.
                let weight = mix(index as u64, 3) | 1;
                sums.iter_mut().zip(row).for_each(|(sum, value)| *sum = sum.wrapping_add(value.wrapping_mul(weight)));
            },
        );
        (sums, unclear)
    }

    pub fn clobber_ports(&mut self, keys: &[u64; L], unknown: bool) {
        let lanes = super::run::mask_of::<L>(|lane| keys[lane] >> 62 != 0 || unknown) & self.mask;
        self.leaves_of(
            |port| port.is_reachable() && !port.read_only,
            |run, index, Leaf { bit_offset, bits, class }| {
                let (small, turn) = (u64::mask(run.job.interface.leaves[index].bits.min(3)), mix(index as u64, 4) % 59);
                match class {
                    Class::Pointer(_) => {}
                    _ if bits > 64 || lanes == 0 => {}
                    _ if unknown => run.memory.write_undef(bit_offset, bits, lanes),
                    _ => run.memory.write_row(bit_offset, bits, &keys.map(|key| key >> turn & small), lanes, false),
                }
            },
        );
    }
}

fn sees(opaque: &Opaque, port: &Port) -> bool {
    opaque.reach.contains(Access::READ) && port.is_reachable()
        || opaque.sees_outputs && matches!(port.key, Key::Output(_))
}
