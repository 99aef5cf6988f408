//! Whether handles name things that exist, and operations have the operands that they list.

use cranelift_entity::EntityRef;

use super::{Checked, Problem, Report, Site, require};
use crate::{AtomicOp, ConstKind, Dialect, Func, Function, Module, Op, Value};

#[derive(Clone, Copy)]
enum Kind {
    Data,
    Block,
    Literal,
    Const,
    Any,
}

impl Kind {
    #[inline]
    fn check(self, operand: usize, value: Value) -> Checked {
        use Value::*;
        let (holds, expected) = match self {
            Kind::Data => (matches!(value, Inst(_) | Param(_) | Const(_) | Global(_) | Func(_)), "a value"),
            Kind::Block => (matches!(value, Block(_)), "a block"),
            Kind::Literal => (matches!(value, Literal(_)), "a literal"),
            Kind::Const => (matches!(value, Const(_)), "a constant"),
            Kind::Any => (true, ""),
        };
        require(holds, Problem::Operand { operand, expected })
    }
}

/// The operands that `op` must have, and the group of further ones that it may have any number of times.
#[inline]
fn shape(op: Op, dialect: Dialect, count: usize) -> (&'static [Kind], &'static [Kind]) {
    use Kind::*;
    let extra: &[Kind] = if dialect == Dialect::Spirv { &[Any] } else { &[] };
    match op {
        Op::Neg | Op::Not | Op::FNeg | Op::Cast(_) | Op::Freeze | Op::Copy | Op::CopyLogical => (&[Data], &[]),
        Op::Int(_) | Op::Float(_) | Op::ICmp(_) | Op::FCmp(_) | Op::ExtractLane => (&[Data, Data], &[]),
        Op::Select | Op::InsertLane => (&[Data, Data, Data], &[]),
        Op::Phi => (&[], &[Data, Block]),
        Op::Intrinsic(_) | Op::Construct => (&[], &[Data]),
        Op::Extract => (&[Data], &[Literal]),
        Op::Insert | Op::Shuffle => (&[Data, Data], &[Literal]),
        Op::Alloca | Op::Variable | Op::Return => (if count == 0 { &[] } else { &[Data] }, &[]),
        Op::Load | Op::Atomic(AtomicOp::Increment | AtomicOp::Decrement) => (&[Data], extra),
        Op::Store | Op::CopyMemory | Op::Atomic(_) => (&[Data, Data], extra),
        Op::CompareExchange => (&[Data, Data, Data], extra),
        Op::Gep | Op::AccessChain | Op::Call => (&[Data], &[Data]),
        Op::PtrAccessChain => (&[Data, Data], &[Data]),
        Op::ArrayLength => (&[Data, Literal], &[]),
        Op::Fence | Op::Barrier => (&[], extra),
        Op::Foreign(_) | Op::Debug => (&[], &[Any]),
        Op::SelectionMerge => (&[Block], extra),
        Op::LoopMerge => (&[Block, Block], extra),
        Op::Jump => (&[Block], &[]),
        Op::Branch => (&[Data, Block, Block], extra),
        Op::Switch => (&[Data, Block], &[Const, Block]),
        Op::Demote | Op::Unreachable | Op::Kill | Op::Terminate => (&[], &[]),
    }
}

#[inline]
fn check_kinds(op: Op, dialect: Dialect, operands: &[Value]) -> Checked {
    let (fixed, group) = shape(op, dialect, operands.len());
    let fits =
        operands.len().checked_sub(fixed.len()).is_some_and(|rest| rest == 0 || rest.is_multiple_of(group.len()));
    require(fits, Problem::OperandCount(operands.len()))?;
    // Groups have one or two members.
    let kind = |index: usize| fixed.get(index).unwrap_or_else(|| &group[(index - fixed.len()) & (group.len() - 1)]);
    operands.iter().enumerate().try_for_each(|(index, &value)| kind(index).check(index, value))
}

/// Whether `value` is something of the module's, outside functions.
#[inline]
fn exists(module: &Module, value: Value) -> bool {
    match value {
        Value::Const(constant) => constant.index() < module.consts.iter().len(),
        Value::Global(global) => global.index() < module.global_bound() && !module[global].removed,
        Value::Func(func) => func.index() < module.func_bound() && !module[func].removed,
        Value::Type(ty) => ty.index() < module.types.iter().len(),
        Value::Note(note) => note.index() < module.notes.iter().len(),
        Value::Text(text) => text.index() < module.symbols.count(),
        Value::Literal(_) => true,
        Value::Inst(_) | Value::Param(_) | Value::Block(_) => false,
    }
}

/// The first problem that `own` finds in each constant or in those that it is made of. Constants are never deleted, so
/// a problem counts only where the constant is used.
pub(super) struct ConstProblems(Vec<Option<Problem>>);

impl ConstProblems {
    pub(super) fn new(module: &Module, own: impl Fn(crate::Const) -> Checked) -> ConstProblems {
        let mut problems = ConstProblems(Vec::new());
        for constant in module.consts.iter() {
            let parts = module.consts.operands(constant);
            if let Err(problem) = parts.iter().try_for_each(|&part| problems.check(part)).and_then(|()| own(constant)) {
                problems.0.resize(constant.index(), None);
                problems.0.push(Some(problem));
            }
        }
        problems
    }

    #[inline]
    pub(super) fn check(&self, value: Value) -> Checked {
        value.constant().and_then(|constant| *self.0.get(constant.index())?).map_or(Ok(()), Err)
    }
}

pub(super) fn check_constant(module: &Module, constant: crate::Const) -> Checked {
    let parts = module.consts.operands(constant);
    let all_exist =
        parts.iter().all(|&part| exists(module, part) && part.constant().is_none_or(|part| part < constant));
    require(all_exist, Problem::Rule("a constant names something that is not in the module"))?;
    match module.consts[constant].kind {
        ConstKind::Expr { op, .. } => check_kinds(op, module.dialect, parts),
        _ => Ok(()),
    }
}

pub(super) fn check_module(module: &Module, constants: &ConstProblems, report: &mut Report) {
    let check = |value: Value| require(exists(module, value), Problem::Dangling(0)).and(constants.check(value));
    for global in module.globals() {
        report.check(Site::Global(global), module[global].init.map_or(Ok(()), check));
    }
    for func in module.funcs() {
        let mentions = module[func].unread.map_or(&[][..], |unread| module.notes.operands(unread.source));
        report.check(Site::Func(func), mentions.iter().copied().try_for_each(check));
    }
}

/// Gives each instruction's position in the body, counting from 1, or 0 if it is not there.
pub(super) fn check_body(module: &Module, func: Func, constants: &ConstProblems, report: &mut Report) -> Vec<u32> {
    let function = &module[func];
    let mut listed = vec![false; function.block_bound()];
    let mut positions = vec![0; function.inst_bound()];
    let mut position = 0;
    for &block in &function.order {
        if listed.get_mut(block.index()).is_none_or(|listed| std::mem::replace(listed, true)) {
            report.add(Site::Func(func), Problem::Rule("a block is listed twice, or is another function's"));
            return positions;
        }
        for inst in function.insts(block) {
            position += 1;
            positions[inst.index()] = position;
        }
    }
    let is_there = |value: Value| match value {
        Value::Inst(inst) => positions.get(inst.index()).is_some_and(|&position| position > 0),
        Value::Param(index) => (index as usize) < function.params.len(),
        Value::Block(block) => listed.get(block.index()) == Some(&true),
        _ => exists(module, value),
    };
    for &block in &function.order {
        report.check(Site::Block(func, block), require(function.terminator(block).is_some(), Problem::NoTerminator));
        for inst in function.insts(block).filter(|&inst| function[inst].op != Op::Debug) {
            report.check(Site::Inst(func, inst), check_inst(module, function, inst, constants, is_there));
        }
    }
    positions
}

#[inline]
fn check_inst(
    module: &Module,
    function: &Function,
    inst: crate::Inst,
    constants: &ConstProblems,
    is_there: impl Fn(Value) -> bool,
) -> Checked {
    let (data, operands) = (&function[inst], function.operands(inst));
    require(exists(module, data.ty.into()) && exists(module, data.element.into()), Problem::Result("in the module"))?;
    require(!data.op.is_terminator() || function.next(inst).is_none(), Problem::EarlyTerminator)?;
    for (index, &operand) in operands.iter().enumerate() {
        require(is_there(operand), Problem::Dangling(index))?;
        constants.check(operand)?;
    }
    check_kinds(data.op, module.dialect, operands)
}
