//! What the contracts of the passes that retype objects have in common.
//!
//! An excuse is asked of the pass's own code only where the module plainly has cause for one. Otherwise a fault in that code would
//! excuse itself.

use passproof_ir::{Align, ConstKind, Flags, Global, Module, Op, Type, Value};

use super::has_vector_expression;
use super::shapes::{Shapes, Unwanted};
use crate::support::{bodies, check_insts, global_place};
use crate::{Rule, Violation};

/// The rule for each way of breaking [`check_absent`].
#[derive(Clone, Copy)]
pub struct Rules {
    pub in_global: Rule,
    pub in_alloca: Rule,
    pub in_gep: Option<Rule>,
}

/// Forbids `unwanted` in globals and allocas, and in GEPs if `in_gep` names a rule.
///
/// It excuses a type that cannot be spelt out byte for byte under the module's data layout, and a global whose
/// initializer has a constant expression where the lanes of a vector are needed.
pub fn check_absent(module: &Module, unwanted: Unwanted, rules: Rules) -> Result<(), Violation> {
    let (mut scratch, has_bytes) = (None, module.types.size(Type::I8) == 1);
    let mut can_be_spelt = |ty| {
        let (shapes, copy) = scratch.get_or_insert_with(|| (Shapes::new(unwanted), module.clone()));
        shapes.padded(copy, ty).is_some()
    };
    let mut offends = |ty| unwanted.is_in(&module.types, ty) && (has_bytes || can_be_spelt(ty));
    let is_excused = |global: Global| {
        unwanted == Unwanted::Vectors
            && module[global].init.is_some_and(|init| holds_address(module, init))
            && has_vector_expression(module, global)
    };
    if let Some(global) = module.globals().find(|&global| offends(module[global].ty) && !is_excused(global)) {
        return Err(Violation { rule: rules.in_global, place: global_place(module, global) });
    }
    check_insts(module, |function, inst| match function[inst].op {
        Op::Alloca if offends(function[inst].element) => Some(rules.in_alloca),
        Op::Gep => rules.in_gep.filter(|_| offends(function[inst].element)),
        _ => None,
    })
}

fn holds_address(module: &Module, value: Value) -> bool {
    let Some(constant) = value.constant() else { return true };
    matches!(module.consts[constant].kind, ConstKind::Expr { .. })
        || module.consts.operands(constant).iter().any(|&part| holds_address(module, part))
}

/// A volatile or atomic access stays one access, and an atomic one keeps the alignment that makes it a single operation.
pub fn check_accesses(before: &Module, after: &Module) -> Result<(), Violation> {
    let [old, new] = [before, after].map(|module| {
        let (mut volatile, mut aligned) = (0, 0);
        for function in bodies(module).map(|func| &module[func]) {
            for inst in function.all_insts() {
                let data = &function[inst];
                volatile += usize::from(data.flags.contains(Flags::VOLATILE));
                if let Some(align) = data.ordering.and(data.align) {
                    let ty = function.operands(inst).get(1).map_or(data.ty, |&value| module.type_of(function, value));
                    aligned += usize::from(align >= Align::covering(module.types.store_size(ty)));
                }
            }
        }
        (volatile, aligned)
    });
    let rule = if old.0 != new.0 { Some(Rule::VolatileAccess) } else { (new.1 < old.1).then_some(Rule::AtomicAccess) };
    rule.map_or(Ok(()), |rule| Err(Violation { rule, place: "the module".to_owned() }))
}
