//! The built-in variables that say where an invocation is in its launch.

use passproof_ir::Global;
use spirv::{BuiltIn, Decoration, ExecutionModel};

use crate::lower::subgroup::Slots;
use crate::lower::{Lowering, Result, unsupported};
use crate::primitive::Binary;
use crate::program::{Preset, Slot, Span};

impl Lowering<'_> {
    pub(super) fn built_in_of(&self, global: Global) -> Option<BuiltIn> {
        BuiltIn::from_u32(self.module.notes.decoration_literal(self.module[global].notes, None, Decoration::BuiltIn)?)
    }

    /// Whether the variable follows from the launch, and so is no input.
    pub(super) fn is_computed(&self, global: Global) -> bool {
        use BuiltIn::*;
        match self.built_in_of(global) {
            Some(InvocationId) => self.has_stage(ExecutionModel::TessellationControl),
            Some(
                LocalInvocationId | WorkgroupId | NumWorkgroups | GlobalInvocationId | LocalInvocationIndex
                | WorkgroupSize,
            ) => true,
            Some(GlobalSize | EnqueuedWorkgroupSize | HelperInvocation) => true,
            Some(SubgroupSize | SubgroupMaxSize | SubgroupLocalInvocationId | SubgroupId | NumSubgroups) => true,
            Some(SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask) => true,
            _ => false,
        }
    }

    pub(super) fn has_stage(&self, stage: ExecutionModel) -> bool {
        self.shader.is_some_and(|shader| shader.stage == stage as u32)
    }

    pub(in crate::lower) fn built_in(&mut self, global: Global) -> Result<Span> {
        use BuiltIn::*;
        let (ty, bits) = (self.module[global].ty, self.bits(self.module[global].ty));
        let each_axis = |this: &mut Self, id: fn(u8) -> Preset| (0..3).map(|axis| this.dispatch_id(id(axis))).collect();
        let leaves: Slots = match self.built_in_of(global) {
            Some(LocalInvocationId) => each_axis(self, Preset::LocalId),
            Some(WorkgroupId) => each_axis(self, Preset::GroupId),
            Some(NumWorkgroups) => each_axis(self, Preset::GroupCount),
            Some(WorkgroupSize | EnqueuedWorkgroupSize) => each_axis(self, Preset::GroupSize),
            Some(GlobalInvocationId) => (0..3).map(|axis| self.global_id(axis, bits)).collect(),
            Some(GlobalSize) => (0..3).map(|axis| self.global_size(axis, bits)).collect(),
            Some(mask @ (SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask)) => {
                let halves = self.subgroup_mask(mask);
                let halves = self.code.value(halves);
                let words = self.bitcast(halves, bits);
                self.code.slots(words).into_iter().take(self.module.types.leaf_count(ty) as usize).collect()
            }
            other => Slots::from_slice(&[match other {
                Some(HelperInvocation) => self.is_helper()?,
                Some(SubgroupSize | SubgroupMaxSize) => self.dispatch_id(Preset::SubgroupSize),
                Some(SubgroupLocalInvocationId) => self.subgroup_lane(),
                Some(SubgroupId) => self.dispatch_id(Preset::SubgroupId),
                Some(NumSubgroups) => self.subgroup_count(),
                _ => self.local_index(),
            }]),
        };
        if leaves.len() as u64 != self.module.types.leaf_count(ty) || self.module.types.int_bits(ty).is_none() {
            return unsupported("a built-in variable of an unusual type");
        }
        Ok(self.code.build(leaves.len(), |code, leaf| code.resize(false, leaves[leaf], bits)))
    }

    fn subgroup_mask(&mut self, mask: BuiltIn) -> [Slot; 2] {
        let (zero, lane, size) =
            (self.code.constant(32, 0), self.subgroup_lane(), self.dispatch_id(Preset::SubgroupSize));
        let next = self.code.binary_with(Binary::Add, lane, 1);
        let (first, end) = match mask {
            BuiltIn::SubgroupEqMask => (lane, next),
            BuiltIn::SubgroupGeMask => (lane, size),
            BuiltIn::SubgroupGtMask => (next, size),
            BuiltIn::SubgroupLeMask => (zero, next),
            _ => (zero, lane),
        };
        let (below, within) = (self.lanes_below(first), self.lanes_below(end));
        [0, 1].map(|half| self.code.binary(Binary::Xor, below[half], within[half]))
    }
}
