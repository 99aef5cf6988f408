//! Variables and buffers: making them, finding them, and observing what they hold in the end.

use passproof_ir::{
    AddrSpace, Align, Flags, Global, InstData, IntOp, Intrinsic, Linkage, Op, Symbol, Type, TypeKind, Value,
};
use spirv::{Decoration, StorageClass};

use super::calls::Parameter;
use super::palette::is_plain;
use super::{Builder, Demand, Risk};
use crate::{Features, odds};

/// How many objects a search tries.
const SEARCH: usize = 8;

/// About how many instructions it takes to observe an object.
const OBSERVATION_SIZE: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    Local,
    Global,
    /// Memory that the checker fills and reads, which other buffers may overlap.
    Buffer,
}

/// An object, or a part of one.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub pointer: Value,
    pub ty: Type,
    /// `ty`, or in SPIR-V's buffers its twin with an explicit layout.
    pub stored: Type,
    pub space: AddrSpace,
    pub align: Align,
    /// What its contents may be, and so the most that a store may bring.
    pub risk: Risk,
    pub home: Home,
    pub writable: bool,
    /// Whether it is a whole variable, which is observed at the end of its scope.
    pub whole: bool,
    pub has_lifetime: bool,
    /// Whether other invocations see what this one writes there.
    pub is_shared: bool,
}

impl Builder<'_, '_> {
    pub(super) fn new_place(&mut self, pointer: Value, ty: Type, align: Align, home: Home) -> Place {
        let space = self.types().space(self.type_of(pointer)).unwrap_or_default();
        let (risk, whole) = (self.draw_risk(ty), home != Home::Buffer);
        Place {
            pointer,
            ty,
            stored: ty,
            space,
            align,
            risk,
            home,
            writable: true,
            whole,
            has_lifetime: false,
            is_shared: false,
        }
    }

    /// The objects that a program starts with.
    pub(super) fn declare_objects(&mut self, size: usize) {
        for _ in 0..size.clamp(64, 400) / 48 {
            if self.has(Features::GLOBALS) && self.choose.chance(odds::STARTING_GLOBAL) {
                self.global();
            }
            if self.has(Features::LOCALS) && self.choose.chance(odds::STARTING_LOCAL) {
                self.local();
            }
            let is_usual = self.has(Features::ALIASING) || self.is_kernel();
            if self.choose.chance(if is_usual { odds::EVEN } else { odds::STARTING_BUFFER }) {
                self.buffer();
            }
        }
    }

    /// An object or view in scope that `accept` takes.
    #[inline]
    pub(super) fn find_place(&mut self, accept: impl Fn(&Self, &Place) -> bool) -> Option<Place> {
        let count = self.frame.places.len() + self.globals.len();
        // Memory optimizations are about several accesses to one object, so the search often starts at the last one found.
        let start = if self.choose.chance(odds::SAME_OBJECT_AGAIN) {
            self.last_place.min(count)
        } else {
            self.choose.below(count)
        };
        (start..count).chain(0..start).take(SEARCH).find_map(|index| {
            self.last_place = index;
            let place = self.globals.get(index).unwrap_or_else(|| &self.frame.places[index - self.globals.len()]);
            accept(self, place).then_some(*place)
        })
    }

    fn draw_align(&mut self, ty: Type) -> Align {
        let (needed, preferred) = (self.types().align(ty), self.types().preferred_align(ty));
        self.choose.pick(&[needed, needed, preferred, preferred.max(Align::covering(16))])
    }

    /// Uninitialised memory of the current function.
    pub(super) fn allocate(&mut self, ty: Type) -> Place {
        let (mut element, mut count, align) = (ty, None, self.draw_align(ty));
        let mut space = self.module.layout().alloca_space;
        if self.recipe.spirv {
            space = StorageClass::Function.into();
        } else if self.recipe.triple.is_none() && self.sometimes(Features::ADDRESS_SPACES, odds::ALLOCA_IN_OTHER_SPACE)
        {
            space = AddrSpace(5);
        }
        if let TypeKind::Array { element: each, len, .. } = self.types().kind(ty)
            && self.sometimes(Features::ALLOCA_COUNTS, odds::EVEN)
        {
            (element, count) = (each, Some(self.constant_index(len as u32)));
        }
        let op = if self.recipe.spirv { Op::Variable } else { Op::Alloca };
        let pointer = InstData::new(op, self.module.pointer_to(ty, space));
        let data = InstData { element, align: self.stated(align), ..pointer };
        let pointer = if !self.recipe.spirv
            && self.recipe.triple.is_none()
            && self.frame.repeats == 1
            && self.choose.chance(odds::ALLOCA_OUTSIDE_ENTRY)
        {
            self.insert(data, count.as_slice())
        } else {
            let entry = self.function_mut().order[0];
            let first = self.function_mut().first(entry);
            self.insert_at(entry, first, data, count.as_slice()).into()
        };
        self.new_place(pointer, ty, align, Home::Local)
    }

    pub(super) fn local(&mut self) -> Option<()> {
        let mut ty = self.object_type();
        if self.recipe.spirv && self.sometimes(Features::ARRAYS, odds::ARRAY_NEAR_SPLIT_LIMIT) {
            // Around the size at which optimizers stop splitting variables.
            let scalar = self.scalar_type();
            ty = self.module.types.array(scalar, self.choose.between(99, 102) as u64);
        } else if let TypeKind::Array { element, len, .. } = self.types().kind(ty)
            && self.recipe.spirv
            && self.sometimes(Features::CONSTANT_EXPRESSIONS, odds::COMPUTED_ARRAY_LENGTH)
        {
            let terms = [self.word(len as u32), self.word(0)];
            let length = self.constant_expression(InstData::new(Op::Int(IntOp::Add), Type::I32), &terms).constant();
            ty = self.module.types.intern(TypeKind::Array { element, len, length });
        }
        let place = self.local_of(ty);
        if let Value::Inst(variable) = place.pointer
            && place.risk == Risk::Undefined
            && self.recipe.spirv
            && self.holds_only_floats(ty)
            && self.sometimes(Features::HINTS, odds::EVEN)
        {
            self.function_mut()[variable].flags = Flags::RELAXED_PRECISION;
        }
        self.frame.places.push(Place { writable: !self.choose.chance(odds::READ_ONLY_LOCAL), ..place });
        Some(())
    }

    /// `RelaxedPrecision` would leave only 16 bits of an integer.
    pub(super) fn holds_only_floats(&self, ty: Type) -> bool {
        let (types, mut all) = (&self.module.types, true);
        types.for_each_leaf(ty, Default::default(), &mut |leaf| all &= types.float_bits(leaf.ty).is_some());
        all
    }

    /// A variable that starts as a copy of an aggregate in memory, or of its first parts, after which the two may diverge.
    pub(super) fn snapshot(&mut self) -> Option<()> {
        let object = self.find_place(|builder, place| builder.is_aggregate(place.ty))?;
        let held = self.relatives(|other| self.holds(object.ty, other));
        let from = self.choose.try_pick(&held)?;
        let relatives = self.relatives(|other| self.begins_with(from, other));
        let ty = match self.types().kind(from) {
            TypeKind::Array { element, len: len @ 2..=5, .. } if self.choose.chance(odds::SHORTER_SNAPSHOT) => {
                self.module.types.array(element, len - 1)
            }
            _ => self.choose.try_pick(&relatives).unwrap_or(from),
        };
        let source = self.part(&object, from);
        let mut value = self.load(&source);
        if let Some(count) = self.few_parts(ty).filter(|_| ty != from || self.choose.chance(odds::SNAPSHOT_BY_PARTS)) {
            value = self.tolerating(source.risk, |builder| builder.reassembled(value, ty, count));
        }
        let copy =
            Place { risk: source.risk, writable: self.choose.chance(odds::WRITABLE_SNAPSHOT), ..self.allocate(ty) };
        self.store(&copy, value);
        self.frame.places.push(copy);
        self.emitted += OBSERVATION_SIZE;
        // Another name for such memory may be an alias of the source.
        let is_like_source = |builder: &Self, place: &Place| {
            place.writable
                && place.pointer != object.pointer
                && place.home == source.home
                && builder.holds(place.ty, from)
        };
        if let Some(object) = self.find_place(is_like_source) {
            let part = self.any_part(&object);
            self.assign(&part);
        }
        Some(())
    }

    /// A variable with its first contents.
    pub(super) fn local_of(&mut self, ty: Type) -> Place {
        let mut place = self.allocate(ty);
        self.emitted += OBSERVATION_SIZE;
        // A merged pointer could outlive the scope.
        place.has_lifetime = !self.recipe.spirv
            && !self.has(Features::POINTER_MERGES)
            && self.sometimes(Features::INTRINSICS, odds::LIFETIME_MARKERS);
        if place.has_lifetime {
            self.emit(Op::Intrinsic(Intrinsic::LifetimeStart), Type::VOID, &[place.pointer]);
        }
        match place.pointer {
            Value::Inst(variable) if self.recipe.spirv && self.choose.chance(odds::VARIABLE_INITIALIZER) => {
                let init = self.initializer(&place);
                self.function_mut().set_operands(variable, &[init]);
            }
            _ => self.initialise(&place),
        }
        if self.has(Features::DEBUG_INFO) && self.host.is_none() {
            self.describe_variable(&place);
        }
        place
    }

    fn initializer(&mut self, place: &Place) -> Value {
        // SPIR-V does not allow `OpUndef` here.
        let tolerated = if self.recipe.spirv { Risk::None } else { place.risk };
        self.tolerating(tolerated, |builder| builder.literal(place.ty))
    }

    /// Writes all of `place`, or at times only a part if it may hold `undef`.
    fn initialise(&mut self, place: &Place) {
        if place.risk == Risk::Undefined && self.sometimes(Features::UNDEF, odds::EVEN) {
            let part = self.any_part(place);
            return self.assign(&part);
        }
        if self.sometimes(Features::COPIES, odds::EVEN) && self.copy_into(place).is_some() {
            return;
        }
        match self.few_parts(place.ty) {
            Some(count) if self.is_aggregate(place.ty) && self.choose.chance(odds::INITIALISED_BY_PARTS) => {
                for index in 0..count {
                    let part = self.child(place, index as u32);
                    self.demanding(Demand { depth: 0, ..self.demand }, |builder| builder.assign(&part));
                }
            }
            _ => self.assign(place),
        }
    }

    pub(super) fn add_global(&mut self, ty: Type, space: AddrSpace) -> Global {
        let name = if self.recipe.spirv { Symbol::NONE } else { self.label.next_name(self.module, "g") };
        self.module.add_global(name, ty, space)
    }

    pub(super) fn global(&mut self) -> Option<()> {
        let ty = self.object_type();
        let other_space = self.sometimes(Features::ADDRESS_SPACES, odds::EVEN);
        let space = match self.recipe.spirv {
            true if other_space && self.recipe.stage.has_workgroups() => StorageClass::Workgroup.into(),
            true => StorageClass::Private.into(),
            false if let Some(triple) = self.recipe.triple => {
                if other_space {
                    self.module.rules().workgroup_space
                } else {
                    triple.conventions().constants
                }
            }
            false => AddrSpace(if other_space { self.choose.pick(&[1, 2, 3, 3, 3]) } else { 0 }),
        };
        let shared = space == self.module.rules().workgroup_space;
        if shared && (self.launch.invocations() > 1 || self.recipe.triple.is_some()) {
            let place = self.own_workgroup_variable(ty);
            self.emitted += OBSERVATION_SIZE;
            self.initialise(&place);
            self.frame.places.push(place);
            return Some(());
        }
        let (global, align) = (self.add_global(ty, space), self.draw_align(ty));
        self.module[global].align = self.stated(align);
        let mut place = self.new_place(global.into(), ty, align, Home::Global);
        self.emitted += OBSERVATION_SIZE;
        // All the invocations of a kernel share its globals, so none may write them.
        if self.is_kernel() {
            (self.module[global].init, self.module[global].constant) = (Some(self.initializer(&place)), true);
            self.globals.push(Place { writable: false, ..place });
            return Some(());
        }
        if (shared && (self.recipe.spirv || self.choose.chance(odds::SHARED_GLOBAL_UNDEFINED)))
            || self.choose.chance(odds::GLOBAL_UNDEFINED)
        {
            self.module[global].init = (!self.recipe.spirv).then(|| self.undefined(ty));
            if self.sometimes(Features::UNDEF, odds::EVEN) {
                place.risk = Risk::Undefined;
            }
            self.initialise(&place);
            self.frame.places.push(place);
            return Some(());
        }
        self.module[global].init = Some(self.initializer(&place));
        place.writable = !self.choose.chance(odds::READ_ONLY_GLOBAL);
        self.module[global].constant = !self.recipe.spirv && !place.writable;
        if !self.recipe.spirv
            && self.recipe.triple.is_none()
            && is_plain(self.types(), ty)
            && self.choose.chance(odds::EXTERNAL_GLOBAL)
        {
            self.module[global].linkage = Linkage::External;
            place.whole = false;
        }
        // One that a helper keeps to itself carries its state from call to call.
        let kept = self.frame.level > 0 && self.choose.chance(odds::GLOBAL_KEPT_BY_CALLEE);
        if kept { &mut self.frame.places } else { &mut self.globals }.push(place);
        Some(())
    }

    pub(super) fn buffer(&mut self) -> Option<()> {
        let ty = self.object_type();
        if self.host.is_some() || !is_plain(self.types(), ty) || self.types().size(ty) == 0 {
            return None;
        }
        if self.recipe.spirv {
            return self.resource(ty);
        }
        if self.frame.level > 0 || self.frame.parameters.len() > 16 {
            return None;
        }
        if let Some(triple) = self.recipe.triple {
            return self.kernel_object(triple, ty);
        }
        let space = AddrSpace(self.sometimes(Features::ADDRESS_SPACES, odds::BUFFER_IN_OTHER_SPACE).into());
        let (pointer_type, aliased) = (self.module.types.pointer(space), self.has(Features::ALIASING));
        let align = self.draw_align(ty);
        for _ in 0..1 + usize::from(aliased) {
            let pointer =
                self.add_parameter(pointer_type, Parameter::Buffer { size: self.types().size(ty), align, aliased });
            let place = self.new_place(pointer, ty, align, Home::Buffer);
            self.frame.places.push(if aliased { Place { risk: Risk::Undefined, ..place } } else { place });
        }
        Some(())
    }

    pub(super) fn observe_globals(&mut self) {
        while let Some(place) = self.globals.pop() {
            self.retire(place);
        }
    }

    /// Outputs what a variable holds as it leaves its scope: all of it, or some parts, so that others stay unused.
    pub(super) fn retire(&mut self, place: Place) {
        if !place.whole {
            return;
        }
        self.emitted = self.emitted.saturating_sub(OBSERVATION_SIZE);
        let partly = self.is_large(place.ty)
            || self.choose.chance(if place.writable { odds::PARTLY_OBSERVED } else { odds::READ_ONLY_PARTLY_OBSERVED });
        self.demanding(Demand { tolerated: Risk::Undefined, depth: 0, ..Demand::PLAIN }, |builder| {
            let outer_risk = builder.risk;
            match builder.few_parts(place.ty).filter(|_| builder.is_aggregate(place.ty)) {
                _ if partly => {
                    let part = builder.any_part(&place);
                    builder.observe(&part);
                }
                Some(count @ ..=3) if builder.choose.flip() => (0..count).for_each(|index| {
                    let part = builder.child(&place, index as u32);
                    builder.observe(&part);
                }),
                _ => builder.observe(&place),
            }
            builder.risk = outer_risk;
        });
        if place.has_lifetime {
            self.emit(Op::Intrinsic(Intrinsic::LifetimeEnd), Type::VOID, &[place.pointer]);
        }
    }

    fn observe(&mut self, place: &Place) {
        let value = self.load(place);
        self.output(value);
    }

    pub(super) fn decorate(&mut self, global: Global, decoration: Decoration, literals: &[u32]) {
        self.module[global].notes = self.module.notes.decorated(self.module[global].notes, None, decoration, literals);
    }
}
