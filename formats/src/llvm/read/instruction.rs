//! Instructions, but for calls.

use passproof_ir::{
    AtomicOp, CastOp, ConstKind, Flags, FloatOp, FloatPredicate, InstData, IntOp, IntPredicate, Op, Ordering, Type,
    Value,
};

use super::Parser;
use super::cursor::Result;
use super::lexer::{Kind, Token};
use crate::llvm::role::Role;
use crate::llvm::words::{flag_words, lookup};

/// The operation that `word` begins. A predicate or an atomic operation in it is a placeholder.
#[inline]
pub(super) fn operation(word: &str) -> Option<Op> {
    Some(match word {
        "load" => Op::Load,
        "store" => Op::Store,
        "getelementptr" => Op::Gep,
        "call" | "tail" | "musttail" | "notail" => Op::Call,
        "br" => Op::Jump,
        "icmp" => Op::ICmp(IntPredicate::Eq),
        "fcmp" => Op::FCmp(FloatPredicate::False),
        "phi" => Op::Phi,
        "select" => Op::Select,
        "extractelement" => Op::ExtractLane,
        "insertelement" => Op::InsertLane,
        "shufflevector" => Op::Shuffle,
        "extractvalue" => Op::Extract,
        "insertvalue" => Op::Insert,
        "alloca" => Op::Alloca,
        "ret" => Op::Return,
        "switch" => Op::Switch,
        "unreachable" => Op::Unreachable,
        "fneg" => Op::FNeg,
        "freeze" => Op::Freeze,
        "atomicrmw" => Op::Atomic(AtomicOp::Exchange),
        "cmpxchg" => Op::CompareExchange,
        "fence" => Op::Fence,
        "smod" | "fmod" | "uconvert" | "sconvert" | "fconvert" => return None,
        _ => (IntOp::from_name(word).map(Op::Int))
            .or_else(|| FloatOp::from_name(word).map(Op::Float))
            .or_else(|| CastOp::from_name(word).map(Op::Cast))?,
    })
}

pub(super) fn foreign_instruction(word: &str) -> Option<&'static str> {
    match word {
        "invoke" | "resume" | "landingpad" | "catchswitch" | "catchpad" | "catchret" | "cleanuppad" | "cleanupret" => {
            Some("exception handling")
        }
        "indirectbr" | "callbr" => Some("an indirect branch"),
        "va_arg" => Some("`va_arg`"),
        "ptrtoaddr" => Some("`ptrtoaddr`"),
        _ => None,
    }
}

impl Parser<'_> {
    /// Leaves the operands in [`Parser::operands`].
    #[inline]
    pub(super) fn instruction(&mut self) -> Result<InstData> {
        let token = self.input.token;
        let op = match operation(self.input.word()) {
            Some(Op::Call) => return self.call(),
            Some(op) => op,
            None => {
                return Err(match foreign_instruction(token.text) {
                    Some(what) => self.unsupported(what),
                    None => self.input.expected("an instruction"),
                });
            }
        };
        self.input.advance();
        let atomic = matches!(op, Op::Load | Op::Store) && self.input.eat_word("atomic");
        let (op, flags) = self.modifiers(op)?;
        let mut data = InstData { flags, ..InstData::new(op, Type::VOID) };
        match op {
            Op::Int(_) | Op::Float(_) | Op::ICmp(_) | Op::FCmp(_) => {
                let ty = self.operand()?;
                self.input.expect(b',')?;
                let second = self.value(ty)?;
                self.operands.push(second);
                let compares = matches!(op, Op::ICmp(_) | Op::FCmp(_));
                data.ty = if compares { self.module.types.shaped_like(ty, Type::BOOL) } else { ty };
            }
            Op::Cast(_) => {
                self.operand()?;
                self.input.expect_word("to")?;
                data.ty = self.part_type()?;
            }
            Op::Phi => data.ty = self.phi()?,
            Op::Alloca => self.alloca(&mut data)?,
            Op::Load | Op::Store | Op::Atomic(_) | Op::CompareExchange | Op::Fence => self.access(&mut data, atomic)?,
            Op::Jump | Op::Switch | Op::Return | Op::Unreachable => data.op = self.terminator(op)?,
            _ => self.computation(token, &mut data)?,
        }
        Ok(data)
    }

    /// Flags, and then a predicate or the operation of an `atomicrmw`.
    #[inline]
    pub(super) fn modifiers(&mut self, op: Op) -> Result<(Op, Flags)> {
        let (words, mut flags) = (flag_words(op), Flags::empty());
        while let Some(flag) = self.input.eat_known(|word| lookup(words, word)) {
            flags |= flag;
        }
        if flags.contains(Flags::INBOUNDS) {
            flags -= Flags::NSW;
        }
        let op = match op {
            Op::ICmp(_) => Op::ICmp(self.input.expect_known("a predicate", IntPredicate::from_name)?),
            Op::FCmp(_) => Op::FCmp(self.input.expect_known("a predicate", FloatPredicate::from_name)?),
            Op::Atomic(_) => Op::Atomic(self.input.expect_known("an atomic operation", AtomicOp::from_name)?),
            op => op,
        };
        Ok((op, flags))
    }

    /// Reads an operand with its type, and gives the type.
    #[inline]
    fn operand(&mut self) -> Result<Type> {
        let (ty, value) = self.typed_value()?;
        self.operands.push(value);
        Ok(ty)
    }

    #[inline]
    fn next_operand(&mut self) -> Result<Type> {
        self.input.expect(b',')?;
        self.operand()
    }

    /// An instruction whose type follows from a list of operands.
    fn computation(&mut self, token: Token, data: &mut InstData) -> Result<()> {
        if data.op == Op::Gep {
            data.element = self.ty()?;
            self.input.expect(b',')?;
        }
        self.operand()?;
        while self.input.more() {
            if matches!(data.op, Op::Extract | Op::Insert) && self.input.token.kind == Kind::Number {
                self.operands.push(Value::Literal(self.input.number()?));
            } else {
                self.operand()?;
            }
        }
        let mut operands = std::mem::take(&mut self.operands);
        data.ty = self.result_type(token, data.op, data.element, &mut operands)?;
        self.operands = operands;
        Ok(())
    }

    /// The type of an instruction or constant expression that does not state it. A shuffle's mask becomes literals.
    pub(super) fn result_type(
        &mut self,
        token: Token,
        op: Op,
        element: Type,
        operands: &mut Vec<Value>,
    ) -> Result<Type> {
        let first = self.type_of(operands[0]);
        let ty = match (op, &operands[1..]) {
            (Op::FNeg | Op::Freeze, []) | (Op::Int(_) | Op::Float(_), [_]) | (Op::InsertLane, [_, _]) => Some(first),
            (Op::Insert, [_, Value::Literal(_), ..]) => Some(first),
            (Op::ICmp(_) | Op::FCmp(_), [_]) => Some(self.module.types.shaped_like(first, Type::BOOL)),
            (Op::Select, &[chosen, _]) => Some(self.type_of(chosen)),
            (Op::ExtractLane, [_]) => Some(self.module.types.scalar(first)),
            (Op::Extract, path @ [_, ..]) => {
                let path = path.iter().map(|index| index.literal().map_or(u64::MAX, u64::from));
                self.module.types.follow(first, path).map(|part| part.0)
            }
            (Op::Gep, _) => self.address_type(element, operands),
            (Op::Shuffle, &[_, mask]) => {
                operands.pop();
                self.expand(self.module.types.leaf_count(self.type_of(mask)).min(1 << 20) as usize)?;
                self.mask(mask, operands).map(|len| self.module.types.vector(self.module.types.scalar(first), len))
            }
            _ => None,
        };
        let is_composite = |ty: Type| self.module.types.part_count(ty).is_some();
        ty.filter(|_| op != Op::Shuffle || !is_composite(self.module.types.scalar(first)))
            .ok_or_else(|| token.invalid(format!("these are not valid operands of `{}`", token.text)))
    }

    fn address_type(&mut self, element: Type, operands: &[Value]) -> Option<Type> {
        let types = &self.module.types;
        let base = self.type_of(operands[0]);
        let (space, mut pointer) = (types.space(base)?, types.scalar(base));
        let lanes = operands.iter().find_map(|&operand| types.vector_len(self.type_of(operand)));
        if self.is_dxc() {
            let step = |ty, &index: &Value| types.part(ty, self.module.bits_of(index).unwrap_or(0) as u64);
            let pointee = operands.iter().skip(2).try_fold(element, step)?;
            pointer = self.module.pointer_to(pointee, space);
        }
        Some(lanes.map_or(pointer, |len| self.module.types.vector(pointer, len)))
    }

    /// Adds the lanes that `mask` picks, and gives how many they are.
    fn mask(&self, mask: Value, lanes: &mut Vec<Value>) -> Option<u32> {
        let ty = self.type_of(mask);
        let len = self.module.types.vector_len(ty).filter(|_| self.module.types.scalar(ty) == Type::I32)?;
        let parts = self.module.consts.operands(mask.constant()?);
        let has_parts = matches!(self.module.const_kind(mask)?, ConstKind::Aggregate { .. } | ConstKind::Splat { .. });
        for index in 0..len as usize {
            let lane = if has_parts { parts[index % parts.len()] } else { mask };
            lanes.push(match self.module.const_kind(lane)? {
                ConstKind::Undef | ConstKind::Poison => Value::NO_LANE,
                ConstKind::Zero => Value::Literal(0),
                _ => Value::Literal(i32::try_from(self.module.bits_of(lane)?).ok()? as u32),
            });
        }
        Some(len)
    }

    fn phi(&mut self) -> Result<Type> {
        let ty = self.part_type()?;
        while self.input.eat(b'[') {
            let value = self.value(ty)?;
            self.input.expect(b',')?;
            let block = self.block()?;
            self.input.expect(b']')?;
            self.operands.extend([value, block]);
            if !self.input.more() {
                break;
            }
        }
        Ok(ty)
    }

    fn alloca(&mut self, data: &mut InstData) -> Result<()> {
        if matches!(self.input.word(), "inalloca" | "swifterror") {
            return Err(self.unsupported("an alloca for a special calling convention"));
        }
        data.element = self.part_type()?;
        let mut space = None;
        while self.input.more() {
            match self.input.word() {
                "align" => data.align = self.input.align()?,
                "addrspace" => space = self.address_space()?,
                _ => _ = self.operand()?,
            }
        }
        data.ty = self.module.pointer_to(data.element, space.unwrap_or_default());
        Ok(())
    }

    fn access(&mut self, data: &mut InstData, atomic: bool) -> Result<()> {
        match data.op {
            Op::Load => {
                data.ty = self.part_type()?;
                self.next_operand()?;
            }
            Op::Store => {
                self.operand()?;
                self.next_operand()?;
                self.operands.swap(0, 1);
            }
            Op::Fence => {}
            op => {
                self.operand()?;
                data.ty = self.next_operand()?;
                if op == Op::CompareExchange {
                    self.next_operand()?;
                    data.ty = self.module.types.structure(&[data.ty, Type::BOOL], false);
                }
            }
        }
        if atomic || !matches!(data.op, Op::Load | Op::Store) {
            if matches!(self.input.word(), "syncscope" | "singlethread") {
                let scope = self.input.phrase()?;
                self.keep(Role::Scope, scope);
            }
            data.ordering = Some(self.input.expect_known("an ordering", Ordering::from_name)?);
            if data.op == Op::CompareExchange {
                data.failure_ordering = Some(self.input.expect_known("a second ordering", Ordering::from_name)?);
            }
        }
        if self.input.more() {
            data.align = self.input.align()?;
        }
        Ok(())
    }

    fn label(&mut self) -> Result<()> {
        self.input.expect_word("label")?;
        self.block().map(|block| self.operands.push(block))
    }

    fn next_label(&mut self) -> Result<()> {
        self.input.expect(b',')?;
        self.label()
    }

    fn terminator(&mut self, op: Op) -> Result<Op> {
        match op {
            Op::Jump if self.input.word() == "label" => self.label()?,
            Op::Jump => {
                self.operand()?;
                self.next_label()?;
                self.next_label()?;
                return Ok(Op::Branch);
            }
            Op::Switch => {
                self.operand()?;
                self.next_label()?;
                self.input.expect(b'[')?;
                while !self.input.eat(b']') {
                    self.operand()?;
                    self.next_label()?;
                }
            }
            Op::Return => match self.ty()? {
                Type::VOID => {}
                ty => self.value(ty).map(|value| self.operands.push(value))?,
            },
            _ => {}
        }
        Ok(op)
    }
}
