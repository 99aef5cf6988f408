//! Happens-before: which accesses of other invocations are ordered before the current one.
//!
//! An access is ordered before another invocation's if a release follows it, a barrier or an atomic access passes that
//! on, and an acquire takes it in. Barriers are common and involve everyone, so they are a few timestamps for each
//! invocation. What atomics pass on is rare, and is kept as lists.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::run::{blend, mask_of};
use crate::program::{Fence, Launch, Semantics, Storage, SyncScope};

/// The scopes of barriers, in the order of the arrays below.
const LEVELS: [SyncScope; 2] = [SyncScope::Subgroup, SyncScope::Workgroup];

/// The accesses that the invocations from `first` to `last` made up to `time`.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Known {
    first: u32,
    last: u32,
    time: u32,
    storage: Storage,
    /// How far it has come, which the scope of an acquire must reach.
    distance: SyncScope,
}

type Knowledge = SmallVec<[Known; 2]>;
type Messages = SmallVec<[(u32, Known); 2]>;

fn learn(knowledge: &mut Knowledge, new: Known) {
    let covers = |a: &Known, b: &Known| {
        a.storage == b.storage && a.first <= b.first && b.last <= a.last && a.time >= b.time && a.distance <= b.distance
    };
    if !knowledge.iter().any(|old| covers(old, &new)) {
        knowledge.retain(|old| !covers(&new, old));
        knowledge.push(new);
    }
}

/// Times in each lane. The first index is a kind of storage, and the one before it a level.
#[derive(Clone)]
struct Clocks<const L: usize> {
    /// Its last release, and the scope of that.
    released: [[(u32, SyncScope); L]; 3],
    /// Its last release before a barrier.
    published: [[[u32; L]; 3]; 2],
    /// Its last barrier, and its last barrier before an acquire.
    met: [[u32; L]; 2],
    acquired: [[[u32; L]; 3]; 2],
}

impl<const L: usize> Clocks<L> {
    const ZERO: Self = Clocks {
        released: [[(0, SyncScope::Invocation); L]; 3],
        published: [[[0; L]; 3]; 2],
        met: [[0; L]; 2],
        acquired: [[[0; L]; 3]; 2],
    };
}

#[derive(Default)]
pub(super) struct Order<const L: usize> {
    launch: Launch,
    /// Grows at each fence and barrier.
    pub time: u32,
    /// The running invocation, by its number in the dispatch.
    pub invocation: u32,
    /// For each frame.
    clocks: Vec<Clocks<L>>,
    /// By invocation and lane: what atomics have told it, and what of that it has acquired.
    heard: FxHashMap<(u32, u8), [Knowledge; 2]>,
    /// By place and lane: what an atomic write has released, each with its writer and its scope.
    messages: FxHashMap<(u32, u8), Messages>,
}

impl<const L: usize> Order<L> {
    pub fn reset(&mut self, launch: Launch, frames: usize) {
        (self.launch, self.time) = (launch, 1);
        self.clocks.resize(frames, Clocks::ZERO);
        self.heard.clear();
        self.messages.clear();
    }

    pub fn start(&mut self, invocation: u32) {
        self.invocation = invocation;
        *self.clocks_mut(invocation) = Clocks::ZERO;
    }

    fn clocks(&self, invocation: u32) -> &Clocks<L> {
        &self.clocks[invocation as usize % self.clocks.len()]
    }

    fn clocks_mut(&mut self, invocation: u32) -> &mut Clocks<L> {
        let frame = invocation as usize % self.clocks.len();
        &mut self.clocks[frame]
    }

    /// The first and the last invocation in the running one's subgroup or workgroup.
    fn around(&self, scope: SyncScope) -> (u32, u32) {
        let (size, own) = (self.launch.invocations(), self.invocation);
        let (group, last) = (own - own % size, own - own % size + size - 1);
        let first = group + own % size / self.launch.subgroup * self.launch.subgroup;
        if scope == SyncScope::Subgroup { (first, last.min(first + self.launch.subgroup - 1)) } else { (group, last) }
    }

    /// Where the running invocation is, for many questions about others.
    pub fn neighbourhood(&self) -> Neighbourhood {
        Neighbourhood { own: self.invocation, ranges: LEVELS.map(|scope| self.around(scope)) }
    }

    /// Those of `lanes` in which what `other`, at this `distance`, did at `time` is ordered before what the running
    /// invocation does now.
    pub fn is_before(&self, other: u32, distance: SyncScope, time: u32, storage: Storage, lanes: u64) -> u64 {
        let (own, theirs, kind) = (self.clocks(self.invocation), self.clocks(other), storage as usize);
        let mut ordered = 0;
        for level in (0..LEVELS.len()).filter(|&level| distance <= LEVELS[level]) {
            ordered |=
                mask_of::<L>(|lane| time <= own.acquired[level][kind][lane].min(theirs.published[level][kind][lane]));
            if lanes & !ordered == 0 {
                return lanes;
            }
        }
        let is_told = |known: &Known| {
            known.storage == storage && (known.first..=known.last).contains(&other) && time <= known.time
        };
        for lane in super::lanes_of(if self.heard.is_empty() { 0 } else { lanes & !ordered }) {
            let heard = self.heard.get(&(self.invocation, lane as u8));
            ordered |= u64::from(heard.is_some_and(|[_, acquired]| acquired.iter().any(is_told))) << lane;
        }
        ordered & lanes
    }

    pub fn fence(&mut self, Fence { scope, semantics }: Fence, lanes: u64) {
        let (time, own) = (self.time, self.invocation);
        for storage in Storage::ALL.into_iter().filter(|storage| semantics.contains(storage.semantics())) {
            let (clocks, kind) = (self.clocks_mut(own), storage as usize);
            if semantics.contains(Semantics::RELEASE) && scope > SyncScope::Invocation {
                // A narrower release soon after a wider one takes nothing away.
                blend(&mut clocks.released[kind], lanes, false, |_, (_, earlier)| (time, scope.max(earlier)));
            }
            if !semantics.contains(Semantics::ACQUIRE) {
                continue;
            }
            for level in (0..2).filter(|&level| LEVELS[level] <= scope) {
                let met = clocks.met[level];
                blend(&mut clocks.acquired[level][kind], lanes, false, |lane, _| met[lane]);
            }
            for lane in super::lanes_of(if self.heard.is_empty() { 0 } else { lanes }) {
                let Some([told, acquired]) = self.heard.get_mut(&(own, lane as u8)) else { continue };
                let reached = told.iter().filter(|known| known.storage == storage && known.distance <= scope);
                reached.for_each(|&known| learn(acquired, known));
            }
        }
        self.time += 1;
    }

    /// The invocations of one subgroup or workgroup meet, each in some lanes.
    pub fn barrier(&mut self, scope: SyncScope, members: &[(u32, u64)]) {
        let (level, time) = (usize::from(scope >= SyncScope::Workgroup), self.time);
        for &(invocation, lanes) in members {
            let Clocks { released, published, met, .. } = self.clocks_mut(invocation);
            for (published, released) in published[level].iter_mut().zip(released) {
                blend(
                    published,
                    lanes,
                    false,
                    |lane, old| if released[lane].1 >= scope { released[lane].0 } else { old },
                );
            }
            blend(&mut met[level], lanes, false, |_, _| time);
        }
        for lane in 0..if self.heard.is_empty() { 0 } else { L as u8 } {
            let (present, mut all) = (members.iter().filter(|(_, lanes)| lanes >> lane & 1 == 1), Knowledge::new());
            let acquired = present
                .clone()
                .filter_map(|&(invocation, _)| self.heard.get(&(invocation, lane)))
                .flat_map(|it| &it[1]);
            acquired.for_each(|&known| learn(&mut all, Known { distance: scope, ..known }));
            for &(invocation, _) in present.filter(|_| !all.is_empty()) {
                all.iter().for_each(|&known| learn(&mut self.heard.entry((invocation, lane)).or_default()[0], known));
            }
        }
        self.time += 1;
    }

    /// An atomic write passes on what its invocation has released.
    pub fn send(&mut self, place: u32, lane: usize, scope: SyncScope) {
        let (own, mut sent) = (self.invocation, Knowledge::new());
        for storage in Storage::ALL {
            let (clocks, kind) = (self.clocks(own), storage as usize);
            let (time @ 1.., released_to) = clocks.released[kind][lane] else { continue };
            let distance = released_to.min(scope);
            sent.push(Known { first: own, last: own, time, storage, distance });
            for (level, (first, last)) in LEVELS.map(|scope| self.around(scope)).into_iter().enumerate() {
                let time = clocks.acquired[level][kind][lane];
                sent.extend((time > 0).then_some(Known { first, last, time, storage, distance }));
            }
            let acquired = self.heard.get(&(own, lane as u8)).into_iter().flat_map(|it| &it[1]);
            sent.extend(acquired.filter(|known| known.storage == storage).map(|&known| Known { distance, ..known }));
        }
        if !sent.is_empty() {
            let messages = self.messages.entry((place, lane as u8)).or_default();
            messages.retain(|(writer, _)| *writer != own);
            // What it heard here is here still.
            sent.retain(|new| {
                !messages
                    .iter()
                    .any(|(_, old)| Known { distance: new.distance, ..*old } == *new && old.distance >= new.distance)
            });
            messages.extend(sent.into_iter().map(|known| (own, known)));
        }
    }

    /// An atomic read hears what was released at its place, as far as the scopes of both reach.
    pub fn receive(&mut self, place: u32, lane: usize, scope: SyncScope) {
        let near = self.neighbourhood();
        for &(writer, known) in self.messages.get(&(place, lane as u8)).into_iter().flatten() {
            let distance = near.distance(writer);
            if distance <= scope.min(known.distance) {
                learn(&mut self.heard.entry((near.own, lane as u8)).or_default()[0], Known { distance, ..known });
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Neighbourhood {
    pub own: u32,
    ranges: [(u32, u32); 2],
}

impl Neighbourhood {
    /// The least scope that holds both invocations.
    #[inline]
    pub fn distance(&self, other: u32) -> SyncScope {
        match self.ranges.map(|(first, last)| (first..=last).contains(&other)) {
            _ if other == self.own => SyncScope::Invocation,
            [true, _] => SyncScope::Subgroup,
            [_, true] => SyncScope::Workgroup,
            _ => SyncScope::Device,
        }
    }
}
