//! Shuffles, broadcasts, lanes chosen at run time, and the products of vectors and matrices.

use passproof_ir::{CastOp, IntOp, Intrinsic, Op, Type, TypeKind, Value};
use smallvec::{SmallVec, smallvec};

use super::arithmetic::{SHIFTS, TOTAL_OPS};
use super::{Builder, Phase, Risk};
use crate::{Features, odds};

type Values = SmallVec<[Value; 10]>;

impl Builder<'_, '_> {
    pub(super) fn shuffle(&mut self, ty: Type) -> Option<Value> {
        let (len, scalar) = (self.types().vector_len(ty)?, self.types().scalar(ty));
        let first = if self.choose.flip() { ty } else { self.vector_of(scalar)? };
        let second = if self.recipe.spirv && self.choose.flip() { self.vector_of(scalar)? } else { first };
        let mut lanes = self.types().leaf_count(first) as u32;
        let mut operands: Values = smallvec![self.value(first)];
        if self.choose.chance(odds::SHUFFLE_OF_ONE_VECTOR) {
            operands.push(self.undefined(second));
        } else {
            operands.push(self.operand(second));
            lanes += self.types().leaf_count(second) as u32;
        }
        let (style, start) = (self.choose.below(8), self.choose.below(lanes as usize) as u32);
        for lane in 0..len {
            let source = match style {
                0 => (start + lane) % lanes,
                1 => start,
                // Each lane stays in place, and comes from either side.
                2 => (lane + self.choose.pick(&[0, len])) % lanes,
                _ => self.choose.below(lanes as usize) as u32,
            };
            let unset = self.demand.phase != Phase::Specialised
                && self.sometimes(Features::UNDEF, odds::UNDEFINED_SHUFFLE_LANE)
                && self.accept_risk(Risk::Undefined);
            operands.push(if unset { Value::NO_LANE } else { Value::Literal(source) });
        }
        Some(self.emit(Op::Shuffle, ty, &operands))
    }

    /// Works on one lane of otherwise empty vectors and then copies it to all, as compilers for SIMD machines spell an
    /// operation on uniform values.
    pub(super) fn broadcast(&mut self, ty: Type) -> Option<Value> {
        let (len, scalar) = (self.types().vector_len(ty)?, self.types().scalar(ty));
        let lane =
            if self.choose.chance(odds::BROADCAST_OF_OTHER_LANE) { self.choose.below(len as usize) as u32 } else { 0 };
        let value = self.value(scalar);
        let base = if self.choose.chance(odds::FLAWED_BROADCAST) { self.constant(ty) } else { self.undefined(ty) };
        let mut vector = self.with_part(base, value, &[lane]);
        if self.choose.chance(odds::OPERATION_BEFORE_BROADCAST)
            && self.width(ty) > 1
            && (!self.is_float(ty) || self.may_use_floats())
        {
            vector = self.operation_on_lane(vector, lane);
            if self.has(Features::UNDEF) && self.choose.chance(odds::SECOND_USE_BEFORE_BROADCAST) {
                self.frame.values.push(super::scope::Known::unused(vector, ty, Risk::Undefined));
            }
        }
        let mut operands: Values =
            smallvec![vector, if self.choose.chance(odds::FLAWED_BROADCAST) { vector } else { self.undefined(ty) }];
        operands.extend((0..len).map(|_| Value::Literal(lane)));
        if self.choose.chance(odds::FLAWED_BROADCAST) && self.accept_risk(Risk::Undefined) {
            let stray = Value::Literal(self.choose.below(len as usize) as u32);
            operands[2 + self.choose.below(len as usize)] = self.choose.pick(&[stray, Value::NO_LANE]);
        }
        Some(self.emit(Op::Shuffle, ty, &operands))
    }

    /// `vector` combined with a constant of which, mostly, only `lane` is defined.
    fn operation_on_lane(&mut self, vector: Value, lane: u32) -> Value {
        let ty = self.type_of(vector);
        let scalar = self.types().scalar(ty);
        let op = match self.choose.below(8) {
            _ if self.is_float(ty) => Op::Float(self.float_op_kind()),
            0 | 1 if self.has(Features::SHIFTS) => Op::Int(self.choose.pick(&SHIFTS)),
            // An undefined lane in a divisor is undefined behaviour.
            2 if !self.recipe.spirv && self.has(Features::DIVISIONS) && self.is_edge_case() => {
                Op::Int(self.division_op())
            }
            _ => Op::Int(self.choose.pick(&TOTAL_OPS)),
        };
        let shifts = matches!(op, Op::Int(op) if SHIFTS.contains(&op));
        let mut lanes: Values = smallvec![self.undefined(scalar); self.types().leaf_count(ty) as usize];
        let other =
            if self.choose.chance(odds::SECOND_DEFINED_LANE) { self.choose.below(lanes.len()) } else { lane as usize };
        for index in [other, lane as usize] {
            let bits = if shifts {
                self.choose.below(self.width(ty) as usize) as u128
            } else {
                self.scalar_bits(scalar, false)
            };
            lanes[index] = self.bits(scalar, bits);
        }
        let mut operands = [vector, self.module.aggregate(ty, &lanes)];
        if self.choose.chance(odds::CONSTANT_BEFORE_LANE) && (!shifts || self.accept_risk(Risk::Undefined)) {
            operands.reverse();
        }
        match op {
            Op::Int(op) => self.int_op(op, ty, operands),
            _ => self.float_op(op, ty, &operands),
        }
    }

    pub(super) fn dynamic_extraction(&mut self, ty: Type) -> Option<Value> {
        let container = self.vector_of(ty)?;
        let operands = [self.operand(container), self.lane_index(container)];
        Some(self.emit(Op::ExtractLane, ty, &operands))
    }

    pub(super) fn dynamic_insertion(&mut self, ty: Type) -> Option<Value> {
        let operands = [self.operand(ty), self.operand(self.types().scalar(ty)), self.lane_index(ty)];
        Some(self.emit(Op::InsertLane, ty, &operands))
    }

    fn lane_index(&mut self, vector: Type) -> Value {
        let len = self.types().leaf_count(vector) as u32;
        if self.recipe.spirv {
            return if self.choose.chance(odds::CONSTANT_LANE_INDEX) {
                self.constant_index(len - 1)
            } else {
                self.index(len)
            };
        }
        // LLVM reads the index as unsigned at any width, and one out of range only gives poison.
        if self.has(Features::EDGE_CASES) && self.choose.flip() && self.accept_risk(Risk::Undefined) {
            let ty = self.int_type();
            self.operand(ty)
        } else if len > 1
            && self.sometimes(Features::SHIFTS, odds::LANE_INDEX_FROM_TOP_BITS)
            && self.accept_risk(Risk::Undefined)
        {
            // It is in range unless it is poison, which an amount of the whole width makes it.
            let (value, amount) = (self.operand(Type::I32), 32 - self.choose.below(len.ilog2() as usize + 1));
            self.with_constant(IntOp::LShr, value, amount as u128)
        } else if len > 1 && self.sometimes(Features::ODD_INTS, odds::EVEN) {
            let (value, narrow) = (self.steering(Type::I32), self.module.types.int(len.ilog2()));
            self.emit(Op::Cast(CastOp::Trunc), narrow, &[value])
        } else {
            self.index(len)
        }
    }

    pub(super) fn linear_algebra(&mut self, ty: Type) -> Option<Value> {
        use Intrinsic::*;
        let (column, columns) = match self.types().kind(ty) {
            TypeKind::Matrix { column, columns } => (column, Some(columns)),
            TypeKind::Vector { .. } | TypeKind::Float { .. } => (ty, None),
            _ => return None,
        };
        let (scalar, rows) = (self.types().scalar(column), self.types().vector_len(column));
        let (inner, variant) = (self.choose.try_pick(&self.palette.lens)?, self.choose.below(5));
        self.may_use_floats().then_some(())?;
        let types = &mut self.module.types;
        let mut shape = |rows, columns| {
            let column = types.vector(scalar, rows);
            if columns == 1 { column } else { types.intern(TypeKind::Matrix { column, columns }) }
        };
        let (intrinsic, operand_types): (_, &[Type]) = match (rows, columns, variant) {
            (None, ..) => (Determinant, &[shape(inner, inner)]),
            (Some(rows), None, 0..=2) => (MatrixTimesVector, &[shape(rows, inner), shape(inner, 1)]),
            (Some(rows), None, _) => (VectorTimesMatrix, &[shape(inner, 1), shape(inner, rows)]),
            (Some(rows), Some(columns), 0) => (Transpose, &[shape(columns, rows)]),
            (Some(rows), Some(columns), 1) => (OuterProduct, &[shape(rows, 1), shape(columns, 1)]),
            (Some(rows), Some(columns), 2) => (MatrixTimesMatrix, &[shape(rows, inner), shape(inner, columns)]),
            (Some(rows), Some(columns), 3) if rows == columns => (MatrixInverse, &[ty]),
            _ => (MatrixTimesScalar, &[ty, scalar]),
        };
        let operands: Values = operand_types.iter().map(|&ty| self.operand(ty)).collect();
        Some(self.float_op(Op::Intrinsic(intrinsic), ty, &operands))
    }
}
