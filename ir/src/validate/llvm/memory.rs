//! Allocas, accesses and address arithmetic.

use super::operation::{NOT_LLVM, Operation};
use crate::validate::{Checked, Problem, require};
use crate::{AtomicOp, ConstKind, Contents, Op, Ordering, Type, TypeKind, Value};

const WRONG_ORDERING: Problem = Problem::Rule("it cannot have this ordering");

impl Operation<'_> {
    #[inline]
    pub(super) fn memory(&self) -> Checked {
        let data = self.data;
        match data.op {
            Op::Alloca => {
                self.sized(data.element)?;
                self.result("a pointer to what it allocates", self.points_to(data.ty, data.element))?;
                if self.operands.is_empty() { Ok(()) } else { self.scalar_int(0) }
            }
            Op::Load => self.access(data.ty, Ordering::Release),
            Op::Store => self.access(self.ty(1), Ordering::Acquire).and(self.gives_nothing()),
            Op::Gep => self.gep(),
            Op::Atomic(op) => self.read_modify_write(op),
            Op::CompareExchange => self.compare_exchange(),
            _ => require(data.ordering >= Some(Ordering::Acquire), WRONG_ORDERING).and(self.gives_nothing()),
        }
    }

    #[inline]
    fn points_to(&self, pointer: Type, pointee: Type) -> bool {
        matches!(self.module.types.kind(pointer), TypeKind::Pointer { pointee: stated, .. } if stated.is_none_or(|it| it == pointee))
    }

    #[inline]
    pub(super) fn pointer_to(&self, operand: usize, pointee: Type) -> Checked {
        self.operand(operand, "a pointer to the type that is stated", |ty| self.points_to(ty, pointee))
    }

    #[inline]
    fn sized(&self, ty: Type) -> Checked {
        let types = &self.module.types;
        let is_data = !matches!(types.kind(ty), TypeKind::Void | TypeKind::Function { .. });
        require(
            is_data && !types.contents(ty).intersects(Contents::UNDEFINED | Contents::TOKEN | Contents::METADATA),
            Problem::Rule("the type in memory has no size"),
        )
    }

    /// A load or a store, which can have no ordering that includes `barred`.
    #[inline]
    fn access(&self, ty: Type, barred: Ordering) -> Checked {
        self.pointer_to(0, ty)?;
        self.sized(ty)?;
        let Some(ordering) = self.data.ordering else { return Ok(()) };
        require(ordering != barred && ordering != Ordering::AcqRel, WRONG_ORDERING)?;
        require(self.data.align.is_some(), Problem::Rule("an atomic access must state its alignment"))?;
        self.atomic_type(ty, self.is_int(ty) || self.is_float(ty) || self.is_pointer(ty))
    }

    fn atomic_type(&self, ty: Type, is_allowed: bool) -> Checked {
        let bits = self.module.types.bits(ty);
        require(
            is_allowed && bits >= 8 && bits.is_power_of_two(),
            Problem::Rule("this operation cannot be atomic on this type"),
        )
    }

    fn read_modify_write(&self, op: AtomicOp) -> Checked {
        use AtomicOp::*;
        require(!matches!(op, Increment | Decrement), NOT_LLVM)?;
        let ty = self.ty(1);
        self.pointer_to(0, ty)?;
        self.result("that of its value", self.data.ty == ty)?;
        require(self.data.ordering >= Some(Ordering::Monotonic), WRONG_ORDERING)?;
        let is_allowed = match op {
            FAdd | FSub | FMax | FMin | FMaximum | FMinimum => self.is_float(ty),
            Exchange => self.module.types.part_count(ty).is_none(),
            _ => self.is_int(ty) && self.lanes(ty).is_none(),
        };
        self.atomic_type(ty, is_allowed)
    }

    fn compare_exchange(&self) -> Checked {
        let (data, ty) = (self.data, self.ty(1));
        self.pointer_to(0, ty)?;
        self.operand(2, "of the type of the expected value", |replacement| replacement == ty)?;
        let members = self.module.types.members(data.ty).iter().map(|member| member.ty);
        self.result("a struct of the value and a boolean", members.eq([ty, Type::BOOL]))?;
        let only_reads =
            matches!(data.failure_ordering, Some(Ordering::Monotonic | Ordering::Acquire | Ordering::SeqCst));
        require(data.ordering >= Some(Ordering::Monotonic) && only_reads, WRONG_ORDERING)?;
        self.atomic_type(ty, (self.is_int(ty) || self.is_pointer(ty)) && self.lanes(ty).is_none())
    }

    fn gep(&self) -> Checked {
        let (types, base) = (&self.module.types, self.ty(0));
        let (mut pointee, mut lanes) = (self.data.element, self.lanes(base));
        self.operand(0, "a pointer to the type that is stated", |_| self.points_to(types.scalar(base), pointee))?;
        if self.operands.len() > 1 {
            self.sized(pointee)?;
        }
        for operand in 1..self.operands.len() {
            let index = self.ty(operand);
            lanes = lanes.or(self.lanes(index));
            let fits = self.is_int(index) && self.lanes(index).is_none_or(|len| Some(len) == lanes);
            require(fits, Problem::Operand { operand, expected: "an integer, or one for each lane" })?;
            if operand > 1 {
                let member = || self.uniform_bits(self.operands[operand]).filter(|_| types.scalar(index) == Type::I32);
                let part = types.element(pointee).or_else(|| types.part(pointee, member()? as u64));
                pointee = part.ok_or(Problem::Operand { operand, expected: "the index of an element or a member" })?;
            }
        }
        let result = self.data.ty;
        let fits = self.points_to(types.scalar(result), pointee) && types.space(result) == types.space(base);
        self.result("a pointer to the part that is indexed", fits && self.lanes(result) == lanes)
    }

    /// The bits of a constant scalar, or of each lane of a constant vector whose lanes are all the same.
    fn uniform_bits(&self, value: Value) -> Option<u128> {
        let parts = self.module.consts.operands(value.constant()?);
        match self.module.const_kind(value)? {
            ConstKind::Zero => Some(0),
            ConstKind::Bits(bits) => Some(bits),
            ConstKind::Aggregate { .. } | ConstKind::Splat { .. } => {
                let first = self.module.bits_of(*parts.first()?);
                first.filter(|_| parts.iter().all(|&part| self.module.bits_of(part) == first))
            }
            _ => None,
        }
    }
}
