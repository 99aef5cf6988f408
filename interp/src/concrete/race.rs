//! Finds races: two accesses of different invocations to one place, of which one writes, that are not both atomic in a
//! scope that holds both, and that nothing [orders](super::order).
//!
//! Each place remembers in each lane a few earlier accesses of each kind: one from as far away as each scope. That is
//! exact where only barriers order accesses. Most accesses go to one address in all lanes, so one record serves many lanes.

use passproof_ir::AtomicOp;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lanes_of;
use super::order::{Neighbourhood, Order};
use crate::program::{Launch, Program, Storage, SyncScope};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Touch {
    Read,
    Write,
    AtomicRead,
    AtomicWrite(AtomicOp),
    /// Happens before the program starts, or after it ends.
    Initialize,
}

impl Touch {
    #[inline(always)]
    pub fn writes(self) -> bool {
        matches!(self, Touch::Write | Touch::AtomicWrite(_))
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, Touch::AtomicRead | Touch::AtomicWrite(_))
    }
}

#[derive(Clone, Copy)]
struct Earlier {
    lanes: u64,
    invocation: u32,
    time: u32,
    touch: Touch,
    scope: SyncScope,
}

/// The lanes in which an access ran into something.
#[derive(Clone, Copy, Default)]
pub(super) struct Conflicts {
    /// It races with a read, or with a write.
    pub read: u64,
    pub write: u64,
    /// The first and the last byte at which one of them races with a write, from the start of the access.
    pub written: [u32; 2],
    /// It is atomic, and another invocation's atomic access that one of them writes is not ordered with it.
    pub contended: u64,
    /// And what the place holds in the end depends on which came first.
    pub unordered: u64,
}

#[derive(Default)]
pub(super) struct Races<const L: usize> {
    pub order: Order<L>,
    /// For each place, one more than its index in `histories`; zero if it was never accessed.
    places: Vec<u32>,
    histories: Vec<(u32, SmallVec<[Earlier; 2]>)>,
    /// The bytes of one place.
    grain: u32,
    watching: bool,
    /// Whether atomic accesses may pass on what fences release.
    has_messages: bool,
    /// The places at which atomic accesses have met, in this run or in a rehearsal of it, each with its lanes.
    meetings: FxHashMap<u32, u64>,
    /// The lanes in which the last atomic read gave a value that depends on the order of invocations.
    pub contended: u64,
}

impl<const L: usize> Races<L> {
    /// After a rehearsal, `remember` keeps where atomic accesses met.
    pub fn reset(&mut self, program: &Program, launch: Launch, shared_bytes: u32, remember: bool) {
        (self.watching, self.contended) = (launch.all_invocations() > 1, 0);
        for (place, _) in self.histories.drain(..) {
            self.places[place as usize] = 0;
        }
        if !remember {
            self.meetings.clear();
        }
        if self.watching {
            self.grain = program.grain() as u32;
            self.places.resize(self.places.len().max((shared_bytes / self.grain) as usize), 0);
            self.has_messages = program.steps.iter().any(|step| matches!(step, crate::program::Step::Fence { .. }));
            self.order.reset(launch, program.frames(&launch) as usize);
        }
    }

    #[inline(always)]
    pub fn is_watching(&self) -> bool {
        self.watching
    }

    pub fn have_met(&self) -> bool {
        !self.meetings.is_empty()
    }

    /// Records an access that goes to the same bytes in all of `lanes`.
    pub fn touch(
        &mut self,
        near: Neighbourhood,
        bytes: std::ops::Range<u32>,
        lanes: u64,
        touch: Touch,
        scope: SyncScope,
        storage: Storage,
    ) -> Conflicts {
        let mut conflicts = Conflicts::default();
        let first = bytes.start / self.grain;
        for place in first..bytes.end.div_ceil(self.grain) {
            let Some(index) = self.places.get_mut(place as usize) else { break };
            if *index == 0 {
                self.histories.push((place, SmallVec::new()));
                *index = self.histories.len() as u32;
            }
            let raced = std::mem::take(&mut conflicts.write);
            let (history, order) = (&mut self.histories[*index as usize - 1].1, &self.order);
            // For each distance, the lanes that have kept an access of this kind.
            let mut kept = [0u64; SyncScope::Device as usize + 1];
            history.retain_mut(|earlier| {
    let shared = earlier.lanes & lanes;
    if shared == 0 { return true; }
    let distance = near.distance(earlier.invocation);
    // Each workgroup has memory of its own.
    let is_elsewhere = storage == Storage::Workgroup && distance > SyncScope::Workgroup;
    let is_alike = std::mem::discriminant(&earlier.touch) == std::mem::discriminant(&touch);
    let both_reach = distance <= scope.min(earlier.scope);
    let not_ordered = match () {
        _ if is_elsewhere || distance == SyncScope::Invocation => 0,
        _ if both_reach => shared & !order.is_before(earlier.invocation, distance, earlier.time, storage, shared),
        _ => shared,
    };
    if touch.writes() || earlier.touch.writes() {
        if touch.is_atomic() && earlier.touch.is_atomic() && both_reach {
            conflicts.contended |= not_ordered;
            if matches!((earlier.touch, touch), (Touch::AtomicWrite(a), Touch::AtomicWrite(b)) if !commute(a, b)) { conflicts.unordered |= not_ordered; }
        } else {
            *(if earlier.touch.writes() { &mut conflicts.write } else { &mut conflicts.read }) |= not_ordered;
        }
    }
    if is_alike || is_elsewhere {
        earlier.lanes &= !shared | not_ordered & !kept[distance as usize];
        kept[distance as usize] |= not_ordered;
    }
    earlier.lanes != 0
});
            if conflicts.write != 0 {
                let start = (place * self.grain).saturating_sub(bytes.start);
                conflicts.written = [if raced == 0 { start } else { conflicts.written[0] }, start + self.grain - 1];
            }
            conflicts.write |= raced;
            match history.last_mut() {
                Some(last)
                    if (last.invocation, last.time, last.touch, last.scope) == (near.own, order.time, touch, scope) =>
                {
                    last.lanes |= lanes
                }
                _ => history.push(Earlier { lanes, invocation: near.own, time: order.time, touch, scope }),
            }
        }
        if touch.is_atomic() {
            if conflicts.contended != 0 {
                *self.meetings.entry(first).or_default() |= conflicts.contended;
            }
            conflicts.contended = self.meetings.get(&first).map_or(0, |met| met & lanes);
            for lane in lanes_of(if self.has_messages { lanes } else { 0 }) {
                match touch {
                    Touch::AtomicRead => self.order.receive(first, lane, scope),
                    _ => self.order.send(first, lane, scope),
                }
            }
        }
        conflicts
    }
}

/// Whether two atomic operations leave the same value in either order. The rounding of float sums is their latitude.
fn commute(a: AtomicOp, b: AtomicOp) -> bool {
    use AtomicOp::*;
    let both = |family: &[AtomicOp]| family.contains(&a) && family.contains(&b);
    both(&[Add, Sub, Increment, Decrement])
        || both(&[FAdd, FSub])
        || a == b && matches!(a, And | Or | Xor | SMax | SMin | UMax | UMin | FMax | FMin | FMaximum | FMinimum)
}
