//! What can be seen in the text of a correct output. Whether enough was made precise is for the adversary to find.

use passproof_ir::analysis::Cfg;
use passproof_ir::{EntityRef, Flags, Func, Function, Inst, Module, Op, Value};

use super::effects::callee_body;
use super::slice::{Reach, Slice};
use super::{Markers, is_loose};
use crate::support::{check_insts, func_place, inst_place, paired_bodies};
use crate::{Rule, Violation};

/// A body before and after the pass, which only changes flags and removes markers.
pub struct Twins {
    pub old: Func,
    pub new: Func,
    /// By the index of an instruction of `old`.
    insts: Vec<Option<Inst>>,
    /// The values of `old` that markers name.
    pub marked: Vec<Value>,
}

impl Twins {
    pub(super) fn all(before: &Module, markers: &Markers, after: &Module) -> Result<Vec<Twins>, Violation> {
        let pairs = paired_bodies(before, after).into_iter().filter_map(|(old, new)| Some((old, new?)));
        let differs = |new| Violation { rule: Rule::ChangedCode, place: func_place(after, new) };
        pairs.map(|(old, new)| Twins::of(before, markers, old, after, new).ok_or_else(|| differs(new))).collect()
    }

    fn of(before: &Module, markers: &Markers, old: Func, after: &Module, new: Func) -> Option<Twins> {
        let (old_body, new_body) = (&before[old], &after[new]);
        let mut twins = Twins { old, new, insts: vec![None; old_body.inst_bound()], marked: Vec::new() };
        let mut rest = code(new_body);
        for inst in code(old_body) {
            match markers.marked(old_body, inst) {
                Some(value) => twins.marked.push(value),
                None => {
                    twins.insts[inst.index()] =
                        Some(rest.next().filter(|&twin| new_body[twin].op == old_body[inst].op)?)
                }
            }
        }
        (rest.next().is_none() && old_body.params.len() == new_body.params.len()).then_some(twins)
    }

    /// What an instruction or parameter of the old body is in the new one.
    pub fn twin(&self, value: Value) -> Option<Value> {
        match value {
            Value::Inst(inst) => self.insts[inst.index()].map(Value::from),
            _ => matches!(value, Value::Param(_)).then_some(value),
        }
    }

    fn pairs(&self) -> impl Iterator<Item = (Inst, Inst)> {
        self.insts.iter().enumerate().filter_map(|(index, &twin)| Some((Inst::new(index), twin?)))
    }
}

fn code(function: &Function) -> impl Iterator<Item = Inst> {
    function.all_insts().filter(|&inst| function[inst].op != Op::Debug)
}

pub fn check(before: &Module, after: &Module) -> Result<(), Violation> {
    let left = Markers::of(after);
    if !left.0.is_empty() {
        check_insts(after, |function, inst| left.marked(function, inst).map(|_| Rule::MarkerLeft))?;
    }
    let markers = Markers::of(before);
    let mut reachable = None;
    for twins in Twins::all(before, &markers, after)? {
        let (old, new) = (&before[twins.old], &after[twins.new]);
        let violation = |rule, inst| Err(Violation { rule, place: inst_place(after, twins.new, inst) });
        let (feeds, mut cfg) = (feeding(before, old, &twins.marked), None);
        for (inst, twin) in twins.pairs() {
            if feeds[inst.index()] {
                if is_loose(after, new, twin) {
                    return violation(Rule::InexactOperand, twin);
                }
            } else if is_stricter(old[inst].flags, new[twin].flags)
                && !reachable.get_or_insert_with(|| Slice::of(before, &markers, Reach::Wide)).contains(twins.old, inst)
                && old.block_of(inst).is_some_and(|block| cfg.get_or_insert_with(|| Cfg::new(old)).is_reachable(block))
            {
                return violation(Rule::NeedlesslyPrecise, twin);
            }
        }
    }
    Ok(())
}

/// The place of an operation that our pass makes precise and `after` leaves inexact. That alone breaks no rule, but it is
/// the likely cause when the adversary finds a difference.
pub fn overlooked(before: &Module, after: &Module) -> Option<String> {
    let markers = Markers::of(before);
    let slice = Slice::of(before, &markers, Reach::Tight);
    Twins::all(before, &markers, after).ok()?.iter().find_map(|twins| {
        let is_overlooked =
            |&(inst, twin): &(Inst, Inst)| slice.contains(twins.old, inst) && is_loose(after, &after[twins.new], twin);
        twins.pairs().find(is_overlooked).map(|(_, twin)| inst_place(after, twins.new, twin))
    })
}

fn is_stricter(old: Flags, new: Flags) -> bool {
    !new.contains(old & Flags::FAST) || (new - old).contains(Flags::PRECISE)
}

/// For each instruction, whether its whole result flows into a marked value through arithmetic alone.
fn feeding(module: &Module, function: &Function, marked: &[Value]) -> Vec<bool> {
    let mut feeds = vec![false; function.inst_bound()];
    let mut stack = marked.to_vec();
    while let Some(value) = stack.pop() {
        let Some(inst) = value.inst().filter(|inst| !std::mem::replace(&mut feeds[inst.index()], true)) else {
            continue;
        };
        let uses_all_operands = match function[inst].op {
            Op::Call => callee_body(module, function, inst).is_none(),
            op => matches!(op, Op::Float(_) | Op::FNeg | Op::FCmp(_) | Op::Cast(_) | Op::Select | Op::Intrinsic(_)),
        };
        if uses_all_operands {
            stack.extend(function.operands(inst));
        }
    }
    feeds
}
