//! Recording what a module states and no step models, by what it is stated of.

use std::borrow::Cow;
use std::fmt::Write;

use passproof_ir::{Module, Value};
use smallvec::SmallVec;

use super::{Lowering, Role};
use crate::interface::Class;
use crate::program::{Claim, Event, Gap, Keeping, Obligation, Opaque, Operand, Scalar, Slot, Span, Step, Subject, Ub};

/// How deep the text of a metadata node goes. Nodes may form cycles.
const DEEPEST_NODE: u32 = 4;

impl Lowering<'_> {
    pub(super) fn claim(&mut self, obligation: Obligation, subject: Subject, text: impl Into<Cow<'static, str>>) {
        let (text, breaches) = (text.into(), SmallVec::new());
        self.code.program.claims.push(Claim { obligation, subject, text, breaches, keeping: Keeping::Unknown });
    }

    /// The promise of this text that the current function has made.
    pub(super) fn own_claim(&mut self, text: &str) -> Option<&mut Claim> {
        let subject = self.own_subject();
        self.code.program.claims.iter_mut().rfind(|claim| claim.subject == subject && claim.text == text)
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

    /// A callee that is called here may break a promise of the current function, if AFTER has made it.
    pub(super) fn possible_breach(&mut self, text: &str) {
        let no = self.code.constant(1, 0);
        self.require_kept(text, Ub::BrokenPromise, no);
    }

    /// What runs here breaks a promise of the current function, if that has made it.
    pub(super) fn breach(&mut self, text: &str, fault: Ub) {
        let no = self.code.constant(1, 0);
        self.breach_unless(text, fault, no);
    }

    pub(super) fn breach_unless(&mut self, text: &str, fault: Ub, is_kept: Slot) {
        let is_sure = self.code.known(is_kept) == Some(1);
        let Some(claim) = self.own_claim(text).filter(|_| !is_sure) else { return };
        claim.keeping = Keeping::Broken;
        match (self.role, fault) {
            (Role::Before, Ub::ForbiddenAccess) => self.code.require(fault, is_kept),
            // A pointer that is kept does no harm until it is used, so a proof covers such a run too.
            (Role::Before, _) => {
                let condition = self.code.binary_with(crate::primitive::Binary::Xor, is_kept, 1);
                self.code.emit(Step::Doubt { condition, is_followed: true });
            }
            _ => self.require_kept(text, fault, is_kept),
        }
    }

    fn require_kept(&mut self, text: &str, fault: Ub, is_kept: Slot) {
        if self.role != Role::Before && self.own_claim(text).is_some() {
            self.code.require(fault, is_kept);
            let step = self.code.program.steps.len() as u32 - 1;
            self.own_claim(text).into_iter().for_each(|claim| claim.breaches.push(step));
        }
    }

    /// It is undefined behaviour to get here.
    pub(super) fn forbid(&mut self, fault: Ub) {
        let no = self.code.constant(1, 0);
        self.code.require(fault, no);
    }

    /// A statement about these values, wherever this place is reached.
    pub(super) fn mark(&mut self, obligation: Obligation, text: &str, values: &[Span]) {
        let mut scalars: SmallVec<[Scalar; 4]> =
            values.iter().flat_map(|value| value.of(&self.code.program.scalars)).copied().collect();
        // A place is the same through the pointers of any address space.
        for pointer in scalars.iter_mut().filter(|it| it.object.is_some()) {
            pointer.bits = self.code.resize(true, pointer.bits, 64);
        }
        let class = |is_pointer| if is_pointer { Class::Pointer(Default::default()) } else { Class::Int };
        let operands: SmallVec<[Operand; 4]> =
            scalars.into_iter().map(|it| Operand::plain(it, class(it.object.is_some()))).collect();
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
