//! Compares the events of one lane: calls, volatile accesses, and marks on values.

use passproof_interp::Discrepancy;
use passproof_interp::concrete::{Datum, Halt, Happening, Spot, Target, lanes_of};
use passproof_interp::program::{Event, Obligation, Opaque, Program, Promises};
use passproof_ir::Environment;
use rustc_hash::FxHashMap;

use super::agreement::Agreement;
use super::refinement::{Mismatch, Outcomes};

/// One side's events in one lane.
#[derive(Clone, Copy)]
struct Trace<'a> {
    program: &'a Program,
    events: &'a [Happening],
}

impl<'a> Trace<'a> {
    fn opaque(self, index: usize) -> &'a Opaque {
        &self.program.opaques[self.events[index].opaque as usize]
    }

    /// The events that have a place in the trace, and that the language requires or does not.
    fn ordered(self, required: bool) -> impl Iterator<Item = usize> + use<'a> {
        (0..self.events.len()).filter(move |&index| {
            self.opaque(index).is_ordered() && (self.opaque(index).event != Some(Event::Optional)) == required
        })
    }

    fn unordered(self) -> impl Iterator<Item = (usize, Obligation)> + use<'a> {
        (0..self.events.len()).filter_map(move |index| match self.opaque(index).event {
            Some(Event::Unordered(obligation)) => Some((index, obligation)),
            _ => None,
        })
    }

    fn volatile_target(self, index: usize) -> Option<Target> {
        (self.opaque(index).event == Some(Event::Volatile)).then(|| self.events[index].operands.first()?.target)?
    }

    fn key(self, index: usize) -> (u32, u32) {
        (self.opaque(index).operation, self.events[index].invocation)
    }

    /// Whether a function that reads nothing that it writes is called twice in a row. The second call may change nothing.
    fn repeats_a_write(self) -> bool {
        let only_overwrites = |call: &Opaque| {
            let pointees = call.operands.of(&self.program.operands).iter().map(|operand| operand.pointee);
            let visible = pointees.fold(call.reach, |all, access| all | access);
            call.callee.is_some_and(|callee| !callee.hidden.is_all() && !visible.is_all())
        };
        let mut pairs = self.ordered(true).zip(self.ordered(true).skip(1));
        pairs.any(|(first, second)| self.key(first) == self.key(second) && only_overwrites(self.opaque(second)))
    }

    /// Up to the last event that may never return.
    fn before_any_doom(self) -> Trace<'a> {
        let end = (0..self.events.len()).rfind(|&index| self.opaque(index).may_not_return).map_or(0, |last| last + 1);
        Trace { events: &self.events[..end], ..self }
    }
}

impl Outcomes<'_> {
    fn traces(&self, lane: usize) -> [Trace<'_>; 2] {
        [(&self.pair.before, self.before), (&self.pair.after, self.after)]
            .map(|(program, outcome)| Trace { program, events: &outcome.traces[lane] })
    }

    /// The lanes in which BEFORE is undefined only after a call that may never return. AFTER must still get to that call.
    pub fn undefined_after_calls(&self) -> u64 {
        undefined_after_calls(&self.pair.before, self.before, self.inputs)
    }

    /// The lanes in which BEFORE ends with a call that does not return. What AFTER would do if it did is of no account.
    pub fn left_by_call(&self) -> u64 {
        let opaques = &self.pair.before.opaques;
        let never_returns =
            |call: &Opaque| !call.made_up && call.callee.is_some_and(|it| it.promises.contains(Promises::NO_RETURN));
        if self.inputs.launch.all_invocations() > 1 || !opaques.iter().any(never_returns) {
            return 0;
        }
        let has_left = |&lane: &usize| {
            self.before.traces[lane].last().is_some_and(|last| never_returns(&opaques[last.opaque as usize]))
        };
        lanes_of(self.before.finished).filter(has_left).fold(0, |lanes, lane| lanes | 1 << lane)
    }

    pub fn trace_mismatch(&self, lane: usize) -> Option<Mismatch> {
        let [old, new] = self.traces(lane);
        if (self.before.finished & !self.left_by_call()) >> lane & 1 == 0 {
            return self.prefix_mismatch(lane, [old.before_any_doom(), new]);
        }
        // What follows a changed optional event may rest on its made-up results, so that is looked for first.
        let ordered =
            self.ordered_mismatch(lane, [old, new], false).or_else(|| self.ordered_mismatch(lane, [old, new], true));
        ordered
            .or_else(|| self.unordered_mismatch(lane, [old, new], 1))
            .or_else(|| self.unordered_mismatch(lane, [old, new], 0))
    }

    /// An event of an AFTER that ran out of fuel, which BEFORE does not have. However AFTER goes on, that has happened.
    pub fn surplus_event(&self, lane: usize) -> Option<Mismatch> {
        let is_unfinished = self.after.stops[lane].is_some_and(|stop| stop.halt == Halt::OutOfFuel);
        let traces = (is_unfinished && self.inputs.launch.all_invocations() == 1).then(|| self.traces(lane))?;
        let is_plain = traces.iter().all(|trace| trace.ordered(false).next().is_none());
        self.ordered_mismatch(lane, traces, true)
            .filter(|mismatch| is_plain && matches!(mismatch, Mismatch::Events { after: Some(_), required: true, .. }))
    }

    fn prefix_mismatch(&self, lane: usize, [old, new]: [Trace; 2]) -> Option<Mismatch> {
        let stop = self.after.stops[lane];
        if stop.is_some_and(|stop| !matches!(stop.halt, Halt::Undefined(_))) {
            return None;
        }
        let mismatch =
            self.ordered_mismatch(lane, [old, new], true).or_else(|| self.unordered_mismatch(lane, [old, new], 0));
        match mismatch? {
            Mismatch::Events { before: Some(_), after: None, required: true } if stop.is_some() => {
                stop.map(|stop| self.halted(stop))
            }
            mismatch @ Mismatch::Events { before: Some(_), required: true, .. }
                if old.ordered(false).next().is_none() =>
            {
                Some(mismatch)
            }
            _ => None,
        }
    }

    fn ordered_mismatch(&self, lane: usize, traces @ [old, new]: [Trace; 2], required: bool) -> Option<Mismatch> {
        let loose = loosely_accessed(traces);
        let is_fixed =
            |trace: Trace, index: usize| trace.volatile_target(index).is_none_or(|target| !loose.contains(&target));
        let (mut ours, mut theirs) = (
            old.ordered(required).filter(|&index| is_fixed(old, index)),
            new.ordered(required).filter(|&index| is_fixed(new, index)),
        );
        loop {
            let (before, after) = (ours.next(), theirs.next());
            if before.zip(after).is_none_or(|(before, after)| {
                self.event_agreement(lane, traces, [before, after]) == Agreement::Different
            }) {
                let is_loose = |trace: Trace| {
                    trace.ordered(true).any(|index| trace.opaque(index).made_up) || trace.repeats_a_write()
                };
                let required = required
                    && before.or(after).is_some()
                    && !traces.into_iter().any(is_loose)
                    && !self.only_moves_volatile_accesses(lane, traces);
                return before.or(after).map(|_| Mismatch::Events { before, after, required });
            }
        }
    }

    /// The first event with no place in the trace that one `side` has, and that the other would have to.
    fn unordered_mismatch(&self, lane: usize, traces: [Trace; 2], side: usize) -> Option<Mismatch> {
        let (ours, theirs) = (traces[side], traces[1 - side]);
        let binds = |obligation: Obligation| {
            if side == 1 { obligation.forbids_adding() } else { obligation.forbids_dropping() }
        };
        let mut bound = ours.unordered().filter(|&(_, obligation)| binds(obligation)).peekable();
        bound.peek()?;
        let mut candidates = FxHashMap::<(u32, u32), (usize, Vec<usize>)>::default();
        theirs.unordered().for_each(|(index, _)| candidates.entry(theirs.key(index)).or_default().1.push(index));
        let (index, obligation) = bound.find(|&(index, _)| {
            let Some((last, others)) = candidates.get_mut(&ours.key(index)) else { return true };
            let is_it = |&at: &usize| {
                self.event_agreement(lane, traces, if side == 0 { [index, others[at]] } else { [others[at], index] })
                    != Agreement::Different
            };
            // Both sides mostly make them in the same order.
            let found = (*last..others.len()).chain(0..*last).find(is_it);
            *last = found.unwrap_or(0);
            found.is_none()
        })?;
        let opaque = ours.opaque(index);
        Some(match opaque.callee {
            Some(_) => Mismatch::Events {
                before: (side == 0).then_some(index),
                after: (side == 1).then_some(index),
                required: !opaque.made_up,
            },
            None => {
                let text = self.pair.interface.names[opaque.operation as usize].clone();
                Mismatch::Mark(Discrepancy { obligation, is_added: side == 1, text, place: "a value".to_owned() })
            }
        })
    }

    /// For each operation that BEFORE has in its trace, how its events compare. The traces do not part.
    pub fn for_each_event(&self, lane: usize, mut visit: impl FnMut(u32, Agreement)) {
        let traces @ [old, new] = self.traces(lane);
        for (before, after) in
            old.ordered(true).zip(new.ordered(true)).chain(old.ordered(false).zip(new.ordered(false)))
        {
            if !old.opaque(before).made_up || old.volatile_target(before).is_none() {
                visit(old.opaque(before).operation, self.event_agreement(lane, traces, [before, after]));
            }
        }
    }

    fn event_agreement(&self, lane: usize, [old, new]: [Trace; 2], [before, after]: [usize; 2]) -> Agreement {
        let (ours, theirs) = (&old.events[before], &new.events[after]);
        let widths = |trace: Trace<'_>, index: usize| -> Vec<u8> {
            trace
                .opaque(index)
                .operands
                .of(&trace.program.operands)
                .iter()
                .map(|operand| trace.program.width(operand.value.bits))
                .collect()
        };
        let bits = widths(old, before);
        let has_other_company = ours.active_set.zip(theirs.active_set).is_some_and(|(ours, theirs)| ours != theirs);
        if old.key(before) != new.key(after) || has_other_company || bits != widths(new, after) {
            return Agreement::Different;
        }
        let agreement = |before: Datum, after: Datum, bits| {
            self.values(before, after, bits, lane).agreement([self.before, self.after])
        };
        let operands = ours
            .operands
            .iter()
            .zip(&theirs.operands)
            .zip(bits)
            .map(|((&before, &after), bits)| agreement(before, after, bits));
        let operands = operands.max().unwrap_or(Agreement::Decided);
        if !old.opaque(before).is_ordered() {
            return operands;
        }
        // A sum says only whether to look closer.
        if ours.checksum != theirs.checksum
            && (ours.checksum.is_some() && theirs.checksum.is_some() || self.plain.is_none())
        {
            return Agreement::Different;
        }
        let sees_pointee = |pointer: u32| {
            new.opaque(after)
                .operands
                .of(&new.program.operands)
                .get(pointer as usize)
                .is_some_and(|it| !it.pointee.is_empty())
        };
        let sight = |&(spot, before): &(Spot, Datum)| match (
            theirs.sights.binary_search_by_key(&spot, |&(spot, _)| spot),
            spot,
        ) {
            (Ok(found), Spot::Leaf(leaf)) => {
                agreement(before, theirs.sights[found].1, self.pair.interface.leaves[leaf as usize].bits)
            }
            (Ok(found), _) => agreement(before, theirs.sights[found].1, 32),
            // AFTER's object ends sooner, and BEFORE's holds something there.
            (_, Spot::Behind { pointer, offset: 0.. })
                if !before.poison && sees_pointee(pointer) && is_local(theirs, pointer) =>
            {
                Agreement::Different
            }
            _ => Agreement::Decided,
        };
        // Memory that is only partly known need not keep the call itself from counting as compared.
        if ours.sights.iter().any(|seen| sight(seen) == Agreement::Different) { Agreement::Different } else { operands }
    }

    /// SPIR-V says that a volatile access is not dropped, repeated or merged. Unlike LLVM, it says nothing of their order.
    fn only_moves_volatile_accesses(&self, lane: usize, traces @ [old, new]: [Trace; 2]) -> bool {
        if old.program.rules.strict_volatile
            || old.program.opaques.iter().any(|opaque| opaque.event == Some(Event::Required))
        {
            return false;
        }
        let mut unmatched: Vec<usize> = new.ordered(true).collect();
        let take = |index: usize| {
            let found = unmatched
                .iter()
                .position(|&other| self.event_agreement(lane, traces, [index, other]) != Agreement::Different);
            found.map(|found| unmatched.remove(found)).is_some()
        };
        old.ordered(true).all(take) && unmatched.is_empty()
    }
}

/// The objects that BEFORE accesses in no other volatile way than by a copy or a fill, and AFTER in some way. LangRef does not say
/// which accesses those make.
fn loosely_accessed([old, new]: [Trace; 2]) -> Vec<Target> {
    let targets = |trace: Trace<'_>, wanted: fn(&Opaque) -> bool| -> Vec<Target> {
        (0..trace.events.len())
            .filter(|&index| wanted(trace.opaque(index)))
            .filter_map(|index| trace.volatile_target(index))
            .collect()
    };
    let mut loose = targets(old, |opaque| opaque.made_up);
    if !loose.is_empty() {
        let (exact, kept) = (targets(old, |opaque| !opaque.made_up), targets(new, |_| true));
        loose.retain(|target| !exact.contains(target) && kept.contains(target));
    }
    loose
}

fn is_local(event: &Happening, pointer: u32) -> bool {
    event.operands.get(pointer as usize).is_some_and(|operand| operand.target == Some(Target::Local))
}

/// See [`Outcomes::undefined_after_calls`]. The compiler that DXIL comes from took every call to return.
pub(super) fn undefined_after_calls(
    program: &Program,
    outcome: &passproof_interp::concrete::Outcome,
    inputs: &passproof_interp::concrete::Inputs,
) -> u64 {
    if program.rules.environment == Environment::Dxil
        || inputs.launch.all_invocations() > 1
        || !program.opaques.iter().any(|opaque| opaque.may_not_return)
    {
        return 0;
    }
    let has_called = |&lane: &usize| {
        outcome.stops[lane].is_some_and(|stop| matches!(stop.halt, Halt::Undefined(_)))
            && !Trace { program, events: &outcome.traces[lane] }.before_any_doom().events.is_empty()
    };
    lanes_of(passproof_interp::concrete::all_lanes(outcome.stops.len()))
        .filter(has_called)
        .fold(0, |lanes, lane| lanes | 1 << lane)
}

/// Whether AFTER shows a call that only reads all that BEFORE does, and more, as when an object has grown. No real function can
/// tell, but the one that stands for it does.
pub(super) fn shows_more(programs: [&Program; 2], [before, after]: [&[Happening]; 2]) -> bool {
    let reader = |side: usize, call: &Happening| {
        let opaque = &programs[side].opaques[call.opaque as usize];
        (!opaque.is_ordered()).then_some(opaque.operation)
    };
    let mut calls =
        [(0, before), (1, after)].map(|(side, trace)| trace.iter().filter(move |it| reader(side, it).is_some()));
    let [old, new] = &mut calls;
    old.zip(new).any(|(old, new)| {
        let shown: FxHashMap<Spot, u128> = new.sights.iter().map(|(spot, datum)| (*spot, datum.bits)).collect();
        reader(0, old) == reader(1, new)
            && new.sights.len() > old.sights.len()
            && old.sights.iter().all(|(spot, datum)| shown.get(spot) == Some(&datum.bits))
    })
}
