//! Making composites and taking them apart.

use super::{Checked, Operation, Problem, require};
use crate::{ConstKind, Module, Op, Type, TypeKind, Value};

/// How many parts `ty` has, unless that is known only at run time or once the module is specialised.
fn fixed_count(module: &Module, ty: Type) -> Option<u64> {
    match module.types.kind(ty) {
        TypeKind::Array { length: Some(length), .. } if !matches!(module.consts[length].kind, ConstKind::Bits(_)) => {
            None
        }
        _ => module.types.part_count(ty),
    }
}

impl Operation<'_> {
    /// One operand for each part.
    pub(super) fn parts(&self) -> Checked {
        self.result(self.types.part_count(self.ty).is_some(), "a composite")?;
        fixed_count(self.module, self.ty).map_or(Ok(()), |count| self.count(count as usize))?;
        self.operand_types.iter().enumerate().try_for_each(|(index, &ty)| {
            self.operand(index, self.types.part(self.ty, index as u64) == Some(ty), "of the type of that part")
        })
    }

    pub(super) fn construct(&self) -> Checked {
        let TypeKind::Vector { element, len } = self.types.kind(self.ty) else { return self.parts() };
        let mut lanes = 0;
        for (index, &ty) in self.operand_types.iter().enumerate() {
            self.operand(index, self.types.scalar(ty) == element, "made of the result's lanes")?;
            lanes += self.types.vector_len(ty).unwrap_or(1);
        }
        require(self.operands.len() > 1, Problem::OperandCount(self.operands.len()))?;
        require(lanes == len, Problem::Rule("the operands do not have as many lanes as the result"))
    }

    /// The part of operand 0 that the literals from `first` on select.
    fn selected(&self, first: usize) -> Result<Type, Problem> {
        require(self.operands.len() > first, Problem::OperandCount(self.operands.len()))?;
        (first..self.operands.len()).try_fold(self.operand_types[0], |ty, operand| {
            let index = self.operands[operand].literal().map_or(u64::MAX, u64::from);
            let part =
                self.types.part(ty, index).filter(|_| fixed_count(self.module, ty).is_none_or(|count| index < count));
            part.ok_or(Problem::Operand { operand, expected: "the index of a part" })
        })
    }

    pub(super) fn extract(&self) -> Checked {
        self.result(self.selected(1)? == self.ty, "that of the selected part")
    }

    pub(super) fn insert(&self) -> Checked {
        self.of_result_type(0)?;
        self.operand(1, self.selected(2)? == self.operand_types[1], "of the selected part's type")
    }

    pub(super) fn dynamic_lane(&self) -> Checked {
        let TypeKind::Vector { element, .. } = self.types.kind(self.operand_types[0]) else {
            return self.operand(0, false, "a vector");
        };
        self.scalar_int(self.operands.len() - 1)?;
        match self.op {
            Op::ExtractLane => self.result(self.ty == element, "that of a lane"),
            _ => self.of_result_type(0).and(self.operand(1, self.operand_types[1] == element, "of the lanes' type")),
        }
    }

    pub(super) fn shuffle(&self) -> Checked {
        let TypeKind::Vector { element, len } = self.types.kind(self.ty) else { return self.result(false, "a vector") };
        self.count(len as usize + 2)?;
        let lanes_of = |operand: usize| match self.types.kind(self.operand_types[operand]) {
            TypeKind::Vector { element: lane, len } if lane == element => Ok(len),
            _ => Err(Problem::Operand { operand, expected: "a vector of the result's lanes" }),
        };
        let lanes = Value::Literal(lanes_of(0)? + lanes_of(1)?);
        let mut picks = self.operands.iter().enumerate().skip(2);
        picks.try_for_each(|(operand, &pick)| self.operand(operand, pick < lanes || pick == Value::NO_LANE, "a lane"))
    }

    pub(super) fn copy_logical(&self) -> Checked {
        self.since((1, 4), "OpCopyLogical needs SPIR-V 1.4")?;
        let from = self.operand_types[0];
        let holds = from != self.ty && self.look_alike(from, self.ty, &mut Default::default());
        self.operand(0, holds, "of another type with the same parts as the result's")
    }

    /// `compared` keeps types that repeat their members from taking exponential time.
    fn look_alike(&self, a: Type, b: Type, compared: &mut rustc_hash::FxHashSet<(Type, Type)>) -> bool {
        match (self.types.kind(a), self.types.kind(b)) {
            _ if a == b => true,
            _ if self.types.part_count(a) != self.types.part_count(b) => false,
            (TypeKind::Array { element: a, .. }, TypeKind::Array { element: b, .. }) => self.look_alike(a, b, compared),
            (TypeKind::Struct { .. }, TypeKind::Struct { .. }) => {
                let mut members = self.types.members(a).iter().zip(self.types.members(b));
                !compared.insert((a, b)) || members.all(|(a, b)| self.look_alike(a.ty, b.ty, compared))
            }
            _ => false,
        }
    }
}
