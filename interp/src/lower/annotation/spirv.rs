//! SPIR-V's decorations, execution modes and control masks.

use passproof_ir::{Func, Global, Inst, List, Module, Note, NoteKind, Op, Type, TypeKind};
use spirv::{Decoration, ExecutionMode};

use crate::lower::claims::operands_text;
use crate::lower::{Lowering, Result};
use crate::program::Subject;
use crate::vocabulary::{Class, spirv as vocabulary};

/// A decoration with its operands, if `note` is one, with its class and the member that has it.
pub(in crate::lower) fn decoration_text(
    module: &Module,
    note: Note,
) -> Option<(Class, Option<u32>, impl FnOnce() -> String)> {
    let NoteKind::Decoration { decoration, member } = module.notes[note].kind else { return None };
    let text = move || {
        let name =
            Decoration::from_u32(decoration).map_or_else(|| format!("decoration {decoration}"), |it| format!("{it:?}"));
        name + &operands_text(module, module.notes.operands(note))
    };
    Some((vocabulary::decoration(decoration), member, text))
}

/// What `note` promises of a parameter, if LLVM IR has an attribute for that. Linking holds a translation to those.
pub(crate) fn parameter_promise(module: &Module, note: Note) -> Option<spirv::FunctionParameterAttribute> {
    use spirv::FunctionParameterAttribute::{self as Attribute, *};
    let NoteKind::Decoration { decoration, .. } = module.notes[note].kind else { return None };
    let attribute = Attribute::from_u32(module.notes.operands(note).first()?.literal()?)?;
    let has_twin = matches!(attribute, Zext | Sext | NoAlias | NoCapture | NoWrite | NoReadWrite);
    (decoration == Decoration::FuncParamAttr as u32 && has_twin).then_some(attribute)
}

/// The bits of a mask, from the lowest.
fn bits(mask: u32) -> impl Iterator<Item = u32> {
    crate::concrete::lanes_of(mask.into()).map(|position| 1 << position)
}

impl Lowering<'_> {
    fn claim_decorations(&mut self, subject: Subject, notes: List<Note>, place: &str) {
        let module = self.module;
        for &note in &module.notes[notes] {
            // Accesses are held to these two, wherever they stand.
            let is_checked = matches!(module.notes[note].kind, NoteKind::Decoration { decoration, .. } if [Decoration::NonWritable as u32, Decoration::NonReadable as u32].contains(&decoration));
            let is_checked = is_checked || self.options.is_translation && parameter_promise(module, note).is_some();
            let Some((class, member, text)) = decoration_text(module, note).filter(|_| !is_checked) else { continue };
            if let Some(obligation) = class.obligation() {
                let member = member.map_or(String::new(), |member| format!(" on member {member}"));
                self.claim(obligation, subject, format!("{}{member}{place}", text()));
            }
        }
    }

    pub(in crate::lower) fn annotate_constant(&mut self, constant: passproof_ir::Const) {
        self.claim_decorations(Subject::Entry, self.module.consts[constant].notes, " on a constant");
    }

    pub(in crate::lower) fn annotate_entry_point(&mut self) {
        let Some(shader) = self.shader else { return };
        for mode in &shader.modes {
            if let Some(obligation) = vocabulary::execution_mode(mode.mode).obligation() {
                let name = ExecutionMode::from_u32(mode.mode)
                    .map_or_else(|| format!("execution mode {}", mode.mode), |it| format!("{it:?}"));
                self.claim(obligation, Subject::Entry, name + &operands_text(self.module, &mode.operands));
            }
        }
    }

    pub(in crate::lower) fn annotate_shader_function(&mut self, func: Func) {
        let (function, subject) = (&self.module[func], self.own_subject());
        self.claim_decorations(subject, function.notes, "");
        for (index, param) in function.params.iter().enumerate().filter(|(_, param)| !param.notes.is_empty()) {
            self.claim_decorations(subject, param.notes, &format!(" on parameter {index}"));
        }
        for bit in bits(function.control) {
            if let Some(obligation) = vocabulary::function_control(bit).obligation() {
                self.claim(
                    obligation,
                    subject,
                    format!("function control {:?}", spirv::FunctionControl::from_bits_retain(bit)),
                );
            }
        }
    }

    /// The decorations of a variable that is not one of the stage's, and of the types in it.
    pub(in crate::lower) fn annotate_variable(&mut self, global: Global, subject: Subject) {
        self.claim_decorations(subject, self.module[global].notes, "");
        self.annotate_type(self.module[global].ty, subject, &mut Vec::new());
    }

    fn annotate_type(&mut self, ty: Type, subject: Subject, seen: &mut Vec<Type>) {
        let types = &self.module.types;
        if types.depth(ty) == 0 && types.notes(ty).is_empty() || seen.contains(&ty) {
            return;
        }
        seen.push(ty);
        self.claim_decorations(subject, types.notes(ty), " of its type");
        for part in types.members(ty).iter().map(|member| member.ty).chain(types.element(ty)) {
            if !matches!(types.kind(part), TypeKind::Vector { .. }) {
                self.annotate_type(part, subject, seen);
            }
        }
    }

    /// The decorations of an instruction, and the bits of its masks that no step models.
    pub(in crate::lower) fn annotate_shader_instruction(&mut self, func: Func, inst: Inst) -> Result<()> {
        let (module, function) = (self.module, &self.module[func]);
        let (data, operands) = (&function[inst], function.operands(inst));
        if let (Op::LoopMerge, Some(mask)) = (data.op, operands.get(2).and_then(|mask| mask.literal())) {
            for bit in bits(mask) {
                if let Some(obligation) = vocabulary::loop_control(bit).obligation() {
                    let text = format!(
                        "{:?}{}",
                        spirv::LoopControl::from_bits_retain(bit),
                        operands_text(module, &operands[3..])
                    );
                    // Inlining moves a loop, so it counts as the entry's.
                    self.claim(obligation, Subject::Entry, text);
                }
            }
        }
        for &note in &module.notes[data.notes] {
            let Some((class, _, text)) = decoration_text(module, note) else { continue };
            let Some(obligation) = class.obligation() else { continue };
            if data.op == Op::Variable {
                self.claim(obligation, Subject::Entry, text() + " on a function's variable");
                continue;
            }
            // What a decoration on a result says, it says of that value.
            let value = self.tables.body.values[passproof_ir::EntityRef::index(inst)];
            let obligation = if class == Class::Interface { crate::program::Obligation::Same } else { obligation };
            self.mark(obligation, &format!("`{}`", text()), &[value]);
        }
        Ok(())
    }
}
