//! Attributes and their groups.

use passproof_ir::{Attribute, List, MemoryEffects, Note, NoteKind, Notes, Place, Type, Value};
use smallvec::SmallVec;

use super::Writer;
use crate::llvm::words::{ACCESSES, FLOAT_CLASSES};

/// The attributes of parameters, sorted by position, so that a long list is not searched for each parameter.
pub(super) struct ParameterAttributes<'m>(SmallVec<[(u32, Attribute, &'m [Value]); 4]>);

impl<'m> ParameterAttributes<'m> {
    pub(super) fn new(notes: &'m Notes, list: List<Note>) -> Self {
        let mut all = SmallVec::new();
        for &note in &notes[list] {
            if let NoteKind::Attribute(Place::Param(index), attribute) = notes[note].kind {
                all.push((index, attribute, notes.operands(note)));
            }
        }
        all.sort_by_key(|entry: &(u32, _, _)| entry.0);
        ParameterAttributes(all)
    }

    pub(super) fn at(&self, index: u32) -> impl Iterator<Item = (Attribute, &'m [Value])> {
        let from_index = &self.0[self.0.partition_point(|entry| entry.0 < index)..];
        from_index.iter().take_while(move |entry| entry.0 == index).map(|entry| (entry.1, entry.2))
    }
}

impl Writer<'_> {
    /// Each with a space before it.
    pub(super) fn attributes(&mut self, notes: List<Note>, place: Place) {
        for (attribute, operands) in self.module.notes.attributes(notes, place) {
            self.attribute(attribute, operands);
        }
    }

    pub(super) fn attribute(&mut self, attribute: Attribute, operands: &[Value]) {
        self.put(" ");
        match attribute {
            Attribute::NoUndef => self.put("noundef"),
            Attribute::NonNull => self.put("nonnull"),
            Attribute::NoAlias => self.put("noalias"),
            Attribute::Returned => self.put("returned"),
            Attribute::ReadNone => self.put("readnone"),
            Attribute::ReadOnly => self.put("readonly"),
            Attribute::WriteOnly => self.put("writeonly"),
            Attribute::NoReturn => self.put("noreturn"),
            Attribute::WillReturn => self.put("willreturn"),
            Attribute::Convergent => self.put("convergent"),
            Attribute::Align(align) => self.put(&format!("align {}", align.bytes())),
            Attribute::Dereferenceable(bytes) => self.put(&format!("dereferenceable({bytes})")),
            Attribute::DereferenceableOrNull(bytes) => self.put(&format!("dereferenceable_or_null({bytes})")),
            Attribute::Range => self.range(operands),
            Attribute::NoFpClass(mask) => self.float_classes(mask),
            Attribute::Memory(effects) => match operands {
                &[text] => self.value(text),
                _ => self.memory(effects),
            },
            Attribute::ByVal(ty) => self.typed_attribute("byval", ty),
            Attribute::OtherTyped(name, ty) => self.typed_attribute(self.symbol(name), ty),
            Attribute::Other(text) => self.put(self.symbol(text)),
        }
    }

    fn typed_attribute(&mut self, name: &str, ty: Type) {
        self.put(name);
        if !self.is_dxc() {
            self.put("(");
            self.ty(ty);
            self.put(")");
        }
    }

    fn range(&mut self, bounds: &[Value]) {
        self.put("range(");
        self.commas(bounds.iter().enumerate(), |writer, (index, &bound)| {
            if index == 0 {
                writer.ty(writer.type_of(bound));
                writer.put(" ");
            }
            // Even the bounds of an `i1` are numbers here.
            if writer.type_of(bound) == Type::BOOL {
                writer.number(writer.module.bits_of(bound).unwrap_or(0));
            } else {
                writer.value(bound);
            }
        });
        self.put(")");
    }

    fn float_classes(&mut self, mut mask: u16) {
        let mut words = Vec::new();
        for (word, classes) in FLOAT_CLASSES {
            if mask & classes == classes {
                words.push(word);
                mask &= !classes;
            }
        }
        self.put_all(["nofpclass(", &words.join(" "), ")"]);
    }

    fn memory(&mut self, effects: MemoryEffects) {
        let word = |access: passproof_ir::Access| ACCESSES[usize::from(access.bits() & 3)].0;
        self.put_all(["memory(", word(effects.other)]);
        for (location, access) in [("argmem", effects.arguments), ("inaccessiblemem", effects.inaccessible)] {
            if access != effects.other {
                self.put_all([", ", location, ": ", word(access)]);
            }
        }
        self.put(")");
    }

    /// ` #N` for the function attributes in `notes`, if there are any.
    pub(super) fn attribute_group(&mut self, notes: List<Note>) {
        let text = self.apart(|writer| writer.attributes(notes, Place::Function));
        if !text.is_empty() {
            self.put(" ");
            self.group_number(text);
        }
    }

    pub(super) fn group_number(&mut self, text: String) {
        let (number, _) = self.groups.insert_full(text);
        self.put("#");
        self.number(number);
    }

    pub(super) fn attribute_groups(&mut self) {
        for (number, text) in std::mem::take(&mut self.groups).into_iter().enumerate() {
            self.put(if number == 0 { "\nattributes #" } else { "attributes #" });
            self.number(number);
            self.put_all([" = {", &text, " }\n"]);
        }
    }
}
