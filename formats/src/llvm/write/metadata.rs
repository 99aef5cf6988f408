//! Metadata, and text that is carried verbatim.

use indexmap::IndexSet;
use passproof_ir::{List, Module, Note, NoteKind, Place, Type, Value};
use rustc_hash::FxBuildHasher;

use super::{Writer, declared_notes};
use crate::llvm::role::Role;
use crate::llvm::strings::push_quoted;

/// The nodes that have numbers, in their order.
pub(super) struct Numbers {
    /// `None` is the `!{i32 1}` that marks precise calls, in a module that has no such node.
    nodes: IndexSet<Option<Note>, FxBuildHasher>,
    precise: Option<Note>,
}

impl Numbers {
    pub(super) fn new(module: &Module) -> Numbers {
        let is_tuple = |&note: &Note| module.notes[note].kind == NoteKind::Tuple { distinct: false };
        let is_one = |&value: &Value| module.constant_type(value) == Type::I32 && module.bits_of(value) == Some(1);
        let holds_one = |&note: &Note| matches!(module.notes.operands(note), [operand] if is_one(operand));
        Numbers {
            nodes: declared_notes(module).filter(|&note| is_numbered(module.notes[note].kind)).map(Some).collect(),
            precise: declared_notes(module).filter(is_tuple).find(holds_one),
        }
    }
}

fn is_numbered(kind: NoteKind) -> bool {
    matches!(kind, NoteKind::Tuple { .. }) || kind == Role::Node.kind()
}

impl Writer<'_> {
    pub(super) fn verbatim(&mut self, note: Note) {
        self.module.notes.operands(note).iter().for_each(|&piece| self.value(piece));
    }

    /// A note as an operand.
    pub(super) fn mention(&mut self, note: Note) {
        let notes = &self.module.notes;
        let (kind, operands) = (notes[note].kind, notes.operands(note));
        if is_numbered(kind) {
            self.node_number(Some(note));
        } else if kind == Role::Field.kind() {
            operands.iter().for_each(|&operand| self.node_operand(operand));
        } else if kind == Role::Group.kind() {
            let text = self.apart(|writer| writer.verbatim(note));
            self.group_number(text);
        } else if let NoteKind::Attribute(Place::Function, attribute) = kind {
            self.attribute(attribute, operands);
        } else {
            self.verbatim(note);
        }
    }

    fn node_number(&mut self, node: Option<Note>) {
        let (number, _) = self.nodes.nodes.insert_full(node);
        self.put("!");
        self.number(number);
    }

    pub(super) fn precise_node(&mut self) {
        self.node_number(self.nodes.precise);
    }

    #[inline]
    pub(super) fn attachments(&mut self, notes: List<Note>, before: &str) {
        let module = self.module;
        for &note in &module.notes[notes] {
            if let NoteKind::Attachment(name) = module.notes[note].kind {
                self.put_all([before, "!", self.symbol(name), " "]);
                self.verbatim(note);
            }
        }
    }

    pub(super) fn node_operand(&mut self, operand: Value) {
        match operand {
            Value::Text(text) => {
                self.put("!");
                push_quoted(&mut self.out, &self.module.symbols[text]);
            }
            Value::Note(note) => self.mention(note),
            Value::Literal(_) => self.put("null"),
            // As in LLVM, metadata does not keep a global alive.
            _ if self.is_gone(operand) => self.put("null"),
            _ => self.typed(operand),
        }
    }

    fn tuple(&mut self, note: Note) {
        self.put("!{");
        self.commas(self.module.notes.operands(note), |writer, &operand| writer.node_operand(operand));
        self.put("}");
    }

    pub(super) fn metadata(&mut self) {
        let module = self.module;
        let named = declared_notes(module).filter(|&note| module.notes[note].kind == NoteKind::NamedTuple);
        for (index, note) in named.enumerate() {
            self.put_all([if index == 0 { "\n!" } else { "!" }, self.symbol(module.notes[note].name), " = "]);
            self.tuple(note);
            self.put("\n");
        }
        // Writing a node numbers those that it mentions.
        let mut number = 0;
        while let Some(&node) = self.nodes.nodes.get_index(number) {
            self.put(if number == 0 { "\n" } else { "" });
            self.node_number(node);
            self.put(" = ");
            match node.map(|note| (note, module.notes[note].kind)) {
                None => self.put("!{i32 1}"),
                Some((note, NoteKind::Tuple { distinct })) => {
                    self.put(if distinct { "distinct " } else { "" });
                    self.tuple(note);
                }
                Some((note, _)) => self.verbatim(note),
            }
            self.put("\n");
            number += 1;
        }
    }
}
