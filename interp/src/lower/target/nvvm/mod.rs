//! `llvm.nvvm.*`, as NVPTXUsage and the PTX instruction set describe them.

mod floats;
mod integers;
mod warp;

use passproof_ir::{Access, Align, AtomicOp};
use spirv::BuiltIn;

use super::call::{Call, Decoded, Refusal, listed, require};
use super::{Table, split_axis};
use crate::lower::Lowering;
use crate::lower::memory::Manner;
use crate::primitive::Binary;
use crate::program::{Combine, Fence, Obligation, Preset, ScanExtent, Segment, Semantics, Span, SyncScope};

impl Lowering<'_> {
    pub(super) fn nvvm_call(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        if let Some(register) = name.strip_prefix("read.ptx.sreg.") {
            return self.special_register(register, call);
        }
        let tables: [Table; 5] =
            [Self::nvvm_barrier, Self::nvvm_memory, Self::nvvm_warp, Self::nvvm_integer, Self::nvvm_float];
        self.first_listed(&tables, name, call)
    }

    fn special_register(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        let number = match (name, split_axis(name)) {
            (_, Some(("tid", axis))) => self.dispatch_id(Preset::LocalId(axis)),
            (_, Some(("ntid", axis))) => self.dispatch_id(Preset::GroupSize(axis)),
            (_, Some(("ctaid", axis))) => self.dispatch_id(Preset::GroupId(axis)),
            (_, Some(("nctaid", axis))) => self.dispatch_id(Preset::GroupCount(axis)),
            ("warpsize", _) => self.code.constant(32, 32),
            ("laneid", _) => self.subgroup_lane(),
            ("lanemask.eq", _) => self.subgroup_mask(BuiltIn::SubgroupEqMask)[0],
            ("lanemask.le", _) => self.subgroup_mask(BuiltIn::SubgroupLeMask)[0],
            ("lanemask.lt", _) => self.subgroup_mask(BuiltIn::SubgroupLtMask)[0],
            ("lanemask.ge", _) => self.subgroup_mask(BuiltIn::SubgroupGeMask)[0],
            ("lanemask.gt", _) => self.subgroup_mask(BuiltIn::SubgroupGtMask)[0],
            _ => return Err(Refusal::NotListed),
        };
        self.int_result(call, number)
    }

    fn nvvm_barrier(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        let of_block = Fence::both_ways(SyncScope::Workgroup, Semantics::MEMORY);
        let membar = |scope| Fence::both_ways(scope, Semantics::MEMORY | Semantics::SEQUENTIAL);
        // All the threads of the block must name one barrier, and then it does not matter which.
        let (op, vote) = match name.split('.').collect::<smallvec::SmallVec<[&str; 6]>>()[..] {
            ["barrier0"] => (None, 0),
            ["bar" | "barrier", "sync" | "n"] | ["barrier", "cta", "sync", .., "all"] => {
                (None, call.constant(0).map(|_| 0)?)
            }
            ["barrier0", op] => (Some(op), 0),
            ["barrier", "cta", "red", op, .., "all"] => (Some(op), call.constant(0).map(|_| 1)?),
            ["membar", level] => {
                let scopes = [("cta", SyncScope::Workgroup), ("gl", SyncScope::Device), ("sys", SyncScope::System)];
                self.fence(membar(listed(scopes.into_iter().find(|(word, _)| *word == level))?.1));
                return Ok(Span::default());
            }
            _ => return Err(Refusal::NotListed),
        };
        let Some(op) = op else {
            self.barrier(SyncScope::Workgroup, of_block);
            return Ok(Span::default());
        };
        let ops = [("popc", Binary::Add, 32), ("and", Binary::And, 1), ("or", Binary::Or, 1)];
        let ((_, op, bits), vote) = (listed(ops.into_iter().find(|(word, ..)| *word == op))?, call.int(vote)?);
        call.int_bits(call.result)?;
        let vote = self.code.is_nonzero(vote);
        let vote = self.code.resize(false, vote, bits);
        self.barrier(SyncScope::Workgroup, of_block);
        let total = self.scan_in(SyncScope::Workgroup, Combine::Int(op), ScanExtent::All, vote);
        self.int_result(call, total)
    }

    fn nvvm_memory(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        match name.split('.').collect::<smallvec::SmallVec<[&str; 6]>>()[..] {
            ["isspacep", ref space @ ..] => {
                let segment = match space {
                    ["global"] => Segment::Global,
                    // A cluster has one block here.
                    ["shared"] | ["shared", "cluster"] => Segment::Workgroup,
                    ["local"] => Segment::Private,
                    ["const"] => Segment::Constant,
                    _ => return Err(Refusal::NotListed),
                };
                let pointer = call.pointer(0)?;
                let is_in = self.is_in_segment(call.operation.operands[0], pointer, segment);
                self.int_result(call, is_in)
            }
            ["internal", "addrspace", "wrap"] | ["ptr", _, "to", _] => {
                call.pointer(0).and(listed(self.module.types.space(call.result)))?;
                Ok(self.change_space(call.value(0)?, call.ty(0)?, call.result))
            }
            ["ldg" | "ldu", "global", _] => {
                let align = listed(Align::new(call.constant(1)?))?;
                let (pointer, manner) = self.access_through(call, 0, call.result, Access::READ)?;
                self.mark(Obligation::Promise, "`!invariant.load`", &[call.value(0)?]);
                Ok(self.read(call.result, pointer, Manner { align, ..manner })?)
            }
            ["atomic", op, "gen", _, scope] => {
                self.nvvm_atomic(op, if scope == "cta" { SyncScope::Workgroup } else { SyncScope::System }, call)
            }
            ["prefetch" | "prefetchu", ..] => Ok(Span::default()),
            _ => Err(Refusal::NotListed),
        }
    }

    fn nvvm_atomic(&mut self, name: &str, scope: SyncScope, call: &Call) -> Decoded<Span> {
        let is_float = call.float_bits(call.result).is_ok();
        let op = match name {
            "add" if is_float => AtomicOp::FAdd,
            "exch" | "cas" => AtomicOp::Exchange,
            "inc" => AtomicOp::IncrementWrap,
            "dec" => AtomicOp::DecrementWrap,
            _ => listed(AtomicOp::from_name(name))?,
        };
        let expected = (name == "cas").then(|| call.numbers(1)).transpose()?;
        let value = call.numbers(1 + usize::from(expected.is_some()))?;
        require(value.len() == 1 && is_float == (op == AtomicOp::FAdd))?;
        let (place, expected) = (
            self.access_through(call, 0, call.result, Access::all())?,
            expected.map(|it| self.code.scalar(it, 0).bits),
        );
        Ok(self.update_in_order(Fence::relaxed(scope), op, call.result, place, expected, value)?)
    }
}
