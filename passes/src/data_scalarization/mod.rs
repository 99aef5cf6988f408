//! `dxil-data-scalarization`: DXIL has no vectors in memory, and no way to choose a lane at run time.

mod lanes;
mod templates;

use passproof_ir::{Module, Op, Type, Value};

use crate::pass::Row;
use crate::retype::{Rules, Unwanted, check_absent, check_accesses, retype};
use crate::support::{LLVM_DIALECTS, bodies, check_insts};
use crate::{Outcome, Rule, Violation};

pub const ROW: Row = Row {
    name: "dxil-data-scalarization",
    dialects: LLVM_DIALECTS,
    takes_limit: false,
    run: |module, _| run(module),
    contract: |before, after, _| contract(before, after),
    templates: templates::all,
};

fn run(module: &mut Module) -> Outcome {
    let mut outcome = Outcome::default();
    retype(module, Unwanted::Vectors, &mut outcome);
    for func in bodies(module).collect::<Vec<_>>() {
        lanes::rewrite(&mut module.edit(func), &mut outcome);
    }
    outcome
}

fn contract(before: &Module, after: &Module) -> Result<(), Violation> {
    let rules = Rules { in_global: Rule::VectorInGlobal, in_alloca: Rule::VectorInAlloca, in_gep: None };
    check_absent(after, Unwanted::Vectors, rules)?;
    check_accesses(before, after)?;
    let mut had_bool_arrays = None;
    check_insts(after, |function, inst| {
        let is_constant = |index: &Value| after.bits_of(*index).is_some();
        if matches!(function[inst].op, Op::ExtractLane | Op::InsertLane)
            && !function.operands(inst).last().is_some_and(is_constant)
        {
            return Some(Rule::DynamicLane);
        }
        let is_new_bool_array = function[inst].op == Op::Alloca
            && is_bool_array(after, function[inst].element)
            && !*had_bool_arrays.get_or_insert_with(|| before.types.iter().any(|ty| is_bool_array(before, ty)));
        is_new_bool_array.then_some(Rule::BooleanLanes)
    })
}

fn is_bool_array(module: &Module, ty: Type) -> bool {
    let is_array = module.types.vector_len(ty).is_none();
    is_array && module.types.element(ty).is_some_and(|part| part == Type::BOOL || is_bool_array(module, part))
}
