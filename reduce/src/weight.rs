//! How much code a module has. Code that only brings values in or shows them counts for little, so that trading an
//! operation for an input or an output is a gain.

use passproof_ir::{Dialect, Flags, Function, Global, Inst, Module, Op, Value};
use spirv::StorageClass::{Input, Output, PushConstant, StorageBuffer, Uniform};

/// An operation outweighs the outputs for both of its operands, which in SPIR-V are two instructions each.
const OPERATION: u64 = 5;

pub(crate) fn of_module(module: &Module) -> u64 {
    let of_function =
        |function: &Function| function.all_insts().map(|inst| of_inst(module, function, inst)).sum::<u64>();
    module.funcs().map(|func| of_function(&module[func])).sum()
}

pub(crate) fn of_inst(module: &Module, function: &Function, inst: Inst) -> u64 {
    match function[inst].op {
        Op::Debug => 0,
        Op::Jump | Op::Return | Op::Unreachable | Op::SelectionMerge | Op::LoopMerge => 1,
        _ if is_plumbing(module, function, inst) => 1,
        _ => OPERATION,
    }
}

/// Whether `inst` is a plain access to a fixed place of the interface, or the address for one. In LLVM only stores are,
/// since an input there can be a parameter.
pub fn is_plumbing(module: &Module, function: &Function, inst: Inst) -> bool {
    let data = &function[inst];
    let is_plain = data.ordering.is_none() && !data.flags.contains(Flags::VOLATILE);
    match data.op {
        Op::Load if module.dialect != Dialect::Spirv => false,
        Op::Load | Op::Store => is_plain && is_in_port(module, function, function.operands(inst)[0]),
        Op::Gep | Op::AccessChain => is_in_port(module, function, inst.into()),
        _ => false,
    }
}

/// Whether `global` is part of a shader's interface.
pub fn is_port(module: &Module, global: Global) -> bool {
    let class = module[global].space.storage_class();
    module.dialect == Dialect::Spirv && matches!(class, Some(StorageBuffer | Uniform | PushConstant | Input | Output))
}

fn is_in_port(module: &Module, function: &Function, pointer: Value) -> bool {
    let base = match pointer {
        Value::Inst(inst) if matches!(function[inst].op, Op::Gep | Op::AccessChain) => match function.operands(inst) {
            [base, indices @ ..] if indices.iter().all(|&index| module.bits_of(index).is_some()) => *base,
            _ => return false,
        },
        _ => pointer,
    };
    match base {
        Value::Global(global) => is_port(module, global),
        Value::Param(_) => module.dialect != Dialect::Spirv,
        _ => false,
    }
}
