//! Simplifies the input of a counterexample.

use std::collections::VecDeque;

use passproof_interp::concrete::{Datum, Inputs};
use passproof_interp::interface::{Class, Interface};

use super::refinement::Mismatch;
use super::trial::{Setting, Trial};

/// The most single runs spent on one counterexample, and the most instructions that they may dispatch.
const MOST_RUNS: u64 = 400;
const MOST_FUEL: u64 = 1_000_000;

impl Trial {
    /// Sets to zero as much of the input as the same kind of difference can do without. Returns whether it ran anything.
    pub(super) fn shrink(&mut self, setting: &Setting, inputs: &mut Inputs, mismatch: &Mismatch) -> bool {
        let kind = |mismatch: &Mismatch| {
            (std::mem::discriminant(mismatch), matches!(mismatch, Mismatch::Leaf { after, .. } if after.poison))
        };
        let (interface, mut setting) = (&setting.pair.interface, *setting);
        setting.fuel = self.before.dispatched * 2 + 1000;
        let runs = MOST_RUNS.min(MOST_FUEL / (setting.fuel + self.after.dispatched + interface.leaves.len() as u64));
        zero_inputs(interface, inputs, runs, |inputs| {
            self.sure_mismatch(&setting, inputs).is_ok_and(|other| kind(&other) == kind(mismatch))
        })
    }
}

/// Sets ever smaller ranges of one lane of inputs to zero, where `holds` stays true. That is asked at most `runs` times.
/// Returns whether it was asked at all.
pub(super) fn zero_inputs(
    interface: &Interface,
    inputs: &mut Inputs,
    runs: u64,
    mut holds: impl FnMut(&Inputs) -> bool,
) -> bool {
    let given =
        interface.ids().filter(|&port| inputs.sizes[port.index()].is_some() && !interface[port].only_default_is_sure);
    let mut pending: VecDeque<_> = given.map(|port| inputs.leaves(interface, port)).collect();
    let mut done = 0;
    while done < runs
        && let Some(range) = pending.pop_front()
    {
        let numbers = range.clone().filter(|&leaf| !matches!(interface.leaves[leaf].class, Class::Pointer(_)));
        let old: Vec<_> = numbers
            .map(|leaf| (leaf, inputs.values.get(leaf, 0)))
            .filter(|&(_, datum)| datum != Datum::of(0))
            .collect();
        if old.is_empty() {
            continue;
        }
        done += 1;
        old.iter().for_each(|&(leaf, _)| inputs.values.set(leaf, 0, Datum::of(0)));
        if !holds(inputs) {
            old.iter().for_each(|&(leaf, datum)| inputs.values.set(leaf, 0, datum));
            let middle = range.start + range.len() / 2;
            if old.len() > 1 {
                pending.extend([range.start..middle, middle..range.end]);
            }
        }
    }
    done > 0
}
