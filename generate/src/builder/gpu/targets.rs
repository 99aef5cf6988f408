//! The arithmetic and the subgroup operations of LLVM's GPU targets.

use passproof_ir::{CastOp, IntOp, IntPredicate, Intrinsic, Op, Type, Value};

use super::Values;
use crate::builder::{Builder, Risk};
use crate::{Features, Triple};

#[derive(Clone, Copy)]
enum Takes {
    Word,
    Float,
    Bool,
    /// A word below this.
    Below(u32),
    /// One of these constants.
    OneOf(&'static [u32]),
    /// Either boolean constant.
    Flag,
    /// The mask of the threads that take part.
    Members,
}

/// Functions with one signature. Those of a subgroup need a feature beside the target's intrinsics.
struct Operation {
    needs: Features,
    prefix: &'static str,
    names: &'static [&'static str],
    takes: &'static [Takes],
    gives: Type,
}

macro_rules! operations {
    ($prefix:literal $($needs:ident [$($name:literal)*] ($($takes:expr),*) -> $gives:ident;)*) => {{
        use Takes::*;
        &[$(Operation {
            needs: Features::$needs,
            prefix: $prefix,
            names: &[$($name),*],
            takes: &[$($takes),*],
            gives: Type::$gives,
        },)*]
    }};
}

/// Permutations of a quad, and shifts, rotations and mirrors of a row.
const DPP_CONTROLS: &[u32] = &[0x1b, 0xb1, 0x4e, 0x55, 0x101, 0x102, 0x111, 0x112, 0x114, 0x121, 0x140, 0x141];
const DPP_MASKS: &[u32] = &[15, 15, 15, 5, 1];

const AMDGPU: &[Operation] = operations! { "llvm.amdgcn."
    TARGET_INTRINSICS ["mul.i24.i32" "mul.u24.i32" "mulhi.i24" "mulhi.u24"] (Word, Word) -> I32;
    TARGET_INTRINSICS ["ubfe.i32" "sbfe.i32"] (Word, Below(32), Below(32)) -> I32;
    TARGET_INTRINSICS ["alignbyte" "perm" "lerp" "sad.u8" "sad.u16"] (Word, Word, Word) -> I32;
    TARGET_INTRINSICS ["sffbh.i32"] (Word) -> I32;
    TARGET_INTRINSICS ["rcp.f32" "rsq.f32" "sqrt.f32" "fract.f32" "frexp.mant.f32"] (Float) -> F32;
    TARGET_INTRINSICS ["fmul.legacy"] (Float, Float) -> F32;
    TARGET_INTRINSICS ["fmed3.f32" "fmad.ftz.f32"] (Float, Float, Float) -> F32;
    TARGET_INTRINSICS ["class.f32"] (Float, Below(1024)) -> BOOL;
    SUBGROUPS ["mbcnt.lo" "mbcnt.hi"] (Word, Word) -> I32;
    BALLOTS ["ballot.i64"] (Bool) -> I64;
    BALLOTS ["readfirstlane.i32"] (Word) -> I32;
    BALLOTS ["readfirstlane.f32"] (Float) -> F32;
    VOTES ["icmp.i64.i32"] (Word, Word, OneOf(&[32, 33, 34, 36, 38, 40])) -> I64;
    SCANS ["wave.reduce.umin.i32" "wave.reduce.umax.i32" "wave.reduce.min.i32" "wave.reduce.max.i32"] (Word, OneOf(&[0])) -> I32;
    SCANS ["wave.reduce.add.i32" "wave.reduce.and.i32" "wave.reduce.or.i32" "wave.reduce.xor.i32"] (Word, OneOf(&[0])) -> I32;
    RELATIVE_SHUFFLES ["update.dpp.i32"] (Word, Word, OneOf(DPP_CONTROLS), OneOf(DPP_MASKS), OneOf(DPP_MASKS), Flag) -> I32;
};

const NVPTX: &[Operation] = operations! { "llvm.nvvm."
    TARGET_INTRINSICS ["mul24.i" "mul24.ui" "mulhi.i" "mulhi.ui"] (Word, Word) -> I32;
    TARGET_INTRINSICS ["sad.i" "sad.ui" "prmt"] (Word, Word, Word) -> I32;
    TARGET_INTRINSICS ["fshl.clamp.i32" "fshr.clamp.i32"] (Word, Word, Below(64)) -> I32;
    TARGET_INTRINSICS ["zext.wrap" "zext.clamp" "sext.wrap" "sext.clamp"] (Word, Below(64)) -> I32;
    TARGET_INTRINSICS ["f2i.rz" "f2i.rn" "f2ui.rz" "f2i.rm.ftz"] (Float) -> I32;
    TARGET_INTRINSICS ["i2f.rn" "ui2f.rn" "i2f.rz"] (Word) -> F32;
    TARGET_INTRINSICS ["floor.f" "ceil.f" "trunc.ftz.f" "round.f" "sqrt.rn.f" "rcp.rn.f" "saturate.f"] (Float) -> F32;
    TARGET_INTRINSICS ["add.rn.f" "add.rz.f" "mul.rn.f" "mul.rm.ftz.f" "div.rn.f" "fmin.f" "fmax.f" "fmax.nan.f"] (Float, Float) -> F32;
    TARGET_INTRINSICS ["fma.rn.f" "fma.rp.f" "fma.rn.ftz.f"] (Float, Float, Float) -> F32;
    SUBGROUPS ["read.ptx.sreg.laneid" "read.ptx.sreg.lanemask.lt" "activemask"] () -> I32;
    VOTES ["vote.all.sync" "vote.any.sync" "vote.uni.sync"] (Members, Bool) -> BOOL;
    BALLOTS ["vote.ballot.sync"] (Members, Bool) -> I32;
    BALLOTS ["match.any.sync.i32"] (Members, Below(4)) -> I32;
    SCANS ["redux.sync.add" "redux.sync.min" "redux.sync.umax" "redux.sync.and" "redux.sync.xor"] (Word, Members) -> I32;
};

const OPENCL: &[Operation] = operations! { "_Z"
    TARGET_INTRINSICS ["6mul_hijj" "6mul_hiii" "6rotatejj" "4haddjj" "5rhaddii" "7add_satjj" "7sub_satii" "8abs_diffjj"] (Word, Word) -> I32;
    TARGET_INTRINSICS ["3clzj" "8popcountj"] (Word) -> I32;
    TARGET_INTRINSICS ["9bitselectjjj" "6mad_hijjj"] (Word, Word, Word) -> I32;
    TARGET_INTRINSICS ["4fabsf" "5floorf" "4rintf" "4sqrtf"] (Float) -> F32;
    TARGET_INTRINSICS ["4fminff" "4fmaxff" "4fdimff"] (Float, Float) -> F32;
    TARGET_INTRINSICS ["3fmafff" "3madfff"] (Float, Float, Float) -> F32;
    SUBGROUPS ["22get_sub_group_local_idv" "16get_sub_group_idv" "15sub_group_electv"] () -> I32;
    VOTES ["25sub_group_non_uniform_alli" "25sub_group_non_uniform_anyi"] (Below(2)) -> I32;
    SCANS ["32sub_group_non_uniform_reduce_addj" "32sub_group_non_uniform_reduce_mini" "32sub_group_non_uniform_reduce_maxj"] (Word) -> I32;
    SCANS ["40sub_group_non_uniform_scan_inclusive_addj" "40sub_group_non_uniform_scan_exclusive_addj"] (Word) -> I32;
};

/// DXIL and Vulkan each have a prefix of their own.
const HLSL: &[Operation] = operations! { ""
    TARGET_INTRINSICS ["firstbitlow.i32"] (Word) -> I32;
    TARGET_INTRINSICS ["frac.f32" "saturate.f32" "rsqrt.f32" "radians.f32"] (Float) -> F32;
    TARGET_INTRINSICS ["step.f32"] (Float, Float) -> F32;
    SUBGROUPS ["wave.is.first.lane"] () -> BOOL;
    SUBGROUPS ["wave.active.countbits"] (Bool) -> I32;
    VOTES ["wave.all" "wave.any"] (Bool) -> BOOL;
    SCANS ["wave.reduce.sum.i32" "wave.reduce.max.i32" "wave.reduce.umax.i32" "wave.reduce.umin.i32"] (Word) -> I32;
};

impl Builder<'_, '_> {
    pub fn target_arithmetic(&mut self, ty: Type) -> Option<Value> {
        self.target_operation(ty, false)
    }

    pub fn wave_operation(&mut self, ty: Type) -> Option<Value> {
        self.converge_on(Type::I32)?;
        if self.width(ty) > 1 && !self.is_float(ty) && self.has(Features::SUBGROUP_SHUFFLES) && self.choose.flip() {
            let word = self.wave_shuffle();
            return Some(self.fitted(word, ty));
        }
        self.target_operation(ty, true)
    }

    /// A scalar from a row of the target's table, which is either of a subgroup or not.
    fn target_operation(&mut self, ty: Type, is_convergent: bool) -> Option<Value> {
        let table = match self.recipe.triple? {
            Triple::Amdgpu => AMDGPU,
            Triple::Nvptx => NVPTX,
            Triple::OpenCl => OPENCL,
            Triple::Dxil | Triple::Vulkan => HLSL,
        };
        let may_be_inexact = self.has(Features::FLOATS) && self.demand.tolerated >= Risk::Inexact;
        let has_floats =
            |row: &Operation| row.gives == Type::F32 || row.takes.iter().any(|it| matches!(it, Takes::Float));
        let kind = |builder: &Self, ty: Type| (builder.is_float(ty), ty == Type::BOOL);
        let row = self.choose.rotation(table.len()).map(|index| &table[index]).find(|row| {
            self.has(row.needs)
                && (row.needs != Features::TARGET_INTRINSICS) == is_convergent
                && kind(self, row.gives) == kind(self, ty)
                && (may_be_inexact || !has_floats(row))
        })?;
        if has_floats(row) {
            self.accept_risk(Risk::Inexact);
        }
        // One invocation's poison would reach all the others.
        let operands: Values = self.tolerating(self.demand.tolerated.min(Risk::Inexact), |builder| {
            row.takes.iter().map(|&takes| builder.target_argument(takes)).collect()
        });
        let name = self.choose.pick(row.names);
        let name = if row.prefix.is_empty() { self.hlsl_intrinsic(name) } else { [row.prefix, name].concat() };
        let value = self.target_call(&name, row.gives, &operands, is_convergent);
        Some(self.fitted(value, ty))
    }

    fn target_argument(&mut self, takes: Takes) -> Value {
        match takes {
            Takes::Word => self.operand(Type::I32),
            Takes::Float => self.operand(Type::F32),
            Takes::Bool => self.steering(Type::BOOL),
            Takes::Below(limit) => self.small(Type::I32, limit),
            Takes::OneOf(constants) => self.lanes(Type::I32, |choose| choose.pick(constants).into()),
            Takes::Flag => self.lanes(Type::BOOL, |choose| choose.flip().into()),
            Takes::Members if self.all_arrive() => self.word(u32::MAX),
            Takes::Members => self.active_threads(),
        }
    }

    fn active_threads(&mut self) -> Value {
        self.target_call("llvm.nvvm.activemask", Type::I32, &[], true)
    }

    /// The word of the first active invocation. Only AMDGPU and NVPTX have ballots and shuffles.
    pub(super) fn first_in_wave(&mut self, word: Value) -> Value {
        if self.recipe.triple == Some(Triple::Amdgpu) {
            return self.target_call("llvm.amdgcn.readfirstlane.i32", Type::I32, &[word], true);
        }
        let (members, zero_is_defined) = (self.active_threads(), self.bits(Type::BOOL, 0));
        let first = self.emit(Op::Intrinsic(Intrinsic::Cttz), Type::I32, &[members, zero_is_defined]);
        self.warp_read(members, word, first)
    }

    fn warp_read(&mut self, members: Value, word: Value, lane: Value) -> Value {
        let operands = [members, word, lane, self.word(31)];
        self.target_call("llvm.nvvm.shfl.sync.idx.i32", Type::I32, &operands, true)
    }

    /// A word of another invocation, or the invocation's own if that one is not active.
    fn wave_shuffle(&mut self) -> Value {
        let word = self.tolerating(self.demand.tolerated.min(Risk::Inexact), |builder| builder.value(Type::I32));
        let lane = if self.choose.flip() {
            self.bounded(Type::I32, 8)
        } else {
            let (own, op) = (self.local_index(), self.choose.pick(&[IntOp::Xor, IntOp::Add, IntOp::Sub]));
            let distance = self.choose.between(1, 4);
            let moved = self.with_constant(op, own, distance as u128);
            self.with_constant(IntOp::And, moved, 31)
        };
        let (read, active) = if self.recipe.triple == Some(Triple::Amdgpu) {
            let (address, yes) = (self.with_constant(IntOp::Shl, lane, 2), self.bits(Type::BOOL, 1));
            let read = self.target_call("llvm.amdgcn.ds.bpermute", Type::I32, &[address, word], true);
            let active = self.target_call("llvm.amdgcn.ballot.i64", Type::I64, &[yes], true);
            (read, self.emit(Op::Cast(CastOp::Trunc), Type::I32, &[active]))
        } else {
            let members = self.active_threads();
            (self.warp_read(members, word, lane), members)
        };
        let shifted = self.emit(Op::Int(IntOp::LShr), Type::I32, &[active, lane]);
        let operands = [self.with_constant(IntOp::And, shifted, 1), self.word(0)];
        let is_active = self.emit(Op::ICmp(IntPredicate::Ne), Type::BOOL, &operands);
        self.emit(Op::Select, Type::I32, &[is_active, read, word])
    }
}
