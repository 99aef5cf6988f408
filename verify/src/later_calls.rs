//! An internal global that is written holds its initializer only until then. To cover later calls, it is made visible:
//! then it may hold anything at the start, and must agree at the end.

use passproof_interp::interface::{global_name, is_visible};
use passproof_ir::{Dialect, Global, Linkage, Module, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::StorageClass;

/// The internal globals of which something other than loads may see the address.
pub fn written_internals(module: &Module) -> FxHashSet<Global> {
    let is_own =
        |global: Global| module.dialect != Dialect::Spirv || module[global].space == StorageClass::Private.into();
    let is_candidate = |global: Global| !is_visible(module, global) && !module[global].constant && is_own(global);
    if !module.globals().any(is_candidate) {
        return FxHashSet::default();
    }
    // Constants are older than their users, so one pass finds the globals in each.
    let mut within: FxHashMap<Value, Vec<Global>> =
        module.globals().filter(|&global| is_candidate(global)).map(|global| (global.into(), vec![global])).collect();
    for constant in module.consts.iter() {
        let globals = module.consts.operands(constant).iter().filter_map(|operand| within.get(operand)).flatten();
        let globals: Vec<_> = globals.copied().collect();
        within.extend((!globals.is_empty()).then_some((Value::Const(constant), globals)));
    }
    let initializers = module.globals().filter_map(|global| module[global].init);
    let mut written: FxHashSet<Global> = initializers.filter_map(|init| within.get(&init)).flatten().copied().collect();
    for function in module.funcs().map(|func| &module[func]) {
        if function.unread.is_some() {
            return module.globals().filter(|&global| is_candidate(global)).collect();
        }
        let used = function.all_insts().filter(|&inst| !matches!(function[inst].op, Op::Load | Op::Gep | Op::Debug));
        let (mut pending, mut seen): (Vec<_>, _) =
            (used.flat_map(|inst| function.operands(inst)).collect(), FxHashSet::default());
        while let Some(value) = pending.pop() {
            match value.inst().filter(|&inst| function[inst].op == Op::Gep) {
                Some(gep) => pending.extend(seen.insert(gep).then(|| &function.operands(gep)[0])),
                None => written.extend(within.get(value).into_iter().flatten()),
            }
        }
    }
    written
}

/// A copy of the module in which the internal globals of these names are visible.
pub fn exposing(module: &Module, names: &FxHashSet<Box<str>>) -> Module {
    let mut exposed = module.clone();
    for global in
        module.globals().filter(|&global| !is_visible(module, global) && names.contains(&global_name(module, global)))
    {
        exposed[global].linkage = Linkage::External;
    }
    exposed
}
