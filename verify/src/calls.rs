//! The functions that an entry can call.

use passproof_ir::{Func, Function, Inst, Module, Op, Value};
use rustc_hash::FxHashSet;

pub fn callee(function: &Function, inst: Inst) -> Option<Func> {
    match (function[inst].op, function.operands(inst).first()) {
        (Op::Call, Some(&Value::Func(callee))) => Some(callee),
        _ => None,
    }
}

/// `entry` first, and each function once, declarations too.
pub fn reached(module: &Module, entry: Func) -> Vec<Func> {
    let (mut functions, mut seen, mut next) = (vec![entry], FxHashSet::from_iter([entry]), 0);
    while let Some(function) = functions.get(next).map(|&func| &module[func]) {
        let callees = function.all_insts().filter_map(|inst| callee(function, inst));
        functions.extend(callees.filter(|&callee| seen.insert(callee)));
        next += 1;
    }
    functions
}
