//! `ispc-scalarize`: when only lane 0 of a vector operation is used, to be broadcast, one scalar operation does.

mod contract;
mod templates;

use passproof_ir::{ConstKind, Editor, EntityRef, Function, Inst, InstData, Module, Op, Type, Value};
use smallvec::SmallVec;

use crate::Outcome;
use crate::pass::Row;
use crate::support::{LLVM_DIALECTS, bodies, in_place_of, use_counts};

pub const ROW: Row = Row {
    name: "ispc-scalarize",
    dialects: LLVM_DIALECTS,
    takes_limit: false,
    run: |module, _| run(module),
    contract: |before, after, _| contract::check(before, after),
    templates: templates::all,
};

/// A binary operation on vectors of which only lane 0 is defined: one inserted, the other constant.
#[derive(Clone, Copy)]
struct OneLane {
    operation: Inst,
    insert: Inst,
    /// Lane 0 of each operand.
    scalars: [Value; 2],
    constant_first: bool,
}

fn is_undefined(module: &Module, value: Value) -> bool {
    matches!(module.const_kind(value), Some(ConstKind::Undef | ConstKind::Poison))
}

/// The vector whose lane 0 the instruction broadcasts.
#[inline]
fn broadcast_source(module: &Module, function: &Function, inst: Inst) -> Option<Inst> {
    if function[inst].op != Op::Shuffle {
        return None;
    }
    let (sources, lanes) = function.operands(inst).split_at(2);
    let is_broadcast = lanes.iter().all(|&lane| lane == Value::Literal(0) || lane == Value::NO_LANE);
    sources[0].inst().filter(|_| is_broadcast && is_undefined(module, sources[1]))
}

/// The scalar that `inst` puts in lane 0 of an undefined vector.
fn inserted(module: &Module, function: &Function, inst: Inst) -> Option<Value> {
    match (function[inst].op, function.operands(inst)) {
        (Op::InsertLane, &[vector, scalar, index]) if is_undefined(module, vector) => {
            (module.bits_of(index) == Some(0)).then_some(scalar)
        }
        _ => None,
    }
}

fn only_lane(module: &Module, vector: Value) -> Option<Value> {
    let (&first, rest) = module.consts.operands(vector.constant()?).split_first()?;
    let is_list = matches!(module.const_kind(vector)?, ConstKind::Aggregate { .. }) && !rest.is_empty();
    (is_list && !is_undefined(module, first) && rest.iter().all(|&lane| is_undefined(module, lane))).then_some(first)
}

fn one_lane(module: &Module, function: &Function, operation: Inst) -> Option<OneLane> {
    let (Op::Int(_) | Op::Float(_), &[left, right]) = (function[operation].op, function.operands(operation)) else {
        return None;
    };
    let constant_first = left.constant().is_some();
    let (constant, insert) = if constant_first { (left, right.inst()?) } else { (right, left.inst()?) };
    let (constant, scalar) = (only_lane(module, constant)?, inserted(module, function, insert)?);
    let scalars = if constant_first { [constant, scalar] } else { [scalar, constant] };
    Some(OneLane { operation, insert, scalars, constant_first })
}

/// The broadcasts to rewrite.
fn matches(module: &Module, function: &Function) -> impl Iterator<Item = (Inst, OneLane)> {
    function
        .all_insts()
        .filter_map(|inst| Some((inst, one_lane(module, function, broadcast_source(module, function, inst)?)?)))
}

fn run(module: &mut Module) -> Outcome {
    let mut outcome = Outcome::default();
    for func in bodies(module).collect::<SmallVec<[_; 8]>>() {
        let found: SmallVec<[_; 8]> = matches(module, &module[func]).collect();
        if found.is_empty() {
            continue;
        }
        let mut uses = use_counts(&module[func]);
        let mut editor = module.edit(func);
        for (shuffle, lane) in found {
            in_place_of(&mut editor, shuffle, |editor| scalarize(editor, shuffle, lane));
            outcome.fired(if lane.constant_first { "constant on the left" } else { "constant on the right" });
            for inst in [lane.operation, lane.insert] {
                uses[inst.index()] -= 1;
                if uses[inst.index()] > 0 {
                    break;
                }
                editor.remove(inst);
            }
        }
    }
    outcome
}

fn scalarize(editor: &mut Editor, shuffle: Inst, lane: OneLane) {
    let InstData { op, flags, ty, .. } = editor.function()[lane.operation];
    let scalar = InstData { flags, ..InstData::new(op, editor.module.types.scalar(ty)) };
    let scalar = editor.insert(scalar, &lane.scalars).into();
    let (undef, zero) = (editor.module.undef(ty), editor.module.zero(Type::I64));
    let vector = editor.insert_lane(undef, scalar, zero);
    editor.function_mut().operands_mut(shuffle)[..2].copy_from_slice(&[vector, undef]);
}
