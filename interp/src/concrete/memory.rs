//! The bytes of all objects in every lane. The lanes of one 32-bit word lie side by side, so an access at the same
//! address in all of them is a vector operation.

use passproof_ir::Align;

use rustc_hash::FxHashMap;

use super::enclosure::Enclosure;
use super::partial::Partial;
use super::run::{blend, mask_of};
use super::{Job, mix};
use crate::interface::{Interface, Key};
use crate::primitive::Word;
use crate::program::Scope;

/// Where an object is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    /// In bytes, and a multiple of four. For an object that each invocation has, that of the first.
    pub start: u32,
    pub size: u64,
    pub align: Align,
    pub scope: Scope,
    pub read_only: bool,
    /// Whether an access to it can race.
    pub is_contested: bool,
    /// What `ptrtoint` gives.
    pub address: u64,
}

impl Place {
    #[inline(always)]
    pub fn is_private(&self) -> bool {
        matches!(self.scope, Scope::Local | Scope::Invocation)
    }
}

/// A scalar read from memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stored<W> {
    pub value: Partial<W>,
    pub poison: bool,
}

/// A float whose unspecified bits are bounded by an enclosure.
#[derive(Clone, Copy, Debug)]
pub(super) struct StoredFloat {
    pub width: u8,
    pub value: Partial<u64>,
    pub enclosure: Enclosure,
}

/// Ports lie above this address, and device memory below it.
const FIRST_PORT_ADDRESS: u64 = 1 << 16;

/// The address of each port, and the first that lies past them all.
pub fn port_addresses(interface: &Interface) -> (smallvec::SmallVec<[u64; 32]>, u64) {
    let room = |size: u64| Align::PAGE.round_up(size.saturating_mul(32).min(size + (1 << 20)) + 1);
    let mut addresses = smallvec::SmallVec::new();
    let device = interface.ports.iter().find(|port| port.key == Key::DeviceMemory);
    let first = FIRST_PORT_ADDRESS + device.map_or(0, |port| room(port.size));
    let end = interface.ports.iter().fold(first, |address, port| {
        addresses.push(if port.key == Key::DeviceMemory { 0 } else { address });
        address + room(port.size)
    });
    (addresses, end)
}

#[derive(Default)]
pub(super) struct Memory<const L: usize> {
    pub places: Vec<Place>,
    pub words: Vec<[u32; L]>,
    /// For each word, the lanes in which some bit is unspecified or poison.
    pub marked: Vec<u64>,
    /// In those lanes, the bits that are: poison where the word has a one, and unspecified where it has a zero.
    marks: Vec<[u32; L]>,
    /// If pointers are ever stored: one more than the object that each word points into, or zero.
    pub tags: Vec<[u32; L]>,
    /// For each word, the lanes that have written it since the ports were filled.
    pub written: Vec<u64>,
    /// If latitude is followed: for each half of a word, the lanes in which a float with an enclosure starts there.
    enclosed: Vec<[u64; 2]>,
    /// By the number of that half, and the lane.
    enclosures: FxHashMap<(u32, u8), StoredFloat>,
    /// For each lane, the objects that some external function has kept a pointer to.
    pub captured: Vec<Vec<u32>>,
    /// For each invocation and object, the lanes in which it is alive.
    alive: Vec<u64>,
    /// The bytes of one invocation's own objects, which follow all the shared ones.
    frame_size: u32,
    pub shared_size: u32,
    /// The invocation whose objects are in use.
    pub frame: u32,
}

/// The words that `bits` bits from `bit` on overlap: each as its index, the position in the word, the position in the
/// value, and the mask in the word.
#[inline(always)]
pub(super) fn fragments(bit: u64, bits: u8) -> impl Iterator<Item = (usize, u32, usize, u32)> {
    let end = bit + u64::from(bits);
    (bit / 32..end.div_ceil(32)).map(move |word| {
        let (from, to) = (bit.max(word * 32), end.min(word * 32 + 32));
        let shift = (from % 32) as u32;
        (word as usize, shift, (from - bit) as usize, u32::MAX >> (32 - (to - from)) << shift)
    })
}

impl<const L: usize> Memory<L> {
    /// Gives every object its place. Their contents are for the caller to set.
    pub fn arrange(&mut self, job: &Job, frames: usize) {
        let Job { program, interface, inputs, .. } = *job;
        // Ports have the same addresses in both programs, however each lays them out.
        let (port_addresses, mut next_address) = port_addresses(interface);
        let mut ends = [0u32; 2];
        self.places.clear();
        for object in &program.objects {
            let open_ended = object.port.filter(|&port| interface[port].open_ended);
            let size = open_ended.and_then(|port| inputs.sizes[port.index()]).unwrap_or(object.size);
            // Any other object is no more aligned than it has to be.
            let own_address = Align::covering(object.align.bytes() * 2).round_up(next_address) + object.align.bytes();
            next_address = own_address + size + 16;
            let address = object.port.map_or(own_address, |port| port_addresses[port.index()]);
            let mut place = Place {
                start: 0,
                size,
                align: object.align,
                scope: object.scope,
                read_only: object.read_only,
                is_contested: object.is_shared() && !object.read_only && !object.unwritten,
                address,
            };
            let end = &mut ends[usize::from(place.is_private())];
            place.start = std::mem::replace(end, *end + size.next_multiple_of(4) as u32);
            self.places.push(place);
        }
        self.places[0].address = 0;
        [self.shared_size, self.frame_size] = ends;
        self.places.iter_mut().filter(|place| place.is_private()).for_each(|place| place.start += ends[0]);
        // One spare word gives the lanes that do not take part in an access somewhere to point.
        let words = (self.shared_size as usize + self.frame_size as usize * frames) / 4 + 1;
        if self.words.len() < words {
            self.words.resize(words, [0; L]);
            self.marks.resize(words, [0; L]);
        }
        self.tags.resize(if program.pointers_in_memory { words } else { 0 }, [0; L]);
        refill(&mut self.marked, words, 0);
        refill(&mut self.written, words, 0);
        refill(&mut self.enclosed, if job.tracking.latitude { words } else { 0 }, [0; 2]);
        self.enclosures.clear();
        refill(&mut self.captured, if program.opaques.is_empty() { 0 } else { L }, Vec::new());
        refill(&mut self.alive, self.places.len() * frames, u64::MAX);
        self.frame = 0;
    }

    /// The byte at which an object starts for the current invocation.
    #[inline(always)]
    pub fn start(&self, place: &Place) -> u32 {
        place.start + if place.is_private() { self.frame * self.frame_size } else { 0 }
    }

    #[inline(always)]
    pub fn alive(&mut self, object: usize) -> &mut u64 {
        &mut self.alive[self.frame as usize * self.places.len() + object]
    }

    /// The words of an object.
    pub fn range(&self, object: usize) -> std::ops::Range<usize> {
        let place = &self.places[object];
        let first = self.start(place) as usize / 4;
        first..first + place.size.div_ceil(4) as usize
    }

    #[inline(always)]
    pub fn fill_zero(&mut self, object: usize) {
        let range = self.range(object);
        self.words[range.clone()].fill([0; L]);
        self.marked[range.clone()].fill(0);
        self.tags.get_mut(range).unwrap_or_default().fill([0; L]);
    }

    /// Makes an object unspecified, or given `salts`, fills it with what they choose.
    #[inline(always)]
    pub fn fill_undef(&mut self, object: usize, mask: u64, whole: bool, salts: Option<&[u64]>) {
        for word in self.range(object) {
            self.drop_enclosures(word, u32::MAX, mask);
            if let Some(salts) = salts.map(|salts| &salts[..L]) {
                let key = mix(word as u64, 2) as u32;
                blend(&mut self.words[word], mask, whole, |lane, _| salts[lane] as u32 ^ key);
                self.marked[word] &= !mask;
            } else {
                blend(&mut self.words[word], mask, whole, |_, _| 0);
                blend(&mut self.marks[word], mask, whole, |_, _| u32::MAX);
                self.marked[word] |= mask;
            }
            if let Some(tags) = self.tags.get_mut(word) {
                // Uninitialised memory may be read as a pointer, which then points nowhere.
                blend(tags, mask, whole, |_, _| 0);
            }
        }
    }

    /// Reads the same place in all lanes, and returns those in which the bits are not the whole story.
    #[inline(always)]
    pub fn read_row<W: Word>(&self, bit: u64, bits: u8, row: &mut [W; L]) -> u64 {
        if bits == 32 && bit.is_multiple_of(32) {
            let word = (bit / 32) as usize;
            row.iter_mut().zip(&self.words[word]).for_each(|(lane, &stored)| *lane = W::of(stored.into()));
            return self.marked[word];
        }
        let mut marked = 0;
        *row = [W::zero(); L];
        for (word, shift, position, mask) in fragments(bit, bits) {
            for (lane, &stored) in row.iter_mut().zip(&self.words[word]) {
                *lane = *lane | W::of(((stored & mask) >> shift).into()) << position;
            }
            if self.marked[word] != 0 {
                marked |= self.marked[word] & mask_of::<L>(|lane| self.marks[word][lane] & mask != 0);
            }
        }
        marked
    }

    /// Writes plain numbers to the same place in the lanes of `mask`.
    #[inline(always)]
    pub fn write_row<W: Word>(&mut self, bit: u64, bits: u8, row: &[W; L], mask: u64, whole: bool) {
        if bits == 32 && bit.is_multiple_of(32) && self.tags.is_empty() {
            let word = (bit / 32) as usize;
            blend(&mut self.words[word], mask, whole, |lane, _| row[lane].low() as u32);
            self.marked[word] &= !mask;
            self.written[word] |= mask;
            return;
        }
        for (word, shift, position, part) in fragments(bit, bits) {
            let merged = |lane: usize, old: u32| old & !part | ((row[lane] >> position).low() as u32) << shift & part;
            blend(&mut self.words[word], mask, whole, merged);
            if part == u32::MAX {
                self.marked[word] &= !mask;
            } else if self.marked[word] & mask != 0 {
                self.set_marks(word, mask, |marks| marks & !part);
            }
            self.touch(word, mask, whole);
        }
    }

    /// Makes the same bits unspecified in the lanes of `mask`.
    #[inline(always)]
    pub fn write_undef(&mut self, bit: u64, bits: u8, mask: u64) {
        for (word, _, _, part) in fragments(bit, bits) {
            blend(&mut self.words[word], mask, false, |_, old| old & !part);
            self.set_marks(word, mask, |marks| marks | part);
            self.drop_enclosures(word, part, mask);
            self.touch(word, mask, false);
        }
    }

    #[inline(always)]
    fn set_marks(&mut self, word: usize, mask: u64, new: impl Fn(u32) -> u32) {
        let (marks, marked) = (&mut self.marks[word], self.marked[word]);
        blend(marks, mask, false, |lane, old| new(if marked & 1 << lane != 0 { old } else { 0 }));
        self.marked[word] = marked & !mask | mask_of::<L>(|lane| marks[lane] != 0) & mask;
    }

    pub fn shared_words_written(&self) -> &[u64] {
        &self.written[..self.written.len().min(self.shared_size as usize / 4)]
    }

    /// Notes that a word was written, and so holds no pointer.
    #[inline(always)]
    fn touch(&mut self, word: usize, mask: u64, whole: bool) {
        if let Some(tags) = self.tags.get_mut(word) {
            blend(tags, mask, whole, |_, _| 0);
        }
        self.written[word] |= mask;
    }

    #[inline(always)]
    fn drop_enclosures(&mut self, word: usize, part: u32, mask: u64) {
        if let Some([low, high]) = self.enclosed.get_mut(word) {
            *low &= if part & 0xffff != 0 { !mask } else { u64::MAX };
            *high &= if part >> 16 != 0 { !mask } else { u64::MAX };
        }
    }

    /// Gives the float that was just written at `bit` its enclosure.
    pub fn enclose(&mut self, lane: usize, bit: u64, float: StoredFloat) {
        if let (0, Some(halves)) = (bit % 16, self.enclosed.get_mut((bit / 32) as usize)) {
            halves[(bit / 16 % 2) as usize] |= 1 << lane;
            self.enclosures.insert(((bit / 16) as u32, lane as u8), float);
        }
    }

    /// The float with an enclosure that starts at `bit`, unless some of it has been overwritten.
    #[inline]
    pub fn float_at(&self, lane: usize, bit: u64) -> Option<StoredFloat> {
        if !bit.is_multiple_of(16) || self.enclosed.get((bit / 32) as usize)?[(bit / 16 % 2) as usize] >> lane & 1 == 0
        {
            return None;
        }
        let float = *self.enclosures.get(&((bit / 16) as u32, lane as u8))?;
        let Stored { value, poison } = self.read::<u64>(lane, bit, float.width);
        (!poison && value == Partial { bits: float.value.bits & !float.value.open, ..float.value }).then_some(float)
    }

    /// The bits, the marks and the tag of each word in the first lane.
    pub fn first_lane(&self) -> Vec<[u32; 3]> {
        (0..self.marked.len())
            .map(|word| [self.words[word][0], self.marks_of(word, 0), self.tag(0, word as u64 * 32)])
            .collect()
    }

    #[inline(always)]
    fn marks_of(&self, word: usize, lane: usize) -> u32 {
        if self.marked[word] >> lane & 1 == 1 { self.marks[word][lane] } else { 0 }
    }

    #[inline]
    pub fn read<W: Word>(&self, lane: usize, bit: u64, bits: u8) -> Stored<W> {
        let mut stored = Stored { value: Partial::exact(W::zero()), poison: false };
        for (word, shift, position, mask) in fragments(bit, bits) {
            let (value, marks) = (self.words[word][lane] & mask, self.marks_of(word, lane) & mask);
            stored.value.bits = stored.value.bits | W::of((value >> shift).into()) << position;
            stored.value.open = stored.value.open | W::of((marks >> shift).into()) << position;
            stored.poison |= value & marks != 0;
        }
        stored
    }

    /// `tag` is as in [`Memory::tags`].
    #[inline]
    pub fn write<W: Word>(&mut self, lane: usize, bit: u64, bits: u8, stored: Stored<W>, tag: u32) {
        let Partial { bits: value, open } = stored.value;
        let (value, marks) = if stored.poison { (!W::zero(), !W::zero()) } else { (value & !open, open) };
        for (word, shift, position, mask) in fragments(bit, bits) {
            let part = |whole: W| ((whole >> position).low() as u32) << shift;
            self.write_part(word, lane, mask, part(value), part(marks), tag);
        }
    }

    /// Writes the bits of one word that are in `mask`.
    #[inline(always)]
    pub fn write_part(&mut self, word: usize, lane: usize, mask: u32, value: u32, marks: u32, tag: u32) {
        let marks = self.marks_of(word, lane) & !mask | marks & mask;
        self.words[word][lane] = self.words[word][lane] & !mask | value & mask;
        if marks != 0 {
            self.marks[word][lane] = marks;
        }
        self.marked[word] = self.marked[word] & !(1 << lane) | u64::from(marks != 0) << lane;
        if let Some(tags) = self.tags.get_mut(word) {
            tags[lane] = tag;
        }
        self.drop_enclosures(word, mask, 1 << lane);
        self.written[word] |= 1 << lane;
    }

    /// The tag of the word that holds `bit`.
    #[inline(always)]
    pub fn tag(&self, lane: usize, bit: u64) -> u32 {
        self.tags.get((bit / 32) as usize).map_or(0, |tags| tags[lane])
    }

    /// Copies one byte of one lane with all that is known of it.
    #[inline(always)]
    pub fn copy_byte(&mut self, lane: usize, to: usize, from: usize) {
        let moved = |bits: u32| (bits >> (from % 4 * 8) & 0xff) << (to % 4 * 8);
        let (value, marks) = (moved(self.words[from / 4][lane]), moved(self.marks_of(from / 4, lane)));
        self.write_part(to / 4, lane, 0xff << (to % 4 * 8), value, marks, self.tag(lane, from as u64 * 8));
    }

    /// Copies one word in the lanes of `mask`.
    #[inline(always)]
    pub fn copy_word(&mut self, to: usize, from: usize, mask: u64) {
        let any_marked = self.marked[from] & mask != 0;
        for (plane, needed) in [(&mut self.words, true), (&mut self.marks, any_marked), (&mut self.tags, true)] {
            if let (Ok([to, from]), true) = (plane.get_disjoint_mut([to, from]), needed) {
                blend(to, mask, false, |lane, _| from[lane]);
            }
        }
        self.marked[to] = self.marked[to] & !mask | self.marked[from] & mask;
        self.written[to] |= mask;
        for half in 0..if self.enclosed.is_empty() || to == from { 0 } else { 2 } {
            let lanes = self.enclosed[from][half] & mask;
            self.enclosed[to][half] = self.enclosed[to][half] & !mask | lanes;
            for lane in super::lanes_of(lanes) {
                let float = self.enclosures.get(&((from * 2 + half) as u32, lane as u8)).copied();
                self.enclosures.extend(float.map(|float| (((to * 2 + half) as u32, lane as u8), float)));
            }
        }
    }
}

fn refill<T: Clone>(items: &mut Vec<T>, len: usize, item: T) {
    items.clear();
    items.resize(len, item);
}
