//! Calls, parameters and results.

use passproof_ir::analysis::Uses;
use passproof_ir::{Block, Dialect, Func, Function, Inst, InstData, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::{Base, Draft, Orphans, Step};
use crate::draft::rename_edges;
use crate::weight::is_plumbing;

fn returns(function: &Function) -> Vec<Inst> {
    function.all_insts().filter(|&inst| function[inst].op == Op::Return).collect()
}

/// Moves the body of a function to its only call.
#[derive(Hash)]
pub(super) struct Inline;

impl Step for Inline {
    type Site = (Func, Inst);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        let module = base.module();
        let mut calls = base.insts(|func, inst| module[func][inst].op == Op::Call);
        let mut counts = FxHashMap::<Value, usize>::default();
        calls.iter().for_each(|&(func, call)| *counts.entry(module[func].operands(call)[0]).or_default() += 1);
        calls.retain(|&(func, call)| match module[func].operands(call)[0] {
            Value::Func(callee) if callee != func && module[callee].ty == module[func][call].element => {
                !module[callee].order.is_empty() && counts[&callee.into()] == 1
            }
            _ => false,
        });
        calls
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        for &(func, call) in sites {
            if let Value::Func(callee) = draft.module[func].operands(call)[0] {
                inline(draft, func, call, callee);
                draft.abandon(callee.into());
            }
        }
    }

    fn orphans(&self) -> Orphans {
        Orphans::Keep
    }
}

fn inline(draft: &mut Draft, func: Func, call: Inst, callee: Func) -> Option<()> {
    let mut body = draft.module[callee].clone();
    body.all_operands_mut().iter_mut().for_each(|operand| *operand = draft.resolve(callee, *operand));
    let function = &mut draft.module[func];
    let (block, entry) = (function.block_of(call)?, function.entry()?);
    let rest = function.new_block();
    while let Some(later) = function.next(call) {
        function.place(later, rest, None);
    }
    rename_edges(function, block, rest);

    let blocks: Vec<Block> = body.order.iter().map(|_| function.new_block()).collect();
    let arguments = (0..).map(Value::Param).zip(function.operands(call)[1..].iter().copied());
    let mut copies: FxHashMap<Value, Value> =
        arguments.chain(body.order.iter().zip(&blocks).map(|(&old, &new)| (old.into(), new.into()))).collect();
    let (mut made, mut results) = (Vec::new(), Vec::new());
    for (&old, &new) in body.order.iter().zip(&blocks) {
        for inst in body.insts(old).filter(|&inst| body[inst].op != Op::Debug) {
            let copy = if body[inst].op == Op::Return {
                results.extend(body.operands(inst).iter().flat_map(|&result| [result, old.into()]));
                function.new_inst(InstData::new(Op::Jump, Type::VOID), &[rest.into()])
            } else {
                made.push(function.new_inst(body[inst], body.operands(inst)));
                *made.last()?
            };
            copies.insert(inst.into(), copy.into());
            match body[inst].op {
                Op::Variable => function.place(copy, entry, function.first(entry)),
                _ => function.place(copy, new, None),
            }
        }
    }
    let result = (!results.is_empty()).then(|| function.new_inst(InstData::new(Op::Phi, body.result), &results));
    result.into_iter().for_each(|phi| function.place(phi, rest, function.first(rest)));
    for inst in made.into_iter().chain(result) {
        function.operands_mut(inst).iter_mut().for_each(|operand| *operand = *copies.get(operand).unwrap_or(operand));
    }
    let start = function.new_inst(InstData::new(Op::Jump, Type::VOID), &[blocks[0].into()]);
    function.place(start, block, None);
    let position = function.order.iter().position(|&other| other == block)? + 1;
    function.order.splice(position..position, blocks.into_iter().chain([rest]));
    match result.map(|phi| (phi, function.operands(phi))) {
        // With one return a phi would outweigh what the call's going saves.
        Some((phi, &[only, _])) => [phi, call].into_iter().for_each(|inst| draft.replace(func, inst, only)),
        Some((phi, _)) => draft.replace(func, call, phi.into()),
        None => function.remove(call),
    }
    Some(())
}

/// Drops a parameter that is not used, or a result.
#[derive(Hash)]
pub(super) struct Signatures;

impl Step for Signatures {
    /// A parameter, or `None` for the result.
    type Site = (Func, Option<u32>);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        let module = base.module();
        let of_func = |func: Func| {
            let (function, uses) = (&module[func], Uses::new(&module[func]));
            let unused =
                (0..function.params.len() as u32).rev().filter(move |&index| uses.of(Value::Param(index)).is_empty());
            unused.map(Some).chain((function.result != Type::VOID).then_some(None)).map(move |slot| (func, slot))
        };
        module.funcs().filter(|&func| !module[func].order.is_empty()).flat_map(of_func).collect()
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        for run in sites.chunk_by(|a, b| a.0 == b.0) {
            let func = run[0].0;
            draft.retain_params(func, |index| !run.contains(&(func, Some(index))));
            if run.contains(&(func, None)) {
                returns(&draft.module[func]).into_iter().for_each(|end| draft.module[func].set_operands(end, &[]));
                draft.set_result(func, Type::VOID);
            }
        }
    }

    fn orphans(&self) -> Orphans {
        Orphans::Keep
    }
}

/// Returns a value instead of storing it in an output.
#[derive(Hash)]
pub(super) struct ReturnOutput;

impl Step for ReturnOutput {
    type Site = (Func, Inst);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        let module = base.module();
        let shows_nothing = |function: &Function| match returns(function)[..] {
            [end] => function.operands(end).iter().all(|result| result.inst().is_none()),
            _ => false,
        };
        let mut stores =
            base.insts(|func, inst| module[func][inst].op == Op::Store && is_plumbing(module, &module[func], inst));
        stores.dedup_by_key(|&mut (func, _)| func);
        stores.retain(|&(func, _)| {
            module.dialect != Dialect::Spirv && !base.is_mentioned(func) && shows_nothing(&module[func])
        });
        stores
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        for &(func, store) in sites {
            let value = draft.module[func].operands(store)[1];
            returns(&draft.module[func]).into_iter().for_each(|end| draft.module[func].set_operands(end, &[value]));
            draft.remove(func, store);
            draft.set_result(func, draft.module.type_of(&draft.module[func], value));
        }
    }
}
