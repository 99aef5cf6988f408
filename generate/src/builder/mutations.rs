//! The table of changes that can be made to an instruction of any valid module.

use passproof_ir::{Align, AtomicOp, CastOp, Flags, Inst, IntOp, IntPredicate, Module, Op, Type, Value};
use smallvec::SmallVec;
use spirv::LoopControl;

use super::arithmetic::{SHIFTS, TOTAL_OPS};
use super::guest::Welcome;
use super::scope::Known;
use super::{Builder, Demand, Risk};
use crate::choices::Choices;
use crate::odds;
use crate::{Features, Options};

/// A change that returns `None`, before it changes anything, if it does not apply to the instruction.
type Change = fn(&mut Builder, Inst) -> Option<()>;

const MUTATIONS: [(Welcome, Change); 12] = [
    (Welcome::Edits, |builder, inst| {
        builder.replace_operand(inst, |builder, ty| builder.recall(|known| known.ty == ty))
    }),
    (Welcome::Edits, |builder, inst| builder.replace_operand(inst, |builder, ty| Some(builder.constant(ty)))),
    (Welcome::Edits, |builder, inst| builder.change_operation(inst)),
    (Welcome::Edits, |builder, inst| builder.swap_operands(inst)),
    (Welcome::Edits, |builder, inst| builder.change_flags(inst)),
    (Welcome::Edits, |builder, inst| builder.change_literal(inst)),
    (Welcome::Edits, |builder, inst| builder.change_index(inst)),
    (Welcome::Expressions, |builder, inst| builder.change_type(inst)),
    (Welcome::Expressions, |builder, inst| builder.replace_operand(inst, |builder, ty| Some(builder.computed(ty)))),
    (Welcome::Expressions, |builder, inst| builder.wrap_operand(inst)),
    (Welcome::Expressions, |builder, inst| builder.wrap_operand(inst)),
    (Welcome::Statements, |builder, _| {
        let size = builder.choose.pick(&[1, 8, 24]);
        builder.choose.chance(odds::SPLICED_STATEMENTS).then(|| builder.splice_statements(size))?
    }),
];

/// How many pairs of an instruction and a change are tried.
const ATTEMPTS: usize = 48;

impl Builder<'_, '_> {
    pub fn mutate(module: &mut Module, choose: &mut Choices, options: &Options) -> bool {
        let insts: Vec<_> =
            module.funcs().flat_map(|func| module[func].all_insts().map(move |inst| (func, inst))).collect();
        let wanted = choose.pick(&[1, 1, 2, 4]);
        Builder::visit(module, choose, options, |builder| {
            let attempts = (0..ATTEMPTS).filter_map(|_| {
                let ((func, inst), (welcome, change)) =
                    (builder.choose.try_pick(&insts)?, builder.choose.pick(&MUTATIONS));
                builder.is_welcome(welcome).then(|| builder.move_before(func, inst))??;
                builder.gather_scope();
                builder.demand =
                    Demand { tolerated: Risk::Undefined, depth: builder.choose.pick(&[1, 2]), ..Demand::PLAIN };
                let mark = builder.mark();
                change(builder, inst)?;
                if builder.frame.before.is_some() {
                    builder.close(mark);
                }
                Some(())
            });
            attempts.take(wanted).count() > 0
        })
    }

    /// The position and type of an operand that any value of its type may replace.
    fn free_operand(&mut self, inst: Inst) -> Option<(usize, Type)> {
        let function = &self.module[self.frame.func];
        let operands = function.operands(inst);
        let free = match function[inst].op {
            Op::Int(_) | Op::Float(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Select | Op::Construct => 0..operands.len(),
            Op::Insert | Op::InsertLane | Op::ExtractLane | Op::Shuffle => 0..2,
            Op::Neg
            | Op::Not
            | Op::FNeg
            | Op::Cast(_)
            | Op::Freeze
            | Op::Extract
            | Op::Branch
            | Op::Switch
            | Op::Return => 0..1,
            Op::Intrinsic(intrinsic) if !intrinsic.touches_memory() => 0..1,
            Op::Store | Op::Atomic(AtomicOp::Add | AtomicOp::Exchange) => 1..2,
            // The arguments of a declared function may have to be constants.
            Op::Call if matches!(operands[0], Value::Func(callee) if !self.module[callee].is_declaration()) => {
                1..operands.len()
            }
            _ => return None,
        };
        let index = free.start + self.choose.below(free.len());
        let ty = self.type_of(*operands.get(index)?);
        self.is_usable(ty).then_some((index, ty))
    }

    fn replace_operand(&mut self, inst: Inst, make: fn(&mut Builder, Type) -> Option<Value>) -> Option<()> {
        let (index, ty) = self.free_operand(inst)?;
        let value = make(self, ty)?;
        self.set_operand(inst, index, value)
    }

    /// `None` if the operand is `value` already.
    fn set_operand(&mut self, inst: Inst, index: usize, value: Value) -> Option<()> {
        (std::mem::replace(&mut self.function_mut().operands_mut(inst)[index], value) != value).then_some(())
    }

    /// Passes an operand through new operations.
    fn wrap_operand(&mut self, inst: Inst) -> Option<()> {
        let (index, ty) = self.free_operand(inst)?;
        let old = self.function_mut().operands(inst)[index];
        self.frame.values.push(Known::unused(old, ty, Risk::None));
        let value = self.computed(ty);
        self.function_mut().operands_mut(inst)[index] = value;
        Some(())
    }

    fn change_operation(&mut self, inst: Inst) -> Option<()> {
        let data = self.function_mut()[inst];
        let op = match data.op {
            Op::Int(IntOp::And) if self.width(data.ty) == 1 => Op::Int(IntOp::Or),
            Op::Int(IntOp::Or) if self.width(data.ty) == 1 => Op::Int(IntOp::And),
            Op::Int(op) if SHIFTS.contains(&op) => Op::Int(self.choose.pick(&SHIFTS)),
            Op::Int(IntOp::UDiv) => Op::Int(self.choose.pick(&[IntOp::SDiv, IntOp::URem])),
            Op::Int(_) => Op::Int(self.choose.pick(&TOTAL_OPS)),
            Op::Float(_) => Op::Float(self.float_op_kind()),
            Op::ICmp(_) if self.compares_numbers(inst) => Op::ICmp(self.choose.pick(IntPredicate::ALL)),
            Op::FCmp(_) => Op::FCmp(self.float_predicate()),
            Op::Cast(CastOp::ZExt) => Op::Cast(CastOp::SExt),
            Op::Cast(CastOp::SExt) => Op::Cast(CastOp::ZExt),
            Op::Cast(CastOp::UConvert) => Op::Cast(CastOp::SConvert),
            Op::Cast(CastOp::SiToFp) => Op::Cast(CastOp::UiToFp),
            Op::Cast(CastOp::UiToFp) => Op::Cast(CastOp::SiToFp),
            _ => return None,
        };
        let data = &mut self.function_mut()[inst];
        data.flags &= Flags::FAST | Flags::PRECISE | Flags::RELAXED_PRECISION;
        (std::mem::replace(&mut data.op, op) != op).then_some(())
    }

    fn compares_numbers(&mut self, inst: Inst) -> bool {
        let first = self.function_mut().operands(inst)[0];
        self.types().int_bits(self.type_of(first)).is_some_and(|bits| bits > 1)
    }

    fn swap_operands(&mut self, inst: Inst) -> Option<()> {
        let first = match self.function_mut()[inst].op {
            Op::Int(_) | Op::Float(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Shuffle => 0,
            Op::Select | Op::Branch => 1,
            _ => return None,
        };
        let &[a, b, ..] = &self.function_mut().operands(inst)[first..] else { return None };
        (a != b && self.type_of(a) == self.type_of(b))
            .then(|| self.function_mut().operands_mut(inst).swap(first, first + 1))
    }

    fn change_flags(&mut self, inst: Inst) -> Option<()> {
        let data = self.function_mut()[inst];
        let flags: &[Flags] = match data.op {
            Op::Float(_) if self.recipe.spirv && self.is_welcome(Welcome::Expressions) => &[Flags::PRECISE],
            _ if self.recipe.spirv => return None,
            Op::Int(IntOp::Add | IntOp::Sub | IntOp::Mul | IntOp::Shl) => &[Flags::NSW, Flags::NUW],
            Op::Int(IntOp::UDiv | IntOp::SDiv | IntOp::LShr | IntOp::AShr) => &[Flags::EXACT],
            Op::Float(_) => &[Flags::NNAN, Flags::NINF, Flags::NSZ, Flags::ARCP],
            Op::Gep if !data.flags.contains(Flags::NSW) => &[Flags::INBOUNDS],
            Op::Load | Op::Store if data.ordering.is_none() && data.align > Some(Align::ONE) && self.choose.flip() => {
                self.function_mut()[inst].align = Some(Align::ONE);
                return Some(());
            }
            Op::Load | Op::Store if self.has(Features::VOLATILE) => &[Flags::VOLATILE],
            _ => return None,
        };
        let flag = self.choose.pick(flags);
        self.function_mut()[inst].flags.toggle(flag);
        Some(())
    }

    /// Another lane for a shuffle, another element to extract or insert, or a request to unroll.
    fn change_literal(&mut self, inst: Inst) -> Option<()> {
        let function = &self.module[self.frame.func];
        let operands = function.operands(inst);
        let elements = |index: usize| {
            let ty = self.module.type_of(function, operands[index]);
            self.module.types.element(ty).and(self.module.types.part_count(ty))
        };
        let (index, limit) = match function[inst].op {
            Op::Shuffle => (self.choose.between(2, operands.len() - 1), elements(0)? + elements(1)?),
            Op::Extract => (1, elements(0)?),
            Op::Insert => (2, elements(0)?),
            Op::LoopMerge if operands.len() == 3 => {
                return self.set_operand(inst, 2, Value::Literal(LoopControl::UNROLL.bits()));
            }
            _ => return None,
        };
        let literal = Value::Literal(self.choose.below(limit.min(64) as usize) as u32);
        self.set_operand(inst, index, literal)
    }

    /// Another element for an address to select, perhaps one chosen at run time.
    fn change_index(&mut self, inst: Inst) -> Option<()> {
        let data = self.function_mut()[inst];
        let operands = SmallVec::<[Value; 8]>::from_slice(self.function_mut().operands(inst));
        let (mut ty, first) = match data.op {
            Op::Gep if self.types().vector_len(data.ty).is_none() => (data.element, 2),
            Op::AccessChain => (self.types().pointee(self.type_of(operands[0]))?, 1),
            Op::ExtractLane => (self.type_of(operands[0]), 1),
            Op::InsertLane => (data.ty, 2),
            _ => return None,
        };
        let index = first + self.choose.below(operands.len().checked_sub(first)?);
        for &step in operands.get(first..index)? {
            ty = self.types().part(ty, self.module.bits_of(step).unwrap_or(0) as u64)?;
        }
        let len = self
            .types()
            .element(ty)
            .and(self.types().part_count(ty))
            .filter(|&len| len > 0 && index < operands.len())?
            .min(64);
        let dynamic = self.is_welcome(Welcome::Expressions) && self.choose.flip();
        let element = self.choose.below(len as usize) as u32;
        let value = if dynamic { self.index(len as u32) } else { self.constant_index(element) };
        self.set_operand(inst, index, value)
    }

    /// Does an operation in a lane of a vector or in another width.
    fn change_type(&mut self, inst: Inst) -> Option<()> {
        let data = self.function_mut()[inst];
        let is_total = matches!(data.op, Op::Int(op) if TOTAL_OPS.contains(&op)) && self.width(data.ty) > 1;
        if !(is_total || matches!(data.op, Op::Float(_))) || !self.is_usable(data.ty) {
            return None;
        }
        let old = SmallVec::<[Value; 2]>::from_slice(self.function_mut().operands(inst));
        let result = if is_total && self.choose.flip() {
            let scalar = Some(self.int_type()).filter(|&scalar| self.width(scalar) != self.width(data.ty))?;
            let ty = self.shaped_like(data.ty, scalar);
            let operands = [self.resized(old[0], ty), self.resized(old[1], ty)];
            let result = self.emit(data.op, ty, &operands);
            self.resized(result, data.ty)
        } else {
            let alike = self.types().vector_len(data.ty).is_none()
                && old.iter().all(|&operand| self.type_of(operand) == data.ty);
            let ty = alike.then(|| self.vector_of(data.ty))??;
            let lane = [self.choose.below(self.types().leaf_count(ty) as usize) as u32];
            let operands = [old[0], old[1]].map(|operand| {
                let base = self.constant(ty);
                self.with_part(base, operand, &lane)
            });
            let result = self.emit(data.op, ty, &operands);
            self.part_at(result, &lane)
        };
        self.module.edit(self.frame.func).replace(inst, result);
        self.frame.before = None;
        Some(())
    }
}
