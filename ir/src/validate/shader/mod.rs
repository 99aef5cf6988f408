//! SPIR-V's own rules: the ones that optimizers break, and the ones that the engines rely on.
//!
//! Nothing that `spirv-val` accepts may be refused here. Foreign instructions, capabilities and layouts are mostly left
//! to it.

mod arithmetic;
mod composites;
mod declarations;
mod interface;
mod library;
mod memory;
mod structure;

use smallvec::SmallVec;
use spirv::{AddressingModel, Capability};

pub(super) use self::declarations::{check_constant, check_module};
pub(super) use self::interface::check_entry_points;
use super::{Body, Checked, Problem, Report, Site, require};
use crate::{Block, EntityRef, Inst, Module, Op, Type, TypeKind, Types, Value};

/// `positions` rise along the body.
pub(super) fn check_body(body: &Body, positions: &[u32], report: &mut Report) {
    let (function, earlier) = (body.function, report.problems.len());
    let mut operand_types = SmallVec::<[Type; 16]>::new();
    let mut takes_variables = true;
    for &block in &function.order {
        let is_reachable = body.cfg.is_reachable(block);
        for inst in function.insts(block).filter(|&inst| function[inst].op != Op::Debug) {
            let (data, operands) = (&function[inst], function.operands(inst));
            operand_types.clear();
            operand_types.extend(operands.iter().map(|&operand| body.type_of(operand)));
            let operation = Operation::new(body.module, data.op, data.ty, operands, &operand_types);
            takes_variables &= data.op == Op::Variable;
            let checked = match data.op {
                Op::Variable => require(takes_variables, Problem::Rule("a variable does not open the entry block"))
                    .and_then(|()| operation.variable(data.element)),
                Op::Load | Op::Store => operation.access(data.ordering.is_some()),
                Op::SelectionMerge | Op::LoopMerge => require(
                    function.next(inst) == function.last(block),
                    Problem::Rule("it is not just before the terminator"),
                ),
                Op::Return => operation.returns(function.result),
                _ => operation.check(),
            };
            report.check(body.site(inst), checked);
            if !is_reachable {
                report.check(body.site(inst), check_order(body, positions, inst));
            }
        }
        let start = |block: Block| function.first(block).map(|first| positions[first.index()]);
        let follows = body.dominators.immediate(block).is_none_or(|dominator| start(dominator) < start(block));
        report.check(Site::Block(body.func, block), require(follows, Problem::Rule("it stands before its dominator")));
    }
    if report.problems.len() == earlier
        && let Err((block, problem)) = structure::check(body)
    {
        report.add(Site::Block(body.func, block), Problem::Rule(problem));
    }
}

/// Dominance says nothing of blocks that cannot be reached, but even there only phis may look ahead.
fn check_order(body: &Body, positions: &[u32], inst: Inst) -> Checked {
    let is_later =
        |operand: &Value| operand.inst().is_some_and(|used| positions[used.index()] >= positions[inst.index()]);
    let later = body.function.operands(inst).iter().position(is_later).filter(|_| body.function[inst].op != Op::Phi);
    later.map_or(Ok(()), |operand| Err(Problem::NotDominated(operand)))
}

fn has_capability(module: &Module, any: &[Capability]) -> bool {
    any.iter().any(|&capability| module.shader.capabilities.contains(&(capability as u32)))
}

/// An instruction or a specialisation constant's operation.
struct Operation<'a> {
    module: &'a Module,
    types: &'a Types,
    op: Op,
    ty: Type,
    operands: &'a [Value],
    operand_types: &'a [Type],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Bool,
    Int,
    Float,
    Other,
}

/// A type seen as a scalar or vector.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Form {
    class: Class,
    bits: u32,
    /// 1 for a scalar.
    lanes: u32,
}

impl Form {
    #[inline]
    fn of(types: &Types, ty: Type) -> Form {
        let (lane, lanes) = match types.kind(ty) {
            TypeKind::Vector { element, len } => (types.kind(element), len),
            scalar => (scalar, 1),
        };
        let (class, bits) = match lane {
            TypeKind::Int { bits: 1, .. } => (Class::Bool, 1),
            TypeKind::Int { bits, .. } => (Class::Int, bits),
            TypeKind::Float { bits, .. } => (Class::Float, bits),
            _ => (Class::Other, 0),
        };
        Form { class, bits, lanes }
    }

    #[inline]
    fn is(self, class: Class, lanes: u32) -> bool {
        self.class == class && self.lanes == lanes
    }
}

impl<'a> Operation<'a> {
    #[inline]
    fn new(module: &'a Module, op: Op, ty: Type, operands: &'a [Value], operand_types: &'a [Type]) -> Operation<'a> {
        Operation { module, types: &module.types, op, ty, operands, operand_types }
    }

    #[inline]
    fn check(&self) -> Checked {
        let computed = match self.op {
            Op::Int(op) => self.int(op),
            Op::Neg | Op::Not => self.int_unary(),
            Op::Float(_) | Op::FNeg => self.result_of(Class::Float).and_then(|()| self.all_of_result_type()),
            Op::ICmp(predicate) => self.int_comparison(predicate),
            Op::FCmp(predicate) => self.float_comparison(predicate),
            Op::Cast(op) => self.cast(op),
            Op::Intrinsic(intrinsic) => self.intrinsic(intrinsic),
            Op::Construct => self.construct(),
            Op::Extract => self.extract(),
            Op::Insert => self.insert(),
            Op::ExtractLane | Op::InsertLane => self.dynamic_lane(),
            Op::Shuffle => self.shuffle(),
            _ => return self.check_any_type(),
        };
        let is_foreign = |&ty: &Type| self.module.is_foreign_number(ty);
        computed.or_else(|problem| require(is_foreign(&self.ty) || self.operand_types.iter().any(is_foreign), problem))
    }

    /// The operations that do not look into their values.
    #[inline]
    fn check_any_type(&self) -> Checked {
        match self.op {
            Op::Select => self.select(),
            Op::Copy => self.result(self.ty != Type::VOID, "that of a value").and_then(|()| self.all_of_result_type()),
            Op::CopyLogical => self.copy_logical(),
            Op::Phi => self.result(self.ty != Type::VOID, "that of a value").and_then(|()| self.chosen_pointer()),
            Op::AccessChain => self.access_chain(1),
            Op::PtrAccessChain => self.scalar_int(1).and_then(|()| self.access_chain(2)),
            Op::CopyMemory => self.copy_memory(),
            Op::ArrayLength => self.array_length(),
            Op::Atomic(op) => self.atomic(op),
            Op::CompareExchange => self.compare_exchange(),
            Op::Fence => self.scopes(0, 2),
            Op::Barrier => self.scopes(0, 3),
            Op::Call => self.call(),
            Op::Branch => self.branch(),
            Op::Switch => self.switch(),
            Op::Freeze | Op::Alloca | Op::Gep => Err(NOT_SPIRV),
            _ => Ok(()),
        }
    }

    #[inline]
    fn form(&self, operand: usize) -> Form {
        Form::of(self.types, self.operand_types[operand])
    }

    #[inline]
    fn result_form(&self) -> Form {
        Form::of(self.types, self.ty)
    }

    #[inline]
    fn operand(&self, operand: usize, holds: bool, expected: &'static str) -> Checked {
        require(holds, Problem::Operand { operand, expected })
    }

    #[inline]
    fn result(&self, holds: bool, expected: &'static str) -> Checked {
        require(holds, Problem::Result(expected))
    }

    #[inline]
    fn count(&self, count: usize) -> Checked {
        require(self.operands.len() == count, Problem::OperandCount(self.operands.len()))
    }

    #[inline]
    fn result_of(&self, class: Class) -> Checked {
        let expected = match class {
            Class::Bool => "a boolean or a vector of them",
            Class::Int => "an integer or a vector of them",
            _ => "a float or a vector of them",
        };
        self.result(self.result_form().class == class, expected)
    }

    #[inline]
    fn of_result_type(&self, operand: usize) -> Checked {
        self.operand(operand, self.operand_types[operand] == self.ty, "of the result's type")
    }

    #[inline]
    fn all_of_result_type(&self) -> Checked {
        (0..self.operands.len()).try_for_each(|operand| self.of_result_type(operand))
    }

    #[inline]
    fn same_as_first(&self, operand: usize) -> Checked {
        self.operand(operand, self.operand_types[operand] == self.operand_types[0], "of the first operand's type")
    }

    #[inline]
    fn scalar_int(&self, operand: usize) -> Checked {
        self.operand(operand, self.form(operand).is(Class::Int, 1), "a scalar integer")
    }

    fn since(&self, version: (u8, u8), problem: &'static str) -> Checked {
        require(self.module.shader.version >= version, Problem::Rule(problem))
    }

    fn select(&self) -> Checked {
        let (condition, lanes) = (self.form(0), self.result_form().lanes);
        let fits = condition.is(Class::Bool, 1) || condition.is(Class::Bool, lanes);
        self.operand(0, fits, "a boolean, or one for each lane")?;
        if condition.lanes != lanes || self.types.vector_len(self.ty).is_none() && self.types.depth(self.ty) > 0 {
            self.since((1, 4), "selecting a whole composite needs SPIR-V 1.4")?;
        }
        self.result(self.ty != Type::VOID, "that of a value")?;
        self.of_result_type(1).and(self.of_result_type(2)).and_then(|()| self.chosen_pointer())
    }

    #[inline]
    fn chosen_pointer(&self) -> Checked {
        let is_allowed = self.types.space(self.ty).is_none()
            || self.module.shader.addressing_model != AddressingModel::Logical as u32
            || has_capability(self.module, &[Capability::VariablePointers, Capability::VariablePointersStorageBuffer]);
        require(is_allowed, Problem::Rule("choosing between pointers needs a variable pointers capability"))
    }

    fn call(&self) -> Checked {
        let Value::Func(callee) = self.operands[0] else { return self.operand(0, false, "a function") };
        let callee = &self.module[callee];
        self.count(callee.params.len() + 1)?;
        self.result(self.ty == callee.result, "the callee's result type")?;
        let mut params = (1..).zip(&callee.params);
        params
            .try_for_each(|(at, param)| self.operand(at, self.operand_types[at] == param.ty, "of its parameter's type"))
    }

    fn returns(&self, result: Type) -> Checked {
        self.count(usize::from(result != Type::VOID))?;
        self.operand(0, self.operand_types.iter().all(|&ty| ty == result), "of the function's result type")
    }

    fn branch(&self) -> Checked {
        self.count(3).or(self.count(5))?;
        self.operand(0, self.operand_types[0] == Type::BOOL, "a boolean")?;
        let is_allowed = self.operands[1] != self.operands[2] || self.module.shader.version < (1, 6);
        require(is_allowed, Problem::Rule("from SPIR-V 1.6 the two targets of a branch must differ"))
    }

    fn switch(&self) -> Checked {
        self.scalar_int(0)?;
        let is_literal =
            |case: usize| self.module.bits_of(self.operands[case]).is_some() && self.form(case) == self.form(0);
        let mut cases = (2..self.operands.len()).step_by(2);
        cases.try_for_each(|case| self.operand(case, is_literal(case), "a number as wide as the selector"))
    }
}

const NOT_SPIRV: Problem = Problem::Rule("SPIR-V has no such operation");
