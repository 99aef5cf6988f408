//! Entry points, and the variables that they must list.

use spirv::{ExecutionModel, StorageClass};

use super::{Checked, Problem, Report, Site, require};
use crate::{EntityRef, EntryPoint, Func, Global, Module, Op, Type, Value};

/// For each function and global, the last entry point that reached or listed it, counting from 1.
struct Marks {
    funcs: Vec<usize>,
    globals: Vec<usize>,
    /// The functions and globals that each function names, found once however many entry points share it.
    mentions: Vec<Option<Vec<Value>>>,
}

/// The bodies are valid.
pub(in crate::validate) fn check_entry_points(module: &Module, report: &mut Report) {
    let funcs = module.func_bound();
    let mut marks =
        Marks { funcs: vec![0; funcs], globals: vec![0; module.global_bound()], mentions: vec![None; funcs] };
    for (entry, number) in module.shader.entry_points.iter().zip(1..) {
        if entry.func.index() >= funcs || module[entry.func].removed {
            report.add(Site::Module, Problem::Rule("an entry point's function is not in the module"));
        } else {
            report.check(Site::Func(entry.func), check_entry(module, entry, number, &mut marks));
        }
    }
}

fn check_entry(module: &Module, entry: &EntryPoint, number: usize, marks: &mut Marks) -> Checked {
    let function = &module[entry.func];
    require(!function.is_declaration(), Problem::Rule("an entry point has no body"))?;
    let takes_nothing = function.params.is_empty() || entry.stage == ExecutionModel::Kernel as u32;
    require(function.result == Type::VOID && takes_nothing, Problem::Rule("an entry point takes or returns a value"))?;
    let lists_all = module.shader.version >= (1, 4);
    let is_interface = |global: Global| {
        lists_all || matches!(module[global].space.storage_class(), Some(StorageClass::Input | StorageClass::Output))
    };
    for &global in entry.interface.iter().filter(|&&global| !module[global].removed) {
        require(is_interface(global), Problem::Rule("before SPIR-V 1.4 an interface has only inputs and outputs"))?;
        let is_repeated = std::mem::replace(&mut marks.globals[global.index()], number) == number;
        require(!(is_repeated && lists_all), Problem::Rule("its interface lists a variable twice"))?;
    }
    let mut stack = vec![entry.func];
    while let Some(func) = stack.pop() {
        for &value in &*marks.mentions[func.index()].get_or_insert_with(|| mentions(module, func)) {
            match value {
                Value::Func(callee) if std::mem::replace(&mut marks.funcs[callee.index()], number) != number => {
                    stack.push(callee)
                }
                Value::Global(global) if marks.globals[global.index()] != number && is_interface(global) => {
                    return Err(Problem::Rule("it uses a variable that its interface does not list"));
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn mentions(module: &Module, func: Func) -> Vec<Value> {
    let function = &module[func];
    let code = function.all_insts().filter(|&inst| function[inst].op != Op::Debug);
    let operands = code.flat_map(|inst| function.operands(inst).iter().copied());
    let mut mentions: Vec<Value> =
        operands.filter(|operand| matches!(operand, Value::Func(_) | Value::Global(_))).collect();
    mentions.dedup();
    mentions
}
