//! `llvm.amdgcn.*`, as AMDGPUUsage, `IntrinsicsAMDGPU.td` and AMD's instruction set guides describe them.

mod buffers;
mod floats;
mod images;
mod integers;
mod lanes;
mod packets;
mod wave;
mod whole_wave;

use self::packets::Packet;
pub(in crate::lower) use self::packets::Packets;
use super::call::{Call, Decoded, Refusal, listed, require};
use super::{Table, split_axis};
use crate::lower::Lowering;
use crate::primitive::{Binary, Test};
use crate::program::{Fence, Preset, Segment, Semantics, Span, SyncScope};

impl Lowering<'_> {
    pub(super) fn amdgpu_call(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        let tables: [Table; 8] = [
            Self::amdgpu_launch,
            Self::amdgpu_barrier,
            Self::amdgpu_wave,
            Self::amdgpu_control,
            Self::amdgpu_integer,
            Self::amdgpu_float,
            Self::amdgpu_buffer,
            Self::amdgpu_image,
        ];
        self.first_listed(&tables, name, call)
    }

    /// The ids of the older R600 family, which passes also use for a target with no dispatch packet.
    pub(super) fn r600_call(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        let id = match listed(split_axis(name))? {
            ("read.tidig", axis) => self.dispatch_id(Preset::LocalId(axis)),
            ("read.tgid", axis) => self.dispatch_id(Preset::GroupId(axis)),
            ("read.local.size", axis) => self.dispatch_id(Preset::GroupSize(axis)),
            ("read.ngroups", axis) => self.dispatch_id(Preset::GroupCount(axis)),
            ("read.global.size", axis) => self.global_size(axis, 32),
            _ => return Err(Refusal::NotListed),
        };
        self.int_result(call, id)
    }

    fn amdgpu_launch(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        let number = match (name, split_axis(name)) {
            (_, Some(("workitem.id", axis))) => self.dispatch_id(Preset::LocalId(axis)),
            (_, Some(("workgroup.id", axis))) => self.dispatch_id(Preset::GroupId(axis)),
            ("wavefrontsize", _) => self.dispatch_id(Preset::SubgroupSize),
            ("ps.live" | "live.mask", _) => {
                self.gap(crate::program::Gap::HelperLanes);
                self.code.constant(1, 1)
            }
            ("lds.kernel.id", _) => self.lds_kernel_id()?,
            ("dispatch.ptr", _) => return self.packet(Packet::Dispatch, call),
            ("implicitarg.ptr", _) => return self.packet(Packet::ImplicitArguments, call),
            ("kernarg.segment.ptr", _) => return self.packet(Packet::KernelArguments, call),
            ("queue.ptr", _) => return self.packet(Packet::Queue, call),
            ("is.shared" | "is.private", _) => {
                let segment = if name == "is.shared" { Segment::Workgroup } else { Segment::Private };
                let pointer = call.pointer(0)?;
                self.is_in_segment(call.operation.operands[0], pointer, segment)
            }
            ("addrspacecast.nonnull", _) => {
                let pointer = call.pointer(0)?;
                listed(self.module.types.space(call.result))?;
                // It skips the test for null, and so gives a wrong pointer for that.
                let pointers = self.change_space(call.value(0)?, call.ty(0)?, call.result);
                let (cast, in_nothing) =
                    (self.code.scalar(pointers, 0), self.code.compare_with(Test::Eq, listed(pointer.object)?, 0));
                let null = if self.code.width(pointer.bits) == 32 { u128::MAX } else { 0 };
                let at_null = self.code.compare_with(Test::Eq, pointer.bits, null);
                self.code.begin_instruction();
                let bits = self.code.damage_if(self.damage(), cast.bits, Test::Overlap, in_nothing, at_null);
                return Ok(self.code.value([crate::program::Scalar { bits, ..cast }]));
            }
            _ => return Err(Refusal::NotListed),
        };
        self.int_result(call, number)
    }

    /// The number that `amdgpu-lower-module-lds` has given the kernel, by which functions look up their variables.
    fn lds_kernel_id(&mut self) -> Decoded<crate::program::Slot> {
        let crate::Entry::Function(kernel) = self.entry else { return Err(Refusal::NotListed) };
        let node = listed(self.module.attachment(self.module[kernel].notes, "llvm.amdgcn.lds.kernel.id"))?;
        Ok(self.code.constant(32, listed(node.first().and_then(|&id| self.module.bits_of(id)))?))
    }

    fn amdgpu_barrier(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        // These barriers order no memory by themselves, but neither does the hardware need more within a workgroup.
        let fence = Fence::both_ways(SyncScope::Workgroup, Semantics::MEMORY);
        // Other numbers name the barriers of trap handlers and of clusters, or those that a kernel declares.
        let is_of_workgroup = || require(call.constant(0)? as u16 == u16::MAX);
        match name {
            "s.barrier" => self.barrier(SyncScope::Workgroup, fence),
            "s.barrier.signal" => is_of_workgroup().map(|()| self.half_fence(fence, Semantics::RELEASE, None))?,
            "s.barrier.wait" => {
                is_of_workgroup()?;
                self.barrier(SyncScope::Workgroup, Fence { semantics: fence.semantics - Semantics::RELEASE, ..fence });
            }
            "wave.barrier" => {
                // A workgroup that fits in one wave needs no other barrier.
                let launches = self.code.program.launches;
                let most = launches.workgroup.map_or(launches.invocations[1], |sizes| sizes.iter().product());
                let scope = if launches.subgroup_sizes().all(|size| most <= size) {
                    SyncScope::Workgroup
                } else {
                    SyncScope::Subgroup
                };
                self.barrier(scope, Fence { scope, ..fence });
            }
            "sched.barrier" | "sched.group.barrier" | "iglp.opt" | "s.nop" | "s.sleep" | "s.setprio" => {}
            _ => return Err(Refusal::NotListed),
        }
        Ok(Span::default())
    }

    /// What `si-annotate-control-flow` puts around divergent branches. A mask is followed by each lane's own bit.
    fn amdgpu_control(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        let mask_bits = || call.int_bits(listed(self.module.types.part(call.result, 1))?);
        let (goes_on, bits) = match name {
            "if" => (call.bit(0)?, mask_bits()?),
            "else" => {
                let bits = mask_bits()?;
                (self.code.compare_with(Test::Ne, call.int(0)?, 0), bits)
            }
            "if.break" => {
                let broken = call.int(1)?;
                let breaks = self.code.resize(false, call.bit(0)?, self.code.width(broken));
                let mask = self.code.binary(Binary::Or, broken, breaks);
                return self.int_result(call, mask);
            }
            "loop" => {
                let leaves = self.code.compare_with(Test::Ne, call.int(0)?, 0);
                return self.int_result(call, leaves);
            }
            "end.cf" => return Ok(Span::default()),
            "kill" => return require(call.constant(0)? == 1).map(|()| Span::default()),
            "wqm.vote" => return call.constant(0).and(call.like_result(0)),
            "unreachable" => {
                self.forbid(crate::program::Ub::Unreachable);
                return Ok(Span::default());
            }
            _ => return Err(Refusal::NotListed),
        };
        let waits = self.code.binary_with(Binary::Xor, goes_on, 1);
        let mask = self.code.resize(false, waits, bits);
        Ok(self.code.value([goes_on, mask]))
    }
}
