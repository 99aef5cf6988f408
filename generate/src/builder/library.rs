//! The tables of LLVM's intrinsics and SPIR-V's library operations.

use passproof_ir::{Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use super::palette::with_sign;
use super::scope::Known;
use super::{Builder, Risk};
use crate::recipe::Language;
use crate::{Features, odds};

/// The result types that an operation has, among the integers, floats or booleans of its table.
#[derive(Clone, Copy)]
enum Gives {
    Any,
    Scalar,
    Vector,
    /// Lanes of 32 bits.
    Words,
    /// Lanes of at most 32 bits.
    Narrow,
    /// Lanes of whole pairs of bytes.
    BytePairs,
    /// This many bits in this many lanes.
    Exactly(u32, u32),
    /// A struct of any such type and a second member.
    Pair(Second),
}

#[derive(Clone, Copy)]
enum Second {
    Overflowed,
    /// The first member's type.
    Twin,
    /// The same, and both must be unsigned.
    UnsignedTwin,
    Power,
}

/// An operand, in terms of the result type.
#[derive(Clone, Copy)]
enum Takes {
    Same,
    /// Of either signedness.
    Signless,
    /// One lane's type.
    Lane,
    /// A vector of the result, the same for each such operand.
    Lanes,
    /// The result's shape in any integer or float type, the same for each such operand.
    Ints,
    Floats,
    /// The result's shape in 32-bit integers below 8.
    Exponents,
    /// A 32-bit scalar below 16.
    Count,
    Amount,
    /// Whether some operand gives poison.
    PoisonFlag,
    /// A mask of float classes.
    Classes,
    /// The result of this operation on the operand before and another, so that the two are in order.
    Above(Intrinsic),
    Of(Type, u32),
}

struct Operation {
    intrinsics: &'static [Intrinsic],
    language: Language,
    gives: Gives,
    takes: &'static [Takes],
    risk: Risk,
}

macro_rules! operations {
    ($($language:ident $risk:ident [$($intrinsic:ident)*] ($($takes:expr),*) -> $gives:expr;)*) => {{
        use {Gives::*, Takes::*};
        &[$(Operation {
            intrinsics: &[$(Intrinsic::$intrinsic),*],
            language: Language::$language,
            gives: $gives,
            takes: &[$($takes),*],
            risk: Risk::$risk,
        },)*]
    }};
}

const ON_INTS: &[Operation] = operations! {
    Both  None    [SMin SMax] (Signless, Signless) -> Any;
    Both  None    [UMin UMax] (Signless, Signless) -> Any;
    Llvm  None    [Abs Ctlz Cttz] (Same, PoisonFlag) -> Any;
    Llvm  None    [Ctpop BitReverse] (Same) -> Any;
    Llvm  None    [Bswap] (Same) -> BytePairs;
    Llvm  None    [Fshl Fshr] (Same, Same, Same) -> Any;
    Llvm  None    [SAddSat UAddSat SSubSat USubSat] (Same, Same) -> Any;
    Llvm  None    [SShlSat UShlSat] (Same, Amount) -> Any;
    Llvm  None    [SCmp UCmp] (Ints, Ints) -> Any;
    Llvm  None    [SAddOverflow UAddOverflow SSubOverflow USubOverflow SMulOverflow UMulOverflow] (Same, Same) -> Pair(Second::Overflowed);
    Llvm  None    [FpToSiSat FpToUiSat] (Floats) -> Any;
    Llvm  None    [ReduceAdd ReduceMul ReduceAnd ReduceOr ReduceXor] (Lanes) -> Scalar;
    Llvm  None    [ReduceSMin ReduceSMax ReduceUMin ReduceUMax] (Lanes) -> Scalar;
    Llvm  None    [Reverse] (Same) -> Vector;
    Spirv None    [Abs SSign] (Signless) -> Any;
    Spirv None    [UClamp] (Signless, Signless, Above(Intrinsic::UMax)) -> Any;
    Spirv None    [SClamp] (Signless, Signless, Above(Intrinsic::SMax)) -> Any;
    Spirv None    [Ctpop FindILsb FindSMsb FindUMsb] (Signless) -> Words;
    Spirv None    [BitReverse] (Same) -> Words;
    Spirv None    [BitFieldSExtract BitFieldUExtract] (Same, Count, Count) -> Words;
    Spirv None    [BitFieldInsert] (Same, Same, Count, Count) -> Words;
    Spirv None    [AddCarry SubBorrow UMulExtended] (Same, Same) -> Pair(Second::UnsignedTwin);
    Spirv None    [SMulExtended] (Same, Same) -> Pair(Second::Twin);
    Spirv Inexact [PackSnorm4x8 PackUnorm4x8] (Of(Type::F32, 4)) -> Exactly(32, 1);
    Spirv Inexact [PackSnorm2x16 PackUnorm2x16 PackHalf2x16] (Of(Type::F32, 2)) -> Exactly(32, 1);
    Spirv Inexact [UnpackDouble2x32] (Of(Type::F64, 1)) -> Exactly(32, 2);
};

const ON_FLOATS: &[Operation] = operations! {
    Both  None    [FAbs Floor Ceil Trunc RoundEven] (Same) -> Any;
    Both  None    [FAbs Sqrt] (Same) -> Any;
    Both  None    [Fma] (Same, Same, Same) -> Any;
    Both  Inexact [MinNum MaxNum] (Same, Same) -> Any;
    Both  Inexact [Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Exp Exp2 Log Log2] (Same) -> Narrow;
    Both  Inexact [Pow Atan2] (Same, Same) -> Narrow;
    Both  None    [Ldexp] (Same, Exponents) -> Any;
    Both  Inexact [Frexp] (Same) -> Pair(Second::Power);
    Both  Inexact [Modf] (Same) -> Pair(Second::Twin);
    Llvm  None    [Round Rint NearbyInt] (Same) -> Any;
    Llvm  None    [Minimum Maximum] (Same, Same) -> Any;
    Llvm  Inexact [CopySign MinimumNum MaximumNum] (Same, Same) -> Any;
    Llvm  Inexact [FMulAdd] (Same, Same, Same) -> Any;
    Llvm  Inexact [Canonicalize Exp10 Log10] (Same) -> Any;
    Llvm  Inexact [Powi] (Same, Count) -> Any;
    Llvm  None    [ReduceFAdd ReduceFMul] (Same, Lanes) -> Scalar;
    Llvm  Inexact [ReduceFMin ReduceFMax ReduceFMinimum ReduceFMaximum] (Lanes) -> Scalar;
    Spirv Inexact [RoundAny FSign Fract InverseSqrt Normalize] (Same) -> Any;
    Spirv Inexact [Radians Degrees Asinh Acosh Atanh] (Same) -> Narrow;
    Spirv Inexact [QuantizeToF16] (Same) -> Words;
    Spirv Inexact [FMin FMax Step Reflect] (Same, Same) -> Any;
    Spirv Inexact [FClamp NClamp] (Same, Same, Above(Intrinsic::FMax)) -> Any;
    Spirv Inexact [Mix Mix SmoothStep FaceForward] (Same, Same, Same) -> Any;
    Spirv Inexact [Refract] (Same, Same, Lane) -> Any;
    Spirv Inexact [Dot Dot Distance] (Lanes, Lanes) -> Scalar;
    Spirv Inexact [Length] (Lanes) -> Scalar;
    Spirv Inexact [VectorTimesScalar] (Same, Lane) -> Vector;
    Spirv Inexact [Cross] (Same, Same) -> Exactly(32, 3);
    Spirv Inexact [UnpackSnorm4x8 UnpackUnorm4x8] (Of(Type::I32, 1)) -> Exactly(32, 4);
    Spirv Inexact [UnpackSnorm2x16 UnpackUnorm2x16 UnpackHalf2x16] (Of(Type::I32, 1)) -> Exactly(32, 2);
    Spirv Inexact [PackDouble2x32] (Of(Type::I32, 2)) -> Exactly(64, 1);
};

const ON_BOOLS: &[Operation] = operations! {
    Both  None    [ReduceAnd ReduceOr] (Lanes) -> Scalar;
    Llvm  None    [ReduceXor] (Lanes) -> Scalar;
    Llvm  Inexact [IsFpClass] (Floats, Classes) -> Any;
    Spirv Inexact [IsNan IsInf] (Floats) -> Any;
};

impl Builder<'_, '_> {
    pub(super) fn library_call(&mut self, ty: Type) -> Option<Value> {
        let table = match self.width(ty) {
            1 => ON_BOOLS,
            _ if self.is_float(ty) => self.may_use_floats().then_some(ON_FLOATS)?,
            _ => ON_INTS,
        };
        let (operation, other) = (0..4).find_map(|_| {
            let operation = &table[self.choose.below(table.len())];
            let applies = operation.language.includes(self.recipe.spirv) && self.can_give(operation.gives, ty);
            let other = if applies { self.other_type(operation.takes, ty)? } else { return None };
            self.accept_risk(operation.risk).then_some((operation, other))
        })?;
        let mut operands = SmallVec::<[Value; 4]>::new();
        for &takes in operation.takes {
            operands.push(self.argument(takes, ty, other, &operands));
        }
        let op = Op::Intrinsic(self.choose.pick(operation.intrinsics));
        Some(match operation.gives {
            Gives::Pair(second) => self.first_of_pair(op, ty, second, &operands),
            _ if self.is_float(ty) => self.float_op(op, ty, &operands),
            _ => self.emit(op, ty, &operands),
        })
    }

    fn can_give(&self, gives: Gives, ty: Type) -> bool {
        let (width, len) = (self.width(ty), self.types().vector_len(ty));
        match gives {
            Gives::Scalar => len.is_none(),
            Gives::Vector => len.is_some(),
            Gives::Words => width == 32,
            Gives::Narrow => width <= 32,
            Gives::BytePairs => width.is_multiple_of(16),
            Gives::Exactly(bits, lanes) => (width, len.unwrap_or(1)) == (bits, lanes),
            Gives::Pair(Second::UnsignedTwin) => !self.is_signed(ty),
            Gives::Any | Gives::Pair(_) => true,
        }
    }

    /// The type of the operands that do not follow from the result alone; `None` if the case has no such type.
    fn other_type(&mut self, all: &[Takes], ty: Type) -> Option<Type> {
        let scalar = match all[0] {
            _ if all.iter().any(|takes| matches!(takes, Takes::Lanes)) => return self.vector_of(ty),
            Takes::Of(scalar, lanes) => {
                let known = !self.is_float(scalar) || self.palette.floats.contains(&scalar);
                let ty = if lanes == 1 { scalar } else { self.module.types.vector(scalar, lanes) };
                return (known && (lanes == 1 || self.has(Features::VECTORS))).then_some(ty);
            }
            Takes::Ints => self.int_type(),
            Takes::Floats => self.float_type()?,
            _ => return Some(ty),
        };
        Some(self.shaped_like(ty, scalar))
    }

    fn argument(&mut self, takes: Takes, ty: Type, other: Type, earlier: &[Value]) -> Value {
        let ty = match takes {
            Takes::Same => ty,
            Takes::Signless => self.any_sign(ty),
            Takes::Lane => self.types().scalar(ty),
            Takes::Lanes | Takes::Ints | Takes::Floats | Takes::Of(..) => other,
            Takes::Exponents => {
                let signed = with_sign(&mut self.module.types, Type::I32, self.recipe.spirv);
                let exponents = self.shaped_like(ty, signed);
                return self.small(exponents, 8);
            }
            Takes::Count => return self.small(Type::I32, 16),
            Takes::Amount => return self.shift_amount(ty),
            Takes::PoisonFlag => {
                let poisons = self.sometimes(Features::FLAGS, odds::EVEN) && self.accept_risk(Risk::Undefined);
                return self.bits(Type::BOOL, poisons.into());
            }
            Takes::Classes => {
                let classes = self.choose.below(1 << 10);
                return self.word(classes as u32);
            }
            Takes::Above(maximum) => {
                let operands = [earlier[earlier.len() - 1], self.operand(ty)];
                return self.emit(Op::Intrinsic(maximum), ty, &operands);
            }
        };
        if earlier.is_empty() { self.value(ty) } else { self.operand(ty) }
    }

    pub(super) fn small(&mut self, ty: Type, limit: u32) -> Value {
        if self.choose.flip() {
            self.bounded(ty, limit)
        } else {
            self.lanes(ty, |choose| choose.below(limit as usize) as u128)
        }
    }

    /// The first result of an operation that has two. The second is left for others to use.
    fn first_of_pair(&mut self, op: Op, ty: Type, second: Second, operands: &[Value]) -> Value {
        let second = match second {
            Second::Overflowed => self.shaped_like(ty, Type::BOOL),
            Second::Twin | Second::UnsignedTwin => ty,
            Second::Power => {
                let signed = with_sign(&mut self.module.types, Type::I32, self.recipe.spirv);
                self.shaped_like(ty, signed)
            }
        };
        let both = self.module.types.structure(&[ty, second], false);
        let pair = self.emit(op, both, operands);
        // The exponent of an infinity or a NaN is unspecified.
        let risk = if self.is_float(ty) { Risk::Undefined } else { self.risk };
        let value = self.part_at(pair, &[1]);
        self.frame.values.push(Known::unused(value, second, risk));
        self.part_at(pair, &[0])
    }
}
