//! Finds the accesses of BEFORE that lie at a constant distance from one of AFTER.

use passproof_ir::sign_extend;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::condition::Condition;
use crate::memory::OFFSET_WIDTH;
use crate::symbolic::Extent;
use crate::term::Term;
use crate::world::World;

/// A term of the caller's choice, the object, and the part of the offset that varies.
type Base = (Term, Term, SmallVec<[(Term, u128); 6]>);

#[derive(Default)]
pub struct Coverage(FxHashMap<Base, Vec<(u128, Extent, Condition)>>);

fn split(world: &mut World, tag: Term, extent: Extent) -> (Base, u128) {
    let offset = world.terms.resize(extent.offset, extent.width.min(OFFSET_WIDTH));
    let offset = world.terms.linear(&[(offset, 1)]);
    ((tag, extent.object, offset.parts), offset.constant)
}

impl Coverage {
    pub fn add(&mut self, world: &mut World, tag: Term, extent: Extent, when: Condition) {
        let (base, constant) = split(world, tag, extent);
        self.0.entry(base).or_default().push((constant, extent, when));
    }

    /// What is left of `when` without the accesses that `cover` this one, given how far behind their start it starts.
    pub fn uncovered(
        &self,
        world: &mut World,
        tag: Term,
        extent: Extent,
        mut when: Condition,
        covers: fn(Extent, i128, Extent) -> bool,
    ) -> Condition {
        let (base, constant) = split(world, tag, extent);
        for &(start, other, other_when) in self.0.get(&base).into_iter().flatten() {
            if when != Condition::NEVER
                && other.width == extent.width
                && covers(other, sign_extend(constant.wrapping_sub(start), extent.width.min(OFFSET_WIDTH)), extent)
            {
                when = world.conditions.unless(when, other_when);
            }
        }
        when
    }
}

pub fn contains(outer: Extent, distance: i128, inner: Extent) -> bool {
    distance >= 0 && distance + i128::from(inner.size) <= outer.size.into()
}

pub fn aligns(known: Extent, distance: i128, wanted: Extent) -> bool {
    known.align >= wanted.align && distance % i128::from(wanted.align) == 0
}
