//! Barriers, fences, and the scope and ordering of an atomic access, as each format states them.

use passproof_ir::{Op, Ordering, Value};
use spirv::{ExecutionModel, MemoryModel, MemorySemantics};

use super::annotation::keyword;
use super::instruction::Operation;
use super::{Lowering, Result, unsupported};
use crate::program::{CollectiveOp, Fence, Obligation, Semantics, Slot, Span, Step, SyncScope, Uses};
use crate::vocabulary;

impl Fence {
    /// One that acquires and releases these kinds of memory.
    pub(super) fn both_ways(scope: SyncScope, memory: Semantics) -> Fence {
        Fence { scope, semantics: memory | Semantics::ACQUIRE | Semantics::RELEASE | Semantics::PUBLISH }
    }

    /// Of a barrier or an atomic access that orders nothing.
    pub(super) fn relaxed(scope: SyncScope) -> Fence {
        Fence { scope, semantics: Semantics::empty() }
    }
}

/// The scope that a `syncscope` names for AMDGPU, NVPTX or SPIR-V.
pub(super) fn named_scope(name: &str) -> Option<SyncScope> {
    Some(match name {
        "singlethread" => SyncScope::Invocation,
        "wavefront" | "subgroup" => SyncScope::Subgroup,
        "workgroup" | "block" => SyncScope::Workgroup,
        "agent" | "device" => SyncScope::Device,
        "" => SyncScope::System,
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn has_vulkan_memory_model(&self) -> bool {
        !self.is_llvm() && self.module.shader.memory_model == MemoryModel::Vulkan as u32
    }

    /// The part of `fence` that goes in one direction, which is `ACQUIRE` or `RELEASE`.
    pub(super) fn half_fence(&mut self, fence: Fence, direction: Semantics, object: Option<Slot>) {
        let is_alone = self.code.program.launches.workgroup == Some([1; 3]) && fence.scope <= SyncScope::Workgroup;
        if fence.semantics.contains(direction) && fence.semantics.intersects(Semantics::MEMORY) && !is_alone {
            let semantics = (fence.semantics - Semantics::ACQUIRE - Semantics::RELEASE) | direction;
            self.code.emit(Step::Fence { fence: Fence { semantics, ..fence }, object });
        }
    }

    pub(super) fn fence(&mut self, fence: Fence) {
        self.half_fence(fence, Semantics::ACQUIRE, None);
        self.half_fence(fence, Semantics::RELEASE, None);
    }

    /// The invocations of a subgroup or workgroup wait for each other, and order memory as `fence` says.
    pub(super) fn barrier(&mut self, scope: SyncScope, fence: Fence) {
        self.half_fence(fence, Semantics::RELEASE, None);
        if scope > SyncScope::Invocation && self.code.program.launches.workgroup != Some([1; 3]) {
            self.uses(if scope == SyncScope::Subgroup { Uses::SUBGROUPS } else { Uses::BARRIERS });
            self.collective(CollectiveOp::Barrier, scope.min(SyncScope::Workgroup), &[], &[]);
        }
        self.half_fence(fence, Semantics::ACQUIRE, None);
    }

    /// A barrier of GLSL or HLSL. A fence before it is all that those ask for, so it acquires whatever was released.
    pub(super) fn shader_barrier(&mut self, scope: SyncScope, fence: Fence) {
        self.barrier(scope, fence);
        let implied = Fence::both_ways(scope.min(SyncScope::Workgroup), Semantics::MEMORY);
        if !fence.covers(implied) {
            self.half_fence(implied, Semantics::ACQUIRE, None);
        }
    }

    pub(super) fn barrier_or_fence(&mut self, operation: Operation) -> Result<Span> {
        if operation.data.op == Op::Fence {
            let fence = self.ordering(operation, 0)?;
            self.fence(fence);
            return Ok(Span::default());
        }
        let (scope, mut fence) = (self.shader_scope(operation.operands[0])?, self.ordering(operation, 1)?);
        if self.has_vulkan_memory_model() || !self.rules.relaxed_floats {
            self.barrier(scope, fence);
            return Ok(Span::default());
        }
        // The outputs of a patch are its invocations' shared memory, which every barrier orders.
        if self.shader.is_some_and(|shader| shader.stage == ExecutionModel::TessellationControl as u32) {
            fence = Fence::both_ways(SyncScope::Workgroup, fence.semantics | Semantics::WORKGROUP);
        }
        self.shader_barrier(scope, fence);
        Ok(Span::default())
    }

    pub(super) fn shader_scope(&mut self, scope: Value) -> Result<SyncScope> {
        let known = self
            .folded(scope)
            .and_then(|number| vocabulary::spirv::scope(number as u32, self.has_vulkan_memory_model()));
        known.map_or_else(|| unsupported("this scope"), Ok)
    }

    /// What an atomic instruction or a fence orders. In SPIR-V its scope is operand `first`, and its semantics follow.
    pub(super) fn ordering(&mut self, operation: Operation, first: usize) -> Result<Fence> {
        if self.is_llvm() && operation.data.ordering.is_some() {
            return Ok(self.llvm_ordering(operation));
        }
        let Some((&scope, masks)) = operation.operands.get(first..).and_then(<[Value]>::split_first) else {
            return unsupported("an atomic instruction with no scope");
        };
        let mut fence = Fence::relaxed(self.shader_scope(scope)?);
        for &mask in masks {
            let Some(mask) = self.folded(mask) else { return unsupported("computed memory semantics") };
            fence.semantics |= self.shader_semantics(MemorySemantics::from_bits_retain(mask as u32), operation);
        }
        Ok(fence)
    }

    fn shader_semantics(&mut self, mask: MemorySemantics, operation: Operation) -> Semantics {
        use MemorySemantics as Mask;
        let both = Mask::ACQUIRE_RELEASE | Mask::SEQUENTIALLY_CONSISTENT;
        let meanings = [
            (Mask::ACQUIRE | both, Semantics::ACQUIRE),
            (Mask::RELEASE | both, Semantics::RELEASE),
            (Mask::UNIFORM_MEMORY | Mask::CROSS_WORKGROUP_MEMORY | Mask::ATOMIC_COUNTER_MEMORY, Semantics::BUFFER),
            (Mask::WORKGROUP_MEMORY | Mask::SUBGROUP_MEMORY | Mask::OUTPUT_MEMORY, Semantics::WORKGROUP),
            (Mask::IMAGE_MEMORY, Semantics::IMAGE),
            (Mask::MAKE_AVAILABLE | Mask::MAKE_VISIBLE, Semantics::PUBLISH),
        ];
        let mut semantics: Semantics =
            meanings.into_iter().filter(|(bits, _)| mask.intersects(*bits)).map(|(_, it)| it).collect();
        // Vulkan takes sequential consistency for acquire and release.
        semantics
            .set(Semantics::SEQUENTIAL, mask.contains(Mask::SEQUENTIALLY_CONSISTENT) && !self.rules.relaxed_floats);
        if !self.has_vulkan_memory_model() {
            semantics |= Semantics::PUBLISH;
            // Early front ends named only the memory in a fence.
            if matches!(operation.data.op, Op::Fence | Op::Barrier)
                && !semantics.intersects(Semantics::ACQUIRE | Semantics::RELEASE)
            {
                semantics |= Semantics::ACQUIRE | Semantics::RELEASE;
            }
        }
        if mask.contains(Mask::VOLATILE) {
            self.mark(Obligation::Demand, "a volatile atomic access", &operation.args[..1]);
        }
        if Mask::from_bits(mask.bits()).is_none() {
            self.mark(Obligation::Same, &format!("the memory semantics {:#x}", mask.bits()), &[]);
        }
        semantics
    }

    fn llvm_ordering(&mut self, Operation { data, operands, args }: Operation) -> Fence {
        let name =
            keyword(self.module, data.notes, "syncscope").and_then(|text| text.split('"').nth(1)).unwrap_or_default();
        let one_space = name.strip_suffix("one-as").map(|name| name.trim_end_matches('-'));
        let scope = named_scope(one_space.unwrap_or(name)).unwrap_or_else(|| {
            self.mark(Obligation::Same, &format!("`syncscope(\"{name}\")`"), args.get(..1).unwrap_or_default());
            SyncScope::System
        });
        let is_local = operands
            .first()
            .is_some_and(|&it| self.module.types.space(self.type_of(it)) == Some(self.rules.workgroup_space));
        let memory = match one_space {
            None => Semantics::MEMORY,
            Some(_) if is_local => Semantics::WORKGROUP,
            Some(_) => Semantics::BUFFER | Semantics::IMAGE,
        };
        let direction = |ordering| match ordering {
            Ordering::Unordered | Ordering::Monotonic => Semantics::empty(),
            Ordering::Acquire => Semantics::ACQUIRE,
            Ordering::Release => Semantics::RELEASE,
            Ordering::AcqRel => Semantics::ACQUIRE | Semantics::RELEASE,
            Ordering::SeqCst => Semantics::ACQUIRE | Semantics::RELEASE | Semantics::SEQUENTIAL,
        };
        // Only a failed exchange is ordered by the second, and the steps do not tell the two outcomes apart.
        if let Some(failure) = data.failure_ordering {
            for (least, text) in
                [(Ordering::Acquire, "`acquire` on failure"), (Ordering::SeqCst, "`seq_cst` on failure")]
            {
                if failure >= least {
                    self.mark(Obligation::Demand, text, &args[..1]);
                }
            }
        }
        let directions: Semantics = data.ordering.into_iter().chain(data.failure_ordering).map(direction).collect();
        Fence { scope, semantics: directions | memory | Semantics::PUBLISH }
    }
}
