//! Loads and stores: checking the address in every lane, then moving the scalars.

use passproof_ir::Align;

use super::memory::Stored;
use super::partial::Partial;
use super::race::Touch;
use super::run::{Marks, Run, mask_of};
use super::{Halt, lanes_of};
use crate::primitive::Word;
use crate::program::{Access, AccessKind, Fault, ObjectFact, Piece, Scope, Slot};

/// Where the active lanes access memory, in bytes.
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

    /// Stops the lanes for which the access is undefined. Also returns the lanes that read a dead object.
    #[inline(always)]
    pub fn locate(&mut self, extent: Extent) -> (Addresses<L>, u64) {
        self.require_definite(
            self.marks[extent.object.index()] | self.marks[extent.offset.index()],
            Fault::PoisonAddress,
        );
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
                    self.refuse_offsets(extent.offset, last, wrong);
                }
                Addresses::Each(addresses)
            }
        };
        if self.races.is_watching()
            && !self.memory.places.get(object as usize).is_none_or(|place| place.is_private() || place.read_only)
        {
            self.watch(extent, &addresses, self.mask, self.memory.places[object as usize].scope);
        }
        (addresses, dead)
    }

    /// Stops those of `lanes` that may not access `object` at all. Returns its start, the last offset at which the
    /// extent fits, and the lanes that read it while it is dead.
    #[inline(always)]
    fn check_object(&mut self, extent: Extent, object: usize, lanes: u64) -> (u32, u64, u64) {
        let Some(&place) = self.memory.places.get(object).filter(|place| place.size >= extent.size) else {
            self.fault(lanes, Fault::OutOfBounds);
            return (0, 0, 0);
        };
        let mut dead = lanes & !*self.memory.alive(object);
        if place.align < extent.align {
            self.fault(lanes, Fault::Misaligned);
        }
        if extent.touch.writes() && (place.read_only || dead != 0) {
            self.fault(
                if place.read_only { lanes } else { dead },
                if place.read_only { Fault::ReadOnly } else { Fault::Dead },
            );
            dead = 0;
        }
        (self.memory.start(&place), place.size - extent.size, dead)
    }

    #[cold]
    fn refuse_offsets(&mut self, offset: Slot, last: u64, wrong: u64) {
        self.fault(wrong & mask_of::<L>(|lane| self.bits[offset.index()][lane].low() > last), Fault::OutOfBounds);
        self.fault(wrong, Fault::Misaligned);
    }

    /// Takes the lanes object by object.
    #[inline(never)]
    fn locate_each(&mut self, extent: Extent) -> (Addresses<L>, u64) {
        let (mut addresses, mut dead, mut left, mut passed) = ([0; L], 0, self.mask, 0);
        while left != 0 {
            let objects = &self.bits[extent.object.index()];
            let object = objects[left.trailing_zeros() as usize];
            self.mask = left & mask_of::<L>(|lane| objects[lane] == object);
            left &= !self.mask;
            let (found, newly_dead) = self.locate(extent);
            lanes_of(self.mask).for_each(|lane| addresses[lane] = found.of(lane));
            (dead, passed) = (dead | newly_dead, passed | self.mask);
        }
        self.mask = passed;
        (Addresses::Each(addresses), dead)
    }

    #[inline(never)]
    fn watch(&mut self, extent: Extent, addresses: &Addresses<L>, lanes: u64, scope: Scope) {
        let racing = match addresses {
            Addresses::Same(address) => self.races.touch(*address, extent.size, extent.touch, lanes, scope),
            Addresses::Each(addresses) => lanes_of(lanes).fold(0, |racing, lane| {
                racing | self.races.touch(addresses[lane], extent.size, extent.touch, 1 << lane, scope)
            }),
        };
        self.fault(racing, Fault::Race);
    }

    /// Narrows the mask to the lanes in which the access happens, and returns the others.
    #[inline(always)]
    fn set_aside(&mut self, condition: Option<Slot>) -> u64 {
        let Some(condition) = condition else { return 0 };
        self.require_definite(self.marks[condition.index()], Fault::PoisonAddress);
        let idle = self.mask & mask_of::<L>(|lane| self.bits[condition.index()][lane].is_zero());
        self.mask &= !idle;
        idle
    }

    #[inline(always)]
    pub fn load(&mut self, access: &Access) {
        let idle = self.set_aside(access.condition);
        let touch = if access.kind == AccessKind::Plain { Touch::Read } else { Touch::AtomicRead };
        let (addresses, dead) = self.locate(Extent {
            object: access.object,
            offset: access.offset,
            size: access.size,
            align: access.align,
            touch,
        });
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
                by_lane |= self.tagged(piece, &addresses);
            }
            self.marks[to] = Marks { poison: dead, open: 0 };
            if by_lane & self.mask & !dead != 0 {
                self.load_lanes(piece, &addresses, by_lane & self.mask & !dead);
            }
        }
        self.mask |= idle;
    }

    /// The lanes in which a pointer is wanted or found.
    #[inline(never)]
    fn tagged(&mut self, piece: &Piece, addresses: &Addresses<L>) -> u64 {
        let (Addresses::Same(address), true) = (addresses, self.mask != 0) else { return u64::MAX };
        let tags = &self.memory.tags[((u64::from(*address) * 8 + piece.bit_offset) / 32) as usize];
        let tagged = mask_of::<L>(|lane| tags[lane] != 0);
        let Some(object) = piece.value.object else { return tagged };
        self.bits[object.index()] = tags.map(|tag| W::of(tag.saturating_sub(1).into()));
        self.marks[object.index()] = Marks::default();
        !tagged
    }

    #[inline(never)]
    fn load_lanes(&mut self, piece: &Piece, addresses: &Addresses<L>, lanes: u64) {
        let to = piece.value.bits;
        for lane in lanes_of(lanes) {
            let bit = u64::from(addresses.of(lane)) * 8 + piece.bit_offset;
            let (Stored { value, poison }, tag) =
                (self.memory.read::<W>(lane, bit, piece.bits), self.memory.tag(lane, bit));
            self.bits[to.index()][lane] = value.bits;
            self.set_open(to, lane, value.open);
            self.marks[to.index()].poison |= u64::from(poison) << lane;
            if let Some(object) = piece.value.object {
                self.bits[object.index()][lane] = W::of(tag.saturating_sub(1).into());
                self.marks[object.index()] = Marks::default();
            }
            // A null pointer is all zeros, in either direction.
            let is_null = value.bits.is_zero() && tag <= 1;
            if piece.value.object.is_some() == (tag == 0) && !is_null && !poison {
                self.halt(1 << lane, Halt::PointerBits);
            }
        }
    }

    #[inline(always)]
    pub fn store(&mut self, access: &Access) {
        let touch = match access.kind {
            AccessKind::Plain => Touch::Write,
            AccessKind::Atomic(op) => Touch::AtomicWrite(op),
            AccessKind::Initialize if self.is_initialized(access) => return,
            AccessKind::Initialize => Touch::Initialize,
        };
        let idle = self.set_aside(access.condition);
        let (addresses, _) = self.locate(Extent {
            object: access.object,
            offset: access.offset,
            size: access.size,
            align: access.align,
            touch,
        });
        let unordered = if matches!(touch, Touch::AtomicWrite(_)) && self.job.tracking.latitude {
            self.races.take_unordered()
        } else {
            0
        };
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
                        self.memory.written[word] = true;
                    }
                    !plain
                }
                _ => u64::MAX,
            };
            if by_lane & mask != 0 {
                self.store_lanes(piece, &addresses, by_lane & mask, unordered);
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
            Scope::Workgroup => self.program.invocations() as u32,
            Scope::Dispatch => u32::MAX,
        };
        !self.progress.invocation.is_multiple_of(sharers)
            || object.port.is_some_and(|port| self.job.inputs.sizes[port.index()].is_some())
    }

    #[inline(never)]
    fn store_lanes(&mut self, piece: &Piece, addresses: &Addresses<L>, lanes: u64, unordered: u64) {
        let poison = self.marks[piece.value.bits.index()].poison;
        for lane in lanes_of(lanes) {
            let mut value = self.partial(piece.value.bits, lane);
            let object = piece.value.object.map(|object| self.partial(object, lane));
            if unordered >> lane & 1 == 1 || object.is_some_and(|object| !object.open.is_zero()) {
                value = Partial { open: W::mask(piece.bits), ..value };
            }
            let (bit, tag) = (
                u64::from(addresses.of(lane)) * 8 + piece.bit_offset,
                object.map_or(0, |object| (object.bits.low() as u32).wrapping_add(1)),
            );
            self.memory.write(lane, bit, piece.bits, Stored { value, poison: poison >> lane & 1 == 1 }, tag);
        }
    }

    pub fn fact(&mut self, fact: ObjectFact, to: Slot, object: Slot) {
        let (places, all) = (&self.memory.places, W::mask(self.program.width(to)));
        let of = |object: u64| {
            places
                .get(object as usize)
                .map_or(0, |place| if fact == ObjectFact::Size { place.size } else { place.address })
        };
        self.bits[to.index()] = match self.same_in_all(object) {
            Some(object) => [W::of(of(object)) & all; L],
            None => self.bits[object.index()].map(|object| W::of(of(object.low())) & all),
        };
        let marks = self.marks[object.index()];
        self.marks[to.index()] = Marks { open: 0, ..marks };
        if fact == ObjectFact::Address && self.job.tracking.latitude {
            for lane in lanes_of(self.mask) {
                let object = self.bits[object.index()][lane].low() as usize;
                if self.target(object) == super::Target::Local {
                    let aligned = self.memory.places.get(object).map_or(0, |place| place.align.bytes() - 1);
                    self.set_open(to, lane, all & !W::of(aligned));
                }
            }
        }
        if marks.open & self.mask != 0 {
            self.make_arbitrary(to, marks.open & self.mask & !marks.poison, true);
        }
    }

    /// Begins or ends the lifetime of the objects that a slot names.
    pub fn set_alive(&mut self, slot: Slot, alive: bool) {
        let mut left = self.mask & !self.marks[slot.index()].poison;
        while left != 0 {
            let objects = &self.bits[slot.index()];
            let object = objects[left.trailing_zeros() as usize];
            let (lanes, object) = (left & mask_of::<L>(|lane| objects[lane] == object), object.low() as usize);
            left &= !lanes;
            let Some(is_local) = self.memory.places.get(object).map(|place| place.scope == Scope::Local) else {
                continue;
            };
            if is_local {
                let lanes_alive = self.memory.alive(object);
                *lanes_alive = if alive { *lanes_alive | lanes } else { *lanes_alive & !lanes };
            }
            if alive || !is_local {
                self.forget(object, lanes);
            }
        }
    }

    /// Makes the contents of an object `undef`.
    pub fn forget(&mut self, object: usize, lanes: u64) {
        let salts = (!self.job.tracking.undef).then_some(&self.job.inputs.salts[..]);
        self.memory.fill_undef(object, lanes, lanes == self.progress.live, salts);
    }
}

/// Whether a piece is one whole word of memory, given an address that is a multiple of four.
#[inline(always)]
fn is_word(piece: &Piece) -> bool {
    piece.bits == 32 && piece.bit_offset.is_multiple_of(32) && piece.value.object.is_none()
}
