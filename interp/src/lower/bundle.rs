//! LLVM's operand bundles: convergence tokens, and what `llvm.assume` states of a value.

use passproof_ir::{Align, Attribute, Bundle, Func, InstData, Module, Op, Place, Value};

use super::conduct::attribute;
use super::{Lowering, Result, unsupported};
use crate::program::{Obligation, Span};

const HEART: &str = "llvm.experimental.convergence.loop";

/// Whether invocations may be told apart by the rounds of a loop in which they call `callee`.
pub(super) fn is_heart(module: &Module, callee: Func) -> bool {
    module[callee].is_declaration() && &module.symbols[module[callee].name] == HEART
}

impl Lowering<'_> {
    /// Lowers the bundles of a call, and returns how many operands they have.
    pub(super) fn bundles(&mut self, data: &InstData, operands: &[Value]) -> Result<usize> {
        let mut count = 0;
        for Bundle { tag, operands } in self.module.bundles(data, operands) {
            count += operands.len();
            let mut args = super::call::Values::new();
            self.values(operands, &mut args)?;
            let number = operands.get(1).and_then(|&number| self.module.bits_of(number)).map(|number| number as u64);
            let attribute = match (tag, &args[..]) {
                (Bundle::CONVERGENCE, &[token]) => {
                    self.tables.body.token = (!token.is_empty()).then(|| self.code.scalar(token, 0).bits);
                    continue;
                }
                // It keeps a kernel's workgroup memory from being dropped.
                ("ExplicitUse", _) => continue,
                _ if data.op == Op::Call => return unsupported(format!("the operand bundle \"{tag}\"")),
                ("ignore" | "cold", _) => continue,
                ("nonnull", [_]) => Some(Attribute::NonNull),
                ("noundef", [_]) => Some(Attribute::NoUndef),
                ("align", [_, _]) => number.and_then(Align::new).map(Attribute::Align),
                ("dereferenceable", [_, _]) => number.map(Attribute::Dereferenceable),
                _ => None,
            };
            match attribute {
                Some(attribute) => self.assume_attribute(attribute, args[0]),
                None => self.mark(Obligation::Promise, &format!("the assumption \"{tag}\""), &args),
            }
        }
        Ok(count)
    }

    /// The value of a token that a call has just made. It has none unless it tells apart invocations that come to one place.
    pub(super) fn token_value(&mut self, callee: Value, outlives_loop: bool) -> Span {
        let module = self.module;
        let is_collective = |&func: &Func| {
            let function = &module[func];
            function.is_declaration()
                && !module.symbols[function.name].starts_with("llvm.experimental.")
                && (function.implicit || attribute(module, function.notes, Place::Function, "convergent").is_some())
        };
        let matters = outlives_loop && matches!(callee, Value::Func(callee) if is_heart(module, callee));
        // Invocations that leave a loop in different rounds had different company in their last.
        let token = if matters && self.code.program.functions.iter().any(is_collective) {
            Some(self.active_set())
        } else {
            self.tables.body.token
        };
        self.code.value(token)
    }
}
