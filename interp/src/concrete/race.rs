//! Finds races: two accesses of different invocations to one place, of which one writes, that are not both atomic in a
//! scope that holds both, and that nothing [orders](super::order).
//!
//! Each place remembers in each lane a few earlier accesses of each kind: one from as far away as each scope. That is
//! exact where only barriers order accesses.

use passproof_ir::AtomicOp;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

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
    invocation: u32,
    time: u32,
    touch: Touch,
    scope: SyncScope,
}

/// What an access ran into.
#[derive(Clone, Copy, Default)]
pub(super) struct Conflicts {
    /// It races with a read, or with a write.
    pub read: bool,
    pub write: bool,
    /// It is atomic, and another invocation's atomic access that one of them writes is not ordered with it.
    pub contended: bool,
    /// And what the place holds in the end depends on which came first.
    pub unordered: bool,
}

#[derive(Default)]
pub(super) struct Races<const L: usize> {
    pub order: Order<L>,
    /// For each place and lane, one more than its index in `histories`; zero if it was never accessed.
    places: Vec<[u32; L]>,
    histories: Vec<(u32, SmallVec<[Earlier; 2]>)>,
    /// The bytes of one place.
    grain: u32,
    watching: bool,
    /// Whether atomic accesses may pass on what fences release.
    has_messages: bool,
    /// The places and lanes at which atomic accesses have met, in this run or in a rehearsal of it.
    meetings: FxHashSet<(u32, u8)>,
    /// The lanes in which the last atomic read gave a value that depends on the order of invocations.
    pub contended: u64,
}

impl<const L: usize> Races<L> {
    /// After a rehearsal, `remember` keeps where atomic accesses met.
    pub fn reset(&mut self, program: &Program, launch: Launch, shared_bytes: u32, remember: bool) {
        (self.watching, self.contended) = (launch.all_invocations() > 1, 0);
        for (place, _) in self.histories.drain(..) {
            self.places[place as usize] = [0; L];
        }
        if !remember {
            self.meetings.clear();
        }
        if self.watching {
            self.grain = program.grain() as u32;
            self.places.resize(self.places.len().max((shared_bytes / self.grain) as usize), [0; L]);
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

    /// Records an access in one lane.
    pub fn touch(
        &mut self,
        near: Neighbourhood,
        bytes: std::ops::Range<u32>,
        lane: usize,
        touch: Touch,
        scope: SyncScope,
        storage: Storage,
    ) -> Conflicts {
        let mut conflicts = Conflicts::default();
        let first = bytes.start / self.grain;
        for place in first..bytes.end.div_ceil(self.grain) {
            let Some(index) = self.places.get_mut(place as usize).map(|lanes| &mut lanes[lane]) else { break };
            if *index == 0 {
                self.histories.push((place, SmallVec::new()));
                *index = self.histories.len() as u32;
            }
            let (history, order) = (&mut self.histories[*index as usize - 1].1, &self.order);
            let mut kept = 0u8;
            history.retain(|earlier| {
                let distance = near.distance(earlier.invocation);
                // Each workgroup has memory of its own.
                if storage == Storage::Workgroup && distance > SyncScope::Workgroup {
                    return false;
                }
                let is_alike = std::mem::discriminant(&earlier.touch) == std::mem::discriminant(&touch);
                let both_reach = distance <= scope.min(earlier.scope);
                let is_ordered = distance == SyncScope::Invocation
                    || both_reach && order.is_before(earlier.invocation, distance, earlier.time, storage, lane);
                if !is_ordered && (touch.writes() || earlier.touch.writes()) {
                    if touch.is_atomic() && earlier.touch.is_atomic() && both_reach {
                        conflicts.contended = true;
                        conflicts.unordered |= matches!((earlier.touch, touch), (Touch::AtomicWrite(a), Touch::AtomicWrite(b)) if !commute(a, b));
                    } else {
                        *(if earlier.touch.writes() { &mut conflicts.write } else { &mut conflicts.read }) = true;
                    }
                }
                let is_first_there = is_alike && kept >> distance as u8 & 1 == 0;
                kept |= u8::from(is_alike && !is_ordered) << distance as u8;
                !is_alike || !is_ordered && is_first_there
            });
            history.push(Earlier { invocation: near.own, time: order.time, touch, scope });
        }
        if touch.is_atomic() {
            if conflicts.contended {
                self.meetings.insert((first, lane as u8));
            }
            conflicts.contended = self.meetings.contains(&(first, lane as u8));
            match touch {
                _ if !self.has_messages => {}
                Touch::AtomicRead => self.order.receive(first, lane, scope),
                _ => self.order.send(first, lane, scope),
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
