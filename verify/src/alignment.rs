//! Brings two lowered programs in line, and adds what the prover must know of their modules.

use std::hash::BuildHasher;

use passproof_interp::interface::global_name;
use passproof_interp::primitive::Test;
use passproof_interp::program::{Object, Origin, Preset, Program, Scope, Slot, Step};
use passproof_ir::{Dialect, Module, Op};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// An instruction that orders memory accesses. The lowering keeps only what one schedule of invocations needs.
#[derive(Clone, Copy, Debug)]
pub struct Ordering {
    pub first_step: u32,
    /// A hash of the operation, its scope and its strength.
    pub signature: u64,
    pub is_fence: bool,
}

pub struct Subject<'a> {
    pub program: &'a Program,
    /// By block.
    pub orderings: FxHashMap<u32, Vec<Ordering>>,
    /// The slots that hold the index of a dynamic lane, each with the last lane.
    pub lane_indices: FxHashMap<Slot, u128>,
    /// The objects that the outside can name, but that have no counterpart in the other program.
    pub unmatched: FxHashSet<usize>,
}

/// What an object is called in both programs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Label {
    Null,
    Port(usize),
    Constant(Box<str>),
}

fn label(module: &Module, index: usize, object: &Object) -> Option<Label> {
    let public = object.global.filter(|&global| passproof_interp::interface::is_visible(module, global));
    let constant = || public.map(|global| Label::Constant(global_name(module, global)));
    if index == 0 { Some(Label::Null) } else { object.port.map(|port| Label::Port(port.index())).or_else(constant) }
}

/// Renumbers the objects so that those which both programs have come first, in the same order. Gives their number.
pub fn align_objects(mut sides: [(&Module, &mut Program); 2]) -> usize {
    let labels = sides.each_ref().map(|(module, program)| {
        program.objects.iter().enumerate().map(|(index, object)| label(module, index, object)).collect::<Vec<_>>()
    });
    let [ours, theirs] = labels.each_ref().map(|labels| labels.iter().flatten().collect::<FxHashSet<_>>());
    let common: FxHashSet<_> = ours.intersection(&theirs).copied().collect();
    for ((_, program), labels) in sides.iter_mut().zip(&labels) {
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
    pub fn new(module: &Module, program: &'a Program, common_objects: usize) -> Subject<'a> {
        let is_function = |object: &Object| object.scope == Scope::Dispatch && object.global.is_none();
        let objects = program.objects.iter().enumerate().skip(common_objects);
        let unmatched =
            objects.filter(|&(index, object)| is_function(object) || label(module, index, object).is_some());
        Subject {
            program,
            orderings: orderings(module, program),
            lane_indices: lane_indices(module, program),
            unmatched: unmatched.map(|(index, _)| index).collect(),
        }
    }
}

fn lane_indices(module: &Module, program: &Program) -> FxHashMap<Slot, u128> {
    let index_of = |origins: &[Origin]| {
        let (function, inst) = (&module[origins[0].func], origins[0].inst);
        matches!(function[inst].op, Op::ExtractLane | Op::InsertLane).then_some(())?;
        let lanes = module.types.vector_len(module.type_of(function, function.operands(inst)[0]))?;
        // The index is the one thing that it uses, and then compares; a constant expression would come first.
        let steps = program.steps.get(origins[0].first_step as usize..origins[1].first_step as usize)?;
        let mut uses = steps.iter().filter_map(|step| if let Step::Use { to, .. } = step { Some(*to) } else { None });
        let index = uses.next().filter(|_| {
            uses.next().is_none()
                && matches!(steps, [Step::Use { .. }, Step::Compare { test: Test::Eq, .. }, Step::Select { .. }, ..])
        })?;
        Some((index, u128::from(lanes) - 1))
    };
    program.origins.windows(2).filter_map(index_of).collect()
}

fn orderings(module: &Module, program: &Program) -> FxHashMap<u32, Vec<Ordering>> {
    let mut orderings: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (block, index) in program.blocks.iter().zip(0..) {
        for origin in block.origins.of(&program.origins) {
            let function = &module[origin.func];
            let (data, operands) = (&function[origin.inst], function.operands(origin.inst));
            // SPIR-V's scopes and semantics are the last operands.
            let settings = match data.op {
                Op::Fence | Op::Barrier => operands.len(),
                _ if data.ordering.is_none() => continue,
                _ if module.dialect != Dialect::Spirv => 0,
                Op::CompareExchange => 3,
                _ => 2,
            };
            let settings: Vec<_> =
                operands.iter().rev().take(settings).map(|&operand| module.bits_of(operand)).collect();
            let signature = FxBuildHasher.hash_one((data.op, data.ordering, data.failure_ordering, settings));
            orderings.entry(index).or_default().push(Ordering {
                first_step: origin.first_step,
                signature,
                is_fence: data.op == Op::Fence,
            });
        }
    }
    orderings
}
