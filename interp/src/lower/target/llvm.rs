//! LLVM's intrinsics for all targets that the IR carries as calls.

use passproof_ir::{Access, CastOp, Intrinsic, Op, Type};

use super::call::{Call, Decoded, Refusal, listed, require};
use super::constrained::rounding;
use crate::lower::Lowering;
use crate::lower::subgroup::Slots;
use crate::primitive::{Binary, Conversion, FloatFn, Test};
use crate::program::{Damage, Latitude, ObjectFact, Obligation, Opaque, Scalar, Span};

/// The most times that `llvm.experimental.memset.pattern` may repeat its pattern.
const MOST_REPEATS: u64 = 1024;

impl Lowering<'_> {
    /// `name` is without `llvm.` and the suffixes of its types.
    pub(super) fn llvm_call(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        if let Some(name) = name.strip_prefix("experimental.constrained.") {
            return self.constrained(name, call);
        }
        match name {
            "ssa.copy" | "expect.with.probability" | "annotation" | "ptr.annotation" | "threadlocal.address" => {
                call.like_result(0)
            }
            // They only bound what `!invariant.group` and fast-math flags allow, which a pass must respect.
            "launder.invariant.group" | "strip.invariant.group" => call.like_result(0),
            "prefetch" | "var.annotation" => Ok(Span::default()),
            "ptrmask" => self.mask_pointer(call),
            "read_register" => self.read_register(call.text(0)?, call),
            "experimental.memset.pattern" => self.repeat_pattern(call),
            _ => self.first_listed(&[Self::llvm_float, Self::llvm_vector], name, call),
        }
    }

    /// But for AMDGPU's mask of active lanes, what a register holds is an input.
    fn read_register(&mut self, register: &str, call: &Call) -> Decoded<Span> {
        if self.rules.environment == passproof_ir::Environment::Amdgpu && matches!(register, "exec" | "exec_lo") {
            let yes = self.code.constant(1, 1);
            return self.wave_mask(call, yes);
        }
        call.int_bits(call.result)?;
        let opaque = Opaque { reach: Access::READ, ..Opaque::PURE };
        Ok(self.opaque_value(&format!("the register {register}"), opaque, &[], call.result)?)
    }

    fn mask_pointer(&mut self, call: &Call) -> Decoded<Span> {
        let (pointers, masks) = (call.like_result(0)?, call.ints_beside(1)?);
        let first = self.code.scalar(pointers, 0);
        require(first.object.is_some() && call.int_bits(call.ty(1)?)? == self.code.width(first.bits))?;
        Ok(self.code.build(pointers.len(), |code, lane| {
            let (pointer, mask) = (code.scalar(pointers, lane), code.broadcast(masks, lane).bits);
            // It moves down by the bits that it loses. Those are known where the object's alignment covers them.
            let start = code.fact(ObjectFact::Address, pointer);
            let (address, cleared) =
                (code.binary(Binary::Add, start, pointer.bits), code.binary_with(Binary::Xor, mask, u128::MAX));
            let lost = code.binary(Binary::And, address, cleared);
            Scalar { bits: code.binary(Binary::Sub, pointer.bits, lost), ..pointer }
        }))
    }

    fn repeat_pattern(&mut self, call: &Call) -> Decoded<Span> {
        let (ty, pattern, count) = (call.ty(1)?, call.value(1)?, call.constant(2)?);
        require(count <= MOST_REPEATS && call.constant(3)? == 0)?;
        let (start, mut manner) = self.access_through(call, 0, ty, Access::WRITE)?;
        for distance in (0..count).map(|index| index * self.module.types.size(ty)) {
            manner.align = self.stated_align(call.operation.data.notes, 0).at_offset(distance);
            let place = Scalar { bits: self.code.binary_with(Binary::Add, start.bits, distance.into()), ..start };
            self.store(ty, place, pattern, manner);
        }
        Ok(Span::default())
    }

    fn llvm_float(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        if name == "convert.from.fp16" {
            let bits = call.float_bits(call.result)?;
            require(call.ty(0)? == Type::I16)?;
            return Ok(self.code.lanewise(call.ints()?, |code, [a]| {
                code.convert(Conversion::FloatToFloat, Latitude::empty(), a, bits)
            }));
        }
        let [value] = call.floats()?;
        let mode = self.mode_of(call.operation);
        Ok(match name {
            "arithmetic.fence" => {
                self.mark(Obligation::Demand, "a fence around float arithmetic", &[value]);
                value
            }
            "sincos" => {
                let sines = self.as_intrinsic(Intrinsic::Sin, call, &[value])?;
                let cosines = self.as_intrinsic(Intrinsic::Cos, call, &[value])?;
                self.concatenate(&[sines, cosines])
            }
            "lround" | "llround" | "lrint" | "llrint" => {
                let (bits, op) = (
                    call.int_bits(call.result)?,
                    if name.ends_with("rint") { FloatFn::RoundEven } else { FloatFn::Round },
                );
                self.code.lanewise([value], |code, [a]| {
                    let whole = code.float_in(mode, op, &[a]);
                    code.float_to_int(mode, Damage::Unspecified, true, whole, bits)
                })
            }
            "convert.to.fp16" => {
                self.code.lanewise([value], |code, [a]| code.convert(Conversion::FloatToFloat, mode.latitude, a, 16))
            }
            "fptrunc.round" => {
                call.float_bits(call.result)?;
                self.rounding(listed(rounding(call.text(1)?))?, Op::Cast(CastOp::FpTrunc), call, 1)?
            }
            _ => return Err(Refusal::NotListed),
        })
    }

    fn llvm_vector(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        let len = self.module.types.leaf_count(call.result) as usize;
        let start_of = |index: usize, part: usize, whole: Span| {
            listed(
                usize::try_from(call.constant(index)?).ok().filter(|start| start.saturating_add(part) <= whole.len()),
            )
        };
        Ok(match name {
            "vector.extract" => call.value(0)?.part(start_of(1, len, call.value(0)?)?, len),
            "vector.insert" => {
                let (whole, part) = (call.value(0)?, call.value(1)?);
                let start = start_of(2, part.len(), whole)?;
                let end = start + part.len();
                self.concatenate(&[whole.part(0, start), part, whole.part(end, whole.len() - end)])
            }
            "vector.interleave2" => {
                let halves = [call.value(0)?, call.value(1)?];
                require(halves.iter().all(|half| half.len() * 2 == len))?;
                self.code.build(len, |code, lane| code.scalar(halves[lane % 2], lane / 2))
            }
            "vector.deinterleave2" => {
                let whole = call.value(0)?;
                require(whole.len() == len && len.is_multiple_of(2))?;
                self.code.build(len, |code, lane| code.scalar(whole, lane * 2 % len + lane * 2 / len))
            }
            "stepvector" => {
                let bits = call.int_bits(call.result)?;
                self.code.build(len, |code, lane| code.constant(bits, lane as u128))
            }
            "get.active.lane.mask" => {
                let (base, count, _) = (call.int(0)?, call.int(1)?, call.ints::<2>()?);
                let code = &mut self.code;
                let (has_some, left) = (code.compare(Test::Ult, base, count), code.binary(Binary::Sub, count, base));
                let is_active = |lane: usize| {
                    let lane = code.like(left, lane as u128);
                    let is_left = code.compare(Test::Ult, lane, left);
                    code.binary(Binary::And, has_some, is_left)
                };
                let lanes: Slots = (0..len).map(is_active).collect();
                self.code.value(lanes)
            }
            _ => return Err(Refusal::NotListed),
        })
    }
}
