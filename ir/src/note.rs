//! What a module carries beside its code: attributes, decorations, metadata and debug information.
//!
//! Notes can name types, constants, globals, functions and each other, so those links stay right under editing. They
//! never name anything inside a function.

use std::ops::{Index, IndexMut};

use cranelift_entity::PrimaryMap;
use spirv::Decoration;

use crate::pool::Pool;
use crate::{Attribute, List, Note, Place, Symbol, Type, Value};

/// What a note is, and so what its operands mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NoteKind {
    Attribute(Place, Attribute),
    /// `!name !node` on an instruction, global or function. The one operand is the node.
    Attachment(Symbol),
    /// An operand bundle of a call, which has `len` of the call's operands; see
    /// [`Module::bundles`](crate::Module::bundles).
    Bundle {
        tag: Symbol,
        len: u32,
    },
    /// `!{…}`. Strings are `Text` operands, and `null` is a `Literal`.
    Tuple {
        distinct: bool,
    },
    /// `!name = !{…}`; the name is the note's.
    NamedTuple,
    /// Source text with no model here: `Text` operands as they were written, between the operands that the text refers
    /// to. `role` is its format's to define, and says where the text goes.
    Verbatim {
        role: u8,
    },
    /// A SPIR-V decoration by number, on a whole entity or on one member of a struct.
    Decoration {
        decoration: u32,
        member: Option<u32>,
    },
    /// A SPIR-V instruction outside functions, or the spelling of an opaque type. `ty` is void if it has none.
    Instruction {
        opcode: u16,
        ty: Type,
    },
}

/// One note. [`Notes::operands`] gives its operands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NoteData {
    pub kind: NoteKind,
    operands: List<Value>,
    /// What the source called it, such as the number of a metadata node.
    pub name: Symbol,
}

/// The notes of a module, and the lists through which entities have them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Notes {
    data: PrimaryMap<Note, NoteData>,
    operands: Pool<Value>,
    /// Lists never change, so any number of entities can share one.
    lists: Pool<Note>,
}

impl Notes {
    /// A new note that is in no list yet.
    pub fn add(&mut self, kind: NoteKind, operands: &[Value]) -> Note {
        let operands = self.operands.add(operands.iter().copied());
        self.data.push(NoteData { kind, operands, name: Symbol::NONE })
    }

    /// The operands of `note`, as its [`NoteKind`] describes them.
    pub fn operands(&self, note: Note) -> &[Value] {
        &self.operands[self[note].operands]
    }

    /// Replaces the operands of `note`, for every entity that has it.
    pub fn set_operands(&mut self, note: Note, operands: &[Value]) {
        self.data[note].operands = self.operands.add(operands.iter().copied());
    }

    /// The operands of all notes, for replacing a value everywhere.
    pub fn all_operands_mut(&mut self) -> &mut [Value] {
        self.operands.all_mut()
    }

    /// Every note, whether or not anything still has it.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Note> + use<> {
        self.data.keys()
    }

    /// A list of these notes, to give to an entity.
    pub fn list(&mut self, notes: impl IntoIterator<Item = Note>) -> List<Note> {
        self.lists.add(notes)
    }

    /// `list` and a new note.
    pub fn with(&mut self, list: List<Note>, kind: NoteKind, operands: &[Value]) -> List<Note> {
        let note = self.add(kind, operands);
        self.lists.appended(list, note)
    }

    /// `list` and a decoration whose operands are literals.
    pub fn decorated(
        &mut self,
        list: List<Note>,
        member: Option<u32>,
        decoration: Decoration,
        literals: &[u32],
    ) -> List<Note> {
        let operands = self.operands.add(literals.iter().map(|&literal| Value::Literal(literal)));
        let kind = NoteKind::Decoration { decoration: decoration as u32, member };
        let note = self.data.push(NoteData { kind, operands, name: Symbol::NONE });
        self.lists.appended(list, note)
    }

    /// The notes of `list` that `keep` accepts.
    pub fn filtered(&mut self, list: List<Note>, mut keep: impl FnMut(&NoteData) -> bool) -> List<Note> {
        let kept: Vec<Note> = self[list].iter().copied().filter(|&note| keep(&self[note])).collect();
        if kept.len() == list.len() { list } else { self.list(kept) }
    }

    /// The attributes in `list` that describe `place`, each with its operands.
    pub fn attributes(&self, list: List<Note>, place: Place) -> impl Iterator<Item = (Attribute, &[Value])> {
        self[list].iter().filter_map(move |&note| match self[note].kind {
            NoteKind::Attribute(at, attribute) if at == place => Some((attribute, self.operands(note))),
            _ => None,
        })
    }

    /// The operands of a decoration in `list`.
    pub fn decoration(&self, list: List<Note>, member: Option<u32>, decoration: Decoration) -> Option<&[Value]> {
        let wanted = (decoration as u32, member);
        let is_it = |&&note: &&Note| matches!(self[note].kind, NoteKind::Decoration { decoration, member } if (decoration, member) == wanted);
        self[list].iter().find(is_it).map(|&note| self.operands(note))
    }

    /// The number that a decoration such as `Binding` gives.
    pub fn decoration_literal(&self, list: List<Note>, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        self.decoration(list, member, decoration)?.first()?.literal()
    }
}

impl Index<Note> for Notes {
    type Output = NoteData;

    fn index(&self, note: Note) -> &NoteData {
        &self.data[note]
    }
}

impl IndexMut<Note> for Notes {
    fn index_mut(&mut self, note: Note) -> &mut NoteData {
        &mut self.data[note]
    }
}

impl Index<List<Note>> for Notes {
    type Output = [Note];

    #[inline]
    fn index(&self, list: List<Note>) -> &[Note] {
        &self.lists[list]
    }
}
