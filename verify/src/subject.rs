//! Brings two lowered programs in line, and indexes what the prover looks up in one.

use passproof_interp::program::{CollectiveOp, Exit, Object, Preset, Program, Slot, Step};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Subject<'a> {
    pub program: &'a Program,
    /// The slots that hold the index of a dynamic lane, each with the last lane.
    pub lane_indices: FxHashMap<Slot, u128>,
    /// The objects that the outside can name or call, but that have no counterpart in the other program.
    pub unmatched: FxHashSet<usize>,
    /// The steps that are fences of a barrier. That barrier shows memory to the others, so these need not.
    pub barrier_fences: FxHashSet<u32>,
    /// Whether some alloca dies before the entry returns.
    pub ends_lifetimes: bool,
}

/// What an object is called in both programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Label {
    Null,
    Port(usize),
    Named(u32),
}

fn label(index: usize, object: &Object) -> Option<Label> {
    if index == 0 {
        Some(Label::Null)
    } else {
        object.port.map(|port| Label::Port(port.index())).or(object.name.map(Label::Named))
    }
}

/// Renumbers the objects so that those which both programs have come first, in the same order. Gives their number.
pub fn align_objects(mut sides: [&mut Program; 2]) -> usize {
    let labels = sides.each_ref().map(|program| {
        program.objects.iter().enumerate().map(|(index, object)| label(index, object)).collect::<Vec<_>>()
    });
    let [ours, theirs] = labels.each_ref().map(|labels| labels.iter().flatten().collect::<FxHashSet<_>>());
    let common: FxHashSet<_> = ours.intersection(&theirs).copied().collect();
    for (program, labels) in sides.iter_mut().zip(&labels) {
        let mut order: Vec<_> = (0..labels.len()).collect();
        order.sort_by_key(|&index| labels[index].as_ref().filter(|label| common.contains(label)).ok_or(index));
        let mut numbers = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&old, new)| numbers[old] = new);
        program.objects = order.iter().map(|&old| program.objects[old]).collect();
        let slots: FxHashSet<_> = program.object_slots.iter().collect();
        for (_, preset) in program.presets.iter_mut().filter(|(slot, _)| slots.contains(slot)) {
            if let Preset::Bits(object) = preset {
                *object = numbers[*object as usize];
            }
        }
    }
    common.len()
}

impl<'a> Subject<'a> {
    pub fn new(program: &'a Program, common_objects: usize) -> Subject<'a> {
        let objects = program.objects.iter().enumerate().skip(common_objects);
        let unmatched = objects.filter(|&(index, object)| object.is_function() || label(index, object).is_some());
        let is_barrier = |exit: Exit| matches!(exit, Exit::Collective(index) if program.collectives[index as usize].op == CollectiveOp::Barrier);
        let is_fence = |step: &u32| matches!(program.steps[*step as usize], Step::Fence { object: None, .. });
        let around = program.blocks.windows(2).filter(|pair| is_barrier(pair[0].exit)).flat_map(|pair| {
            let [first, second] = [pair[0].steps, pair[1].steps].map(|steps| steps.start..steps.end);
            first.rev().take(1).take_while(is_fence).chain(second.take(2).take_while(is_fence))
        });
        Subject {
            program,
            lane_indices: program.lane_indices.iter().map(|&(slot, last)| (slot, last.into())).collect(),
            unmatched: unmatched.map(|(index, _)| index).collect(),
            barrier_fences: around.collect(),
            ends_lifetimes: program.steps.iter().any(|step| matches!(step, Step::End { .. })),
        }
    }
}
