//! Values that go through memory. A pass that follows them must know every name and every route by which a write comes to a read.

use passproof_ir::{Access, Attribute, Func, Global, Intrinsic, Linkage, MemoryEffects, NoteKind, Op, Type, Value};

use super::guest::Welcome;
use super::objects::{Home, Place};
use super::palette::is_plain;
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
        if object.risk == Risk::Undefined && self.sometimes(Features::EXTERNAL_CALLS, odds::EXTERNAL_WRITE) {
            self.external_write(&written, value);
        } else {
            self.store_somehow(&written, value);
        }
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
        Some(self.load_somehow(&read))
    }

    /// What the last round of a loop has stored. The write comes later in the code than the read.
    pub(super) fn carried_relay(&mut self, ty: Type) -> Option<Value> {
        let suits = |builder: &Self, place: &Place| {
            place.writable && place.risk <= builder.demand.tolerated && builder.holds(place.ty, ty)
        };
        let object =
            self.find_place(suits).filter(|_| self.is_welcome(Welcome::Statements) && self.frame.repeats > 1)?;
        let place = self.part(&object, ty);
        let old = self.load(&place);
        let new = self.tolerating(place.risk, |builder| builder.computed(ty));
        self.store(&place, new);
        Some(old)
    }

    /// Whether a number may also be accessed as the first lane of a vector whose other lanes are masked off.
    fn may_mask(&mut self, place: &Place) -> bool {
        !self.recipe.spirv
            && self.types().part_count(place.ty).is_none()
            && is_plain(self.types(), place.ty)
            && self.sometimes(Features::MASKED_REGIONS, odds::MASKED_RELAY)
    }

    fn first_lane_mask(&mut self) -> Value {
        let (ty, lanes) = (self.module.types.vector(Type::BOOL, 2), [1, 0].map(|bit| self.bits(Type::BOOL, bit)));
        self.module.aggregate(ty, &lanes)
    }

    fn store_somehow(&mut self, place: &Place, value: Value) {
        if !self.may_mask(place) {
            return self.store(place, value);
        }
        let ty = self.module.types.vector(place.ty, 2);
        let (lanes, mask) = ([self.null(ty), value, self.word(0)], self.first_lane_mask());
        let vector = self.emit(Op::InsertLane, ty, &lanes);
        self.emit(Op::Intrinsic(Intrinsic::MaskedStore), Type::VOID, &[vector, place.pointer, mask]);
    }

    fn load_somehow(&mut self, place: &Place) -> Value {
        if !self.may_mask(place) {
            return self.load(place);
        }
        let ty = self.module.types.vector(place.ty, 2);
        let operands = [place.pointer, self.first_lane_mask(), self.null(ty)];
        let lane = [self.emit(Op::Intrinsic(Intrinsic::MaskedLoad), ty, &operands), self.word(0)];
        self.risk = self.risk.max(place.risk);
        self.emit(Op::ExtractLane, place.ty, &lane)
    }

    /// A value that is read through one name after a write through another, where the caller decides whether the two overlap.
    pub(super) fn crossed_relay(&mut self, ty: Type) -> Option<Value> {
        let is_shared = |builder: &Self, place: &Place| {
            let is_visible = |global: Global| builder.module[global].linkage == Linkage::External;
            builder.holds(place.ty, ty)
                && (place.home == Home::Buffer || matches!(place.pointer, Value::Global(global) if is_visible(global)))
        };
        let target = self.find_place(|builder, place| place.writable && is_shared(builder, place))?;
        self.is_welcome(Welcome::Statements).then_some(())?;
        let [target, source] = match self.exported_twin(&target) {
            Some(twin) => self.maybe_swapped([target, twin]),
            None => [target, self.find_place(|builder, it| it.pointer != target.pointer && is_shared(builder, it))?],
        };
        self.accept_risk(source.risk).then_some(())?;
        let (written, read) = (self.part(&target, ty), self.part(&source, ty));
        let value = self.tolerating(written.risk, |builder| builder.computed(ty));
        self.store(&written, value);
        Some(self.load(&read))
    }

    /// At times, a new visible global that the caller could have passed for `buffer`. One drawn by chance seldom fits.
    fn exported_twin(&mut self, buffer: &Place) -> Option<Place> {
        let may_overlap = matches!(buffer.pointer, Value::Param(_)) && self.has(Features::ALIASING | Features::GLOBALS);
        let is_plain_function = !self.recipe.spirv && self.recipe.triple.is_none() && self.host.is_none();
        (may_overlap && is_plain_function && self.choose.flip() && self.accept_risk(buffer.risk)).then(|| {
            let (global, init) = (self.add_global(buffer.ty, buffer.space), self.null(buffer.ty));
            let data = &mut self.module[global];
            (data.linkage, data.init, data.align) = (Linkage::External, Some(init), Some(buffer.align));
            Place { pointer: global.into(), home: Home::Global, ..*buffer }
        })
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

    /// Lets a declared function write to `place` whatever it makes of `value`, as to an `out` parameter.
    fn external_write(&mut self, place: &Place, value: Value) {
        let callee = self.declare_external(Type::VOID, &[self.type_of(place.pointer), place.ty]);
        let writes = MemoryEffects { arguments: Access::WRITE, inaccessible: Access::empty(), other: Access::empty() };
        self.promise_of_pointer(callee, (passproof_ir::Place::Function, Attribute::Memory(writes)));
        self.emit_call(callee, &[place.pointer, value]);
    }

    /// Says that `callee` does not keep its first argument, and one thing more.
    fn promise_of_pointer(&mut self, callee: Func, more: (passproof_ir::Place, Attribute)) {
        let no_capture = (passproof_ir::Place::Param(0), Attribute::Other(self.module.symbols.intern("nocapture")));
        for (at, attribute) in [no_capture, more] {
            self.module[callee].notes =
                self.module.notes.with(self.module[callee].notes, NoteKind::Attribute(at, attribute), &[]);
        }
    }

    /// What a declared function makes of `place`. Its attributes say in one of several ways that it only reads.
    fn external_read(&mut self, place: &Place) -> Value {
        use passproof_ir::Place::{Function, Param};
        let callee = self.declare_external(place.ty, &[self.type_of(place.pointer)]);
        let reads = |other| Attribute::Memory(MemoryEffects { arguments: Access::READ, inaccessible: other, other });
        let only_reads =
            [(Param(0), Attribute::ReadOnly), (Function, reads(Access::empty())), (Function, reads(Access::READ))];
        let only_reads = self.choose.pick(&only_reads);
        self.promise_of_pointer(callee, only_reads);
        self.emit_call(callee, &[place.pointer])
    }
}
