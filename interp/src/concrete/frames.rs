//! The registers of the invocations that are under way, one frame after another.

use super::enclosure::Enclosure;
use super::latitude::Number;
use super::partial::Partial;
use super::run::Marks;
use crate::primitive::Word;
use crate::program::Slot;

/// The enclosures of one register. One counts only in a lane that is among `lanes` and has open bits.
#[derive(Clone)]
pub(super) struct Enclosures<const L: usize> {
    pub lanes: u64,
    pub each: [Enclosure; L],
}

#[derive(Default)]
pub(super) struct Frames<W, const L: usize> {
    /// The registers in one frame.
    pub slots: usize,
    pub bits: Vec<[W; L]>,
    pub open: Vec<[W; L]>,
    pub marks: Vec<Marks>,
    /// Empty unless latitude is followed.
    pub enclosures: Vec<Enclosures<L>>,
}

impl<W: Word, const L: usize> Frames<W, L> {
    pub fn reset(&mut self, slots: usize, frames: usize, follows_latitude: bool) {
        let len = slots * frames;
        if self.bits.len() < len {
            self.bits.resize(len, [W::zero(); L]);
            self.open.resize(len, [W::zero(); L]);
        }
        self.slots = slots;
        self.marks.clear();
        self.marks.resize(len, Marks::default());
        self.enclosures.clear();
        if follows_latitude {
            self.enclosures.resize(len, Enclosures { lanes: 0, each: [Enclosure::default(); L] });
        }
    }

    pub fn at(&self, frame: u32, slot: Slot) -> usize {
        frame as usize * self.slots + slot.index()
    }

    /// `None` if it is poison.
    #[inline]
    pub fn get(&self, frame: u32, slot: Slot, lane: usize) -> Option<Number<W>> {
        let at = self.at(frame, slot);
        (self.marks[at].poison >> lane & 1 == 0)
            .then(|| read(&self.bits[at], &self.open[at], self.marks[at], self.enclosures.get(at), lane))
    }

    #[inline]
    pub fn put(&mut self, frame: u32, slot: Slot, lane: usize, value: Option<Number<W>>) {
        let at = self.at(frame, slot);
        self.marks[at].poison = self.marks[at].poison & !(1 << lane) | u64::from(value.is_none()) << lane;
        let number = value.unwrap_or(Partial::exact(W::zero()).into());
        self.bits[at][lane] = number.value.bits;
        write(
            &mut self.open[at],
            &mut self.marks[at],
            self.enclosures.get_mut(at),
            lane,
            number.value.open,
            number.enclosure,
        );
    }
}

#[inline(always)]
pub(super) fn read<W: Word, const L: usize>(
    bits: &[W; L],
    open: &[W; L],
    marks: Marks,
    enclosures: Option<&Enclosures<L>>,
    lane: usize,
) -> Number<W> {
    if marks.open >> lane & 1 == 0 {
        return Partial::exact(bits[lane]).into();
    }
    let enclosure = enclosures.filter(|it| it.lanes >> lane & 1 == 1).map(|it| it.each[lane]);
    Number { value: Partial { bits: bits[lane], open: open[lane] }, enclosure, is_constant: false }
}

/// Sets all of a register's lane but its bits and its poison.
#[inline(always)]
pub(super) fn write<W: Word, const L: usize>(
    row: &mut [W; L],
    marks: &mut Marks,
    enclosures: Option<&mut Enclosures<L>>,
    lane: usize,
    open: W,
    enclosure: Option<Enclosure>,
) {
    row[lane] = open;
    marks.open = marks.open & !(1 << lane) | u64::from(!open.is_zero()) << lane;
    if let Some(Enclosures { lanes, each }) = enclosures {
        *lanes = *lanes & !(1 << lane) | u64::from(enclosure.is_some()) << lane;
        each[lane] = enclosure.unwrap_or_default();
    }
}
