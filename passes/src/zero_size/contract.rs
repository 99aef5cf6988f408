//! No empty array is left in memory or moved as a value, unless the target gives it a meaning.

use passproof_ir::{Contents, Flags, Module, Op};

use crate::retype::{Rules, Unwanted, check_absent, check_accesses};
use crate::support::check_insts;
use crate::{Rule, Violation};

pub(super) fn check(before: &Module, after: &Module) -> Result<(), Violation> {
    let triple = &before.symbols[before.triple];
    if triple.contains("-vulkan") || triple.contains("-amd-") || triple.ends_with("-amd") {
        let count = |module: &Module| {
            module.globals().filter(|&g| Unwanted::EmptyArrays.is_in(&module.types, module[g].ty)).count()
        };
        let rule = Rule::NeededEmptyArray;
        let place = || before.symbols[before.triple].to_owned();
        return if count(after) < count(before) { Err(Violation { rule, place: place() }) } else { Ok(()) };
    }
    let rules = Rules {
        in_global: Rule::EmptyArrayInGlobal,
        in_alloca: Rule::EmptyArrayInAlloca,
        in_gep: Some(Rule::EmptyArrayInGep),
    };
    check_absent(after, Unwanted::EmptyArrays, rules)?;
    check_accesses(before, after)?;
    // These rules are stated apart from `rewrite_of`, so that they show what it overlooks.
    check_insts(after, |function, inst| {
        let (data, operands) = (&function[inst], function.operands(inst));
        let moved = match data.op {
            Op::Alloca => {
                let count = operands.first().and_then(|&count| after.bits_of(count));
                return (after.types.size(data.element) == 0 || count == Some(0)).then_some(Rule::EmptyAlloca);
            }
            Op::Store | Op::Insert => after.type_of(function, operands[1]),
            Op::Load | Op::Select | Op::Extract | Op::Phi | Op::Freeze => data.ty,
            _ => return None,
        };
        let holds_nothing =
            after.types.contents(moved).contains(Contents::EMPTY_ARRAY) && after.types.leaf_count(moved) == 0;
        (holds_nothing && !data.flags.contains(Flags::VOLATILE)).then_some(Rule::EmptyArrayMoved)
    })
}
