//! One name for all failures with one cause.

use std::collections::BTreeSet;

use super::weight;
use crate::failure::Failure;
use crate::operations;

pub fn signature(failure: &Failure) -> String {
    if failure.fault.telling {
        return failure.symptom();
    }
    let module = &failure.before.module;
    let mut names = BTreeSet::new();
    for function in module.funcs().map(|func| &module[func]) {
        let core = function.all_insts().filter(|&inst| weight::of_inst(module, function, inst) > 1);
        names.extend(core.map(|inst| operations::name(function[inst].op)));
    }
    format!("{} [{}]", failure.symptom(), Vec::from_iter(names).join(", "))
}
