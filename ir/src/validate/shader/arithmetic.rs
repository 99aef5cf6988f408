//! Arithmetic, comparisons and conversions. Integer operands may mostly differ from the result in signedness.

use super::{Checked, Class, Form, NOT_SPIRV, Operation, require};
use crate::{CastOp, FloatPredicate, IntOp, IntPredicate, Op, Type, TypeKind};

impl Operation<'_> {
    #[inline]
    pub(super) fn int(&self, op: IntOp) -> Checked {
        let result = self.result_form();
        match op {
            IntOp::And | IntOp::Or if result.class == Class::Bool => self.all_of_result_type(),
            IntOp::UDiv | IntOp::URem => self.unsigned(self.ty).and_then(|()| self.all_of_result_type()),
            IntOp::Shl | IntOp::LShr | IntOp::AShr => {
                self.result_of(Class::Int).and(self.shaped_as_result(0)).and(self.int_for_each_lane(1))
            }
            _ => self.all_ints_shaped_as_result(),
        }
    }

    pub(super) fn int_unary(&self) -> Checked {
        if self.op == Op::Not && self.result_form().class == Class::Bool {
            return self.all_of_result_type();
        }
        self.all_ints_shaped_as_result()
    }

    #[inline]
    pub(super) fn all_ints_shaped_as_result(&self) -> Checked {
        self.result_of(Class::Int)?;
        (0..self.operands.len()).try_for_each(|operand| self.shaped_as_result(operand))
    }

    #[inline]
    fn shaped_as_result(&self, operand: usize) -> Checked {
        let holds = self.operand_types[operand] == self.ty || self.form(operand) == self.result_form();
        self.operand(operand, holds, "an integer of the result's width and lanes")
    }

    #[inline]
    pub(super) fn int_for_each_lane(&self, operand: usize) -> Checked {
        let holds = self.form(operand).is(Class::Int, self.result_form().lanes);
        self.operand(operand, holds, "an integer for each lane of the result")
    }

    #[inline]
    pub(super) fn float_for_each_lane(&self, operand: usize) -> Checked {
        let holds = self.form(operand).is(Class::Float, self.result_form().lanes);
        self.operand(operand, holds, "a float for each lane of the result")
    }

    /// `ty` is the result's type, or that of its members.
    pub(super) fn unsigned(&self, ty: Type) -> Checked {
        let lane = self.types.kind(self.types.scalar(ty));
        self.result(matches!(lane, TypeKind::Int { bits: 2.., signed: false }), "made of unsigned integers")
    }

    #[inline]
    pub(super) fn int_comparison(&self, predicate: IntPredicate) -> Checked {
        self.result_of(Class::Bool)?;
        let is_equality = matches!(predicate, IntPredicate::Eq | IntPredicate::Ne);
        match self.form(0).class {
            Class::Bool if is_equality => self.all_of_result_type(),
            Class::Other if is_equality && self.types.space(self.operand_types[0]).is_some() => {
                self.result(self.ty == Type::BOOL, "a boolean")?;
                let space = |operand: usize| self.types.space(self.operand_types[operand]);
                self.operand(1, space(0) == space(1), "a pointer of the first operand's storage class")
            }
            _ => self.int_for_each_lane(0).and(self.operand(1, self.form(1) == self.form(0), "as wide as the first")),
        }
    }

    pub(super) fn float_comparison(&self, predicate: FloatPredicate) -> Checked {
        require(!matches!(predicate, FloatPredicate::False | FloatPredicate::True), NOT_SPIRV)?;
        self.result_of(Class::Bool).and(self.float_for_each_lane(0)).and(self.same_as_first(1))
    }

    pub(super) fn cast(&self, op: CastOp) -> Checked {
        let (from, to) = (self.form(0), self.result_form());
        let changes_width = self.operand(0, from.bits != to.bits, "of another width than the result");
        let is_pointer = |ty| self.types.space(ty).is_some();
        match op {
            CastOp::FpToUi => self.unsigned(self.ty).and(self.float_for_each_lane(0)),
            CastOp::FpToSi => self.result_of(Class::Int).and(self.float_for_each_lane(0)),
            CastOp::UiToFp | CastOp::SiToFp => self.result_of(Class::Float).and(self.int_for_each_lane(0)),
            CastOp::UConvert => self.unsigned(self.ty).and(self.int_for_each_lane(0)).and(changes_width),
            CastOp::SConvert => self.result_of(Class::Int).and(self.int_for_each_lane(0)).and(changes_width),
            CastOp::FConvert => {
                let recodes = self.types.float_encoding(self.operand_types[0]) != self.types.float_encoding(self.ty);
                self.result_of(Class::Float).and(self.float_for_each_lane(0)).and(if recodes {
                    Ok(())
                } else {
                    changes_width
                })
            }
            CastOp::PtrToInt => {
                self.unsigned(self.ty).and(self.operand(0, is_pointer(self.operand_types[0]), "a pointer"))
            }
            CastOp::IntToPtr => self.result(is_pointer(self.ty), "a pointer").and(self.int_for_each_lane(0)),
            CastOp::Bitcast => {
                let is_number = |form: Form| matches!(form.class, Class::Int | Class::Float);
                let fits = match (is_pointer(self.operand_types[0]), is_pointer(self.ty)) {
                    (true, true) => true,
                    (true, false) => to.class == Class::Int,
                    (false, true) => from.class == Class::Int,
                    (false, false) => is_number(from) && is_number(to) && from.bits * from.lanes == to.bits * to.lanes,
                };
                self.operand(0, fits, "numbers of as many bits as the result, or a pointer")
            }
            _ => Err(NOT_SPIRV),
        }
    }
}
