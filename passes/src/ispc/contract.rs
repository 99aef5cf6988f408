//! No broadcast of one lane is left, no flag is lost, and no vector operation is left dead.

use passproof_ir::analysis::Uses;
use passproof_ir::{ConstKind, Flags, Function, Inst, Module, Op, Value};
use rustc_hash::FxHashSet;

use super::{OneLane, broadcast_source, inserted, is_undefined, matches, one_lane};
use crate::support::{check_insts, func_place, paired_bodies};
use crate::{Rule, Violation};

pub(super) fn check(before: &Module, after: &Module) -> Result<(), Violation> {
    check_insts(after, |function, inst| broadcasts_one_lane(after, function, inst).then_some(Rule::StillBroadcast))?;
    for (old, new) in paired_bodies(before, after) {
        let Some(new) = new.filter(|_| matches(before, &before[old]).next().is_some()) else { continue };
        let violation = |rule| Err(Violation { rule, place: func_place(after, new) });
        if loses_flags(before, &before[old], after, &after[new]) {
            return violation(Rule::LostFlags);
        }
        let dead = dead_operations(after, &after[new]);
        if dead > 0 && dead > dead_operations(before, &before[old]) {
            return violation(Rule::DeadVectorOperation);
        }
    }
    Ok(())
}

/// What must not be left. It is stated apart from `matches`, so that it shows what that overlooks.
fn broadcasts_one_lane(module: &Module, function: &Function, shuffle: Inst) -> bool {
    let parts = |value: Value| value.inst().map(|inst| (function[inst].op, function.operands(inst)));
    let is_insert = |value| matches!(parts(value), Some((Op::InsertLane, &[into, _, lane])) if is_undefined(module, into) && module.bits_of(lane) == Some(0));
    let is_one_constant = |value: Value| {
        let lanes = value.constant().filter(|_| matches!(module.const_kind(value), Some(ConstKind::Aggregate { .. })));
        let lanes = lanes.map_or(&[][..], |constant| module.consts.operands(constant));
        lanes.len() > 1 && (0..).zip(lanes).all(|(index, &lane)| is_undefined(module, lane) == (index > 0))
    };
    let Some((Op::Shuffle, &[source, other, ref mask @ ..])) = parts(shuffle.into()) else { return false };
    let Some((Op::Int(_) | Op::Float(_), &[a, b])) = parts(source) else { return false };
    is_undefined(module, other)
        && mask.iter().all(|lane| [Value::Literal(0), Value::NO_LANE].contains(lane))
        && (is_insert(a) && is_one_constant(b) || is_one_constant(a) && is_insert(b))
}

/// Whether an operator that had flags is now broadcast only without them. One on two constants may have been folded.
fn loses_flags(before: &Module, old: &Function, after: &Module, new: &Function) -> bool {
    let is_flagged = |lane: &OneLane| {
        !old[lane.operation].flags.is_empty() && lane.scalars.iter().any(|scalar| scalar.constant().is_none())
    };
    let flagged = matches(before, old).map(|found| found.1).filter(is_flagged);
    let wanted: FxHashSet<(Op, Flags)> =
        flagged.map(|lane| (old[lane.operation].op, old[lane.operation].flags)).collect();
    if wanted.is_empty() {
        return false;
    }
    let scalar = |inst| inserted(after, new, broadcast_source(after, new, inst)?)?.inst();
    let kept: FxHashSet<(Op, Flags)> = new.all_insts().filter_map(scalar).map(|i| (new[i].op, new[i].flags)).collect();
    wanted.iter().any(|&(op, flags)| {
        let mut same_operator = kept.iter().filter(|kept| kept.0 == op).peekable();
        same_operator.peek().is_some() && same_operator.all(|kept| !kept.1.contains(flags))
    })
}

fn dead_operations(module: &Module, function: &Function) -> usize {
    let mut operations = function.all_insts().filter(|&inst| one_lane(module, function, inst).is_some()).peekable();
    let Some(uses) = operations.peek().map(|_| Uses::new(function)) else { return 0 };
    operations.filter(|&inst| uses.of(inst).is_empty()).count()
}
