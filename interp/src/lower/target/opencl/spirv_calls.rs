//! `__spirv_X`: a call that stands for SPIR-V's `OpX`, with the instruction's operands in their order.

use std::sync::LazyLock;

use passproof_ir::{AtomicOp, InstData, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::Op;

use super::atomics::Atomic;
use crate::lower::Lowering;
use crate::lower::convert::Converting;
use crate::lower::instruction::Operation;
use crate::lower::target::call::{Call, Decoded, Refusal, listed, require};
use crate::program::Span;

static OPCODES: LazyLock<FxHashMap<String, Op>> =
    LazyLock::new(|| (0..=u16::MAX.into()).filter_map(Op::from_u32).map(|op| (format!("{op:?}"), op)).collect());

fn atomic(op: Op) -> Option<Atomic> {
    let update = |op| Some(Atomic::Update(op, Some(3)));
    match op {
        Op::AtomicLoad => Some(Atomic::Load),
        Op::AtomicStore => Some(Atomic::Store(3)),
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => Some(Atomic::Exchange { expected: 5, value: 4 }),
        Op::AtomicIIncrement => Some(Atomic::Update(AtomicOp::Increment, None)),
        Op::AtomicIDecrement => Some(Atomic::Update(AtomicOp::Decrement, None)),
        Op::AtomicExchange => update(AtomicOp::Exchange),
        Op::AtomicIAdd => update(AtomicOp::Add),
        Op::AtomicISub => update(AtomicOp::Sub),
        Op::AtomicSMin => update(AtomicOp::SMin),
        Op::AtomicUMin => update(AtomicOp::UMin),
        Op::AtomicSMax => update(AtomicOp::SMax),
        Op::AtomicUMax => update(AtomicOp::UMax),
        Op::AtomicAnd => update(AtomicOp::And),
        Op::AtomicOr => update(AtomicOp::Or),
        Op::AtomicXor => update(AtomicOp::Xor),
        Op::AtomicFAddEXT => update(AtomicOp::FAdd),
        Op::AtomicFMinEXT => update(AtomicOp::FMin),
        Op::AtomicFMaxEXT => update(AtomicOp::FMax),
        _ => None,
    }
}

impl Lowering<'_> {
    /// `word` is without `__spirv_`. It may end in the result's type and in decorations, as `ConvertFToU_Ruint_sat_rtz` does.
    pub(super) fn spirv_call(&mut self, word: &str, call: &Call) -> Decoded<Span> {
        if let Some(word) = word.strip_prefix("ocl_") {
            return self.opencl_instruction(word.split_once("_R").map_or(word, |(word, _)| word), call);
        }
        if let Some(word) = word.strip_prefix("BuiltIn") {
            return self.built_in_call(listed(word.parse().ok())?, call);
        }
        let (word, suffixes) = word.split_once('_').unwrap_or((word, ""));
        let (op, Operation { data, operands, args }) = (*listed(OPCODES.get(word))?, call.operation);
        if let Some(atomic) = atomic(op) {
            let count = if matches!(atomic, Atomic::Exchange { .. }) { 4 } else { 3 };
            let fence = self.ordering(Operation { data, operands: listed(operands.get(..count))?, args }, 1)?;
            return self.atomic_call(atomic, fence, call);
        }
        let converting = |from_signed, signed| Converting::with_suffixes(from_signed, signed, suffixes);
        match op {
            Op::ControlBarrier | Op::MemoryBarrier => {
                require(call.len() == if op == Op::ControlBarrier { 3 } else { 2 })?;
                let op = if op == Op::ControlBarrier { passproof_ir::Op::Barrier } else { passproof_ir::Op::Fence };
                Ok(self.barrier_or_fence(Operation { data: &InstData { op, ..*data }, operands, args })?)
            }
            Op::ConvertFToU | Op::ConvertUToF | Op::UConvert | Op::FConvert => {
                self.converted_operand(converting(false, false), call)
            }
            Op::ConvertFToS | Op::ConvertSToF | Op::SConvert => self.converted_operand(converting(true, true), call),
            _ if word.starts_with("Group") => {
                let (scope, mut operands) = (
                    self.shader_scope(*listed(operands.first())?)?,
                    SmallVec::<[Value; 4]>::from_slice(&operands[1..]),
                );
                if crate::lower::spirv::has_group_operation(op) {
                    *listed(operands.first_mut())? = Value::Literal(call.constant(1)? as u32);
                }
                listed(self.group_operation(op, scope, Operation { data, operands: &operands, args: &args[1..] })?)
            }
            Op::ExtInst => Err(Refusal::NotListed),
            _ => self.kernel_operation(op, call),
        }
    }
}
