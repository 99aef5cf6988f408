//! Whether AFTER orders memory less than BEFORE does. A run holds few threads and one schedule, so most weakenings show in no value.

use passproof_interp::Pair;
use passproof_interp::concrete::{Atomicity, Synchronisation};
use passproof_interp::interface::{Interface, PortId};
use passproof_interp::program::{Fence, Program, Semantics, Step, SyncScope};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug)]
pub(super) enum Weakening {
    /// No fence of AFTER's orders as much as this one, or fewer of them do.
    Fence {
        fence: Fence,
        is_gone: bool,
    },
    Access {
        port: PortId,
        offset: u64,
        before: Atomicity,
        after: Atomicity,
    },
}

fn scope_text(scope: SyncScope) -> String {
    format!("{scope:?}").to_lowercase()
}

impl Weakening {
    pub fn between(before: &Synchronisation, after: &Synchronisation) -> Option<Weakening> {
        let count = |side: &Synchronisation, fence: Fence| {
            side.fences.iter().filter(|it| it.0.covers(fence)).map(|it| it.1).max().unwrap_or(0)
        };
        let all = |side: &Synchronisation, fence: Fence| {
            side.fences.iter().filter(|it| it.0.covers(fence)).map(|it| it.1).sum::<u32>()
        };
        let fences = before.fences.iter().filter(|&&(fence, ..)| all(after, fence) < count(before, fence));
        let fences = fences.map(|&(fence, ..)| Weakening::Fence { fence, is_gone: all(after, fence) == 0 });
        let accesses = after.accesses.iter().filter_map(|(&(port, offset), &(after, _))| {
            let &(old, _) = before.accesses.get(&(port, offset)).filter(|(old, _)| !after.covers(*old))?;
            // AFTER may have split a longer access that was as weak.
            let was_as_weak = before.accesses.iter().any(|(&(other, start), &(weakest, size))| {
                other == port && (start..start + size).contains(&offset) && after.covers(weakest)
            });
            (!was_as_weak).then_some(Weakening::Access { port, offset, before: old, after })
        });
        accesses.chain(fences).max_by_key(|weakening| weakening.is_certain())
    }

    /// Fences may be merged, so that fewer run is no fault in itself.
    pub fn is_certain(self) -> bool {
        !matches!(self, Weakening::Fence { is_gone: false, .. })
    }

    /// What is ordered, how it is before, and how it is after.
    pub fn parts(self, interface: Option<&Interface>) -> [String; 3] {
        match self {
            Weakening::Fence { fence, is_gone } => {
                let direction = if fence.semantics.contains(Semantics::ACQUIRE) { "acquires" } else { "releases" };
                let strength =
                    if fence.semantics.contains(Semantics::SEQUENTIAL) { ", sequentially consistent" } else { "" };
                let after = if is_gone { "has nothing that orders as much" } else { "does so less often" };
                [
                    "the ordering of memory".to_owned(),
                    format!("{direction} at {} scope{strength}", scope_text(fence.scope)),
                    after.to_owned(),
                ]
            }
            Weakening::Access { port, offset, before, after } => {
                let text = |it: Atomicity| match (it.is_atomic, it.is_monotonic) {
                    (false, _) if it.scope == SyncScope::System => "is plain".to_owned(),
                    (false, _) => format!("is plain, and coherent at {} scope", scope_text(it.scope)),
                    (true, false) => "is unordered".to_owned(),
                    (true, true) => format!("is atomic at {} scope", scope_text(it.scope)),
                };
                let place = interface
                    .map_or("shared memory".to_owned(), |interface| format!("{}, byte {offset}", interface[port].key));
                [format!("an access to {place}"), text(before), text(after)]
            }
        }
    }

    pub fn text(self, interface: Option<&Interface>) -> String {
        let [place, before, after] = self.parts(interface);
        format!("{place}: BEFORE {before}, and AFTER {after}")
    }
}

/// Whether the programs differ in their fences or in the kinds of their accesses, so that runs should record those.
pub(super) fn may_weaken(pair: &Pair) -> bool {
    let census = |program: &Program| {
        let mut counts = FxHashMap::<Result<Fence, Atomicity>, u32>::default();
        let fences = program
            .steps
            .iter()
            .filter_map(|step| if let Step::Fence { fence, .. } = *step { Some(Ok(fence)) } else { None });
        fences.for_each(|fence| *counts.entry(fence).or_default() += 1);
        // The number of accesses with the narrowest scope says nothing, since most are to private memory.
        let narrowest = program.accesses.iter().map(|access| access.scope).min();
        let counts_too = |it: Atomicity| it.is_atomic || Some(it.scope) != narrowest;
        let mut last = None;
        for access in
            program.accesses.iter().map(Atomicity::of).filter(|&it| counts_too(it) || last.replace(it) != Some(it))
        {
            *counts.entry(Err(access)).or_default() += u32::from(counts_too(access));
        }
        counts
    };
    let [before, after] = [&pair.before, &pair.after].map(census);
    before.iter().any(|(kind, count)| after.get(kind).is_none_or(|other| other < count))
        || after.keys().any(|kind| !before.contains_key(kind))
}
