//! Arrays of resources, indexed at run time.

use super::{Lowering, Result, Role};
use crate::primitive::{Binary, Test};
use crate::program::{Damage, Obligation, Scalar, Slot, Step, Uses};

/// The most elements that get a port of their own, of an array with a length and of one without.
const MOST_ELEMENTS: u64 = 16;
const OPEN_ELEMENTS: u64 = 8;
/// Where the offset of a handle to any later element holds the rest of its index.
const FOLD_SHIFT: u128 = 32;

/// The mark of an index that must be the same in all invocations that use it together.
pub const UNIFORM_INDEX: &str = "an index of a resource is not marked as non-uniform";

impl Lowering<'_> {
    /// The element that `index` chooses of an array of `count` resources, which `element` opens. No test goes past the first few,
    /// and a proof takes a later one for a far part of one of those, which is sound for what is only read.
    pub(super) fn choose_element(
        &mut self,
        index: Slot,
        count: Option<u64>,
        is_read_only: bool,
        mut element: impl FnMut(&mut Self, u32) -> Result<Scalar>,
    ) -> Result<Scalar> {
        let last = count.unwrap_or(1 << 31).saturating_sub(1);
        if let Some(only) = self.code.known(index).filter(|&only| only <= last) {
            return element(self, only as u32);
        }
        let opened = count.map_or(OPEN_ELEMENTS, |count| count.clamp(1, MOST_ELEMENTS));
        let is_folded = last >= opened && self.code.most(index) >= opened.into();
        let index = self.code.resize(false, index, 64);
        let low = if is_folded { self.code.binary_with(Binary::URem, index, opened.into()) } else { index };
        let mut chosen = element(self, 0)?;
        for candidate in 1..opened {
            let (is_it, start) =
                (self.code.compare_with(Test::Eq, low, candidate.into()), element(self, candidate as u32)?);
            chosen = self.code.select_scalar(is_it, start, chosen);
        }
        if is_folded {
            let (rest, bits) =
                (self.code.binary_with(Binary::UDiv, index, opened.into()), self.code.width(chosen.bits));
            let condition = self.code.compare_with(Test::Ne, rest, 0);
            self.code.emit(Step::Doubt { condition, is_followed: is_read_only && bits == 64 });
            let far = self.code.binary_with(Binary::Shl, rest, FOLD_SHIFT);
            let far = self.code.resize(false, far, bits);
            chosen.bits = self.code.binary(Binary::Add, chosen.bits, far);
        }
        chosen.bits = self.code.damage_above(Damage::Poison, chosen.bits, index, last.into());
        Ok(chosen)
    }

    /// The index as a device takes it. Unless it is marked as varying, that may be the first invocation's.
    pub(super) fn descriptor_index(&mut self, index: Slot, is_marked: bool) -> Slot {
        if self.code.known(index).is_some() {
            return index;
        }
        if is_marked {
            self.uses(Uses::COMPANY);
        } else if self.role == Role::IndexAdversary {
            let value = self.code.value([index]);
            let first = self.read_first_lane(value);
            return self.code.scalar(first, 0).bits;
        }
        index
    }

    /// Records that a resource is used with an index that is not marked as varying.
    pub(super) fn promise_uniform(&mut self, index: Slot) {
        if self.code.known(index).is_none() {
            let index = self.code.resize(false, index, 32);
            let value = self.code.value([index]);
            self.mark(Obligation::Promise, UNIFORM_INDEX, &[value]);
        }
    }
}
