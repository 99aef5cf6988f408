//! The types of the operands and the result of an instruction or constant expression.

use smallvec::SmallVec;

use super::tokens::is_data;
use crate::validate::{Checked, Problem, require};
use crate::{
    CastOp, ConstKind, Contents, Flags, FloatOp, Function, InstData, IntOp, Module, Op, Type, TypeKind, Value,
};

pub(super) struct Operation<'m> {
    pub module: &'m Module,
    /// Absent for a constant expression.
    pub function: Option<&'m Function>,
    pub data: &'m InstData,
    pub operands: &'m [Value],
    /// Those of the operands.
    pub types: &'m [Type],
}

pub(super) const NOT_LLVM: Problem = Problem::Rule("LLVM has no such operation");

impl Operation<'_> {
    #[inline]
    pub(super) fn ty(&self, operand: usize) -> Type {
        self.types[operand]
    }

    #[inline]
    pub(super) fn operand(&self, operand: usize, expected: &'static str, test: impl FnOnce(Type) -> bool) -> Checked {
        require(test(self.ty(operand)), Problem::Operand { operand, expected })
    }

    #[inline]
    pub(super) fn result(&self, expected: &'static str, holds: bool) -> Checked {
        require(holds, Problem::Result(expected))
    }

    #[inline(always)]
    fn like_result(&self, operands: &[usize]) -> Checked {
        operands.iter().try_for_each(|&operand| self.operand(operand, "of the result's type", |ty| ty == self.data.ty))
    }

    pub(super) fn gives_nothing(&self) -> Checked {
        self.result("void", self.data.ty == Type::VOID)
    }

    #[inline]
    fn gives_data(&self) -> Checked {
        self.result("a value's, and no token", self.data.ty != Type::VOID && is_data(self.module, self.data.ty))
    }

    /// These three hold for vectors too.
    #[inline]
    pub(super) fn is_int(&self, ty: Type) -> bool {
        self.module.types.int_bits(ty).is_some()
    }

    #[inline]
    pub(super) fn is_float(&self, ty: Type) -> bool {
        self.module.types.float_bits(ty).is_some()
    }

    #[inline]
    pub(super) fn is_pointer(&self, ty: Type) -> bool {
        self.module.types.space(ty).is_some()
    }

    #[inline]
    pub(super) fn lanes(&self, ty: Type) -> Option<u32> {
        self.module.types.vector_len(ty)
    }

    #[inline]
    pub(super) fn scalar_int(&self, operand: usize) -> Checked {
        self.operand(operand, "a scalar integer", |ty| matches!(self.module.types.kind(ty), TypeKind::Int { .. }))
    }

    /// Whether `ty` is a boolean for each lane of `shape`.
    #[inline]
    pub(super) fn is_mask(&self, ty: Type, shape: Type) -> bool {
        self.module.types.scalar(ty) == Type::BOOL && self.lanes(ty) == self.lanes(shape)
    }

    #[inline]
    pub(super) fn check(&self) -> Checked {
        let (types, ty) = (&self.module.types, self.data.ty);
        if self.data.flags.intersects(Flags::FAST)
            && matches!(self.data.op, Op::Phi | Op::Select | Op::Call | Op::Intrinsic(_))
        {
            self.result("a float, as it has fast-math flags", types.contents(ty).contains(Contents::FLOAT))?;
        }
        match self.data.op {
            Op::Int(IntOp::SMod) | Op::Float(FloatOp::Mod) => Err(NOT_LLVM),
            Op::Int(_) => self.result("an integer", self.is_int(ty)).and(self.like_result(&[0, 1])),
            Op::Float(_) => self.result("a float", self.is_float(ty)).and(self.like_result(&[0, 1])),
            Op::FNeg => self.result("a float", self.is_float(ty)).and(self.like_result(&[0])),
            Op::ICmp(_) => self.comparison("an integer or a pointer", |ty| self.is_int(ty) || self.is_pointer(ty)),
            Op::FCmp(_) => self.comparison("a float", |ty| self.is_float(ty)),
            Op::Cast(op) => self.cast(op),
            Op::Select => {
                self.operand(0, "a boolean, or one for each lane", |mask| {
                    mask == Type::BOOL || self.is_mask(mask, ty)
                })?;
                self.gives_data().and(self.like_result(&[1, 2]))
            }
            Op::Freeze => self.result("a value's", ty != Type::VOID).and(self.like_result(&[0])),
            Op::Phi => self.gives_data(),
            Op::Intrinsic(intrinsic) => self.intrinsic(intrinsic),
            Op::Extract => self.result("that of the part", self.part(1)? == ty),
            Op::Insert => {
                let part = self.part(2)?;
                self.like_result(&[0]).and(self.operand(1, "of the type of the part", |ty| ty == part))
            }
            Op::ExtractLane => self.result("that of a lane", self.lane_of(0)? == ty).and(self.scalar_int(1)),
            Op::InsertLane => {
                let lane = self.lane_of(0)?;
                self.operand(1, "of the type of a lane", |ty| ty == lane)?;
                self.like_result(&[0]).and(self.scalar_int(2))
            }
            Op::Shuffle => self.shuffle(),
            Op::Alloca | Op::Load | Op::Store | Op::Gep | Op::Atomic(_) | Op::CompareExchange | Op::Fence => {
                self.memory()
            }
            Op::Call => self.call(),
            Op::Jump | Op::Unreachable => self.gives_nothing(),
            Op::Branch => self.operand(0, "a boolean", |ty| ty == Type::BOOL).and(self.gives_nothing()),
            Op::Switch => self.switch().and(self.gives_nothing()),
            Op::Return => {
                let returned = if self.operands.is_empty() { Type::VOID } else { self.ty(0) };
                let fits = self.function.is_some_and(|function| function.result == returned);
                require(fits, Problem::Rule("it returns another type than its function does")).and(self.gives_nothing())
            }
            _ => Err(NOT_LLVM),
        }
    }

    #[inline]
    fn comparison(&self, expected: &'static str, test: impl FnOnce(Type) -> bool) -> Checked {
        self.operand(0, expected, test)?;
        self.operand(1, "of the type of the first", |ty| ty == self.ty(0))?;
        self.result("a boolean for each lane", self.is_mask(self.data.ty, self.ty(0)))
    }

    fn cast(&self, op: CastOp) -> Checked {
        let (types, from, to) = (&self.module.types, self.ty(0), self.data.ty);
        let (ints, floats) =
            (types.int_bits(from).zip(types.int_bits(to)), types.float_bits(from).zip(types.float_bits(to)));
        let spaces = types.space(from).zip(types.space(to));
        let fits = match op {
            CastOp::Trunc => ints.is_some_and(|(from, to)| from > to),
            CastOp::ZExt | CastOp::SExt => ints.is_some_and(|(from, to)| from < to),
            CastOp::FpTrunc => floats.is_some_and(|(from, to)| from > to),
            CastOp::FpExt => floats.is_some_and(|(from, to)| from < to),
            CastOp::FpToUi | CastOp::FpToSi => self.is_float(from) && self.is_int(to),
            CastOp::UiToFp | CastOp::SiToFp => self.is_int(from) && self.is_float(to),
            CastOp::PtrToInt => self.is_pointer(from) && self.is_int(to),
            CastOp::IntToPtr => self.is_int(from) && self.is_pointer(to),
            CastOp::AddrSpace => spaces.is_some_and(|(from, to)| from != to),
            CastOp::Bitcast => {
                let is_number = |ty| self.is_int(ty) || self.is_float(ty);
                let is_opaque = |ty| matches!(types.kind(types.scalar(ty)), TypeKind::Opaque(_));
                let alike = spaces.map_or(is_number(from) && is_number(to), |(from, to)| from == to);
                (alike && types.bits(from) == types.bits(to)) || (is_opaque(from) && is_opaque(to))
            }
            CastOp::UConvert | CastOp::SConvert | CastOp::FConvert => return Err(NOT_LLVM),
        };
        let keeps_lanes = op == CastOp::Bitcast || self.lanes(from) == self.lanes(to);
        require(fits && keeps_lanes, Problem::Rule("this cast cannot convert between these types"))
    }

    /// The type of the part of operand 0 that the literals from operand `first` on lead to.
    fn part(&self, first: usize) -> Result<Type, Problem> {
        require(self.operands.len() > first, Problem::OperandCount(self.operands.len()))?;
        (first..self.operands.len()).try_fold(self.ty(0), |ty, operand| {
            let part = self.module.types.follow(ty, self.operands[operand].literal().map(u64::from));
            let part = part.filter(|_| self.lanes(ty).is_none()).map(|part| part.0);
            part.ok_or(Problem::Operand { operand, expected: "the index of a part of a struct or array" })
        })
    }

    #[inline]
    pub(super) fn lane_of(&self, operand: usize) -> Result<Type, Problem> {
        match self.module.types.kind(self.ty(operand)) {
            TypeKind::Vector { element, .. } => Ok(element),
            _ => Err(Problem::Operand { operand, expected: "a vector" }),
        }
    }

    fn shuffle(&self) -> Checked {
        let picked = TypeKind::Vector { element: self.lane_of(0)?, len: self.operands.len() as u32 - 2 };
        self.operand(1, "of the type of the first", |ty| ty == self.ty(0))?;
        self.result("a vector of the lanes picked", self.module.types.kind(self.data.ty) == picked)?;
        let past_last = Value::Literal(self.lanes(self.ty(0)).unwrap_or(0).saturating_mul(2));
        let stray = (2..self.operands.len()).find(|&index| (past_last..Value::NO_LANE).contains(&self.operands[index]));
        stray.map_or(Ok(()), |operand| Err(Problem::Operand { operand, expected: "a lane of one of the vectors" }))
    }

    fn call(&self) -> Checked {
        let (types, signature) = (&self.module.types, self.data.element);
        let TypeKind::Function { result, variadic } = types.kind(signature) else {
            return Err(Problem::Rule("the call states no function type"));
        };
        self.pointer_to(0, signature)?;
        self.result("the callee's result type", self.data.ty == result)?;
        let passes_assembly =
            self.operands[1..].iter().any(|&it| self.module.const_kind(it) == Some(ConstKind::Assembly));
        require(!passes_assembly, Problem::Rule("inline assembly can only be called"))?;
        let (params, arguments) = (types.params(signature), self.operands.len() - 1);
        require(
            arguments == params.len() || (variadic && arguments > params.len()),
            Problem::OperandCount(arguments + 1),
        )?;
        (1..)
            .zip(params)
            .try_for_each(|(operand, param)| self.operand(operand, "of its parameter's type", |ty| ty == param))
    }

    fn switch(&self) -> Checked {
        self.scalar_int(0)?;
        let mut cases = SmallVec::<[u128; 8]>::new();
        for operand in (2..self.operands.len()).step_by(2) {
            let case = self.module.bits_of(self.operands[operand]).filter(|_| self.ty(operand) == self.ty(0));
            cases.push(case.ok_or(Problem::Operand { operand, expected: "a number of the selector's type" })?);
        }
        cases.sort_unstable();
        require(cases.windows(2).all(|pair| pair[0] != pair[1]), Problem::Rule("two cases have the same value"))
    }
}
