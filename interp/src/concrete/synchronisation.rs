//! What a run did to order memory for threads that it does not hold, such as those of its caller.

use rustc_hash::FxHashMap;

use crate::interface::PortId;
use crate::program::{Access, AccessKind, Fence, SyncScope};

/// How an access stands to those of other threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Atomicity {
    pub is_atomic: bool,
    /// Otherwise it is at most `unordered`.
    pub is_monotonic: bool,
    pub scope: SyncScope,
}

impl Atomicity {
    pub fn of(access: &Access) -> Atomicity {
        let is_monotonic = matches!(access.kind, AccessKind::Atomic(_));
        Atomicity { is_atomic: is_monotonic || access.kind == AccessKind::Unordered, is_monotonic, scope: access.scope }
    }

    /// Whether it takes part in all that `other` does.
    pub fn covers(self, other: Atomicity) -> bool {
        self.is_atomic && !other.is_atomic
            || self.is_atomic == other.is_atomic && self.is_monotonic >= other.is_monotonic && self.scope >= other.scope
    }
}

/// Of one lane.
#[derive(Clone, Debug, Default)]
pub struct Synchronisation {
    /// Each kind of fence, with how often it ran, and whether no shared access has followed the last.
    pub fences: Vec<(Fence, u32, bool)>,
    /// For each byte offset of a port, the weakest access that starts there, and the size of the longest.
    pub accesses: FxHashMap<(PortId, u64), (Atomicity, u64)>,
}

impl Synchronisation {
    /// Fences with no access between them count as one.
    pub(super) fn fence(&mut self, fence: Fence) {
        match self.fences.iter_mut().find(|(known, ..)| *known == fence) {
            Some((_, count, is_fresh)) => *count += u32::from(!std::mem::replace(is_fresh, true)),
            None => self.fences.push((fence, 1, true)),
        }
    }

    pub(super) fn access(&mut self, place: Option<(PortId, u64)>, size: u64, atomicity: Atomicity) {
        self.fences.iter_mut().for_each(|(_, _, is_fresh)| *is_fresh = false);
        if let Some(place) = place {
            let (weakest, longest) = self.accesses.entry(place).or_insert((atomicity, size));
            (*weakest, *longest) = (atomicity.min(*weakest), size.max(*longest));
        }
    }
}
