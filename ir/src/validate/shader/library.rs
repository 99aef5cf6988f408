//! The core instructions that are intrinsics here, and GLSL.std.450.

use super::{Checked, Class, Form, NOT_SPIRV, Operation, Problem, require};
use crate::{Intrinsic, Type, TypeKind};

/// A float, vector or matrix, by its float type, rows and columns.
type Grid = (Type, u32, u32);

fn arity(intrinsic: Intrinsic) -> usize {
    use Intrinsic::*;
    match intrinsic {
        BitFieldInsert => 4,
        BitFieldSExtract | BitFieldUExtract | Fma | FClamp | NClamp | UClamp | SClamp | Mix | SmoothStep => 3,
        FaceForward | Refract => 3,
        SMin | SMax | UMin | UMax | FMin | FMax | MinNum | MaxNum | Ldexp | Atan2 | Pow | Step => 2,
        AddCarry | SubBorrow | UMulExtended | SMulExtended | ModfPointer | FrexpPointer | Distance | Cross
        | Reflect => 2,
        Dot | OuterProduct | VectorTimesScalar | MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector => 2,
        MatrixTimesMatrix => 2,
        _ => 1,
    }
}

const fn floats(bits: u32, lanes: u32) -> Form {
    Form { class: Class::Float, bits, lanes }
}

const fn words(lanes: u32) -> Form {
    Form { class: Class::Int, bits: 32, lanes }
}

impl Operation<'_> {
    pub(super) fn intrinsic(&self, intrinsic: Intrinsic) -> Checked {
        use Intrinsic::*;
        self.count(arity(intrinsic))?;
        let result = self.result_form();
        let uniform_floats = || self.result_of(Class::Float).and(self.all_of_result_type());
        match intrinsic {
            RoundAny | RoundEven | Trunc | FAbs | FSign | Floor | Ceil | Fract | Sqrt | InverseSqrt | FMin | FMax
            | MinNum | MaxNum | FClamp | NClamp | Mix | Step | SmoothStep | Fma | Normalize | FaceForward | Reflect => {
                uniform_floats()
            }
            Radians | Degrees | Sin | Cos | Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh | Asinh | Acosh
            | Atanh | Pow | Exp | Exp2 | Log | Log2 => {
                uniform_floats().and(self.result(result.bits <= 32, "at most 32 bits wide"))
            }
            QuantizeToF16 => uniform_floats().and(self.result(result.bits == 32, "32 bits wide")),
            Cross => uniform_floats().and(self.result(result.lanes == 3, "a vector of three floats")),
            Refract => {
                self.result_of(Class::Float).and(self.of_result_type(0)).and(self.of_result_type(1))?;
                self.operand(2, self.form(2).is(Class::Float, 1), "a scalar float")
            }
            Length | Distance | Dot => {
                self.result(result.is(Class::Float, 1), "a scalar float")?;
                self.operand(
                    0,
                    self.types.scalar(self.operand_types[0]) == self.ty,
                    "made of floats of the result's type",
                )?;
                self.operand(0, intrinsic != Dot || self.form(0).lanes > 1, "a vector")?;
                self.same_as_first(self.operands.len() - 1)
            }
            Ldexp => self.result_of(Class::Float).and(self.of_result_type(0)).and(self.int_for_each_lane(1)),
            Modf | ModfPointer | Frexp | FrexpPointer => self.split_float(intrinsic),
            IsNan | IsInf => self.result_of(Class::Bool).and(self.float_for_each_lane(0)),
            ReduceAnd | ReduceOr => {
                self.result(self.ty == Type::BOOL, "a boolean")?;
                self.operand(0, self.form(0).class == Class::Bool && self.form(0).lanes > 1, "a vector of booleans")
            }

            Abs | SSign | SMin | SMax | UMin | UMax | SClamp | UClamp | FindILsb => self.all_ints_shaped_as_result(),
            FindSMsb | FindUMsb => self.all_ints_shaped_as_result().and(self.result(result.bits == 32, "32 bits wide")),
            Ctpop => self.result_of(Class::Int).and(self.int_for_each_lane(0)),
            BitReverse => self.result_of(Class::Int).and(self.of_result_type(0)),
            BitFieldInsert | BitFieldSExtract | BitFieldUExtract => {
                let offset = self.operands.len() - 2;
                self.result_of(Class::Int).and(self.of_result_type(0)).and(self.of_result_type(offset - 1))?;
                self.scalar_int(offset).and(self.scalar_int(offset + 1))
            }
            AddCarry | SubBorrow | UMulExtended | SMulExtended => {
                let ty = self.operand_types[0];
                self.result(self.pair() == Some((ty, ty)), "a struct of two members of the operands' type")?;
                self.operand(0, self.form(0).class == Class::Int, "made of integers").and(self.same_as_first(1))?;
                if intrinsic == SMulExtended { Ok(()) } else { self.unsigned(ty) }
            }

            PackSnorm4x8 | PackUnorm4x8 => self.converts(floats(32, 4), words(1)),
            PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 => self.converts(floats(32, 2), words(1)),
            PackDouble2x32 => self.converts(words(2), floats(64, 1)),
            UnpackSnorm4x8 | UnpackUnorm4x8 => self.converts(words(1), floats(32, 4)),
            UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 => self.converts(words(1), floats(32, 2)),
            UnpackDouble2x32 => self.converts(floats(64, 1), words(2)),

            OuterProduct | Transpose | VectorTimesScalar | MatrixTimesScalar | VectorTimesMatrix
            | MatrixTimesVector | MatrixTimesMatrix | Determinant | MatrixInverse => {
                let expected =
                    self.linear_algebra(intrinsic).ok_or(Problem::Rule("its operands' shapes do not fit"))?;
                self.result(self.grid(self.ty) == Some(expected), "of the shape that the operands give")
            }
            _ => Err(NOT_SPIRV),
        }
    }

    fn converts(&self, from: Form, to: Form) -> Checked {
        self.operand(0, self.form(0) == from, "of the type that this packing takes")?;
        self.result(self.result_form() == to, "the one that this packing gives")
    }

    fn pair(&self) -> Option<(Type, Type)> {
        if let [first, second] = self.types.members(self.ty) { Some((first.ty, second.ty)) } else { None }
    }

    fn split_float(&self, intrinsic: Intrinsic) -> Checked {
        let (ty, form) = (self.operand_types[0], self.form(0));
        self.operand(0, form.class == Class::Float, "made of floats")?;
        let parts = match self.operand_types {
            &[_, pointer] => Some(self.ty).zip(self.types.pointee(pointer)),
            _ => self.pair(),
        };
        let fits = parts.is_some_and(|(first, second)| match intrinsic {
            Intrinsic::Modf | Intrinsic::ModfPointer => first == ty && second == ty,
            _ => first == ty && Form::of(self.types, second).is(Class::Int, form.lanes),
        });
        require(fits, Problem::Rule("its two results do not have the types that its operand gives"))
    }

    fn grid(&self, ty: Type) -> Option<Grid> {
        let (column, columns) =
            if let TypeKind::Matrix { column, columns } = self.types.kind(ty) { (column, columns) } else { (ty, 1) };
        self.types.float_bits(column)?;
        Some((self.types.scalar(column), self.types.vector_len(column).unwrap_or(1), columns))
    }

    /// The shape of the result.
    fn linear_algebra(&self, intrinsic: Intrinsic) -> Option<Grid> {
        use Intrinsic::*;
        let (float, rows, columns) = self.grid(self.operand_types[0])?;
        let (other, other_rows, other_columns) = self.grid(*self.operand_types.last()?)?;
        let (rows, columns) = match (intrinsic, (rows, columns), (other_rows, other_columns)) {
            (VectorTimesScalar, (2.., 1), (1, 1)) | (MatrixTimesScalar, (_, 2..), (1, 1)) => (rows, columns),
            (OuterProduct, (2.., 1), (2.., 1)) => (rows, other_rows),
            (VectorTimesMatrix, (2.., 1), (_, 2..)) if rows == other_rows => (other_columns, 1),
            (MatrixTimesVector, (_, 2..), (_, 1)) | (MatrixTimesMatrix, (_, 2..), (_, 2..))
                if columns == other_rows =>
            {
                (rows, other_columns)
            }
            (Transpose, (_, 2..), _) => (columns, rows),
            (Determinant, (_, 2..), _) if rows == columns => (1, 1),
            (MatrixInverse, (_, 2..), _) if rows == columns => (rows, columns),
            _ => return None,
        };
        (float == other).then_some((float, rows, columns))
    }
}
