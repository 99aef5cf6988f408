//! The built-in variables that say where an invocation is in its launch.

use passproof_ir::{Environment, Global, IntPredicate, Type};
use spirv::{BuiltIn, Decoration, ExecutionModel};

use crate::lower::subgroup::Slots;
use crate::lower::{Lowering, Result, unsupported};
use crate::primitive::Binary;
use crate::program::{Gap, Preset, Slot, Span};

impl Lowering<'_> {
    /// In LLVM IR it is a declaration with the built-in's name, or with the decoration as metadata.
    pub(super) fn built_in_of(&self, global: Global) -> Option<BuiltIn> {
        let (module, data) = (self.module, &self.module[global]);
        if self.is_llvm()
            && let Some(name) = module.symbols[data.name].strip_prefix("__spirv_BuiltIn")
        {
            return if data.init.is_none() { name.parse().ok() } else { None };
        }
        BuiltIn::from_u32(super::stated_of(module, global, Decoration::BuiltIn)?)
    }

    /// Whether the variable follows from the launch, and so is no input.
    pub(in crate::lower) fn is_computed(&self, global: Global) -> bool {
        use BuiltIn::*;
        match self.built_in_of(global) {
            Some(InvocationId) => self.has_stage(ExecutionModel::TessellationControl),
            Some(
                LocalInvocationId | WorkgroupId | NumWorkgroups | GlobalInvocationId | LocalInvocationIndex
                | WorkgroupSize,
            ) => true,
            Some(GlobalSize | GlobalOffset | GlobalLinearId | EnqueuedWorkgroupSize | HelperInvocation) => true,
            Some(
                SubgroupSize
                | SubgroupMaxSize
                | SubgroupLocalInvocationId
                | SubgroupId
                | NumSubgroups
                | NumEnqueuedSubgroups,
            ) => true,
            Some(SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask) => true,
            _ => false,
        }
    }

    pub(super) fn has_stage(&self, stage: ExecutionModel) -> bool {
        self.shader.is_some_and(|shader| shader.stage == stage as u32)
    }

    /// The object of a variable that follows from the launch. It is filled as an invocation starts.
    pub(in crate::lower) fn computed_variable(&mut self, global: Global) -> Result<u32> {
        let size = self.module.types.size(self.module[global].ty);
        let object = self.add_object(size, passproof_ir::Align::PAGE, crate::program::Scope::Invocation)?;
        self.tables.initializers.push((global, self.code.pointer_to(object, 64)));
        Ok(object)
    }

    pub(in crate::lower) fn built_in(&mut self, global: Global) -> Result<Span> {
        let ty = self.module[global].ty;
        let value = match self.built_in_of(global) {
            Some(BuiltIn::HelperInvocation) if ty == Type::BOOL => {
                let is_helper = self.is_helper()?;
                Some(self.code.value([is_helper]))
            }
            Some(BuiltIn::InvocationId) => self.built_in_value(BuiltIn::LocalInvocationIndex, ty),
            built_in => built_in.and_then(|built_in| self.built_in_value(built_in, ty)),
        };
        value.map_or_else(|| unsupported("a built-in variable of an unusual type"), Ok)
    }

    /// `None` unless it follows from the launch, and `ty` is a type that it may have.
    pub(in crate::lower) fn built_in_value(&mut self, built_in: BuiltIn, ty: Type) -> Option<Span> {
        use BuiltIn::*;
        let (bits, count) =
            (self.module.types.int_bits(ty).map(|_| self.bits(ty))?, self.module.types.leaf_count(ty) as usize);
        let leaves: Slots = match built_in {
            SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => {
                let halves = self.subgroup_mask(built_in);
                let halves = self.code.value(halves);
                let words = self.bitcast(halves, bits);
                self.code.slots(words).into_iter().take(count).collect()
            }
            _ if count == 3 => (0..3).map(|axis| self.built_in_along(built_in, axis, bits)).collect::<Option<_>>()?,
            _ => Slots::from_slice(&[self.built_in_number(built_in, bits)?]),
        };
        (leaves.len() == count).then(|| self.code.build(count, |code, leaf| code.resize(false, leaves[leaf], bits)))
    }

    /// One axis of a built-in that has three.
    pub(in crate::lower) fn built_in_along(&mut self, built_in: BuiltIn, axis: u8, bits: u8) -> Option<Slot> {
        use BuiltIn::*;
        if matches!(built_in, GlobalOffset | EnqueuedWorkgroupSize) {
            self.gap(Gap::UnevenLaunch);
        }
        let number = match built_in {
            LocalInvocationId => self.dispatch_id(Preset::LocalId(axis)),
            WorkgroupId => self.dispatch_id(Preset::GroupId(axis)),
            NumWorkgroups => self.dispatch_id(Preset::GroupCount(axis)),
            WorkgroupSize | EnqueuedWorkgroupSize => self.dispatch_id(Preset::GroupSize(axis)),
            GlobalInvocationId => self.global_id(axis, bits),
            GlobalSize => self.global_size(axis, bits),
            GlobalOffset => self.code.constant(bits, 0),
            _ => return None,
        };
        Some(self.code.resize(false, number, bits))
    }

    fn built_in_number(&mut self, built_in: BuiltIn, bits: u8) -> Option<Slot> {
        use BuiltIn::*;
        Some(match built_in {
            // In OpenCL it counts the invocations that the subgroup really has, and the last may have fewer.
            SubgroupSize if self.rules.environment == Environment::OpenCl => {
                let [most, id] = [Preset::SubgroupSize, Preset::SubgroupId].map(|preset| self.dispatch_id(preset));
                let (all, earlier) = (self.local_count(), self.code.binary(Binary::Mul, id, most));
                let left = self.code.binary(Binary::Sub, all, earlier);
                self.code.first_if(IntPredicate::Ult, left, most)
            }
            SubgroupSize | SubgroupMaxSize => self.dispatch_id(Preset::SubgroupSize),
            SubgroupLocalInvocationId => self.subgroup_lane(),
            SubgroupId => self.dispatch_id(Preset::SubgroupId),
            NumSubgroups | NumEnqueuedSubgroups => self.subgroup_count(),
            LocalInvocationIndex => self.local_index(),
            GlobalLinearId => [1, 0].into_iter().fold(self.global_id(2, bits), |higher, axis| {
                let (size, id) = (self.global_size(axis, bits), self.global_id(axis, bits));
                let earlier = self.code.binary(Binary::Mul, higher, size);
                self.code.binary(Binary::Add, earlier, id)
            }),
            _ => return None,
        })
    }

    pub(in crate::lower) fn subgroup_mask(&mut self, mask: BuiltIn) -> [Slot; 2] {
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
