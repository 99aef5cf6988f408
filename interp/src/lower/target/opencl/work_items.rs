//! A work-item's place in its launch, and its barriers and fences.

use spirv::BuiltIn;

use super::atomics::{directions, memory_scope};
use crate::lower::Lowering;
use crate::lower::subgroup::Slots;
use crate::lower::target::call::{Call, Decoded, Refusal, listed};
use crate::program::{Fence, Semantics, Span, SyncScope};

/// The memory that `cl_mem_fence_flags` name. They have the bits of [`Semantics`].
fn fenced_memory(call: &Call) -> Decoded<Semantics> {
    Ok(Semantics::from_bits_retain(call.constant(0)? as u8) & Semantics::MEMORY)
}

impl Lowering<'_> {
    pub(super) fn work_item_function(&mut self, word: &str, call: &Call) -> Decoded<Span> {
        use BuiltIn::*;
        let built_in = match listed(word.strip_prefix("get_"))? {
            "global_id" => GlobalInvocationId,
            "local_id" => LocalInvocationId,
            "group_id" => WorkgroupId,
            "global_size" => GlobalSize,
            "local_size" => WorkgroupSize,
            "enqueued_local_size" => EnqueuedWorkgroupSize,
            "num_groups" => NumWorkgroups,
            "global_offset" => GlobalOffset,
            "global_linear_id" => GlobalLinearId,
            "local_linear_id" => LocalInvocationIndex,
            "sub_group_size" => SubgroupSize,
            "max_sub_group_size" => SubgroupMaxSize,
            "num_sub_groups" => NumSubgroups,
            "enqueued_num_sub_groups" => NumEnqueuedSubgroups,
            "sub_group_id" => SubgroupId,
            "sub_group_local_id" => SubgroupLocalInvocationId,
            "sub_group_eq_mask" => SubgroupEqMask,
            "sub_group_ge_mask" => SubgroupGeMask,
            "sub_group_gt_mask" => SubgroupGtMask,
            "sub_group_le_mask" => SubgroupLeMask,
            "sub_group_lt_mask" => SubgroupLtMask,
            _ => return Err(Refusal::NotListed),
        };
        self.built_in_call(built_in, call)
    }

    /// The whole of a built-in variable, or the axis of it that the operand names.
    pub(super) fn built_in_call(&mut self, built_in: BuiltIn, call: &Call) -> Decoded<Span> {
        let bits = call.int_bits(call.result)?;
        if call.len() == 0 {
            return listed(self.built_in_value(built_in, call.result));
        }
        let (axis, is_size) =
            (call.int(0)?, format!("{built_in:?}").ends_with("Size") || built_in == BuiltIn::NumWorkgroups);
        let mut along = |axis: u64| match axis {
            0..3 => listed(self.built_in_along(built_in, axis as u8, bits)),
            _ => Ok(self.code.constant(bits, is_size.into())),
        };
        let number = match call.constant(0) {
            Ok(axis) => along(axis)?,
            Err(_) => {
                let all = (0..4).map(along).collect::<Decoded<Slots>>()?;
                self.code.chosen(axis, &all)
            }
        };
        self.int_result(call, number)
    }

    pub(super) fn opencl_barrier(&mut self, word: &str, call: &Call) -> Decoded<Span> {
        let scope = if word == "sub_group_barrier" { SyncScope::Subgroup } else { SyncScope::Workgroup };
        let ordered = if call.len() > 1 { memory_scope(call, 1)? } else { scope };
        self.barrier(scope, Fence::both_ways(ordered, fenced_memory(call)?));
        Ok(Span::default())
    }

    pub(super) fn opencl_fence(&mut self, word: &str, call: &Call) -> Decoded<Span> {
        let (direction, scope) = match word {
            "read_mem_fence" => (Semantics::ACQUIRE, SyncScope::Workgroup),
            "write_mem_fence" => (Semantics::RELEASE, SyncScope::Workgroup),
            "mem_fence" => (Semantics::ACQUIRE | Semantics::RELEASE, SyncScope::Workgroup),
            _ => (directions(call, 1)?, memory_scope(call, 2)?),
        };
        self.fence(Fence { scope, semantics: direction | fenced_memory(call)? | Semantics::PUBLISH });
        Ok(Span::default())
    }
}
