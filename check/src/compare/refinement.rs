//! Where the outcome of AFTER is not one that the outcome of BEFORE allows.

use passproof_interp::Pair;
use passproof_interp::concrete::{Datum, Halt, Happening, Inputs, Outcome, Stop, Values, lanes_of};
use passproof_interp::interface::{Key, PortId};
use passproof_interp::program::{Event, Program};

use super::{Observe, Reason};

/// How one lane parts.
#[derive(Clone, Copy, Debug)]
pub(super) enum Parting {
    Halted(Stop),
    /// A leaf of the interface.
    Leaf {
        leaf: usize,
        before: Datum,
        after: Datum,
    },
    /// The events at one place of the two traces, each as an index into its own, are not the same.
    Events {
        before: Option<usize>,
        after: Option<usize>,
        required: bool,
    },
}

impl Parting {
    /// Why it shows nothing, if it does not show a difference.
    pub fn doubt(self) -> Option<Reason> {
        match self {
            Parting::Halted(Stop { halt: Halt::Undefined(_), .. })
            | Parting::Leaf { .. }
            | Parting::Events { required: true, .. } => None,
            Parting::Halted(Stop { halt, .. }) => Some(Reason::AfterUnfinished(halt)),
            Parting::Events { required: false, .. } => Some(Reason::ChangedTrace),
        }
    }
}

pub(super) struct Outcomes<'a> {
    pub pair: &'a Pair,
    pub inputs: &'a Inputs,
    pub before: &'a Outcome,
    pub after: &'a Outcome,
    pub observe: Observe,
}

impl Outcomes<'_> {
    /// Reports the first parting of each lane in which BEFORE finished, and returns the lanes that were compared.
    pub fn partings(&self, mut report: impl FnMut(usize, Parting)) -> u64 {
        let mut open = self.before.finished & self.after.finished;
        let mut compared = open;
        for lane in lanes_of(self.before.finished & !open) {
            // A run that follows latitude gives up where control depends on it.
            let stop = self.after.stops[lane]
                .filter(|stop| stop.halt != Halt::Unspecified && self.observe == Observe::Everything);
            if let Some(stop) = stop {
                report(lane, Parting::Halted(stop));
                compared |= 1 << lane;
            }
        }
        if !self.pair.before.opaques.is_empty() || !self.pair.after.opaques.is_empty() {
            for lane in lanes_of(open) {
                // What follows a changed optional event may rest on its made-up results, so that is looked for first.
                if let Some(parting) = self.events(lane, false).or_else(|| self.events(lane, true)) {
                    report(lane, parting);
                    open &= !(1 << lane);
                }
            }
        }
        if self.observe == Observe::Everything {
            self.leaves(open, report);
        }
        compared
    }

    fn leaves(&self, mut open: u64, mut report: impl FnMut(usize, Parting)) {
        let (mut before, mut after) = (self.before.changed.iter().peekable(), self.after.changed.iter().peekable());
        while let Some(&leaf) = before.peek().into_iter().chain(after.peek()).copied().min() {
            let old = if before.next_if_eq(&&leaf).is_some() { &self.before.values } else { &self.inputs.values };
            let new = if after.next_if_eq(&&leaf).is_some() { &self.after.values } else { &self.inputs.values };
            let leaf = leaf as usize;
            for lane in lanes_of(open & unequal(old, new, leaf)) {
                let (before, after) = (old.get(leaf, lane), new.get(leaf, lane));
                if !before.allows(after) && !self.is_dropped(leaf, lane) {
                    report(lane, Parting::Leaf { leaf, before, after });
                    open &= !(1 << lane);
                }
            }
        }
    }

    /// Whether the leaf is a result or output of an invocation that was discarded.
    fn is_dropped(&self, leaf: usize, lane: usize) -> bool {
        let interface = &self.pair.interface;
        let Some(flag) = interface.find(&Key::Discarded) else { return false };
        let is_output =
            port_of(self.pair, leaf).is_some_and(|port| matches!(interface[port].key, Key::Result | Key::Output(_)));
        is_output && self.before.values.get(interface[flag].leaves.start as usize, lane) != Datum::of(0)
    }

    /// The first parting among the events that the language requires, or among the others.
    fn events(&self, lane: usize, required: bool) -> Option<Parting> {
        let Pair { before: old_program, after: new_program, .. } = self.pair;
        let (old_trace, new_trace) = (&self.before.traces[lane], &self.after.traces[lane]);
        let (mut old, mut new) =
            (positions(old_program, old_trace, required), positions(new_program, new_trace, required));
        loop {
            let (before, after) = (old.next(), new.next());
            if !before.zip(after).is_some_and(|(before, after)| self.is_same(&old_trace[before], &new_trace[after])) {
                let required = required && before.or(after).is_some() && !self.only_moves_volatile_accesses(lane);
                return before.or(after).map(|_| Parting::Events { before, after, required });
            }
        }
    }

    fn is_same(&self, old: &Happening, new: &Happening) -> bool {
        let operation =
            |program: &Program, event: &Happening| (program.opaques[event.opaque as usize].operation, event.invocation);
        // Attributes may differ, and with them how much memory each is known to read.
        let same_memory = old.memory.len() != new.memory.len() || allow(&old.memory, &new.memory);
        operation(&self.pair.before, old) == operation(&self.pair.after, new)
            && allow(&old.operands, &new.operands)
            && same_memory
    }

    /// SPIR-V says that a volatile access is not dropped, repeated or merged. Unlike LLVM, it says nothing of their order.
    fn only_moves_volatile_accesses(&self, lane: usize) -> bool {
        let (Pair { before, after, .. }, old, new) = (self.pair, &self.before.traces[lane], &self.after.traces[lane]);
        let mut unmatched: Vec<usize> = positions(after, new, true).collect();
        let take = |index: usize| {
            let found = unmatched.iter().position(|&other| self.is_same(&old[index], &new[other]));
            found.map(|found| unmatched.remove(found)).is_some()
        };
        let calls_out = before.opaques.iter().any(|opaque| opaque.event == Some(Event::Required));
        !before.rules.has_poison && !calls_out && positions(before, old, true).all(take) && unmatched.is_empty()
    }
}

fn positions<'a>(program: &'a Program, trace: &'a [Happening], required: bool) -> impl Iterator<Item = usize> {
    (0..trace.len()).filter(move |&index| {
        (program.opaques[trace[index].opaque as usize].event != Some(Event::Optional)) == required
    })
}

pub(super) fn allow(before: &[Datum], after: &[Datum]) -> bool {
    before.len() == after.len() && before.iter().zip(after).all(|(before, &after)| before.allows(after))
}

/// The lanes in which a leaf is not plainly the same number in both.
#[inline]
fn unequal(old: &Values, new: &Values, leaf: usize) -> u64 {
    let (old_row, new_row, detailed) = (old.row(leaf), new.row(leaf), old.detailed(leaf) | new.detailed(leaf));
    if old_row == new_row {
        return detailed;
    }
    old_row
        .iter()
        .zip(new_row)
        .enumerate()
        .fold(detailed, |lanes, (lane, (old, new))| lanes | u64::from(old != new) << lane)
}

pub(super) fn port_of(pair: &Pair, leaf: usize) -> Option<PortId> {
    pair.interface.ids().find(|&port| pair.interface[port].leaves.range().contains(&leaf))
}
