//! Holds accesses to their promises about aliasing: `noalias`, alias scopes, TBAA and `!invariant.load`.

use rustc_hash::FxHashMap;

use crate::program::Tags;

/// The tags of the accesses so far to one place in one lane.
#[derive(Clone, Copy, Default)]
struct Seen {
    invocation: u32,
    read: u64,
    written: u64,
}

#[derive(Default)]
pub(super) struct Aliases {
    /// By the number of a place, and the lane.
    places: FxHashMap<(u32, u8), Seen>,
    /// The bytes of one place.
    grain: u32,
}

impl Aliases {
    pub fn reset(&mut self, grain: u64) {
        self.places.clear();
        self.grain = grain as u32;
    }

    /// Records an access, and tells whether it breaks a promise.
    pub fn touch(
        &mut self,
        bytes: std::ops::Range<u32>,
        lane: usize,
        invocation: u32,
        tags: Tags,
        writes: bool,
    ) -> bool {
        (bytes.start / self.grain..bytes.end.div_ceil(self.grain)).fold(false, |broken, place| {
            let seen = self.places.entry((place, lane as u8)).or_default();
            if seen.invocation != invocation {
                *seen = Seen { invocation, ..Seen::default() };
            }
            let met = if writes { seen.read | seen.written } else { seen.written };
            *(if writes { &mut seen.written } else { &mut seen.read }) |= tags.carries;
            broken || met & tags.excludes != 0
        })
    }

    pub fn forget_tags(&mut self, tags: u64, lanes: u64) {
        self.places.retain(|&(_, lane), seen| {
            if lanes >> lane & 1 == 1 {
                (seen.read, seen.written) = (seen.read & !tags, seen.written & !tags);
            }
            seen.read | seen.written != 0
        });
    }

    /// A new object begins in these bytes.
    pub fn forget_bytes(&mut self, bytes: std::ops::Range<u32>, lanes: u64) {
        for lane in super::lanes_of(if self.places.is_empty() { 0 } else { lanes }) {
            for place in bytes.start / self.grain..bytes.end.div_ceil(self.grain) {
                self.places.remove(&(place, lane as u8));
            }
        }
    }
}
