//! Values that go through memory. A pass that follows them must know every name and every route by which a write comes to a read.

use passproof_ir::{Access, Attribute, Global, Linkage, MemoryEffects, NoteKind, Type, Value};

use super::guest::Welcome;
use super::objects::{Home, Place};
use super::{Builder, Risk};
use crate::{Features, odds};

impl Builder<'_, '_> {
    /// A value that is stored, alone or in a larger one, perhaps copied, and read back.
    pub(super) fn relay(&mut self, ty: Type) -> Option<Value> {
        let suits = |builder: &Self, place: &Place| {
            place.writable && place.risk <= builder.demand.tolerated && builder.holds(place.ty, ty)
        };
        let object = self.find_place(suits).filter(|_| self.is_welcome(Welcome::Statements))?;
        let mut read = self.part(&object, ty);
        let written =
            if !self.is_large(object.ty) && self.choose.chance(odds::STORE_OF_WHOLE_FOR_PART) { object } else { read };
        let written = self.by_another_name(written);
        let value = self.tolerating(written.risk, |builder| builder.computed(written.ty));
        self.store(&written, value);
        if self.sometimes(Features::COPIES, odds::EVEN)
            && let Some(other) = self.find_place(|builder, place| suits(builder, place) && place.risk >= object.risk)
        {
            let copy = self.part(&other, ty);
            self.copy_from(&copy, &read);
            read = copy;
        }
        let read = self.by_another_name(read);
        if self.sometimes(Features::EXTERNAL_CALLS, odds::EVEN) && self.accept_risk(Risk::Undefined) {
            return Some(self.external_read(&read));
        }
        Some(self.load(&read))
    }

    /// A value that is read through one name after a write through another, where the caller decides whether the two overlap.
    pub(super) fn crossed_relay(&mut self, ty: Type) -> Option<Value> {
        let is_shared = |builder: &Self, place: &Place| {
            let is_visible = |global: Global| builder.module[global].linkage == Linkage::External;
            builder.holds(place.ty, ty)
                && (place.home == Home::Buffer || matches!(place.pointer, Value::Global(global) if is_visible(global)))
        };
        let target = self.find_place(|builder, place| place.writable && is_shared(builder, place))?;
        let source = self.find_place(|builder, place| place.pointer != target.pointer && is_shared(builder, place))?;
        (self.is_welcome(Welcome::Statements) && self.accept_risk(source.risk)).then_some(())?;
        let (written, read) = (self.part(&target, ty), self.part(&source, ty));
        let value = self.tolerating(written.risk, |builder| builder.computed(ty));
        self.store(&written, value);
        Some(self.load(&read))
    }

    /// The same memory, at times through a generic pointer or one that has itself been through memory.
    fn by_another_name(&mut self, place: Place) -> Place {
        match self.choose.below(4) {
            _ if self.recipe.spirv => place,
            0 if self.has_generic_view(&place) => self.as_generic(&place),
            1 if self.has(Features::ESCAPES) => self.through_memory(place),
            _ => place,
        }
    }

    /// What a declared function makes of `place`. Its attributes say in one of several ways that it only reads.
    fn external_read(&mut self, place: &Place) -> Value {
        use passproof_ir::Place::{Function, Param};
        let callee = self.declare_external(place.ty, self.type_of(place.pointer));
        let reads = |other| Attribute::Memory(MemoryEffects { arguments: Access::READ, inaccessible: other, other });
        let only_reads =
            [(Param(0), Attribute::ReadOnly), (Function, reads(Access::empty())), (Function, reads(Access::READ))];
        let no_capture = (Param(0), Attribute::Other(self.module.symbols.intern("nocapture")));
        for (at, attribute) in [no_capture, self.choose.pick(&only_reads)] {
            self.module[callee].notes =
                self.module.notes.with(self.module[callee].notes, NoteKind::Attribute(at, attribute), &[]);
        }
        self.emit_call(callee, &[place.pointer])
    }
}
