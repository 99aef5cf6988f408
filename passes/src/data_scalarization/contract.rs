//! No vector is left in memory, no lane is chosen at run time, and no array of booleans is new.

use passproof_ir::{Module, Op, Type, Value};

use crate::retype::{Rules, Unwanted, check_absent, check_accesses};
use crate::support::check_insts;
use crate::{Rule, Violation};

pub(super) fn check(before: &Module, after: &Module) -> Result<(), Violation> {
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
