//! Where a pointer points in an object whose bytes are to move, in both layouts at once.
//!
//! A pointer is known to lie a constant distance into some instance of a *unit*, which is a type within the object. An
//! index that is not constant is followed only if it is certain to lead from one element of an array to another; that
//! element is then the unit. LLVM lets an index run past its own array into whatever lies behind, and there the two
//! layouts disagree.

use std::ops::Range;

use passproof_ir::{Align, Flags, Function, Inst, Module, Type, Types};

use super::shapes::{Part, Shapes, smallest_unit};
use crate::indices::{Step, signed_bound, steps};

/// Offsets this many bits short of the index width are taken not to wrap around, also when several are added.
const HEADROOM: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub struct Spot {
    unit: Type,
    /// The bytes that the unit has to itself in the old layout.
    span: u64,
    /// The object is nothing but units, so any whole number of steps leads to another or out of the object.
    tiled: bool,
    old: u64,
    new: i64,
    /// Of the unit's start in the new layout.
    unit_align: Align,
    /// Whether its distance from the object's start may differ between the layouts.
    pub moved: bool,
}

/// What a GEP must become.
#[derive(Clone, Copy, Debug)]
pub enum Route {
    /// The same indices over the natural type.
    Natural,
    /// A step of this many bytes.
    Bytes(i64),
}

/// How an access reaches its data in the new layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    Whole,
    InParts,
}

impl Spot {
    /// The start of an object of type `ty`, or of an array of them if `repeated`.
    pub fn start(types: &Types, ty: Type, repeated: bool, align: Align) -> Spot {
        let inner = |&ty: &Type| types.element(ty).filter(|_| types.vector_len(ty).is_none());
        let unit = std::iter::successors(Some(ty), inner).last().unwrap_or(ty);
        let span = types.size(unit);
        Spot {
            unit,
            span,
            tiled: (repeated || unit != ty) && span > 0,
            old: 0,
            new: 0,
            unit_align: align,
            moved: false,
        }
    }

    pub fn align(self) -> Align {
        self.unit_align.at_offset(self.new as u64)
    }

    /// The unit and then the ever smaller parts that hold the pointer's byte, each with its start in the unit.
    fn enclosing<'a>(self, shapes: &'a Shapes, types: &'a Types) -> impl Iterator<Item = Part> + 'a {
        let unit = Part { ty: self.unit, span: self.span, offset: self.old, new_start: 0, followers: 0 };
        std::iter::successors(Some(unit), move |outer| {
            let inner = shapes.part_at(types, outer.ty, outer.offset)?;
            Some(Part { new_start: outer.new_start.checked_add(inner.new_start)?, ..inner })
        })
    }

    /// The new offsets that mean the pointer's old one. There are several where a stand-in for an empty array has come
    /// between the start of a struct and its data.
    fn equivalents<'a>(self, shapes: &'a Shapes, types: &'a Types) -> impl Iterator<Item = i64> + 'a {
        let is_clear = move |part: &Part| part.offset == 0 || part.offset < shapes.known(types, part.ty).unmoved;
        self.enclosing(shapes, types).filter(is_clear).map(|part| part.new_start.wrapping_add(part.offset) as i64)
    }

    /// How `bytes` bytes can be accessed here as a value of type `ty`.
    pub fn fit(self, shapes: &Shapes, types: &Types, ty: Type, bytes: u64) -> Option<Fit> {
        let end = |part: &Part| part.offset.saturating_add(bytes);
        let holding = self.enclosing(shapes, types).take_while(|part| end(part) <= part.span);
        holding.filter(|part| part.new_start.wrapping_add(part.offset) as i64 == self.new).find_map(|part| {
            let is_the_part = part.ty == ty && part.offset == 0;
            // A store in parts leaves padding as it was, perhaps poison, where the whole store made it undef.
            let sees_no_padding = || written_bytes(shapes, types, part.ty, part.offset..end(&part)) == bytes;
            if end(&part) <= shapes.known(types, part.ty).unmoved && (is_the_part || sees_no_padding()) {
                return Some(Fit::Whole);
            }
            is_the_part.then_some(Fit::InParts)
        })
    }

    /// Whether `ty` is an array of units that starts here, such as those that [`Spot::start`] looked through.
    pub fn starts_array(self, shapes: &Shapes, types: &Types, ty: Type) -> bool {
        let is_units = shapes.replaced(ty) && Spot::start(types, ty, false, Align::ONE).unit == self.unit;
        is_units && self.tiled && (self.old, self.new) == (0, 0)
    }

    /// The result of `gep` on this pointer, and the route that leads there.
    pub fn follow(self, shapes: &Shapes, module: &Module, function: &Function, gep: Inst) -> Option<(Spot, Route)> {
        let (data, indices, types) = (&function[gep], &function.operands(gep)[1..], &module.types);
        let reach = 1u128 << module.layout().index_bits(types.space(data.ty)?).min(64).saturating_sub(HEADROOM);
        let walk = Walk { shapes, module, function, reach, in_bounds: data.flags.contains(Flags::INBOUNDS) };
        let old_steps = || steps(module, data.element, indices);

        let mut new_steps = steps(module, shapes.known(types, data.element).ty, indices);
        if let Some(spot) = old_steps().try_fold(self, |spot, old| walk.step(spot, old, new_steps.next()?)) {
            return Some((spot, Route::Natural));
        }
        let distance = old_steps().try_fold(0i128, |sum, step| sum.checked_add(step.bytes?))?;
        let landed = walk.shift(self, distance, 0)?;
        let new = landed.equivalents(shapes, types).last()?;
        let bytes = new.checked_sub(landed.new)?;
        let spot = Spot { new, moved: self.moved || i128::from(bytes) != distance, ..landed };
        (bytes % types.size(smallest_unit(types)?) as i64 == 0).then_some((spot, Route::Bytes(bytes)))
    }
}

/// How many bytes in `range` a store of `ty` in parts writes. The range is unmoved, so it ends in an array's first element.
fn written_bytes(shapes: &Shapes, types: &Types, ty: Type, range: Range<u64>) -> u64 {
    let end = range.end.min(types.store_size(ty));
    if range.start >= end || shapes.is_intact(types, ty) {
        return end.saturating_sub(range.start);
    }
    let within = |part, start: u64| {
        written_bytes(shapes, types, part, range.start.saturating_sub(start)..end.saturating_sub(start))
    };
    match types.element(ty) {
        Some(element) => within(element, 0),
        None => types.members(ty).iter().map(|member| within(member.ty, member.offset)).sum(),
    }
}

/// What the steps of one GEP share.
struct Walk<'a> {
    shapes: &'a Shapes,
    module: &'a Module,
    function: &'a Function,
    /// Offsets below this do not wrap. One that wraps back into the object does so in only one of the layouts.
    reach: u128,
    in_bounds: bool,
}

impl Walk<'_> {
    /// Takes one step in each layout, if they arrive at the same data.
    fn step(&self, spot: Spot, old: Step, new: Step) -> Option<Spot> {
        let Some((old_bytes, new_bytes)) = old.bytes.zip(new.bytes) else { return self.index(spot, old, new.stride?) };
        if old_bytes == 0 && new_bytes == 0 {
            return Some(spot);
        }
        let spot = Spot { moved: spot.moved || old_bytes != new_bytes, ..self.shift(spot, old_bytes, new_bytes)? };
        spot.equivalents(self.shapes, &self.module.types).any(|offset| offset == spot.new).then_some(spot)
    }

    /// Adds to both offsets, and passes on to the unit that the old one then lies in.
    fn shift(&self, spot: Spot, old_bytes: i128, new_bytes: i128) -> Option<Spot> {
        if old_bytes.unsigned_abs().max(new_bytes.unsigned_abs()) >= self.reach {
            return None;
        }
        let (old, span) =
            (i64::try_from(spot.old).ok()?.checked_add(old_bytes as i64)?, i64::try_from(spot.span).ok()?);
        let units = old.checked_div_euclid(span).filter(|&units| units == 0 || spot.tiled)?;
        let passed = units.checked_mul(self.shapes.new_size(&self.module.types, spot.unit).try_into().ok()?)?;
        let new = spot.new.checked_add(new_bytes as i64)?.checked_sub(passed)?;
        Some(Spot {
            old: old.rem_euclid(span) as u64,
            new,
            unit_align: spot.unit_align.at_offset(passed as u64),
            ..spot
        })
    }

    fn index(&self, spot: Spot, step: Step, new_stride: u64) -> Option<Spot> {
        let (types, stride) = (&self.module.types, step.stride?);
        let bound = signed_bound(self.module, self.function, step.index);
        // How many elements of this size a step passes, if it passes as many in both layouts.
        let elements = |ty, span: u64| {
            let count = stride.checked_div(span).filter(|_| stride.is_multiple_of(span))?;
            (count.checked_mul(self.shapes.new_size(types, ty)) == Some(new_stride)).then_some(u128::from(count))
        };
        let spot = Spot {
            unit_align: spot.unit_align.at_offset(new_stride),
            moved: spot.moved || stride != new_stride,
            ..spot
        };
        if spot.tiled && elements(spot.unit, spot.span).is_some() {
            let width = types.int_bits(self.module.type_of(self.function, step.index))?;
            let farthest = bound.unwrap_or(1 << (width.min(128) - 1)).saturating_mul(stride.max(new_stride).into());
            return (self.in_bounds || farthest < self.reach).then_some(spot);
        }
        let bound = bound?;
        let stays_inside = |part: &Part| {
            elements(part.ty, part.span).is_some_and(|count| bound.saturating_mul(count) <= part.followers.into())
        };
        let part = spot.enclosing(self.shapes, types).find(stays_inside)?;
        Some(Spot {
            unit: part.ty,
            span: part.span,
            tiled: false,
            old: part.offset,
            new: spot.new.checked_sub(part.new_start.try_into().ok()?)?,
            unit_align: spot.unit_align.at_offset(part.new_start),
            moved: spot.moved,
        })
    }
}
