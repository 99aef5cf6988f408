//! Into a run and out of it: presets and the contents of objects at the start, and what changed at the end.

use super::memory::Stored;
use super::partial::Partial;
use super::run::{Run, mask_of};
use super::{Bounds, Datum, Job, Target, lanes_of};
use crate::interface::{Key, Leaf, PortId};
use crate::primitive::Word;
use crate::program::{Contents, Preset, Scope, Slot};

impl<W: Word, const L: usize> Run<'_, '_, W, L> {
    fn object_number(&self, target: Option<Target>) -> u32 {
        if let Some(Target::Port(port)) = target { self.program.object_of(port).unwrap_or(0) as u32 } else { 0 }
    }

    /// The leaves of `port` that the running invocation has in this run.
    #[inline]
    pub fn own_leaves(&self, port: PortId) -> std::ops::Range<usize> {
        match &self.job.interface[port] {
            data if data.copies > 1 => data.copy_for(self.progress.invocation).range(),
            _ => self.job.inputs.leaves(self.job.interface, port),
        }
    }

    #[inline(always)]
    pub fn set_presets(&mut self, [local, group]: [[u32; 3]; 2], warm: bool) {
        let Job { interface, inputs, tracking, .. } = *self.job;
        let index = self.progress.invocation % inputs.launch.invocations();
        for &(slot, preset) in &self.program.presets {
            let value = match preset {
                Preset::LocalId(axis) => local[usize::from(axis) % 3].into(),
                Preset::SubgroupLane => (index % inputs.launch.subgroup).into(),
                Preset::SubgroupId => (index / inputs.launch.subgroup).into(),
                Preset::QuadCorner => (index % 4).into(),
                Preset::GroupId(axis) => group[usize::from(axis) % 3].into(),
                Preset::Input { port, leaf } | Preset::InputObject { port, leaf }
                    if !warm || interface[port].copies > 1 =>
                {
                    let wants_object = matches!(preset, Preset::InputObject { .. });
                    self.set_input(slot, self.own_leaves(port).start + leaf as usize, wants_object);
                    continue;
                }
                Preset::Input { .. } | Preset::InputObject { .. } => continue,
                _ if warm => continue,
                Preset::GroupCount(axis) => inputs.launch.groups[usize::from(axis) % 3].into(),
                Preset::GroupSize(axis) => inputs.launch.workgroup[usize::from(axis) % 3].into(),
                Preset::SubgroupSize => inputs.launch.subgroup.into(),
                Preset::Bits(value) => value,
                Preset::Poison => {
                    self.marks[slot.index()].poison = u64::MAX;
                    0
                }
                Preset::Undef => {
                    self.make_arbitrary(slot, u64::MAX, tracking.undef);
                    continue;
                }
            };
            self.bits[slot.index()] = [W::narrow(value); L];
        }
    }

    #[inline(always)]
    fn set_input(&mut self, slot: Slot, leaf: usize, wants_object: bool) {
        let values = &self.job.inputs.values;
        let row = &values.row(leaf)[..L];
        self.bits[slot.index()] = std::array::from_fn(|lane| if wants_object { W::zero() } else { W::of(row[lane]) });
        self.marks[slot.index()] = Default::default();
        let mut last = (None, 0);
        for lane in lanes_of(values.detailed(leaf)) {
            let datum = values.get(leaf, lane);
            if last.0 != datum.target {
                last = (datum.target, self.object_number(datum.target));
            }
            self.bits[slot.index()][lane] = if wants_object { W::of(last.1.into()) } else { W::narrow(datum.bits) };
            self.marks[slot.index()].poison |= u64::from(datum.poison) << lane;
            if datum.unspecified != 0 && !wants_object {
                self.make_arbitrary(slot, 1 << lane, self.job.tracking.undef);
            }
        }
    }

    #[inline(always)]
    pub fn set_up_objects(&mut self, scopes: &[Scope]) {
        let (program, live) = (self.program, self.progress.live);
        for (number, object) in program.objects.iter().enumerate().filter(|(_, object)| scopes.contains(&object.scope))
        {
            let start = u64::from(self.memory.start(&self.memory.places[number])) * 8;
            let given = object.port.filter(|port| self.job.inputs.sizes[port.index()].is_some());
            match (given, object.contents) {
                // The words of a buffer leave no gaps.
                (Some(port), _) if self.job.interface[port].raw => {}
                (None, Contents::Zero) => self.memory.fill_zero(number),
                _ => self.forget(number, live),
            }
            if let Some(port) = given {
                self.fill_port(number, port, start);
            }
            for initial in object.initials.of(&program.initials).iter().take_while(|_| given.is_none()) {
                let value = if let Preset::Bits(bits) = initial.value { bits } else { 0 };
                if initial.bits <= 64 && initial.value != Preset::Poison {
                    self.memory.write_row(start + initial.bit_offset, initial.bits, &[value as u64; L], live, true);
                    continue;
                }
                let stored = Stored { value: Partial::exact(value), poison: initial.value == Preset::Poison };
                lanes_of(live)
                    .for_each(|lane| self.memory.write(lane, start + initial.bit_offset, initial.bits, stored, 0));
            }
            if object.port.is_some() {
                let words = self.memory.range(number);
                self.memory.written[words].fill(0);
            }
        }
    }

    #[inline(always)]
    fn fill_port(&mut self, object: usize, port: PortId, start: u64) {
        let (Job { program, inputs, .. }, live) = (*self.job, self.progress.live);
        for (index, leaf) in self.own_leaves(port).zip(program.objects[object].leaves.of(&program.leaves)) {
            let bit = start + leaf.bit_offset;
            let by_lane = match inputs.values.row(index).first_chunk::<L>() {
                Some(row) if leaf.bits <= 64 => {
                    self.memory.write_row(bit, leaf.bits, row, live, true);
                    inputs.values.detailed(index)
                }
                _ => live,
            };
            for lane in lanes_of(by_lane & live) {
                let datum = inputs.values.get(index, lane);
                let open = if self.job.tracking.undef { datum.unspecified } else { 0 };
                let tag = datum.target.map_or(0, |_| self.object_number(datum.target) + 1);
                let stored = Stored { value: Partial { bits: datum.bits, open }, poison: datum.poison };
                self.memory.write(lane, bit, leaf.bits, stored, tag);
            }
        }
    }

    /// Puts in the outcome the leaves that may differ from the inputs: the invocation's `own`, or those that all share.
    #[inline(always)]
    pub fn read_out(&mut self, own: bool) {
        let (Job { program, interface, inputs, .. }, live) = (*self.job, self.progress.live);
        let mut row = [0u64; L];
        for (number, object) in program.objects.iter().enumerate().filter(|(_, object)| object.is_shared() != own) {
            let Some(port) = object.port.filter(|&port| !matches!(interface[port].key, Key::Input(_))) else {
                continue;
            };
            // With one copy, only the last invocation reads out.
            let (start, given) =
                (u64::from(self.memory.start(&self.memory.places[number])) * 8, inputs.sizes[port.index()].is_some());
            if given && (object.unwritten || object.read_only) {
                continue;
            }
            for (index, &leaf) in self.own_leaves(port).zip(object.leaves.of(&program.leaves)) {
                let bit = start + leaf.bit_offset;
                let words = (bit / 32) as usize..(bit + u64::from(leaf.bits)).div_ceil(32) as usize;
                let written = self.memory.written[words.clone()].iter().fold(0, |all, lanes| all | lanes);
                if given && written == 0 {
                    continue;
                }
                let tagged = self.memory.tags.get(words.start).map_or(0, |tags| mask_of::<L>(|lane| tags[lane] != 0));
                let by_lane =
                    if leaf.bits <= 64 { self.memory.read_row(bit, leaf.bits, &mut row) | tagged } else { live };
                self.outcome.values.row_mut(index).copy_from_slice(&row);
                for lane in lanes_of(by_lane & live) {
                    let datum = self.datum_at(lane, Leaf { bit_offset: bit, ..leaf });
                    self.outcome.values.set(index, lane, datum);
                }
                self.outcome.changed.push(index as u32);
                self.outcome.written.push(if interface[port].from_initializer { live } else { written });
            }
        }
        if own {
            return self.read_out_result();
        }
        if !self.outcome.changed.is_sorted() {
            let mut both: Vec<_> = self.outcome.changed.drain(..).zip(self.outcome.written.drain(..)).collect();
            both.sort_unstable();
            (self.outcome.changed, self.outcome.written) = both.into_iter().unzip();
        }
    }

    #[inline(always)]
    fn read_out_result(&mut self) {
        let (program, live) = (self.program, self.progress.live);
        let Some(port) = self.job.interface.find(&Key::Result) else { return };
        for (index, &scalar) in self.own_leaves(port).zip(program.result.of(&program.scalars)) {
            let marks = self.marks[scalar.bits.index()];
            self.outcome.values.row_mut(index).copy_from_slice(&self.bits[scalar.bits.index()].map(W::low));
            for lane in
                lanes_of(live & if W::BITS > 64 || scalar.object.is_some() { live } else { marks.poison | marks.open })
            {
                let datum = self.datum(scalar, lane);
                self.outcome.values.set(index, lane, datum);
            }
            self.outcome.changed.push(index as u32);
            self.outcome.written.push(live);
        }
    }

    /// What lies at a place in memory, with the enclosures of the floats there.
    pub fn datum_at(&mut self, lane: usize, Leaf { bit_offset: bit, bits, .. }: Leaf) -> Datum {
        let (Stored { value, poison }, tag) = (self.memory.read::<u128>(lane, bit, bits), self.memory.tag(lane, bit));
        if poison {
            return Datum::POISON;
        }
        let target = tag.checked_sub(1).map(|object| self.target(object as usize));
        let mut datum = Datum { bits: value.bits, unspecified: value.open, poison, target, bounds: [0; 2] };
        for position in [0i8, 16, -32].into_iter().take_while(|_| value.open != 0 && self.latitude) {
            let float = bit.checked_add_signed(position.into()).and_then(|start| self.memory.float_at(lane, start));
            let fits = |width: u8| {
                if position < 0 {
                    width == 64 && bits == 32
                } else {
                    position as u8 + width <= bits || bits == 32 && position == 0
                }
            };
            let Some(float) = float.filter(|float| fits(float.width)) else { continue };
            let plain = if position < 0 {
                u128::from(float.value.bits >> 32)
            } else {
                u128::from(float.value.bits) << position
            };
            datum.bits |= plain & u128::mask(bits);
            let bounds = Bounds { enclosure: float.enclosure, bits: float.width, position };
            datum.bounds[usize::from(position > 0)] = self.outcome.add_bounds(Some(bounds));
        }
        datum
    }
}
