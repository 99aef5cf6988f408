//! Variables, pointers and the accesses through them.

use spirv::StorageClass;

use super::{Checked, Class, Form, NOT_SPIRV, Operation, Problem};
use crate::{AtomicOp, Op, Type, TypeKind, Value};

impl Operation<'_> {
    /// What an operand points to; `None` if it is an untyped pointer.
    #[inline]
    fn pointee(&self, operand: usize) -> Result<Option<Type>, Problem> {
        match self.types.kind(self.operand_types[operand]) {
            TypeKind::Pointer { pointee, .. } => Ok(pointee),
            _ => Err(Problem::Operand { operand, expected: "a pointer" }),
        }
    }

    #[inline]
    fn points_to(&self, ty: Type) -> Checked {
        let holds = ty != Type::VOID && self.pointee(0)?.is_none_or(|pointee| pointee == ty);
        self.operand(0, holds, "a pointer to the type that is accessed")
    }

    pub(super) fn variable(&self, element: Type) -> Checked {
        let pointer = TypeKind::Pointer { space: StorageClass::Function.into(), pointee: Some(element) };
        self.result(self.types.kind(self.ty) == pointer, "a Function pointer to its contents")?;
        let Some(&init) = self.operands.first() else { return Ok(()) };
        let holds = matches!(init, Value::Const(_) | Value::Global(_)) && self.operand_types[0] == element;
        self.operand(0, holds, "a constant of the variable's type")
    }

    /// A load or a store.
    #[inline]
    pub(super) fn access(&self, is_atomic: bool) -> Checked {
        let is_store = self.op == Op::Store;
        self.points_to(if is_store { self.operand_types[1] } else { self.ty })?;
        if is_atomic {
            return self.scopes(1 + usize::from(is_store), 2);
        }
        let is_read_only = [StorageClass::UniformConstant, StorageClass::Input, StorageClass::PushConstant]
            .iter()
            .any(|&class| is_store && self.types.space(self.operand_types[0]) == Some(class.into()));
        self.operand(0, !is_read_only, "a pointer to memory that can be written")
    }

    pub(super) fn copy_memory(&self) -> Checked {
        let (target, source) = (self.pointee(0)?, self.pointee(1)?);
        self.operand(
            1,
            target.zip(source).is_none_or(|(target, source)| target == source),
            "a pointer to the target's type",
        )
    }

    /// The indices are the operands from `first` on.
    #[inline]
    pub(super) fn access_chain(&self, first: usize) -> Checked {
        let mut ty = self.pointee(0)?.ok_or(Problem::Operand { operand: 0, expected: "a typed pointer" })?;
        for operand in first..self.operands.len() {
            self.scalar_int(operand)?;
            let part = match self.types.kind(ty) {
                TypeKind::Opaque(_) => return self.result(self.types.pointee(self.ty).is_some(), "a pointer"),
                TypeKind::Struct { .. } => {
                    self.module.bits_of(self.operands[operand]).and_then(|index| self.types.part(ty, index as u64))
                }
                _ => self.types.element(ty),
            };
            ty = part.ok_or(Problem::Operand { operand, expected: "the index of a part" })?;
        }
        let expected =
            self.types.space(self.operand_types[0]).map(|space| TypeKind::Pointer { space, pointee: Some(ty) });
        self.result(
            Some(self.types.kind(self.ty)) == expected,
            "a pointer to the selected part, in the same storage class",
        )
    }

    pub(super) fn array_length(&self) -> Checked {
        self.result(self.ty == Type::I32 || self.ty == Type::I64, "an unsigned integer of 32 or 64 bits")?;
        let members = self.pointee(0)?.map_or(&[][..], |block| self.types.members(block));
        let is_open =
            members.last().is_some_and(|last| matches!(self.types.kind(last.ty), TypeKind::RuntimeArray { .. }));
        self.operand(0, is_open, "a pointer to a struct that ends in a runtime array")?;
        self.operand(1, self.operands[1] == Value::Literal(members.len() as u32 - 1), "the index of the last member")
    }

    pub(super) fn atomic(&self, op: AtomicOp) -> Checked {
        use AtomicOp::*;
        let result = self.result_form();
        match op {
            Exchange => self.result_of(Class::Int).or(self.result_of(Class::Float))?,
            FAdd | FMin | FMax => self.result_of(Class::Float)?,
            Add | Sub | And | Or | Xor | SMax | SMin | UMax | UMin | Increment | Decrement => {
                self.result(result.is(Class::Int, 1), "a scalar integer")?;
            }
            _ => return Err(NOT_SPIRV),
        }
        self.points_to(self.ty)?;
        if matches!(op, Increment | Decrement) {
            self.scopes(1, 2)
        } else {
            self.of_result_type(1).and(self.scopes(2, 2))
        }
    }

    pub(super) fn compare_exchange(&self) -> Checked {
        self.result(self.result_form().is(Class::Int, 1), "a scalar integer")?;
        self.points_to(self.ty).and(self.of_result_type(1)).and(self.of_result_type(2)).and(self.scopes(3, 3))
    }

    /// The last `count` operands, from `first` on, are scopes and memory semantics.
    pub(super) fn scopes(&self, first: usize, count: usize) -> Checked {
        self.count(first + count)?;
        let word = Form { class: Class::Int, bits: 32, lanes: 1 };
        (first..first + count)
            .try_for_each(|operand| self.operand(operand, self.form(operand) == word, "a 32-bit integer"))
    }
}
