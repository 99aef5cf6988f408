//! The signatures of LLVM's intrinsics.

use super::operation::{NOT_LLVM, Operation};
use crate::validate::{Checked, Problem, require};
use crate::{ConstKind, Dialect, Intrinsic, Op, Type, Value};

/// What the type of a result or an operand must be. Most are relative to one type of the call, its subject.
#[derive(Clone, Copy)]
enum Is {
    Subject,
    Exactly(Type),
    /// A constant of this type.
    Immediate(Type),
    Lane,
    /// A boolean, an integer or a pointer for each lane of the subject.
    Mask,
    Ints,
    Pointers,
    /// A struct of the subject and this.
    PairWith(&'static Is),
    ScalarInt,
    /// One integer for all lanes, or one for each.
    Count,
    ScalarPointer,
}

#[derive(Clone, Copy)]
enum Subject {
    Int,
    Float,
    IntVector,
    FloatVector,
    Vector,
    Any,
}

/// The operand that is the subject and what it must be, then the result and the operands.
type Signature = (usize, Subject, Is, &'static [Is]);

fn signature(intrinsic: Intrinsic, count: usize) -> Option<Signature> {
    use self::Subject::*;
    use Intrinsic::*;
    use Is::{Count, Exactly, Immediate, Ints, Lane, Mask, PairWith, Pointers, ScalarInt, ScalarPointer};
    const S: Is = Is::Subject;
    const VOID: Is = Exactly(Type::VOID);
    const FLAG: Is = Immediate(Type::BOOL);
    Some(match intrinsic {
        Abs | Ctlz | Cttz => (0, Int, S, &[S, FLAG]),
        Ctpop | Bswap | BitReverse => (0, Int, S, &[S]),
        SMin | SMax | UMin | UMax | Expect => (0, Int, S, &[S, S]),
        SAddSat | UAddSat | SSubSat | USubSat | SShlSat | UShlSat => (0, Int, S, &[S, S]),
        Fshl | Fshr => (0, Int, S, &[S, S, S]),
        SCmp | UCmp => (0, Int, Ints, &[S, S]),
        SAddOverflow | UAddOverflow | SSubOverflow | USubOverflow | SMulOverflow | UMulOverflow => {
            (0, Int, PairWith(&Mask), &[S, S])
        }
        FAbs | Sqrt | Floor | Ceil | Trunc | Round | RoundEven | Rint | NearbyInt | Canonicalize => (0, Float, S, &[S]),
        Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh => (0, Float, S, &[S]),
        Exp | Exp2 | Exp10 | Log | Log2 | Log10 => (0, Float, S, &[S]),
        CopySign | MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum | Atan2 | Pow => {
            (0, Float, S, &[S, S])
        }
        Fma | FMulAdd => (0, Float, S, &[S, S, S]),
        IsFpClass => (0, Float, Mask, &[S, Immediate(Type::I32)]),
        FpToSiSat | FpToUiSat => (0, Float, Ints, &[S]),
        Ldexp => (0, Float, S, &[S, Ints]),
        Powi => (0, Float, S, &[S, Count]),
        Frexp => (0, Float, PairWith(&Ints), &[S]),
        Modf => (0, Float, PairWith(&S), &[S]),
        ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor => (0, IntVector, Lane, &[S]),
        ReduceSMin | ReduceSMax | ReduceUMin | ReduceUMax => (0, IntVector, Lane, &[S]),
        ReduceFMin | ReduceFMax | ReduceFMinimum | ReduceFMaximum => (0, FloatVector, Lane, &[S]),
        ReduceFAdd | ReduceFMul => (1, FloatVector, Lane, &[Lane, S]),
        Reverse => (0, Vector, S, &[S]),
        MemCpy | MemMove => (0, Any, VOID, &[ScalarPointer, ScalarPointer, ScalarInt, FLAG]),
        MemSet => (0, Any, VOID, &[ScalarPointer, Exactly(Type::I8), ScalarInt, FLAG]),
        MaskedLoad => (2, Vector, S, &[ScalarPointer, Mask, S]),
        MaskedGather => (2, Vector, S, &[Pointers, Mask, S]),
        MaskedStore => (0, Vector, VOID, &[S, ScalarPointer, Mask]),
        MaskedScatter => (0, Vector, VOID, &[S, Pointers, Mask]),
        LifetimeStart | LifetimeEnd if count == 2 => (0, Any, VOID, &[Exactly(Type::I64), ScalarPointer]),
        LifetimeStart | LifetimeEnd => (0, Any, VOID, &[ScalarPointer]),
        Assume => (0, Any, VOID, &[Exactly(Type::BOOL)]),
        _ => return None,
    })
}

impl Operation<'_> {
    pub(super) fn intrinsic(&self, intrinsic: Intrinsic) -> Checked {
        const EXPECTED: &str = "as the intrinsic's signature has it";
        let (position, class, result, operands) = signature(intrinsic, self.operands.len()).ok_or(NOT_LLVM)?;
        require(operands.len() == self.operands.len(), Problem::OperandCount(self.operands.len()))?;
        let subject = self.ty(position);
        self.operand(position, EXPECTED, |ty| self.is_in(ty, class))?;
        for (operand, &needed) in operands.iter().enumerate() {
            let is_given = !matches!(needed, Is::Immediate(_)) || self.module.bits_of(self.operands[operand]).is_some();
            self.operand(operand, EXPECTED, |ty| is_given && self.is(ty, needed, subject))?;
        }
        self.result(EXPECTED, self.is(self.data.ty, result, subject))?;
        let bits = self.module.types.int_bits(self.data.ty).unwrap_or(0);
        match (intrinsic, self.operands) {
            (Intrinsic::Bswap, _) => self.result("an even number of bytes", bits.is_multiple_of(16)),
            (Intrinsic::SCmp | Intrinsic::UCmp, _) => self.result("at least two bits wide", bits >= 2),
            (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd, &[pointer]) if self.module.dialect == Dialect::Llvm => {
                require(self.is_alloca_or_poison(pointer), Problem::Operand { operand: 0, expected: "an alloca" })
            }
            _ => Ok(()),
        }
    }

    fn is_alloca_or_poison(&self, value: Value) -> bool {
        let is_alloca = value.inst().zip(self.function).is_some_and(|(inst, function)| function[inst].op == Op::Alloca);
        is_alloca || self.module.const_kind(value) == Some(ConstKind::Poison)
    }

    fn is_in(&self, ty: Type, class: Subject) -> bool {
        let is_vector = self.lanes(ty).is_some();
        match class {
            Subject::Int => self.is_int(ty),
            Subject::Float => self.is_float(ty),
            Subject::IntVector => is_vector && self.is_int(ty),
            Subject::FloatVector => is_vector && self.is_float(ty),
            Subject::Vector => is_vector,
            Subject::Any => true,
        }
    }

    fn is(&self, ty: Type, needed: Is, subject: Type) -> bool {
        match needed {
            Is::Subject => ty == subject,
            Is::Exactly(exact) | Is::Immediate(exact) => ty == exact,
            Is::Lane => ty == self.module.types.scalar(subject),
            Is::Mask => self.is_mask(ty, subject),
            Is::Ints => self.is_int(ty) && self.lanes(ty) == self.lanes(subject),
            Is::Pointers => self.is_pointer(ty) && self.lanes(ty) == self.lanes(subject),
            Is::PairWith(&other) => {
                matches!(self.module.types.members(ty), [a, b] if a.ty == subject && self.is(b.ty, other, subject))
            }
            Is::ScalarInt => self.is_int(ty) && self.lanes(ty).is_none(),
            Is::Count => self.is(ty, Is::ScalarInt, subject) || self.is(ty, Is::Ints, subject),
            Is::ScalarPointer => self.is_pointer(ty) && self.lanes(ty).is_none(),
        }
    }
}
