//! Recording what a module states and no step models, by what it is stated of.

use std::borrow::Cow;
use std::fmt::Write;

use passproof_ir::{Module, Value};
use smallvec::SmallVec;

use super::{Lowering, Role};
use crate::interface::Class;
use crate::program::{Claim, Event, Fault, Gap, Obligation, Opaque, Operand, Span, Subject};

/// How deep the text of a metadata node goes. Nodes may form cycles.
const DEEPEST_NODE: u32 = 4;

impl Lowering<'_> {
    pub(super) fn claim(&mut self, obligation: Obligation, subject: Subject, text: impl Into<Cow<'static, str>>) {
        self.code.program.claims.push(Claim { obligation, subject, text: text.into(), breaches: SmallVec::new() });
    }

    /// A promise that BEFORE must make too, unless `holds` shows that AFTER keeps it.
    pub(super) fn promise(
        &mut self,
        subject: Subject,
        text: impl Into<Cow<'static, str>>,
        holds: impl FnOnce(&mut Self) -> bool,
    ) {
        if self.role == Role::Before || !holds(self) {
            self.claim(Obligation::Promise, subject, text);
        }
    }

    /// What runs here plainly breaks a promise, if AFTER has made it.
    pub(super) fn breach(&mut self, subject: Subject, text: &str) {
        let no = self.code.constant(1, 0);
        self.breach_unless(subject, text, no);
    }

    pub(super) fn breach_unless(&mut self, subject: Subject, text: &str, is_kept: crate::program::Slot) {
        let claims = &self.code.program.claims;
        let claim = claims.iter().rposition(|claim| claim.subject == subject && claim.text == text);
        if let Some(claim) = claim.filter(|_| self.role != Role::Before && self.code.known(is_kept) != Some(1)) {
            self.code.require(Fault::BrokenPromise, is_kept);
            let step = self.code.program.steps.len() as u32 - 1;
            self.code.program.claims[claim].breaches.push(step);
        }
    }

    /// It is undefined behaviour to get here.
    pub(super) fn forbid(&mut self, fault: Fault) {
        let no = self.code.constant(1, 0);
        self.code.require(fault, no);
    }

    /// A statement about these values, wherever this place is reached.
    pub(super) fn mark(&mut self, obligation: Obligation, text: &str, values: &[Span]) {
        let scalars = values.iter().flat_map(|value| value.of(&self.code.program.scalars));
        let class = |is_pointer| if is_pointer { Class::Pointer(Default::default()) } else { Class::Int };
        let operands: SmallVec<[Operand; 4]> =
            scalars.map(|&it| Operand::plain(it, class(it.object.is_some()))).collect();
        if !self.options.observe_markers {
            self.emit_opaque(
                text,
                Opaque { event: Some(Event::Unordered(obligation)), ..Opaque::PURE },
                &operands,
                &[],
            );
        }
    }

    pub(super) fn gap(&mut self, gap: Gap) {
        self.code.program.gap.get_or_insert(gap);
    }

    /// The subject of claims about the function that is being lowered.
    pub(super) fn own_subject(&self) -> Subject {
        self.tables.calls.current_callee().map_or(Subject::Entry, Subject::Function)
    }
}

/// The operands of a note, in words that do not depend on how a module numbers things.
pub(super) fn operands_text(module: &Module, operands: &[Value]) -> String {
    let mut text = String::new();
    write_operands(module, operands, DEEPEST_NODE, &mut text);
    text
}

fn write_operands(module: &Module, operands: &[Value], depth: u32, text: &mut String) {
    for &operand in operands.iter().take(64) {
        // Writing to a string cannot fail.
        let _ = match operand {
            Value::Literal(literal) => write!(text, " {literal}"),
            Value::Text(word) => write!(text, " {}", module.symbols[word].trim()),
            Value::Global(global) => write!(text, " @{}", &module.symbols[module[global].name]),
            Value::Func(func) => write!(text, " @{}", &module.symbols[module[func].name]),
            Value::Type(ty) => write!(text, " <{} bits>", module.types.bits(ty)),
            Value::Const(constant) => match module.consts[constant].kind {
                passproof_ir::ConstKind::Bits(bits) | passproof_ir::ConstKind::Specialised(bits) => {
                    write!(text, " {bits}")
                }
                passproof_ir::ConstKind::Zero => write!(text, " 0"),
                _ => write_nested(module, module.consts.operands(constant), depth, text),
            },
            Value::Note(note) => write_nested(module, module.notes.operands(note), depth, text),
            _ => Ok(()),
        };
    }
}

fn write_nested(module: &Module, operands: &[Value], depth: u32, text: &mut String) -> std::fmt::Result {
    text.push_str(" {");
    write_operands(module, if depth > 0 && text.len() < 4096 { operands } else { &[] }, depth.saturating_sub(1), text);
    text.write_str(" }")
}
