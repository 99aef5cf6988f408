//! Names and decorations.

use passproof_ir::{Flags, List, Note, NoteKind, Symbol, Value};
use spirv::Op as Opcode;

use super::{Section, Writer, names_ids};
use crate::spirv::note_opcode;
use crate::spirv::opcodes::FLAG_DECORATIONS;

impl Writer<'_> {
    #[inline]
    pub(super) fn annotate(&mut self, id: u32, name: Symbol, notes: List<Note>) {
        if !name.is_none() {
            self.emit_values(Section::Names, Opcode::Name, &[id], &[Value::Text(name)]);
        }
        if !notes.is_empty() {
            self.module.notes[notes].iter().for_each(|&note| self.annotation(id, note));
        }
    }

    pub(super) fn flag_decorations(&mut self, id: u32, flags: Flags) {
        for (decoration, _) in FLAG_DECORATIONS.into_iter().filter(|entry| flags.contains(entry.1)) {
            self.emit(Section::Decorations, Opcode::Decorate as u16, &[id, decoration as u32]);
        }
    }

    fn annotation(&mut self, id: u32, note: Note) {
        let operands = self.module.notes.operands(note);
        if let Some(opcode @ (Opcode::Name | Opcode::MemberName)) = note_opcode(self.module, note) {
            return self.emit_values(Section::Names, opcode, &[id], operands);
        }
        let NoteKind::Decoration { decoration, member } = self.module.notes[note].kind else { return };
        if operands.iter().any(|&operand| self.is_removed(operand)) {
            return;
        }
        let (whole, part) = if names_ids(operands) {
            (Opcode::DecorateId, Opcode::MemberDecorateIdEXT)
        } else if matches!(operands, [Value::Text(_)]) && self.has_string_decorations() {
            (Opcode::DecorateString, Opcode::MemberDecorateString)
        } else {
            (Opcode::Decorate, Opcode::MemberDecorate)
        };
        match member {
            None => self.emit_values(Section::Decorations, whole, &[id, decoration], operands),
            Some(member) => self.emit_values(Section::Decorations, part, &[id, member, decoration], operands),
        }
    }

    fn has_string_decorations(&self) -> bool {
        let (shader, symbols) = (&self.module.shader, &self.module.symbols);
        let allows = |&name| matches!(&symbols[name], "SPV_GOOGLE_decorate_string" | "SPV_GOOGLE_hlsl_functionality1");
        shader.version >= (1, 4) || shader.extensions.iter().any(allows)
    }
}
