//! One name for all failures with one cause.
//!
//! A crash is its assertion and its innermost frames. Any other fault is the step that is to blame and the `rewrite`
//! that it made of the reduced module. Where that says little, as when an instruction is folded away, the module's
//! `conditions` are added: the reducer tried to make all of them ordinary, so the fault needs those that are left.

mod changes;
mod code;
mod conditions;
mod operands;
mod rewrite;
pub(crate) mod version_1;
mod version_1_words;

use passproof_ir::Module;
use passproof_record::signature::join;

pub(crate) use self::changes::Changes;
pub(crate) use self::rewrite::Rewrite;
use crate::failure::Failure;
use crate::shape::Shapes;
use crate::{Fault, Verdict};

/// The signature of a fault that names its own cause. It holds no step, since passes share code.
pub(crate) fn of_origin(fault: &Fault) -> Option<String> {
    fault.origin.is_cause().then(|| join(fault.verdict, None, fault.origin.text()))
}

/// The signature of a failure that is reduced as far as it goes.
pub fn of(failure: &Failure) -> String {
    of_origin(&failure.fault).unwrap_or_else(|| {
        let (rewrite, verdict) = (Rewrite::of(failure), failure.fault.verdict);
        let [what, conditions] = rewrite.fields();
        // Whether a wrong rewrite gives a wrong value, invalid code or an endless loop is up to the code around it.
        if rewrite.is_plain_to_see() && verdict.is_finding() {
            return join(Verdict::Differs, failure.step.as_deref(), [what.as_str()]);
        }
        let step = failure.step.as_deref().filter(|_| !rewrite.is_shared());
        let rule = failure.fault.origin.text().filter(|_| !rewrite.breaks_any_rule());
        join(verdict, step, [rule.unwrap_or_default(), &what, &conditions])
    })
}

/// How many instructions of a failure's function do more than bring values in and out.
pub(crate) fn operation_count(failure: &Failure) -> usize {
    let code = code::Code::of(&failure.before.module, &failure.function);
    code.operations.iter().filter(|it| it.role != code::Role::Carries).count()
}

/// A hash of the code that the function or entry point `name` reaches. It ignores names and numbering.
pub(crate) fn digest(module: &Module, name: &str) -> u64 {
    Shapes::new(module).reached_from(code::reached(module, name)).digest
}
