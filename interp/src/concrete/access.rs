//! Loads and stores: checking the address in every lane, then moving the scalars.

use passproof_ir::Align;

use super::latitude::Number;
use super::memory::{Stored, StoredFloat};
use super::partial::Partial;
use super::race::Touch;
use super::run::{Marks, Run, mask_of};
use super::{Atomicity, lanes_of};
use crate::primitive::Word;
use crate::program::{Access, AccessKind, Piece, Scope, Slot, Span, Storage, SyncScope, Tags, Ub};

/// Where the active lanes access memory, in bytes. Rare paths take a copy, so that the usual one can keep it in a register.
#[derive(Clone, Copy)]
pub(super) enum Addresses<const L: usize> {
    Same(u32),
    Each([u32; L]),
}

impl<const L: usize> Addresses<L> {
    #[inline(always)]
    pub fn of(&self, lane: usize) -> u32 {
        match self {
            Addresses::Same(address) => *address,
            Addresses::Each(addresses) => addresses[lane],
        }
    }
}

/// A range to check, and what is done to it.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub object: Slot,
    pub offset: Slot,
    pub size: u64,
    pub align: Align,
    pub touch: Touch,
    pub scope: SyncScope,
    pub is_monotonic: bool,
    pub tags: Tags,
    /// The pieces that a store writes.
    pub stored: Option<Span>,
}

impl Extent {
    #[inline(always)]
    fn of(access: &Access, touch: Touch) -> Extent {
        let Access { object, offset, size, align, scope, tags, kind, pieces, .. } = *access;
        let (is_monotonic, stored) = (matches!(kind, AccessKind::Atomic(_)), touch.writes().then_some(pieces));
        Extent { object, offset, size, align, touch, scope, is_monotonic, tags, stored }
    }
}

/// The lanes in which an access is defined, and yet does not simply move its bits.
#[derive(Clone, Copy, Default)]
pub(super) struct Oddities {
    /// It reads an object that is dead.
    pub dead: u64,
    /// What it reads or leaves depends on the order of invocations.
    pub unordered: u64,
}

impl<W: Word, const L: usize> Run<'_, '_, W, L> {
    /// The value of a slot, if it is the same in all active lanes.
    #[inline(always)]
    pub fn same_in_all(&self, slot: Slot) -> Option<u64> {
        let row = &self.bits[slot.index()];
        if L == 1 || self.uniform[slot.index()] {
            return Some(row[0].low());
        }
        let first = row[self.mask.trailing_zeros() as usize % L];
        (mask_of::<L>(|lane| row[lane] != first) & self.mask == 0).then_some(first.low())
    }

    /// Stops the lanes for which the access is undefined.
    #[inline(always)]
    pub fn locate(&mut self, extent: Extent) -> (Addresses<L>, Oddities) {
        self.require_definite(self.marks[extent.object.index()] | self.marks[extent.offset.index()], Ub::PoisonAddress);
        let Some(object) = self.same_in_all(extent.object) else { return self.locate_each(extent) };
        let (start, last, dead) = self.check_object(extent, object as usize, self.mask);
        let low_bits = extent.align.bytes() - 1;
        let addresses = match self.same_in_all(extent.offset) {
            Some(offset) if offset <= last && offset & low_bits == 0 => Addresses::Same(start + offset as u32),
            _ => {
                let offsets = &self.bits[extent.offset.index()];
                let wrong = mask_of::<L>(|lane| (offsets[lane].low() > last) | (offsets[lane].low() & low_bits != 0));
                let mut addresses = [0; L];
                for (address, offset) in addresses.iter_mut().zip(offsets) {
                    *address = start + offset.low().min(last) as u32;
                }
                if wrong & self.mask != 0 {
                    self.refuse_offsets(extent, object as usize, last, wrong);
                }
                Addresses::Each(addresses)
            }
        };
        let is_watched = self.races.is_watching() || self.job.tracking.synchronisation;
        let is_contested =
            is_watched && self.memory.places.get(object as usize).is_some_and(|place| place.is_contested);
        let unordered = if is_contested { self.watch(extent, addresses, object as usize) } else { 0 };
        if extent.tags.carries & self.program.tags != 0 {
            self.check_tags(extent, addresses);
        }
        (addresses, Oddities { dead, unordered })
    }

    /// Stops those of `lanes` that may not access `object` at all. Returns its start, the last offset at which the
    /// extent fits, and the lanes that read it while it is dead.
    #[inline(always)]
    fn check_object(&mut self, extent: Extent, object: usize, lanes: u64) -> (u32, u64, u64) {
        let Some(&place) = self.memory.places.get(object).filter(|place| place.size >= extent.size) else {
            self.note_overrun(extent.offset, extent.size, object, lanes);
            self.fault(lanes, Ub::OutOfBounds);
            return (0, 0, 0);
        };
        let mut dead = lanes & !*self.memory.alive(object);
        if place.align < extent.align {
            self.fault(lanes, Ub::Misaligned);
        }
        if extent.touch.writes() && (place.read_only || dead != 0) {
            self.fault(
                if place.read_only { lanes } else { dead },
                if place.read_only { Ub::ReadOnly } else { Ub::Dead },
            );
            dead = 0;
        }
        (self.memory.start(&place), place.size - extent.size, dead)
    }

    #[cold]
    fn refuse_offsets(&mut self, extent: Extent, object: usize, last: u64, wrong: u64) {
        let outside = wrong & mask_of::<L>(|lane| self.bits[extent.offset.index()][lane].low() > last);
        self.note_overrun(extent.offset, extent.size, object, outside);
        self.fault(outside, Ub::OutOfBounds);
        self.fault(wrong, Ub::Misaligned);
    }

    #[cold]
    fn note_overrun(&mut self, offset: Slot, size: u64, object: usize, lanes: u64) {
        let ends = lanes_of(lanes & self.mask).map(|lane| self.bits[offset.index()][lane].low().saturating_add(size));
        let port = self.program.objects.get(object).and_then(|object| object.port);
        self.outcome.overruns.extend(port.zip(ends.min()));
    }

    /// Takes the lanes object by object.
    #[inline(never)]
    fn locate_each(&mut self, extent: Extent) -> (Addresses<L>, Oddities) {
        let (mut addresses, mut all, mut left, mut passed) = ([0; L], Oddities::default(), self.mask, 0);
        while left != 0 {
            let objects = &self.bits[extent.object.index()];
            let object = objects[left.trailing_zeros() as usize];
            self.mask = left & mask_of::<L>(|lane| objects[lane] == object);
            left &= !self.mask;
            let (found, Oddities { dead, unordered }) = self.locate(extent);
            lanes_of(self.mask).for_each(|lane| addresses[lane] = found.of(lane));
            (all.dead, all.unordered, passed) = (all.dead | dead, all.unordered | unordered, passed | self.mask);
        }
        self.mask = passed;
        (Addresses::Each(addresses), all)
    }

    /// Stops the lanes in which an access to shared memory races, and returns those in which order decides its value.
    #[inline(never)]
    fn watch(&mut self, extent: Extent, addresses: Addresses<L>, object: usize) -> u64 {
        let (Extent { touch, scope, .. }, data) = (extent, &self.program.objects[object]);
        if touch == Touch::Initialize {
            return 0;
        }
        for lane in lanes_of(if self.job.tracking.synchronisation { self.mask } else { 0 }) {
            let widest = if data.storage == Storage::Workgroup { SyncScope::Workgroup } else { SyncScope::System };

            let place = data.port.map(|port| (port, self.bits[extent.offset.index()][lane].low()));
            self.outcome.synchronisation[lane].access(
                place,
                extent.size,
                Atomicity { is_atomic: touch.is_atomic(), is_monotonic: extent.is_monotonic, scope: scope.min(widest) },
            );
        }
        if !self.races.is_watching() {
            return 0;
        }
        // In LLVM a racing load only gives `undef`. A run that must be a real one goes on with that.
        let loads_may_race = !self.job.tracking.undef && !self.program.rules.racing_load_is_undefined;
        let (near, mut racing, mut unordered) = (self.races.order.neighbourhood(), 0, 0);
        let mut left = self.mask;
        while left != 0 {
            let start = addresses.of(left.trailing_zeros() as usize);
            let lanes = left & mask_of::<L>(|lane| addresses.of(lane) == start);
            left &= !lanes;
            let found = self.races.touch(near, start..start + extent.size as u32, lanes, touch, scope, data.storage);
            if loads_may_race && !touch.writes() {
                unordered |= found.write;
            } else {
                // Hardware keeps the one value that several invocations store.
                let is_harmless = |lane| {
                    touch == Touch::Write
                        && extent.stored.is_some_and(|pieces| self.holds_already(pieces, start, found.written, lane))
                };
                racing |= lanes_of(found.write).fold(0, |all, lane| all | u64::from(!is_harmless(lane)) << lane);
                racing |= if loads_may_race { 0 } else { found.read };
            }
            self.races.contended |= if touch == Touch::AtomicRead { found.contended } else { 0 };
            unordered |= if self.latitude { found.unordered } else { 0 };
        }
        self.fault(racing, Ub::Race);
        unordered
    }

    /// Whether the pieces that meet the bytes from `first` to `last` are in memory already.
    fn holds_already(&self, pieces: Span, start: u32, [first, last]: [u32; 2], lane: usize) -> bool {
        let meets = |piece: &&Piece| {
            piece.bit_offset / 8 <= last.into() && piece.bit_offset + u64::from(piece.bits) > u64::from(first) * 8
        };
        pieces.of(&self.program.pieces).iter().filter(meets).all(|piece| {
            let bit = u64::from(start) * 8 + piece.bit_offset;
            let (old, new) = (self.memory.read::<W>(lane, bit, piece.bits), self.partial(piece.value.bits, lane));
            let is_poison = self.marks[piece.value.bits.index()].poison >> lane & 1 == 1;
            // Each invocation may have another `undef`. What only latitude leaves open comes out alike in all that compute it alike.
            let (open, unequal) = (old.value.open | new.open, old.value.bits ^ new.bits);
            let may_differ = match (self.latitude, self.job.tracking.undef) {
                (false, _) => !open.is_zero() || !unequal.is_zero() && !is_poison,
                (true, true) => old.value.open != new.open || !unequal.is_zero() && !is_poison,
                // This is AFTER, which races only if the values surely differ.
                (true, false) => !(unequal & !open).is_zero() && !is_poison,
            };
            // So may its own poison stand for another value.
            let is_own = is_poison && !self.uniform[piece.value.bits.index()];
            old.poison == is_poison && !may_differ && !is_own
        })
    }

    #[inline(never)]
    fn check_tags(&mut self, extent: Extent, addresses: Addresses<L>) {
        let tags = Tags { carries: extent.tags.carries & self.program.tags, ..extent.tags };
        let broken = lanes_of(self.mask).fold(0, |broken, lane| {
            let (start, invocation) = (addresses.of(lane), self.progress.invocation);
            let bytes = start..start + extent.size as u32;
            broken | u64::from(self.aliases.touch(bytes, lane, invocation, tags, extent.touch.writes())) << lane
        });
        self.fault(broken, Ub::Aliasing);
    }

    /// Narrows the mask to the lanes in which the access happens, and returns the others.
    #[inline(always)]
    fn set_aside(&mut self, condition: Option<Slot>) -> u64 {
        let Some(condition) = condition else { return 0 };
        self.require_definite(self.marks[condition.index()], Ub::PoisonAddress);
        let idle = self.mask & mask_of::<L>(|lane| self.bits[condition.index()][lane].is_zero());
        self.mask &= !idle;
        idle
    }

    #[inline(always)]
    pub fn load(&mut self, access: &Access) {
        if access.kind == AccessKind::Plain { self.load_as(access, Touch::Read) } else { self.load_special(access) }
    }

    #[inline(never)]
    fn load_special(&mut self, access: &Access) {
        let touch = match access.kind {
            AccessKind::Plain => Touch::Read,
            AccessKind::Initialize => Touch::Initialize,
            AccessKind::Atomic(_) | AccessKind::Unordered => {
                (self.races.contended, self.progress.effects) = (0, self.progress.effects + 1);
                Touch::AtomicRead
            }
        };
        self.load_as(access, touch);
    }

    #[inline(always)]
    fn load_as(&mut self, access: &Access, touch: Touch) {
        let idle = self.set_aside(access.condition);
        let (addresses, Oddities { dead, unordered }) = self.locate(Extent::of(access, touch));
        for piece in access.pieces.of(&self.program.pieces) {
            let to = piece.value.bits.index();
            let mut by_lane = match &addresses {
                _ if self.mask == 0 => 0,
                Addresses::Same(address) => {
                    self.memory.read_row(u64::from(*address) * 8 + piece.bit_offset, piece.bits, &mut self.bits[to])
                }
                Addresses::Each(addresses) if is_word(piece) => {
                    let (skip, mut marked) = ((piece.bit_offset / 32) as usize, 0);
                    for (lane, (value, &address)) in self.bits[to].iter_mut().zip(addresses).enumerate() {
                        let word = address as usize / 4 + skip;
                        *value = W::of(self.memory.words[word][lane].into());
                        marked |= self.memory.marked[word] & 1 << lane | u64::from(address % 4 != 0) << lane;
                    }
                    marked
                }
                Addresses::Each(_) => u64::MAX,
            };
            if !self.memory.tags.is_empty() {
                by_lane |= self.tagged(piece, addresses);
            }
            self.marks[to] = Marks { poison: dead, open: 0 };
            if by_lane & self.mask & !dead != 0 {
                self.load_lanes(piece, addresses, by_lane & self.mask & !dead);
            }
            if unordered != 0 {
                self.make_arbitrary(piece.value.bits, unordered, false);
            }
        }
        self.mask |= idle;
    }

    /// The lanes in which a pointer is wanted or found.
    #[inline(never)]
    fn tagged(&mut self, piece: &Piece, addresses: Addresses<L>) -> u64 {
        let (Addresses::Same(address), true) = (addresses, self.mask != 0) else { return u64::MAX };
        let tags = &self.memory.tags[((u64::from(address) * 8 + piece.bit_offset) / 32) as usize];
        let tagged = mask_of::<L>(|lane| tags[lane] != 0);
        let Some(object) = piece.value.object else { return tagged };
        self.bits[object.index()] = tags.map(|tag| W::of(tag.saturating_sub(1).into()));
        self.marks[object.index()] = Marks::default();
        !tagged
    }

    #[inline(never)]
    fn load_lanes(&mut self, piece: &Piece, addresses: Addresses<L>, lanes: u64) {
        let to = piece.value.bits;
        for lane in lanes_of(lanes) {
            let bit = u64::from(addresses.of(lane)) * 8 + piece.bit_offset;
            let (Stored { value, poison }, tag) =
                (self.memory.read::<W>(lane, bit, piece.bits), self.memory.tag(lane, bit));
            let float = self.memory.float_at(lane, bit).filter(|float| float.width == piece.bits);
            self.bits[to.index()][lane] = float.map_or(value.bits, |float| W::of(float.value.bits));
            self.set_number(to, lane, Number { enclosure: float.map(|float| float.enclosure), ..value.into() });
            self.marks[to.index()].poison |= u64::from(poison) << lane;
            if let Some(object) = piece.value.object {
                self.bits[object.index()][lane] = W::of(tag.saturating_sub(1).into());
                self.marks[object.index()] = Marks::default();
            }
            // A null pointer is all zeros, in either direction.
            let is_null = value.bits.is_zero() && tag <= 1;
            if piece.value.object.is_some() == (tag == 0) && !is_null && !poison {
                self.reinterpret(piece, lane, bit, tag);
            }
        }
    }

    #[inline(always)]
    pub fn store(&mut self, access: &Access) {
        if access.kind == AccessKind::Plain { self.store_as(access, Touch::Write) } else { self.store_special(access) }
    }

    #[inline(never)]
    fn store_special(&mut self, access: &Access) {
        let touch = match access.kind {
            AccessKind::Plain => Touch::Write,
            AccessKind::Atomic(op) => Touch::AtomicWrite(op),
            AccessKind::Unordered => Touch::AtomicWrite(passproof_ir::AtomicOp::Exchange),
            AccessKind::Initialize if self.is_initialized(access) => return,
            AccessKind::Initialize => Touch::Initialize,
        };
        self.store_as(access, touch);
    }

    #[inline(always)]
    fn store_as(&mut self, access: &Access, touch: Touch) {
        let idle = self.set_aside(access.condition);
        let (addresses, Oddities { unordered, .. }) = self.locate(Extent::of(access, touch));
        for piece in access.pieces.of(&self.program.pieces) {
            let (from, mask) = (piece.value.bits.index(), self.mask);
            let Marks { poison, open } = self.marks[from];
            let by_lane = match &addresses {
                _ if mask == 0 => break,
                Addresses::Same(address) if piece.value.object.is_none() => {
                    let bit = u64::from(*address) * 8 + piece.bit_offset;
                    if open != 0 && self.uniform[from] {
                        self.memory.write_undef(bit, piece.bits, mask);
                        continue;
                    }
                    self.memory.write_row(bit, piece.bits, &self.bits[from], mask, mask == self.progress.live);
                    poison | open | unordered
                }
                Addresses::Each(addresses) if is_word(piece) && self.memory.tags.is_empty() => {
                    let plain = mask & !(poison | open | unordered) & mask_of::<L>(|lane| addresses[lane] % 4 == 0);
                    for lane in lanes_of(plain) {
                        let word = addresses[lane] as usize / 4 + (piece.bit_offset / 32) as usize;
                        self.memory.words[word][lane] = self.bits[from][lane].low() as u32;
                        self.memory.marked[word] &= !(1 << lane);
                        self.memory.written[word] |= 1 << lane;
                    }
                    !plain
                }
                _ => u64::MAX,
            };
            if by_lane & mask != 0 {
                self.store_lanes(piece, addresses, by_lane & mask, unordered);
            }
        }
        self.mask |= idle;
    }

    /// Whether an object already has its initial value: from an input, or from the first invocation that shares it.
    #[inline(never)]
    fn is_initialized(&self, access: &Access) -> bool {
        let object = &self.program.objects[self.bits[access.object.index()][0].low() as usize];
        let sharers = match object.scope {
            Scope::Local | Scope::Invocation => 1,
            Scope::Workgroup => self.job.inputs.launch.invocations(),
            Scope::Dispatch => u32::MAX,
        };
        object.port.is_none_or(|port| !matches!(self.job.interface[port].key, crate::interface::Key::Output(_)))
            && !self.progress.invocation.is_multiple_of(sharers)
            || object.port.is_some_and(|port| self.job.inputs.sizes[port.index()].is_some())
    }

    #[inline(never)]
    fn store_lanes(&mut self, piece: &Piece, addresses: Addresses<L>, lanes: u64, unordered: u64) {
        let poison = self.marks[piece.value.bits.index()].poison;
        for lane in lanes_of(lanes) {
            let Number { mut value, mut enclosure, .. } = self.number(piece.value.bits, lane);
            let object = piece.value.object.map(|object| self.partial(object, lane));
            if unordered >> lane & 1 == 1 || object.is_some_and(|object| !object.open.is_zero()) {
                (value, enclosure) = (Partial { open: W::mask(piece.bits), ..value }, None);
            }
            let (bit, tag) = (
                u64::from(addresses.of(lane)) * 8 + piece.bit_offset,
                object.map_or(0, |object| (object.bits.low() as u32).wrapping_add(1)),
            );
            self.memory.write(lane, bit, piece.bits, Stored { value, poison: poison >> lane & 1 == 1 }, tag);
            if let Some(enclosure) = enclosure {
                let value = Partial { bits: value.bits.low(), open: value.open.low() };
                self.memory.enclose(lane, bit, StoredFloat { width: piece.bits, value, enclosure });
            }
        }
    }
}

/// Whether a piece is one whole word of memory, given an address that is a multiple of four.
#[inline(always)]
fn is_word(piece: &Piece) -> bool {
    piece.bits == 32 && piece.bit_offset.is_multiple_of(32) && piece.value.object.is_none()
}
