//! Finds races from the accesses between barriers.
//!
//! Invocations take turns, so each place in shared memory only has to remember what the current turn did, what other
//! turns did since the last barrier, and what earlier workgroups did. Each of those is a mask of lanes.

use passproof_ir::AtomicOp;

use crate::program::{Program, Scope};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Touch {
    Read,
    Write,
    AtomicRead,
    AtomicWrite(AtomicOp),
    /// Happens before the program starts.
    Initialize,
}

impl Touch {
    #[inline(always)]
    pub fn writes(self) -> bool {
        matches!(self, Touch::Write | Touch::AtomicWrite(_))
    }
}

/// The lanes that touched a place, by kind.
#[derive(Clone, Copy, Debug, Default)]
struct Touches {
    read: u64,
    written: u64,
    atomic_read: u64,
    atomic_written: u64,
}

impl Touches {
    fn absorb(&mut self, other: Touches) {
        self.read |= other.read;
        self.written |= other.written;
        self.atomic_read |= other.atomic_read;
        self.atomic_written |= other.atomic_written;
    }
}

/// Three counters that only grow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Clock {
    pub turn: u32,
    /// Counts barriers.
    pub phase: u32,
    pub group: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct History {
    last: Clock,
    this_turn: Touches,
    /// What nothing orders before the current turn.
    concurrent: Touches,
    this_group: Touches,
    earlier_groups: Touches,
    /// The last atomic operation that wrote here.
    op: Option<AtomicOp>,
}

#[derive(Default)]
pub(super) struct Races {
    places: Vec<History>,
    /// The bytes that one history covers.
    grain: u64,
    watching: bool,
    /// Whether a race counts only if both of its accesses write.
    writes_only: bool,
    pub clock: Clock,
    /// The lanes in which the last atomic write left a value that depends on the order of invocations.
    unordered: u64,
}

/// The bytes that the search for races in `program` takes, on any number of lanes.
pub(crate) fn history_bytes(program: &Program) -> u64 {
    let shared = program.objects.iter().filter(|object| !matches!(object.scope, Scope::Local | Scope::Invocation));
    let places = || shared.map(|object| object.size).sum::<u64>() / program.grain();
    if program.workgroup.is_some() { places() * size_of::<History>() as u64 } else { 0 }
}

impl Races {
    pub fn reset(&mut self, program: &Program, shared_bytes: u32, watching: bool, writes_only: bool) {
        (self.watching, self.writes_only, self.clock, self.unordered) = (watching, writes_only, Clock::default(), 0);
        self.places.clear();
        if watching {
            self.grain = program.grain();
            self.places.resize((u64::from(shared_bytes) / self.grain) as usize, History::default());
        }
    }

    #[inline(always)]
    pub fn is_watching(&self) -> bool {
        self.watching
    }

    pub fn take_unordered(&mut self) -> u64 {
        std::mem::take(&mut self.unordered)
    }

    /// Records an access by `lanes`, and returns those in which it races.
    pub fn touch(&mut self, address: u32, size: u64, touch: Touch, lanes: u64, scope: Scope) -> u64 {
        let range = (u64::from(address) / self.grain) as usize..((u64::from(address) + size) / self.grain) as usize;
        let mut racing = 0;
        for history in self.places.get_mut(range).unwrap_or_default() {
            history.catch_up(self.clock, scope);
            let (others, own) = (history.concurrent, &mut history.this_turn);
            let read_by_others = if self.writes_only { 0 } else { others.read };
            match touch {
                Touch::Initialize => {}
                Touch::Read => {
                    own.read |= lanes;
                    racing |= if self.writes_only { 0 } else { others.written | others.atomic_written };
                }
                Touch::AtomicRead => {
                    own.atomic_read |= lanes;
                    racing |= others.written;
                }
                Touch::Write => {
                    own.written |= lanes;
                    racing |= read_by_others | others.written | others.atomic_read | others.atomic_written;
                }
                Touch::AtomicWrite(op) => {
                    own.atomic_written |= lanes;
                    racing |= read_by_others | others.written;
                    if history.op.replace(op).is_none_or(|last| !commute(last, op)) {
                        self.unordered |= others.atomic_written & lanes;
                    }
                }
            }
        }
        racing & lanes
    }
}

impl History {
    #[inline]
    fn catch_up(&mut self, now: Clock, scope: Scope) {
        if self.last.turn == now.turn {
            return;
        }
        let finished = std::mem::take(&mut self.this_turn);
        self.concurrent.absorb(finished);
        self.this_group.absorb(finished);
        if self.last.group != now.group {
            let finished = std::mem::take(&mut self.this_group);
            // Each workgroup has memory of its own, and nothing orders it against another.
            if scope != Scope::Workgroup {
                self.earlier_groups.absorb(finished);
            }
        }
        if self.last.phase != now.phase {
            self.concurrent = self.earlier_groups;
        }
        self.last = now;
    }
}

/// Whether two atomic operations leave the same value in either order.
fn commute(a: AtomicOp, b: AtomicOp) -> bool {
    use AtomicOp::*;
    let adds = |op| matches!(op, Add | Sub | Increment | Decrement);
    adds(a) && adds(b) || a == b && matches!(a, And | Or | Xor | SMax | SMin | UMax | UMin)
}
