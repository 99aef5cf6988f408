//! Small trees of two or three operators over one or two values and some constants.
//!
//! Optimizers match such shapes, and operations drawn one by one would seldom form them. A tree that is no identity is as
//! useful as one that is: it is the near miss.

use passproof_ir::{IntOp, Intrinsic, Op, Type, Value};

use super::arithmetic::{SHIFTS, TOTAL_OPS};
use super::{Builder, Demand, Phase, Risk};
use crate::{Features, odds};

/// What one tree is made of.
struct Theme {
    ops: [Op; 3],
    ty: Type,
    /// Each is made when it is first used.
    variables: [Option<Value>; 2],
}

impl Builder<'_, '_> {
    pub(super) fn algebra(&mut self, ty: Type) -> Option<Value> {
        // A tree of booleans is logic, or else a comparison of two trees of numbers.
        let compares = self.width(ty) == 1 && self.choose.flip();
        let scalar = if compares { self.scalar_type() } else { self.types().scalar(ty) };
        if self.is_float(scalar) && !self.may_use_floats() {
            return None;
        }
        let mut ops = [(); 3].map(|()| self.operator(scalar));
        if self.choose.chance(odds::REPEATED_OPERATOR) {
            ops[2] = ops[0];
        }
        let mut theme = Theme { ops, ty: self.shaped_like(ty, scalar), variables: [None; 2] };
        // Dividing poison is undefined if the divisor is signed and could be -1.
        let tolerated =
            self.demand.tolerated.min(if ops.iter().any(|&op| divides(op)) { Risk::Inexact } else { Risk::Undefined });
        Some(self.demanding(Demand { tolerated, depth: 0, ..self.demand }, |builder| {
            if !compares {
                let height = builder.choose.pick(&[2, 2, 2, 3]);
                return builder.node(&mut theme, ty, height);
            }
            let operands = [builder.subtree(&mut theme, 1), builder.subtree_or_constant(&mut theme, 1)];
            builder.compare(ty, operands)
        }))
    }

    fn operator(&mut self, scalar: Type) -> Op {
        if scalar == Type::BOOL {
            return self.logic_op();
        }
        if self.is_float(scalar) {
            return if self.sometimes(Features::NEGATIONS, odds::NEGATION_IN_TREE) {
                Op::FNeg
            } else {
                Op::Float(self.float_op_kind())
            };
        }
        match self.choose.below(16) {
            0..=2 if self.has(Features::DIVISIONS) => Op::Int(self.division_op()),
            3 | 4 if self.has(Features::SHIFTS) => Op::Int(self.choose.pick(&SHIFTS)),
            5 if self.has(Features::INTRINSICS) && self.demand.phase != Phase::Specialised => {
                Op::Intrinsic(self.choose.pick(&[Intrinsic::SMin, Intrinsic::SMax, Intrinsic::UMin, Intrinsic::UMax]))
            }
            6 | 7 => Op::Neg,
            8 => Op::Not,
            _ => Op::Int(self.choose.pick(&TOTAL_OPS)),
        }
    }

    fn node(&mut self, theme: &mut Theme, ty: Type, height: u8) -> Value {
        let op = self.choose.pick(&theme.ops);
        let first = self.subtree(theme, height - 1);
        let operands = match op {
            Op::Neg | Op::Not => return self.unary(op, ty, first),
            Op::FNeg => return self.float_op(op, ty, &[first]),
            Op::Int(shift) if SHIFTS.contains(&shift) => [first, self.shift_amount(theme.ty)],
            _ if divides(op) => [first, self.themed_divisor(theme)],
            _ => {
                let second = self.subtree_or_constant(theme, height - 1);
                self.maybe_swapped([first, second])
            }
        };
        match op {
            Op::Int(op) if self.width(ty) > 1 => self.int_op(op, ty, operands),
            Op::Float(_) => self.float_op(op, ty, &operands),
            _ => self.emit(op, ty, &operands),
        }
    }

    fn subtree(&mut self, theme: &mut Theme, height: u8) -> Value {
        let ty = self.any_sign(theme.ty);
        if height > 0 && self.choose.chance(odds::DEEPER_SUBTREE) {
            return self.node(theme, ty, height);
        }
        let variable = &mut theme.variables[usize::from(self.choose.chance(odds::SECOND_VARIABLE))];
        *variable.get_or_insert_with(|| self.leaf(ty))
    }

    fn subtree_or_constant(&mut self, theme: &mut Theme, height: u8) -> Value {
        if self.choose.chance(if height == 0 { odds::CONSTANT_LEAF } else { odds::CONSTANT_SUBTREE }) {
            let ty = self.any_sign(theme.ty);
            return self.constant(ty);
        }
        self.subtree(theme, height)
    }

    /// A divisor whose guard lies beneath one of the theme's operators, where it does not hide the shape.
    fn themed_divisor(&mut self, theme: &mut Theme) -> Value {
        let (op, ty) = (self.choose.pick(&theme.ops), theme.ty);
        if !matches!(op, Op::Neg | Op::Not | Op::Int(IntOp::Add | IntOp::Mul | IntOp::Shl)) {
            return self.divisor(ty);
        }
        let small = self.small_divisor(ty);
        match op {
            Op::Int(op) => {
                let bits = self.choose.between(1, 1 + usize::from(op != IntOp::Shl) * 2);
                self.with_constant(op, small, bits as u128)
            }
            _ => self.tolerating(Risk::None, |builder| builder.unary(op, ty, small)),
        }
    }
}

fn divides(op: Op) -> bool {
    matches!(op, Op::Int(IntOp::UDiv | IntOp::SDiv | IntOp::URem | IntOp::SRem | IntOp::SMod))
}
