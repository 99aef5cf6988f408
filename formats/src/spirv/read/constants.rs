//! Constants, and the default values of those that can be specialised.

use passproof_ir::{
    CastOp, Const, ConstKind, EntityRef, Flags, InstData, IntOp, IntPredicate, Op, Type, Value, low_bits, sign_extend,
};
use spirv::Op as Opcode;

use super::{Reader, Result};
use crate::spirv::binary::{self, Instruction};
use crate::spirv::{number_format, opcodes};
use crate::{ErrorKind, limits};

#[derive(Clone, Copy, Default)]
pub(super) struct ConstFacts {
    /// 0 until the constant is declared.
    depth: u32,
    /// The value of a scalar if nothing is specialised.
    default: Option<u64>,
}

impl<'w> Reader<'w> {
    pub(super) fn declare_constant(&mut self, instruction: &Instruction<'w>) -> Result<()> {
        let ty = self.result_type(instruction)?;
        self.operands(instruction)?;
        let kind = self.constant_kind(instruction, ty)?;
        let depth = 1 + self.values.iter().map(|&part| self.facts(part).depth).max().unwrap_or(0);
        if depth > limits::NESTING {
            return Err(instruction.error(ErrorKind::Limit, format!("constants nest over {} deep", limits::NESTING)));
        }
        let (name, notes) = self.annotations(instruction.result)?;
        let is_plain = notes.is_empty() && !matches!(kind, ConstKind::Specialised(_));
        let interned = is_plain.then(|| self.module.consts.intern(ty, kind, &self.values));
        let constant = interned
            .filter(|&constant| self.facts(constant.into()).depth == 0)
            .unwrap_or_else(|| self.module.consts.distinct(ty, kind, &self.values));
        (self.module.consts[constant].name, self.module.consts[constant].notes) = (name, notes);
        let facts = ConstFacts { depth, default: self.fold(constant) };
        self.constants.resize(self.module.consts.iter().len(), ConstFacts::default());
        self.constants[constant.index()] = facts;
        self.declare(instruction, constant.into());
        Ok(())
    }

    /// Leaves the constant's operands in `values`.
    fn constant_kind(&mut self, instruction: &Instruction<'w>, ty: Type) -> Result<ConstKind> {
        use Opcode::*;
        let foreign = |opcode, flags| ConstKind::Expr { op: Op::Foreign(opcode), flags, element: Type::VOID };
        let Some(opcode) = instruction.opcode() else { return Ok(foreign(instruction.number, Flags::UNKNOWN)) };
        Ok(match opcode {
            ConstantTrue | ConstantFalse | SpecConstantTrue | SpecConstantFalse if ty != Type::BOOL => {
                return Err(instruction.invalid("its type is not bool"));
            }
            ConstantTrue | ConstantFalse => ConstKind::Bits((opcode == ConstantTrue).into()),
            SpecConstantTrue | SpecConstantFalse => ConstKind::Specialised((opcode == SpecConstantTrue).into()),
            Constant => ConstKind::Bits(self.number(instruction, ty)?),
            SpecConstant => ConstKind::Specialised(self.number(instruction, ty)?),
            ConstantNull => ConstKind::Zero,
            Undef => ConstKind::Undef,
            ConstantComposite | SpecConstantComposite => {
                ConstKind::Aggregate { specialised: opcode != ConstantComposite }
            }
            ConstantCompositeReplicateEXT => ConstKind::Splat { specialised: false },
            SpecConstantCompositeReplicateEXT => ConstKind::Splat { specialised: true },
            SpecConstantOp => {
                let inner = instruction.operands[0];
                self.values.remove(0);
                match Opcode::from_u32(inner).and_then(|inner| Some((inner, opcodes::decode(inner, ty)?))) {
                    Some((inner, data)) => {
                        opcodes::to_ir_order(&data, &mut self.values);
                        self.check_opcode(instruction, inner, &data, |value| self.module.constant_type(value))?;
                        ConstKind::Expr { op: data.op, flags: data.flags, element: Type::VOID }
                    }
                    None if opcodes::is_foreign_specialisation(inner as u16) => foreign(inner as u16, Flags::empty()),
                    None => return Err(instruction.invalid("this operation cannot make a constant")),
                }
            }
            _ if opcodes::decode(opcode, ty).is_some() || opcodes::is_foreign_specialisation(instruction.number) => {
                return Err(instruction.invalid("it stands outside a function"));
            }
            _ => foreign(instruction.number, Flags::empty()),
        })
    }

    fn number(&mut self, instruction: &Instruction, ty: Type) -> Result<u128> {
        self.values.clear();
        let (width, signed) =
            number_format(&self.module, ty).ok_or_else(|| instruction.invalid("its type is not a number"))?;
        let bits = low_bits(binary::number(instruction.operands).into(), width);
        if !binary::encode_number(bits, width, signed).eq(instruction.operands.iter().copied()) {
            return Err(instruction.invalid("its literal has the wrong length, or wrong bits above the type's width"));
        }
        Ok(bits)
    }

    /// Opcodes that differ only in the types that they take share an operation, so the validator could not tell.
    #[inline]
    pub(super) fn check_opcode(
        &self,
        instruction: &Instruction,
        opcode: Opcode,
        data: &InstData,
        type_of: impl FnOnce(Value) -> Type,
    ) -> Result<()> {
        if opcodes::encode(&self.module.types, data, || self.values.first().copied().map(type_of)) == Some(opcode) {
            Ok(())
        } else {
            Err(instruction.invalid("it cannot take operands of this type"))
        }
    }

    fn facts(&self, value: Value) -> ConstFacts {
        value.constant().and_then(|constant| self.constants.get(constant.index()).copied()).unwrap_or_default()
    }

    pub(super) fn default_of(&self, value: Value) -> Option<u64> {
        self.facts(value).default
    }

    /// An array's type needs its length, so the operations that lengths are written with are computed here.
    fn fold(&self, constant: Const) -> Option<u64> {
        let (data, operands) = (&self.module.consts[constant], self.module.consts.operands(constant));
        let op = match data.kind {
            ConstKind::Bits(bits) | ConstKind::Specialised(bits) => return Some(bits as u64),
            ConstKind::Zero => return Some(0),
            ConstKind::Expr { op, .. } => op,
            _ => return None,
        };
        let unsigned = |index: usize| self.default_of(*operands.get(index)?).map(i128::from);
        let signed = |index: usize| {
            let bits = self.module.types.int_bits(self.module.constant_type(*operands.get(index)?))?;
            Some(sign_extend(unsigned(index)? as u128, bits))
        };
        let value = match op {
            Op::Int(op @ (IntOp::SDiv | IntOp::SRem | IntOp::SMod | IntOp::AShr)) => {
                arithmetic(op, signed(0)?, signed(1)?)?
            }
            Op::Int(op) => arithmetic(op, unsigned(0)?, unsigned(1)?)?,
            Op::ICmp(predicate) => compare(predicate, (unsigned(0)?, unsigned(1)?), (signed(0)?, signed(1)?)).into(),
            Op::Neg => -unsigned(0)?,
            Op::Not => !unsigned(0)?,
            Op::Cast(CastOp::UConvert | CastOp::Bitcast) => unsigned(0)?,
            Op::Cast(CastOp::SConvert) => signed(0)?,
            Op::Select => unsigned(if unsigned(0)? != 0 { 1 } else { 2 })?,
            Op::Extract => {
                let (&whole, path) = operands.split_first()?;
                self.default_of(path.iter().try_fold(whole, |whole, index| self.part(whole, index.literal()?))?)?.into()
            }
            _ => return None,
        };
        Some(low_bits(value as u128, self.module.types.int_bits(data.ty)?) as u64)
    }

    fn part(&self, whole: Value, index: u32) -> Option<Value> {
        let parts = self.module.consts.operands(whole.constant()?);
        match self.module.const_kind(whole)? {
            ConstKind::Aggregate { .. } => parts.get(index as usize).copied(),
            ConstKind::Splat { .. } => parts.first().copied(),
            ConstKind::Zero => Some(whole),
            _ => None,
        }
    }
}

fn arithmetic(op: IntOp, a: i128, b: i128) -> Option<i128> {
    match op {
        IntOp::Add => Some(a + b),
        IntOp::Sub => Some(a - b),
        IntOp::Mul => Some(a.wrapping_mul(b)),
        IntOp::UDiv | IntOp::SDiv => a.checked_div(b),
        IntOp::URem | IntOp::SRem => a.checked_rem(b),
        IntOp::SMod => Some((a.checked_rem(b)? + b) % b),
        IntOp::Shl => a.checked_shl(b.try_into().ok()?),
        IntOp::LShr | IntOp::AShr => a.checked_shr(b.try_into().ok()?),
        IntOp::And => Some(a & b),
        IntOp::Or => Some(a | b),
        IntOp::Xor => Some(a ^ b),
    }
}

fn compare(predicate: IntPredicate, unsigned: (i128, i128), signed: (i128, i128)) -> bool {
    use IntPredicate::*;
    let (a, b) = if matches!(predicate, Sgt | Sge | Slt | Sle) { signed } else { unsigned };
    match predicate {
        Eq => a == b,
        Ne => a != b,
        Ugt | Sgt => a > b,
        Uge | Sge => a >= b,
        Ult | Slt => a < b,
        Ule | Sle => a <= b,
    }
}
