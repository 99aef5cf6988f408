//! Names and decorations.

use passproof_ir::{InstData, List, Note, NoteKind, Symbol, Value};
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
        let mut rest = &self.module.notes[notes];
        while let Some(&note) = rest.split_off_first() {
            match self.join_group(id, note, rest) {
                Some(copies) => rest = &rest[copies..],
                None => self.annotation(id, note),
            }
        }
    }

    pub(super) fn flag_decorations(&mut self, id: u32, data: &InstData) {
        for (decoration, _) in FLAG_DECORATIONS.into_iter().filter(|entry| data.flags.contains(entry.1)) {
            if self.module.notes.decoration(data.notes, None, decoration).is_none() {
                self.emit(Section::Decorations, Opcode::Decorate as u16, &[id, decoration as u32]);
            }
        }
    }

    /// If `marker` names a group whose decorations open `following`, makes `id` its target and says how many they are.
    fn join_group(&mut self, id: u32, marker: Note, following: &[Note]) -> Option<usize> {
        let notes = &self.module.notes;
        let (Opcode::GroupDecorate | Opcode::GroupMemberDecorate, &[Value::Note(group), ref member @ ..]) =
            (note_opcode(self.module, marker)?, notes.operands(marker))
        else {
            return None;
        };
        let member = member.first().and_then(|member| member.literal());
        let is_copy = |(&original, &copy): (&Value, &Note)| match original {
            Value::Note(original) if let NoteKind::Decoration { decoration, .. } = notes[original].kind => {
                notes[copy].kind == NoteKind::Decoration { decoration, member }
                    && notes.operands(copy) == notes.operands(original)
            }
            _ => false,
        };
        let originals = notes.operands(group);
        originals.iter().zip(following.get(..originals.len())?).all(is_copy).then(|| {
            let group = self.mention(group.into());
            self.group_targets.entry((group, member.is_some())).or_default().extend([id].into_iter().chain(member));
            originals.len()
        })
    }

    pub(super) fn declare_group(&mut self, group: Note) {
        let id = self.mention(group.into());
        for &decoration in self.module.notes.operands(group) {
            if let Value::Note(decoration) = decoration {
                self.annotation(id, decoration);
            }
        }
        self.emit(Section::Decorations, Opcode::DecorationGroup as u16, &[id]);
        self.annotate(id, self.module.notes[group].name, List::EMPTY);
    }

    pub(super) fn apply_groups(&mut self) {
        for ((group, of_members), targets) in std::mem::take(&mut self.group_targets) {
            let opcode = if of_members { Opcode::GroupMemberDecorate } else { Opcode::GroupDecorate };
            for targets in targets.chunks(1 << 15) {
                self.emit(Section::Decorations, opcode as u16, &[&[group], targets].concat());
            }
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
