//! Loads, stores and copies.

use std::rc::Rc;

use passproof_interp::concrete::Atomicity;
use passproof_interp::interface::Key;
use passproof_interp::program::{Access, AccessKind, Bulk, Scope, Stage, Storage, SyncScope, Tags, Ub};
use passproof_ir::Environment;
use smallvec::SmallVec;

use super::path::register;
use super::{Cause, Executor, Extent, HEAP, Role, Tagged, Touch};
use crate::condition::Condition;
use crate::memory::log::{self, Place};
use crate::memory::{Datum, OFFSET_WIDTH, Parts, Region, TORN, UNTYPED, is_pointer, possible_offsets};
use crate::term::{Kind, Term, Terms};
use crate::verdict::Obstacle;
use crate::world::Name;

/// The most bytes that a copy or fill may have, and if its length varies.
const MAX_BULK_BYTES: u128 = 1 << 16;
const MAX_VARYING_BULK_BYTES: u128 = 256;

/// One of the places that an access may go to.
#[derive(Clone, Copy)]
struct Site {
    condition: Term,
    region: usize,
    /// In bits; in cells it is a constant.
    place: Place,
}

type Sites = SmallVec<[Site; 2]>;

/// What decides which rules an access must keep.
#[derive(Clone, Copy)]
struct Purpose {
    writes: bool,
    initializes: bool,
    volatile: bool,
}

/// Whether bits with this object are a pointer's. Unless `in_logs`, none that were read from a log are.
fn holds_pointer(terms: &mut Terms, object: Term, in_logs: bool) -> Term {
    if object == Term::NULL {
        return Term::FALSE;
    }
    let is_plain_read = |terms: &Terms, arm: Term| !in_logs && matches!(terms[arm].kind, Kind::Read { .. });
    terms.selected(object, |terms, arm| if is_plain_read(terms, arm) { Term::FALSE } else { is_pointer(terms, arm) })
}

impl Executor<'_> {
    /// Runs `act` on the paths on which `condition` holds.
    fn only_if<T>(&mut self, condition: Term, act: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let (whole, part) = (self.path.condition, self.world.narrow(self.path.condition, condition));
        let rest = self.world.conditions.unless(whole, part);
        if part == Condition::NEVER || rest == Condition::NEVER {
            return (rest == Condition::NEVER).then(|| act(self));
        }
        let skipping = super::Path { condition: rest, ..self.path.clone() };
        self.path.condition = part;
        let result = act(self);
        self.path.merge(self.world, &skipping);
        Some(result)
    }

    /// Records the ways in which an access is undefined, and gives the sites of all others.
    fn reach(&mut self, pointer: Datum, size: u64, align: u64, purpose: Purpose) -> (Extent, Sites) {
        let indefinite = self.is_indefinite(pointer);
        self.hazard(Ub::PoisonAddress, indefinite);
        if self.world.terms.has_undef(pointer.bits) && self.reached() == Condition::ALWAYS {
            self.record.certain_offsets.push(pointer.bits);
        }
        let pointer = self.instance(pointer, true);
        let (object, offset) = (pointer.object, self.world.terms.resize(pointer.bits, OFFSET_WIDTH));
        let extent = Extent { object, offset, size, align, width: self.world.terms.width(pointer.bits) };
        if size == 0 {
            return (extent, Sites::new());
        }
        self.check_extent(extent, purpose.volatile);
        let freed = self.is_freed(object);
        self.hazard(Ub::Dead, freed);
        if purpose.writes {
            let dead = self.is_dead(object);
            self.hazard(Ub::Dead, dead);
        }
        if purpose.writes && !purpose.initializes {
            let constant = self.by_object(object, |_| Term::FALSE, Self::is_read_only);
            self.hazard(Ub::ReadOnly, constant);
        }
        (extent, self.sites(pointer, extent))
    }

    fn is_dead(&mut self, object: Term) -> Term {
        self.by_object(
            object,
            |_| Term::FALSE,
            |this, index| this.world.terms.not(this.path.register(register::LIVES + index)),
        )
    }

    /// Whether a call has freed the object. LLVM takes what is `dereferenceable` to stay so.
    fn is_freed(&mut self, object: Term) -> Term {
        let calls = self.path.register(register::FREED);
        if self.world.terms.value(calls) == Some(0) {
            return Term::FALSE;
        }
        let may_be_freed = |this: &mut Self, index: usize| {
            let port = this.program.objects[index].port.map(|port| &this.plan.interface[port]);
            let is_heap = port
                .is_some_and(|port| matches!(port.key, Key::Pointee { .. } | Key::Returned) && port.least_size == 0);
            this.world.terms.constant(1, is_heap.into())
        };
        let (may_be_freed, at) = (
            self.by_object(object, |_| Term::TRUE, may_be_freed),
            self.world.apply(Name::FreedAt, super::POSITION_WIDTH, &[object]),
        );
        let was_freed = self.world.terms.ult(at, calls);
        self.world.terms.and(may_be_freed, was_freed)
    }

    fn is_read_only(&mut self, index: usize) -> Term {
        let object = &self.program.objects[index];
        match object.port {
            Some(port)
                if self.program.rules.has_poison
                    && !object.read_only
                    && matches!(self.plan.interface[port].key, Key::Pointee { .. }) =>
            {
                self.world.variable(Name::IsConstant(port), 1)
            }
            _ => self.world.terms.constant(1, object.read_only.into()),
        }
    }

    fn check_extent(&mut self, extent: Extent, volatile: bool) {
        let Extent { object, offset, size, align, width } = extent;
        let less_aligned = |this: &mut Self, index: usize| {
            let object = &this.program.objects[index];
            let says_less = index != 0 && object.align.bytes() < align;
            match object.port.map(|port| (port, &this.plan.interface[port])) {
                // Its definition, in another module, may align it more.
                Some((port, data)) if says_less && matches!(data.key, Key::Global(_)) && !data.has_initializer => {
                    let (real, needed) = (
                        this.world.variable(Name::Alignment(port), 8),
                        this.world.terms.constant(8, align.ilog2().into()),
                    );
                    this.world.terms.ult(real, needed)
                }
                _ => this.world.terms.constant(1, says_less.into()),
            }
        };
        let (whole, less_aligned) = (self.size_of(object), self.by_object(object, |_| Term::FALSE, less_aligned));
        let terms = &mut self.world.terms;
        let (size, low) = (terms.constant(OFFSET_WIDTH, size.into()), terms.constant(OFFSET_WIDTH, (align - 1).into()));
        let (last, low) = (terms.sub(whole, size), terms.and(offset, low));
        let (too_small, beyond, aligned) = (terms.ult(whole, size), terms.ult(last, offset), terms.eq_constant(low, 0));
        let (outside, off) = (terms.or(too_small, beyond), terms.not(aligned));
        let misaligned = terms.or(less_aligned, off);
        if volatile {
            let is_own = |this: &mut Self, index: usize| {
                this.world.terms.constant(1, (index != 0 && this.plan.home(this.program, index) != HEAP).into())
            };
            let is_own = self.by_object(object, |_| Term::FALSE, is_own);
            let outside_own = self.world.terms.and(is_own, outside);
            self.hazard(Ub::OutOfBounds, outside_own);
        } else {
            self.hazard_of(Ub::OutOfBounds, outside, Some(extent));
            let (when, whole) = (self.reached(), self.size_within(object, width));
            self.record.bounded.push((when, extent, whole));
        }
        self.hazard_of(Ub::Misaligned, misaligned, Some(extent));
    }

    fn sites(&mut self, pointer: Datum, extent: Extent) -> Sites {
        let (targets, mut sites) = (self.targets(extent.object), Sites::new());
        let in_heap = |index: &u32| *index != 0 && self.plan.home(self.program, *index as usize) == HEAP;
        let (terms, reaches_heap) = (&mut self.world.terms, targets.foreign || targets.known.iter().any(in_heap));
        let place = Place { object: extent.object, position: self.plan.traits.position(terms, extent.offset) };
        let mut elsewhere = Term::FALSE;
        for index in targets.known.iter().filter(|&index| *index != 0 && !in_heap(index)) {
            let (region, here) = (*index as usize, terms.eq_constant(extent.object, (*index).into()));
            let object = log::owner(terms, self.program, region);
            elsewhere = terms.or(elsewhere, here);
            if let Region::Log(_) = self.path.regions.get(region) {
                sites.push(Site { condition: here, region, place: Place { object, ..place } });
            } else if let Some(last) = self.program.objects[region].size.checked_sub(extent.size) {
                for (offset, condition) in possible_offsets(terms, pointer.bits, pointer.poison, extent.align, last) {
                    let place = Place { object, position: terms.constant(OFFSET_WIDTH, u128::from(offset) * 8) };
                    sites.push(Site { condition: terms.and(here, condition), region, place });
                }
            }
        }
        if reaches_heap {
            sites.push(Site { condition: terms.not(elsewhere), region: HEAP, place });
        }
        if let Err(obstacle) = self.budget.spend(sites.len(), self.world) {
            self.obstacle.get_or_insert(obstacle);
            sites.clear();
        }
        sites
    }

    fn note_grain(&mut self, extent: Extent, bit_offset: u64, width: u32) {
        let known = 1u64 << self.world.terms.facts(extent.offset).zeros.trailing_ones().min(4);
        let grain = 1 << ((extent.align.max(known) * 8) | bit_offset | u64::from(width)).trailing_zeros();
        self.record.grain = Some(self.record.grain.map_or(grain, |old| old.min(grain)));
    }

    /// Parts of different values choose independently.
    pub(super) fn join(&mut self, mut parts: Parts) -> Datum {
        let terms = &mut self.world.terms;
        if let [only] = parts[..] {
            return only;
        }
        if parts.iter().all(|part| terms.is_undef(part.bits) && part.poison == Term::FALSE) {
            return Datum::number(terms.undef(parts.iter().map(|part| terms.width(part.bits)).sum()));
        }
        parts.iter_mut().for_each(|part| *part = self.instance(*part, false));
        Datum::join(&mut self.world.terms, &parts)
    }

    fn read(&mut self, extent: Extent, sites: &[Site], bit_offset: u64, width: u32) -> Datum {
        let mut value = None;
        // In the order in which a dynamic lane is selected, so that the two give the same term.
        for site in sites.split_last().into_iter().flat_map(|(last, others)| [last].into_iter().chain(others)) {
            let (terms, place) = (&mut self.world.terms, site.place);
            let here = match self.path.regions.get(site.region) {
                Region::Cells(cells) => {
                    let start = terms.facts(place.position).min as u64 + bit_offset;
                    let parts = cells.parts(terms, start..start + u64::from(width));
                    self.join(parts)
                }
                &Region::Log(log) => {
                    let place = place.plus(terms, bit_offset);
                    self.note_grain(extent, bit_offset, width);
                    log::read(&mut self.world.terms, self.plan.traits, log, place, width)
                }
            };
            value = Some(value.map_or(here, |other| Datum::select(&mut self.world.terms, site.condition, here, other)));
        }
        let (value, dead) =
            (value.unwrap_or_else(|| Datum::number(self.world.terms.constant(width, 0))), self.is_dead(extent.object));
        Datum { poison: self.world.terms.or(value.poison, dead), ..value }
    }

    fn write(&mut self, extent: Extent, sites: &[Site], bit_offset: u64, mut datum: Datum) {
        for site in sites {
            // Where an access has only one place to go, anything else is undefined.
            let condition = if sites.len() == 1 { Term::TRUE } else { site.condition };
            let is_log = matches!(self.path.regions.get(site.region), Region::Log(_));
            if datum.object != Term::NULL && (is_log || self.identity(site.region as u32).is_some()) {
                self.escape(datum.object);
            }
            if is_log {
                self.note_grain(extent, bit_offset, self.world.terms.width(datum.bits));
                self.logs_hold_pointers |= holds_pointer(&mut self.world.terms, datum.object, false) != Term::FALSE;
                datum = self.leaving(datum);
                datum = if self.world.terms.is_undef(datum.bits) { datum } else { self.instance(datum, false) };
            }
            let terms = &mut self.world.terms;
            match self.path.regions.get_mut(site.region) {
                Region::Cells(cells) => {
                    let start = terms.facts(site.place.position).min as u64 + bit_offset;
                    Rc::make_mut(cells).write_if(terms, condition, start, datum);
                }
                Region::Log(log) => {
                    let place = site.place.plus(terms, bit_offset);
                    // Poison may be what was there. Storing what was loaded can only spread poison, which BEFORE need not do.
                    let is_idle = |terms: &mut Terms| {
                        let is_read = matches!(terms[datum.bits].kind, Kind::Read { .. });
                        let old =
                            is_read.then(|| log::read(terms, self.plan.traits, *log, place, terms.width(datum.bits)));
                        let is_same = |old: Datum| {
                            old.bits == datum.bits && (old.object == datum.object || !self.program.pointers_in_memory)
                        };
                        datum.poison == Term::TRUE || old.is_some_and(is_same)
                    };
                    if !(self.choices.lacks_store(place, datum) && is_idle(terms)) {
                        let written = log::write(terms, *log, place, datum);
                        *log = terms.ite(condition, written, *log);
                    }
                }
            }
        }
    }

    /// Records an access that could race.
    fn touch(&mut self, extent: Extent, sites: &[Site], writes: bool, scope: SyncScope) {
        let (launches, rules) = (&self.plan.interface.launches, &self.program.rules);
        let is_alone = launches.stage == Stage::Function
            && !launches.is_parallel()
            && (!rules.has_poison || rules.environment == Environment::Dxil);
        if is_alone || !(writes || rules.racing_load_is_undefined) {
            return;
        }
        let (position, reached) = (self.path.register(register::POSITION), self.reached());
        for (number, site) in sites.iter().enumerate() {
            let object = &self.program.objects[site.region];
            let scope = if object.storage == Storage::Workgroup { scope.min(SyncScope::Workgroup) } else { scope };
            let is_unshared =
                object.port.is_some_and(|port| self.plan.interface[port].unshared) && !launches.is_parallel();
            if site.region != HEAP && (!self.is_shared(site.region) || is_unshared) {
                continue;
            }
            if self.plan.is_retyped(object) {
                let start = self.world.terms.facts(site.place.position).min as u64;
                let when = self.world.narrow(reached, site.condition);
                let leaves = object.leaves.of(&self.program.leaves).iter().zip(0..);
                for (_, leaf) in leaves.filter(|(leaf, _)| (start..start + extent.size * 8).contains(&leaf.bit_offset))
                {
                    let offset = self.world.terms.constant(OFFSET_WIDTH, leaf);
                    let extent = Extent { object: site.place.object, offset, size: 1, align: 1, width: OFFSET_WIDTH };
                    self.record.touches.push(Touch { when, position, extent, writes, scope });
                }
            } else if number == 0 || sites[number - 1].region != site.region {
                let here = self.world.terms.eq(extent.object, site.place.object);
                let object = self.renamed(site.place.object);
                let when = self.world.narrow(reached, here);
                self.record.touches.push(Touch { when, position, extent: Extent { object, ..extent }, writes, scope });
            }
        }
    }

    /// Records an access that is under promises about aliasing.
    fn tag(&mut self, extent: Extent, tags: Tags, writes: bool) {
        if tags.carries & self.program.tags != 0 {
            let tags = Tags { carries: tags.carries & self.program.tags, excludes: tags.excludes & self.program.tags };
            let (when, forgotten, is_repeated) =
                (self.reached(), std::mem::take(&mut self.forgotten), self.choices.scope != 0);
            self.record.tagged.push(Tagged { when, extent, writes, tags, forgotten, is_repeated });
        }
    }

    /// Runs `act` if the access takes place, and tells it whether that is an event, as an atomic access to memory that others
    /// can see is.
    fn access(&mut self, access: &Access, writes: bool, act: impl FnOnce(&mut Self, Extent, &[Site], bool)) {
        let condition = access.condition.map_or(Datum::number(Term::TRUE), |slot| self.get(slot));
        self.hazard(Ub::BranchOnPoison, condition.poison);
        let condition = self.instance(condition, true).bits;
        self.only_if(condition, |this| {
            let pointer = Datum { object: this.get(access.object).bits, ..this.get(access.offset) };
            let purpose =
                Purpose { writes, initializes: access.kind == AccessKind::Initialize, volatile: access.volatile };
            let (extent, sites) = this.reach(pointer, access.size, access.align.bytes(), purpose);
            let is_own =
                |site: &Site| site.region != HEAP && matches!(this.program.objects[site.region].scope, Scope::Local);
            this.tag(extent, access.tags, writes);
            let is_event = Atomicity::of(access).is_atomic && !sites.iter().all(is_own);
            if !is_event && !purpose.initializes {
                this.touch(extent, &sites, writes, access.scope);
            }
            act(this, extent, &sites, is_event);
        });
    }

    pub(super) fn load(&mut self, access: &Access) {
        self.access(access, false, |this, extent, sites, is_event| {
            for piece in access.pieces.of(&this.program.pieces) {
                let datum = if is_event {
                    this.atomic(Cause::AtomicLoad(Atomicity::of(access)), extent, None, piece.bits.into())
                } else {
                    this.read(extent, sites, piece.bit_offset, piece.bits.into())
                };
                let mut value =
                    if piece.value.object.is_some() { this.as_pointer(datum) } else { this.as_number(datum) };
                value.bits = this.world.terms.resize(value.bits, this.program.width(piece.value.bits).into());
                this.set_scalar(piece.value, value);
            }
        });
    }

    fn as_number(&mut self, datum: Datum) -> Datum {
        if datum.object != Term::NULL && self.program.pointers_in_memory {
            self.numbers_read.push((self.path.condition, datum.object));
        }
        datum
    }

    /// Once the run is over, it is known whether a log can hold a pointer that the program put there.
    pub(super) fn check_numbers_read(&mut self) {
        for (condition, object) in std::mem::take(&mut self.numbers_read) {
            self.path.condition = condition;
            let pointer = holds_pointer(&mut self.world.terms, object, self.logs_hold_pointers);
            self.outside_model(pointer);
        }
    }

    fn as_pointer(&mut self, datum: Datum) -> Datum {
        let terms = &mut self.world.terms;
        let [number, untyped, torn] = [0, UNTYPED, TORN].map(|marker| terms.eq_constant(datum.object, marker));
        let harmless = [terms.eq_constant(datum.bits, 0), terms.is_blank(datum.bits), datum.poison];
        let harmless = terms.any(harmless);
        let number = terms.unless(number, harmless);
        let unreadable = terms.or(number, torn);
        self.outside_model(unreadable);
        if untyped == Term::FALSE {
            return datum;
        }
        let (object, bits) = self.pointer_at(datum.bits);
        Datum::select(&mut self.world.terms, untyped, Datum { bits, object, ..datum }, datum)
    }

    pub(super) fn store(&mut self, access: &Access) {
        if access.kind == AccessKind::Initialize {
            let object = self.get(access.object).bits;
            if self
                .targets(object)
                .known
                .iter()
                .all(|&index| self.plan.input(&self.program.objects[index as usize]).is_some())
            {
                return;
            }
        }
        self.access(access, true, |this, extent, sites, is_event| {
            let mut last = Datum::number(Term::FALSE);
            for piece in access.pieces.of(&this.program.pieces) {
                let mut datum = this.scalar(piece.value);
                // The bits that fill up a byte are poison with the rest of it.
                let fills_up = piece.bit_offset % 8 != 0 && piece.bit_offset + u64::from(piece.bits) == access.size * 8;
                if fills_up && this.world.terms.is_undef(datum.bits) {
                    datum =
                        Datum { bits: this.fill(extent, sites, last.bits, datum.bits), poison: last.poison, ..datum };
                }
                last = datum;
                datum.bits = this.world.terms.resize(datum.bits, piece.bits.into());
                if is_event {
                    this.atomic(Cause::AtomicStore(Atomicity::of(access)), extent, Some(datum), piece.bits.into());
                }
                // Until the next event, a plain load that saw another thread's store in place of this one would be a race.
                this.write(extent, sites, piece.bit_offset, datum);
            }
        });
    }

    /// The bits that fill up the byte after `stored`, which LangRef leaves unspecified. As `undef` they would make every later read
    /// of the log one that may differ from use to use.
    fn fill(&mut self, extent: Extent, sites: &[Site], stored: Term, undef: Term) -> Term {
        let is_open = |site: &Site| {
            matches!(self.path.regions.get(site.region), Region::Log(_)) && site.region < self.plan.common_objects
        };
        if self.choices.role == Role::Free || !sites.iter().all(is_open) {
            return undef;
        }
        self.world.apply(Name::Fill, self.world.terms.width(undef), &[extent.object, extent.offset, stored])
    }

    pub(super) fn bulk(&mut self, bulk: &Bulk) {
        let len = self.get(bulk.len);
        let indefinite = self.is_indefinite(len);
        self.hazard(Ub::NotDefined, indefinite);
        let len = self.instance(len, true).bits;
        let facts = *self.world.terms.facts(len);
        if facts.max > if facts.min == facts.max { MAX_BULK_BYTES } else { MAX_VARYING_BULK_BYTES } {
            self.obstacle.get_or_insert(Obstacle::Unsupported("a copy or fill that may be very long"));
            return;
        }
        for size in facts.min.max(1)..=facts.max {
            let chosen = self.world.terms.eq_constant(len, size);
            self.only_if(chosen, |this| this.bulk_of(bulk, size as u64));
        }
    }

    fn bulk_of(&mut self, bulk: &Bulk, size: u64) {
        let (target, source) = (self.scalar(bulk.target), self.scalar(bulk.source));
        let reading = Purpose { writes: false, initializes: false, volatile: bulk.volatile };
        let (to, targets) = self.reach(target, size, bulk.target_align.bytes(), Purpose { writes: true, ..reading });
        self.touch(to, &targets, true, SyncScope::System);
        self.tag(to, bulk.target_tags, true);
        let words =
            |unit: u64| (0..size * 8).step_by(unit as usize).map(move |at| (at, (size * 8 - at).min(unit) as u32));
        let data: Vec<_> = if bulk.source.object.is_none() {
            let byte = if self.world.terms.is_undef(source.bits) { source } else { self.instance(source, false) };
            let fill = |(_, width): (u64, u32)| match self.world.terms.is_undef(byte.bits) {
                true => Datum::number(self.world.terms.undef(width)),
                false => Datum::join(&mut self.world.terms, &vec![byte; width as usize / 8]),
            };
            words(32).map(fill).collect()
        } else {
            let (from, sources) = self.reach(source, size, bulk.source_align.bytes(), reading);
            self.touch(from, &sources, false, SyncScope::System);
            self.tag(from, bulk.source_tags, false);
            if !bulk.may_overlap {
                self.forbid_overlap(from, to);
            }
            let cuts = self.cuts(&sources, size * 8);
            cuts.windows(2).map(|cut| self.read(from, &sources, cut[0], (cut[1] - cut[0]) as u32)).collect()
        };
        let mut bit_offset = 0;
        for datum in data {
            self.write(to, &targets, bit_offset, datum);
            bit_offset += u64::from(self.world.terms.width(datum.bits));
        }
    }

    /// Where a copy from these sites must be cut, so that no part spreads its poison to another.
    fn cuts(&mut self, sites: &[Site], length: u64) -> Vec<u64> {
        let (terms, mut cuts) = (&mut self.world.terms, vec![0]);
        for site in sites {
            let (start, mut at) = (terms.facts(site.place.position).min as u64, 0);
            match self.path.regions.get(site.region) {
                Region::Log(_) => cuts.extend((8..=length).step_by(8)),
                Region::Cells(cells) => cuts.extend(cells.parts(terms, start..start + length).iter().map(|part| {
                    at += u64::from(terms.width(part.bits));
                    at
                })),
            }
        }
        cuts.sort_unstable();
        cuts.dedup();
        cuts
    }

    fn forbid_overlap(&mut self, a: Extent, b: Extent) {
        let terms = &mut self.world.terms;
        let (size, distances) = (
            terms.constant(OFFSET_WIDTH, a.size.into()),
            [terms.sub(a.offset, b.offset), terms.sub(b.offset, a.offset)],
        );
        let near = distances.map(|distance| terms.ult(distance, size));
        let overlap = [terms.eq(a.object, b.object), terms.ne(a.offset, b.offset), terms.any(near)];
        let overlap = terms.all(overlap);
        self.hazard(Ub::Overlap, overlap);
    }
}
