//! Sends each instruction to the lowering of its family.

use passproof_ir::{InstData, Op, Type, Value};

use super::{Lowering, Result, unsupported};
use crate::primitive::Binary;
use crate::program::{Damage, Scalar, Span, Step};

/// An instruction or constant expression, with the leaves of each operand.
#[derive(Clone, Copy)]
pub(super) struct Operation<'o> {
    pub data: &'o InstData,
    pub operands: &'o [Value],
    pub args: &'o [Span],
}

impl Lowering<'_> {
    /// What an operation gives where it has no defined result.
    pub(super) fn damage(&self) -> Damage {
        if self.rules.has_poison { Damage::Poison } else { Damage::Unspecified }
    }

    /// Lowers anything but a phi or a terminator, and returns its result.
    pub(super) fn instruction(&mut self, data: &InstData, operands: &[Value]) -> Result<Span> {
        self.check_numbers(data.ty)?;
        if self.depth == 0 {
            self.tables.body.token = None;
        }
        let bundled = if data.notes.is_empty() || !self.is_llvm() { 0 } else { self.bundles(data, operands)? };
        let operands = &operands[..operands.len() - bundled];
        let mut args = super::call::Values::new();
        self.values(operands, &mut args)?;
        if self.options.mark_uses {
            self.mark_uses(data.op, &mut args);
            if let (Op::ExtractLane | Op::InsertLane, [vector, .., index]) = (data.op, &args[..]) {
                let index = self.code.scalar(*index, 0).bits;
                self.code.program.lane_indices.push((index, vector.len() as u32 - 1));
            }
        }
        self.code.begin_instruction();
        let operation = Operation { data, operands, args: &args };
        Ok(match data.op {
            Op::Int(op) => self.integer(op, data.flags, args[0], args[1]),
            Op::Neg => self.negate(data.flags, args[0]),
            Op::Not => self.code.lanewise([args[0]], |code, [a]| code.binary_with(Binary::Xor, a, u128::MAX)),
            Op::ICmp(predicate) => self.icmp(predicate, data.flags, args[0], args[1])?,
            Op::Float(op) => self.float_arithmetic(op, operation),
            Op::FNeg => self.float_negate(operation),
            Op::FCmp(predicate) => self.fcmp(predicate, operation),
            Op::Cast(op) => self.cast(op, operation)?,
            Op::Select => self.select(operation),
            Op::Freeze => self.code.build(args[0].len(), |code, leaf| {
                let Scalar { bits, object } = code.scalar(args[0], leaf);
                Scalar { bits: code.freeze(bits), object }
            }),
            Op::Copy | Op::CopyLogical => args[0],
            Op::Intrinsic(intrinsic) => self.intrinsic(intrinsic, operation)?,

            Op::Construct => self.construct(operation.data.ty, &args)?,
            Op::Extract => self.extract(operation)?,
            Op::Insert => self.insert(operation)?,
            Op::ExtractLane => self.extract_lane(args[0], args[1]),
            Op::InsertLane => self.insert_lane(args[0], args[1], args[2]),
            Op::Shuffle => self.shuffle(operation),

            Op::Alloca | Op::Variable => self.local(operation)?,
            Op::Load => self.load_instruction(operation)?,
            Op::Store => self.store_instruction(operation)?,
            Op::CopyMemory => self.copy_memory(operation)?,
            Op::Gep => self.gep(operation)?,
            Op::AccessChain | Op::PtrAccessChain => self.access_chain(operation)?,
            Op::ArrayLength => self.array_length(operation)?,
            Op::Atomic(op) => self.atomic_instruction(op, operation)?,
            Op::CompareExchange => self.compare_exchange(operation)?,
            Op::Barrier | Op::Fence => self.barrier_or_fence(operation)?,
            Op::Demote => {
                self.discard()?;
                Span::default()
            }

            Op::Call => self.call(operation)?,
            Op::Foreign(opcode) => self.foreign(opcode, operation)?,
            Op::Debug | Op::SelectionMerge | Op::LoopMerge => Span::default(),
            Op::Phi | Op::Jump | Op::Branch | Op::Switch | Op::Return | Op::Unreachable | Op::Kill | Op::Terminate => {
                return unsupported("control flow in a constant");
            }
        })
    }

    /// The type that operand `index` points to, in a dialect with typed pointers.
    pub(super) fn pointee(&self, operation: Operation, index: usize) -> Result<Type> {
        let pointee = self.module.types.pointee(self.type_of(operation.operands[index]));
        pointee.map_or_else(|| unsupported("an untyped pointer"), Ok)
    }

    fn mark_uses(&mut self, op: Op, args: &mut [Span]) {
        // Instructions that only move values around leave the choice to their users.
        let used = match op {
            Op::Int(_) | Op::Float(_) | Op::Neg | Op::Not | Op::FNeg | Op::ICmp(_) | Op::FCmp(_) | Op::Cast(_) => {
                0..args.len()
            }
            Op::Intrinsic(_) | Op::Gep | Op::AccessChain | Op::PtrAccessChain | Op::Freeze => 0..args.len(),
            Op::Select => 0..1,
            Op::ExtractLane | Op::InsertLane => args.len() - 1..args.len(),
            _ => 0..0,
        };
        for arg in &mut args[used] {
            let value = *arg;
            *arg = self.code.build(value.len(), |code, leaf| {
                let Scalar { bits: a, object } = code.scalar(value, leaf);
                let bits =
                    if code.known(a).is_some() { a } else { code.compute(code.width(a), |to| Step::Use { to, a }) };
                Scalar { bits, object }
            });
        }
    }
}
