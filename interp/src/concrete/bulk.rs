//! `memcpy`, `memmove` and `memset`.

use super::access::{Addresses, Extent, Oddities};
use super::lanes_of;
use super::memory::Stored;
use super::partial::Partial;
use super::race::Touch;
use super::run::{Run, mask_of};
use crate::primitive::Word;
use crate::program::{Bulk, Scalar, SyncScope, Ub};

impl<W: Word, const L: usize> Run<'_, '_, W, L> {
    /// Takes the lanes length by length.
    pub fn bulk(&mut self, bulk: &Bulk) {
        self.require_definite(self.marks[bulk.len.index()], Ub::PoisonAddress);
        let (active, mut left) = (self.mask, self.mask);
        while left != 0 {
            let lens = &self.bits[bulk.len.index()];
            let len = lens[left.trailing_zeros() as usize];
            self.mask = left & mask_of::<L>(|lane| lens[lane] == len);
            left &= !self.mask;
            if !len.is_zero() {
                self.bulk_of(bulk, u64::try_from(len.widen()).unwrap_or(u64::MAX));
            }
        }
        self.mask = active & self.progress.live;
    }

    fn bulk_of(&mut self, bulk: &Bulk, size: u64) {
        let extent = |Scalar { bits, object }, align, touch, tags| Extent {
            object: object.unwrap_or(bits),
            offset: bits,
            size,
            align,
            touch,
            scope: SyncScope::System,
            is_monotonic: false,
            tags,
            stored: None,
        };
        let (targets, _) = self.locate(extent(bulk.target, bulk.target_align, Touch::Write, bulk.target_tags));
        if bulk.source.object.is_none() {
            return self.fill(&targets, size, bulk.source);
        }
        let (sources, Oddities { dead, .. }) =
            self.locate(extent(bulk.source, bulk.source_align, Touch::Read, bulk.source_tags));

        if !bulk.may_overlap {
            self.fault(
                mask_of::<L>(|lane| (1..size).contains(&targets.of(lane).abs_diff(sources.of(lane)).into())),
                Ub::Overlap,
            );
        }
        // Copying away from the target keeps overlapping ranges whole.
        let in_order = |to: usize, from: usize, count: usize| {
            (0..count)
                .map(move |index| if to > from { count - 1 - index } else { index })
                .map(move |index| (to + index, from + index))
        };
        match (&targets, &sources) {
            _ if self.mask == 0 => {}
            (&Addresses::Same(to), &Addresses::Same(from)) if (u64::from(to | from) | size).is_multiple_of(4) => {
                in_order(to as usize / 4, from as usize / 4, size as usize / 4)
                    .for_each(|(to, from)| self.memory.copy_word(to, from, self.mask));
            }
            _ => lanes_of(self.mask).for_each(|lane| {
                let (to, from, size) = (targets.of(lane) as usize, sources.of(lane) as usize, size as usize);
                if (to | from | size).is_multiple_of(4) {
                    in_order(to / 4, from / 4, size / 4)
                        .for_each(|(to, from)| self.memory.copy_word(to, from, 1 << lane));
                } else {
                    in_order(to, from, size).for_each(|(to, from)| self.memory.copy_byte(lane, to, from));
                }
            }),
        }
        // As for a load, a local object holds poison outside its lifetime.
        self.fill_lanes(&targets, size, dead & self.mask, |_, _| Stored {
            value: Partial::exact(W::zero()),
            poison: true,
        });
    }

    fn fill(&mut self, targets: &Addresses<L>, size: u64, byte: Scalar) {
        let marks = self.marks[byte.bits.index()];
        let mut by_lane = self.mask;
        if let &Addresses::Same(start) = targets
            && self.mask != 0
            && (u64::from(start) | size).is_multiple_of(4)
        {
            // Inactive lanes may hold anything.
            let row = self.bits[byte.bits.index()].map(|byte| u64::from(byte.low() as u8) * 0x0101_0101);
            for offset in (0..size).step_by(4) {
                self.memory.write_row((u64::from(start) + offset) * 8, 32, &row, self.mask, false);
            }
            by_lane &= marks.poison | marks.open;
        }
        self.fill_lanes(targets, size, by_lane, |run, lane| Stored {
            value: run.partial(byte.bits, lane),
            poison: marks.poison >> lane & 1 == 1,
        });
    }

    fn fill_lanes(&mut self, targets: &Addresses<L>, size: u64, lanes: u64, byte: impl Fn(&Self, usize) -> Stored<W>) {
        for lane in lanes_of(lanes) {
            let (start, byte) = (u64::from(targets.of(lane)), byte(self, lane));
            (start..start + size).for_each(|address| self.memory.write(lane, address * 8, 8, byte, 0));
        }
    }
}
