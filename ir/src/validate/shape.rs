//! Whether handles name things that exist, and operations have the operands that they list.

use cranelift_entity::EntityRef;

use super::{Checked, Problem, Report, Site, require};
use crate::{AtomicOp, ConstKind, Dialect, Module, Op, Value};

/// Kinds of operand, as bits.
type Kinds = u8;
const CONST: Kinds = 1;
const DATA: Kinds = CONST | 2;
const BLOCK: Kinds = 4;
const LITERAL: Kinds = 8;
const ANY: Kinds = !0;

/// The operands that an operation must have, and a group of one or two more that it may have any number of times.
struct Shape {
    pattern: Pattern,
    fixed: u8,
    /// The size of the group in LLVM and in SPIR-V.
    groups: [u8; 2],
}

/// The kinds of the next eight operands, a byte each. The last two repeat for ever.
#[derive(Clone, Copy)]
pub(super) struct Pattern(u64);

/// The group follows a `;`, and `..` is what only SPIR-V has.
macro_rules! shape {
    ($($fixed:ident)* $(; $($group:ident)+)?) => { const { &Shape::new(&[$($fixed),*], &[$($($group),+)?]) } };
    ($($fixed:ident)* ; ..) => { const { &Shape { groups: [0, 1], ..Shape::new(&[$($fixed),*], &[ANY]) } } };
}

impl Shape {
    const fn new(fixed: &[Kinds], group: &[Kinds]) -> Shape {
        let (mut kinds, mut index) = ([0; 8], 0);
        kinds.split_at_mut(fixed.len()).0.copy_from_slice(fixed);
        while !group.is_empty() && fixed.len() + index < kinds.len() {
            kinds[fixed.len() + index] = group[index % group.len()];
            index += 1;
        }
        Shape { pattern: Pattern(u64::from_le_bytes(kinds)), fixed: fixed.len() as u8, groups: [group.len() as u8; 2] }
    }
}

impl Pattern {
    /// The pattern of `op`, if it can have `count` operands.
    #[inline]
    pub(super) fn of(op: Op, dialect: Dialect, count: usize) -> Result<Pattern, Problem> {
        let shape = match op {
            Op::Neg | Op::Not | Op::FNeg | Op::Cast(_) | Op::Freeze | Op::Copy | Op::CopyLogical => shape!(DATA),
            Op::Alloca | Op::Variable | Op::Return => shape!(DATA),
            Op::Int(_) | Op::Float(_) | Op::ICmp(_) | Op::FCmp(_) | Op::ExtractLane => shape!(DATA DATA),
            Op::Select | Op::InsertLane => shape!(DATA DATA DATA),
            Op::Phi => shape!(; DATA BLOCK),
            Op::Intrinsic(_) | Op::Construct => shape!(; DATA),
            Op::Extract => shape!(DATA; LITERAL),
            Op::Insert | Op::Shuffle => shape!(DATA DATA; LITERAL),
            Op::Load => shape!(DATA; ..),
            Op::Store | Op::CopyMemory | Op::Atomic(_) => shape!(DATA DATA; ..),
            Op::CompareExchange => shape!(DATA DATA DATA; ..),
            Op::Gep | Op::AccessChain | Op::Call => shape!(DATA; DATA),
            Op::PtrAccessChain => shape!(DATA DATA; DATA),
            Op::ArrayLength => shape!(DATA LITERAL),
            Op::Fence | Op::Barrier => shape!(; ..),
            Op::Foreign(_) | Op::Debug => shape!(; ANY),
            Op::SelectionMerge => shape!(BLOCK; ..),
            Op::LoopMerge => shape!(BLOCK BLOCK; ..),
            Op::Jump => shape!(BLOCK),
            Op::Branch => shape!(DATA BLOCK BLOCK; ..),
            Op::Switch => shape!(DATA BLOCK; CONST BLOCK),
            Op::Demote | Op::Unreachable | Op::Kill | Op::Terminate => shape!(),
        };
        let fits = match (count.checked_sub(shape.fixed.into()), shape.groups[usize::from(dialect == Dialect::Spirv)]) {
            (Some(rest), group) => (rest == 0) | (group == 1) | ((group == 2) & (rest % 2 == 0)),
            (None, _) => match op {
                Op::Alloca | Op::Variable | Op::Return => true,
                _ => count == 1 && matches!(op, Op::Atomic(AtomicOp::Increment | AtomicOp::Decrement)),
            },
        };
        require(fits, Problem::OperandCount(count)).map(|()| shape.pattern)
    }

    /// Checks the next operand.
    #[inline(always)]
    pub(super) fn take(&mut self, operand: usize, value: Value) -> Checked {
        let allowed = self.0 as Kinds;
        self.0 = self.0 >> 8 | self.0 >> 48 << 56;
        let kind = match value {
            Value::Const(_) => CONST,
            Value::Inst(_) | Value::Param(_) | Value::Global(_) | Value::Func(_) => DATA - CONST,
            Value::Block(_) => BLOCK,
            Value::Literal(_) => LITERAL,
            Value::Type(_) | Value::Note(_) | Value::Text(_) => !(DATA | BLOCK | LITERAL),
        };
        if allowed & kind != 0 {
            return Ok(());
        }
        let expected = match allowed {
            CONST => "a constant",
            DATA => "a value",
            BLOCK => "a block",
            _ => "a literal",
        };
        Err(Problem::Operand { operand, expected })
    }
}

/// Whether `value` is something of the module's, outside functions.
#[inline(always)]
pub(super) fn exists(module: &Module, value: Value) -> bool {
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
        ConstKind::Expr { op, .. } => {
            let mut pattern = Pattern::of(op, module.dialect, parts.len())?;
            parts.iter().enumerate().try_for_each(|(index, &part)| pattern.take(index, part))
        }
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
