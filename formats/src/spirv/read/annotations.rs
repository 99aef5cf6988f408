//! Names and decorations, which are read when their target is defined.

use passproof_ir::{Flags, InstData, List, Note, NoteKind, Op, Symbol, Type, Value};
use smallvec::SmallVec;
use spirv::Op as Opcode;

use super::ids::Annotation;
use super::{Reader, Result};
use crate::ErrorKind;
use crate::spirv::binary::{self, Instruction};
use crate::spirv::note_opcode;
use crate::spirv::opcodes::FLAG_DECORATIONS;

#[derive(Default)]
struct Gathered {
    name: Symbol,
    notes: SmallVec<[Note; 8]>,
    /// Present if the target is an instruction that has flags.
    flags: Option<Flags>,
}

impl Gathered {
    /// Whether the decoration is one that a flag of the target stands for.
    fn add_flag(&mut self, decoration: u32, member: Option<u32>) -> bool {
        let flag = FLAG_DECORATIONS.iter().find(|entry| entry.0 as u32 == decoration && member.is_none());
        self.flags.as_mut().zip(flag).map(|(flags, entry)| flags.insert(entry.1)).is_some()
    }
}

impl<'w> Reader<'w> {
    pub(super) fn annotations(&mut self, id: Option<u32>) -> Result<(Symbol, List<Note>)> {
        let gathered = self.gather(id, None)?;
        Ok((gathered.name, self.list(gathered.notes)))
    }

    /// For what can have no notes. An empty or second name is dropped, and decorations stay unread.
    #[inline]
    pub(super) fn name(&mut self, id: Option<u32>) -> Result<Symbol> {
        let Some(id) = id.filter(|&id| self.ids.is_annotated(id)) else { return Ok(Symbol::NONE) };
        if self.annotations_of(id).iter().any(|(instruction, _)| instruction.opcode() != Some(Opcode::Name)) {
            return Ok(Symbol::NONE);
        }
        Ok(self.gather(Some(id), None)?.name)
    }

    #[inline]
    pub(super) fn annotate_inst(&mut self, id: Option<u32>, data: &mut InstData) -> Result<()> {
        if id.is_some_and(|id| self.ids.is_annotated(id)) {
            let gathered = self.gather(id, (data.op != Op::Variable).then_some(data.flags))?;
            (data.name, data.notes) = (gathered.name, self.list(gathered.notes));
            data.flags = gathered.flags.unwrap_or(data.flags);
        }
        Ok(())
    }

    fn list(&mut self, notes: SmallVec<[Note; 8]>) -> List<Note> {
        if notes.is_empty() { List::EMPTY } else { self.module.notes.list(notes) }
    }

    /// In the order of the file.
    fn annotations_of(&self, id: u32) -> SmallVec<[(Instruction<'w>, Option<u32>); 4]> {
        let found = |Annotation { at, member, .. }| Some((Instruction::at(self.words, at)?, member));
        let mut annotations: SmallVec<_> = self.ids.annotations(id).filter_map(found).collect();
        annotations.reverse();
        annotations
    }

    fn gather(&mut self, id: Option<u32>, flags: Option<Flags>) -> Result<Gathered> {
        let mut gathered = Gathered { flags, ..Gathered::default() };
        let Some(id) = id.filter(|&id| self.ids.is_annotated(id)) else { return Ok(gathered) };
        for (instruction, member) in self.annotations_of(id) {
            match instruction.opcode() {
                Some(Opcode::Name) if gathered.name.is_none() && instruction.operands[1] & 0xff != 0 => {
                    gathered.name = self.module.symbols.intern(&binary::string(&instruction.operands[1..]));
                }
                Some(Opcode::Name | Opcode::MemberName) => {
                    let kind = NoteKind::Instruction { opcode: instruction.number, ty: Type::VOID };
                    gathered.notes.push(self.annotation_note(&instruction, kind, 1));
                }
                Some(Opcode::GroupDecorate | Opcode::GroupMemberDecorate) => {
                    self.expand_group(&instruction, member, &mut gathered)?;
                }
                _ => self.decoration(&instruction, &mut gathered)?,
            }
        }
        self.ids.mark_annotations_read(id);
        Ok(gathered)
    }

    pub(super) fn declare_group(&mut self, instruction: &Instruction<'w>) -> Result<()> {
        let Gathered { name, notes, .. } = self.gather(instruction.result, None)?;
        let is_decoration = |&&note: &&Note| matches!(self.module.notes[note].kind, NoteKind::Decoration { .. });
        let decorations: Vec<Value> = notes.iter().filter(is_decoration).map(|&note| note.into()).collect();
        let kind = NoteKind::Instruction { opcode: instruction.number, ty: Type::VOID };
        let group = self.module.notes.add(kind, &decorations);
        self.module.notes[group].name = name;
        self.declare(instruction, group.into());
        Ok(())
    }

    fn expand_group(
        &mut self,
        instruction: &Instruction<'w>,
        member: Option<u32>,
        gathered: &mut Gathered,
    ) -> Result<()> {
        let id = instruction.operands[0];
        let group = match self.value(instruction, id)? {
            Value::Note(group) if note_opcode(&self.module, group) == Some(Opcode::DecorationGroup) => group,
            _ => return Err(instruction.invalid("it does not name a decoration group")),
        };
        let notes = &mut self.module.notes;
        let marker: SmallVec<[Value; 2]> = [group.into()].into_iter().chain(member.map(Value::Literal)).collect();
        gathered.notes.push(notes.add(NoteKind::Instruction { opcode: instruction.number, ty: Type::VOID }, &marker));
        for original in notes.operands(group).to_vec() {
            let Value::Note(original) = original else { continue };
            let NoteKind::Decoration { decoration, .. } = notes[original].kind else { continue };
            let operands = notes.operands(original).to_vec();
            let too_many = || instruction.error(ErrorKind::Limit, "the groups stand for too many decorations");
            self.copy_budget = self.copy_budget.checked_sub(operands.len() + 1).ok_or_else(too_many)?;
            gathered.add_flag(decoration, member);
            let copy = |_| notes.add(NoteKind::Decoration { decoration, member }, &operands);
            gathered.notes.push(member.map_or(original, copy));
        }
        Ok(())
    }

    fn decoration(&mut self, instruction: &Instruction<'w>, gathered: &mut Gathered) -> Result<()> {
        let (member, decoration, skipped) = match (instruction.opcode(), instruction.operands) {
            (Some(Opcode::Decorate | Opcode::DecorateId | Opcode::DecorateString), &[_, decoration, ..]) => {
                (None, decoration, 2)
            }
            (_, &[_, member, decoration, ..]) => (Some(member), decoration, 3),
            _ => return Err(instruction.malformed()),
        };
        if !gathered.add_flag(decoration, member) {
            gathered.notes.push(self.annotation_note(
                instruction,
                NoteKind::Decoration { decoration, member },
                skipped,
            ));
        }
        Ok(())
    }

    /// A note with the operands after the first `skipped`. The ids among them may be defined later.
    fn annotation_note(&mut self, instruction: &Instruction<'w>, kind: NoteKind, skipped: usize) -> Note {
        let in_hand = std::mem::take(&mut self.values);
        let is_target = |id| (id == instruction.operands[0]).then_some(Value::Literal(id));
        let names_ids = matches!(instruction.opcode(), Some(Opcode::DecorateId | Opcode::MemberDecorateIdEXT));
        let is_read = !names_ids && self.operands_with(instruction, Type::VOID, is_target).is_ok();
        let note = self.module.notes.add(kind, if is_read { &self.values[skipped..] } else { &[] });
        if !is_read {
            self.unresolved.push((note, *instruction, skipped));
        }
        self.values = in_hand;
        note
    }
}
