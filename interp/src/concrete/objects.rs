//! Objects as wholes: their lifetimes, sizes and addresses.

use super::run::{Marks, Run, mask_of};
use super::{Halt, Target, lanes_of};
use crate::interface::Key;
use crate::primitive::Word;
use crate::program::{ObjectFact, Piece, Scope, Slot};

impl<W: Word, const L: usize> Run<'_, '_, W, L> {
    pub fn fact(&mut self, fact: ObjectFact, to: Slot, operand: Slot) {
        let all = W::mask(self.program.width(to));
        self.bits[to.index()] = match self.same_in_all(operand) {
            Some(operand) => [W::of(self.fact_of(fact, operand)) & all; L],
            None => self.bits[operand.index()].map(|operand| W::of(self.fact_of(fact, operand.low())) & all),
        };
        let marks = self.marks[operand.index()];
        self.marks[to.index()] = Marks { open: 0, ..marks };
        for lane in lanes_of(if self.latitude { self.mask } else { 0 }) {
            match fact {
                ObjectFact::Address | ObjectFact::Exposed => {
                    self.hide_address(to, lane, self.bits[operand.index()][lane].low() as usize)
                }
                // Only a guess can have given a local object's address exactly.
                ObjectFact::ObjectAt if self.target(self.bits[to.index()][lane].low() as usize) == Target::Local => {
                    self.set_open(to, lane, all);
                }
                _ => {}
            }
        }
        if marks.open & self.mask != 0 {
            self.make_arbitrary(to, marks.open & self.mask & !marks.poison, true);
        }
    }

    fn fact_of(&self, fact: ObjectFact, operand: u64) -> u64 {
        let (place, inputs) = (self.memory.places.get(operand as usize), self.job.inputs);
        let port = || self.program.objects.get(operand as usize)?.port;
        match fact {
            ObjectFact::Size => place.map_or(0, |place| place.size),
            ObjectFact::Address | ObjectFact::Exposed => place.map_or(0, |place| place.address),
            ObjectFact::ObjectAt => self.pointer_at(operand).0 as u64,
            ObjectFact::OffsetAt => self.pointer_at(operand).1,
            ObjectFact::Segment => self
                .program
                .objects
                .get(operand as usize)
                .map_or(0, |object| object.segment_in(self.job.interface) as u64),
            ObjectFact::Shape(measure) => {
                port().map_or(0, |port| inputs.shape(self.job.interface, port).measure(measure).into())
            }
            ObjectFact::Sampler => port().map_or(0, |port| inputs.sampler(port).encode()),
        }
    }

    /// The object and the offset that an address is. What lies in no object is in device memory, if there is any.
    fn pointer_at(&self, address: u64) -> (usize, u64) {
        let places = self.memory.places.iter().enumerate().skip(1);
        let within = places.filter_map(|(object, place)| {
            Some((object, address.checked_sub(place.address).filter(|&at| at <= place.size)?))
        });
        let device = || self.program.object_of(self.job.interface.find(&Key::DeviceMemory)?);
        if address == 0 {
            (0, 0)
        } else {
            within.min_by_key(|&(_, offset)| offset).unwrap_or((device().unwrap_or(0), address))
        }
    }

    /// Leaves of an address in a local object only what its alignment gives.
    fn hide_address(&mut self, slot: Slot, lane: usize, object: usize) {
        if !matches!(self.target(object), Target::Null | Target::Port(_)) {
            let aligned = self.memory.places.get(object).map_or(0, |place| place.align.bytes() - 1);
            self.set_open(slot, lane, W::mask(self.program.width(slot)) & !W::of(aligned));
        }
    }

    /// Completes a load of a number from the bytes of a pointer with this `tag`, or with none, of a pointer from a number.
    #[cold]
    pub fn reinterpret(&mut self, piece: &Piece, lane: usize, bit: u64, tag: u32) {
        let (to, value) = (piece.value.bits, self.partial(piece.value.bits, lane));
        let is_whole = piece.bits == 64 && bit.is_multiple_of(32) && self.memory.tag(lane, bit + 32) == tag;
        match (piece.value.object, tag.checked_sub(1)) {
            _ if !is_whole || !value.open.is_zero() => self.halt(1 << lane, Halt::PointerBits),
            (Some(object), _) => match self.pointer_at(value.bits.low()) {
                (found, _) if self.latitude && self.target(found) == Target::Local => {
                    self.halt(1 << lane, Halt::PointerBits)
                }
                (found, offset) => {
                    (self.bits[object.index()][lane], self.bits[to.index()][lane]) =
                        (W::of(found as u64), W::of(offset))
                }
            },
            (None, object) => {
                let object = object.unwrap_or(0);
                self.bits[to.index()][lane] =
                    W::of(self.fact_of(ObjectFact::Address, object.into()).wrapping_add(value.bits.low()));
                if self.latitude {
                    self.hide_address(to, lane, object as usize);
                }
            }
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
            let Some(&place) = self.memory.places.get(object) else { continue };
            if place.scope == Scope::Local {
                let lanes_alive = self.memory.alive(object);
                *lanes_alive = if alive { *lanes_alive | lanes } else { *lanes_alive & !lanes };
            }
            if alive || place.scope != Scope::Local {
                let start = self.memory.start(&place);
                self.aliases.forget_bytes(start..start + place.size as u32, lanes);
                self.forget(object, lanes);
                if self.program.objects[object].port.is_some() {
                    let words = self.memory.range(object);
                    self.memory.written[words].iter_mut().for_each(|written| *written |= lanes);
                }
            }
        }
    }

    /// Makes the contents of an object `undef`.
    pub fn forget(&mut self, object: usize, lanes: u64) {
        let salts = (!self.job.tracking.undef).then_some(&self.job.inputs.salts[..]);
        self.memory.fill_undef(object, lanes, lanes == self.progress.live, salts);
    }
}
