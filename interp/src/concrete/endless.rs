//! Shows that a loop never ends.
//!
//! Once a loop has gone round often, the bits that a round changes are made unspecified, and the run goes on. If it comes
//! back to the header in a state that the last one covers, and no branch on the way depended on an unspecified bit, every
//! later round does the same. That also settles a loop whose counter would take years to repeat.

use super::Halt;
use super::partial::Partial;
use super::run::Run;
use crate::primitive::Word;
use crate::program::{Loop, Slot, Ub};

/// The state of the first lane at a loop's header.
pub(super) struct Snapshot<W> {
    header: u32,
    /// What counts the turns, events and atomic accesses, any of which may be what ends the loop.
    effects: u64,
    /// Each with whether it is poison.
    phis: Vec<(Partial<W>, bool)>,
    /// For each word its bits, its marks and its tag.
    words: Vec<[u32; 3]>,
}

impl<W: Word, const L: usize> Run<'_, '_, W, L> {
    #[cold]
    pub fn widen(&mut self, found: &Loop, last: &mut Option<Snapshot<W>>) {
        let slots = || found.phis.range().map(|index| Slot(index as u32));
        let mut now = Snapshot {
            header: found.blocks.start,
            effects: self.progress.effects,
            phis: slots().map(|slot| (self.partial(slot, 0), self.marks[slot.index()].poison & 1 == 1)).collect(),
            words: self.memory.first_lane(),
        };
        if let Some(last) = last.as_ref().filter(|last| (last.header, last.effects) == (now.header, now.effects)) {
            let mut is_covered = true;
            for ((slot, (value, poison)), &(old, was_poison)) in slots().zip(&mut now.phis).zip(&last.phis) {
                *value = value.or(old);
                is_covered &= *poison == was_poison && (*poison || value.open == old.open);
                self.set_open(slot, 0, value.open);
            }
            for (word, (new, &[bits, marks, tag])) in now.words.iter_mut().zip(&last.words).enumerate() {
                let is_alike = (new[0] & new[1], new[2]) == (bits & marks, tag);
                let open = if is_alike { marks | new[1] | (new[0] ^ bits) } else { new[1] };
                is_covered &= is_alike && open == marks;
                if open != new[1] {
                    *new = [new[0] & (new[1] | !open), open, tag];
                    self.memory.write_part(word, 0, u32::MAX, new[0], open, tag);
                }
            }
            if is_covered {
                self.halt(1, if found.must_progress { Halt::Undefined(Ub::NoProgress) } else { Halt::Endless });
            }
        }
        *last = Some(now);
    }
}
