//! Which operation each opcode is. The tables are read in both directions.

use passproof_ir::{
    AtomicOp, CastOp, Flags, FloatOp, FloatPredicate, InstData, IntOp, IntPredicate, Intrinsic, Op, Ordering, Type,
    TypeKind, Types, Value,
};
use spirv::{Decoration, GlslStd450Op, Op as Opcode};

/// What tells apart the opcodes of one operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Plain,
    /// The first operand is a boolean.
    Logical,
    /// The first operand is a pointer.
    Pointer,
    Atomic,
    InBounds,
    Weak,
    WithValue,
}

macro_rules! core_table {
    ($($opcode:ident $op:ident $(($kind:path))? $(if $form:ident)?,)*) => {
        #[inline]
        fn operation(opcode: Opcode) -> Option<(Op, Form)> {
            Some(match opcode {
                $(Opcode::$opcode => (Op::$op $(($kind))?, core_table!(@form $($form)?)),)*
                _ => return None,
            })
        }

        #[inline]
        fn core_opcode(op: Op, form: Form) -> Option<Opcode> {
            Some(match (op, form) {
                $((Op::$op $(($kind))?, core_table!(@form $($form)?)) => Opcode::$opcode,)*
                _ => return None,
            })
        }
    };
    (@form) => { Form::Plain };
    (@form $form:ident) => { Form::$form };
}

core_table! {
    IAdd Int(IntOp::Add), ISub Int(IntOp::Sub), IMul Int(IntOp::Mul), UDiv Int(IntOp::UDiv), SDiv Int(IntOp::SDiv),
    UMod Int(IntOp::URem), SRem Int(IntOp::SRem), SMod Int(IntOp::SMod), SNegate Neg, Not Not,
    ShiftLeftLogical Int(IntOp::Shl), ShiftRightLogical Int(IntOp::LShr), ShiftRightArithmetic Int(IntOp::AShr),
    BitwiseAnd Int(IntOp::And), BitwiseOr Int(IntOp::Or), BitwiseXor Int(IntOp::Xor),
    LogicalAnd Int(IntOp::And) if Logical, LogicalOr Int(IntOp::Or) if Logical, LogicalNot Not if Logical,
    FAdd Float(FloatOp::Add), FSub Float(FloatOp::Sub), FMul Float(FloatOp::Mul), FDiv Float(FloatOp::Div),
    FRem Float(FloatOp::Rem), FMod Float(FloatOp::Mod), FNegate FNeg,

    IEqual ICmp(IntPredicate::Eq), INotEqual ICmp(IntPredicate::Ne),
    LogicalEqual ICmp(IntPredicate::Eq) if Logical, LogicalNotEqual ICmp(IntPredicate::Ne) if Logical,
    PtrEqual ICmp(IntPredicate::Eq) if Pointer, PtrNotEqual ICmp(IntPredicate::Ne) if Pointer,
    UGreaterThan ICmp(IntPredicate::Ugt), UGreaterThanEqual ICmp(IntPredicate::Uge),
    ULessThan ICmp(IntPredicate::Ult), ULessThanEqual ICmp(IntPredicate::Ule),
    SGreaterThan ICmp(IntPredicate::Sgt), SGreaterThanEqual ICmp(IntPredicate::Sge),
    SLessThan ICmp(IntPredicate::Slt), SLessThanEqual ICmp(IntPredicate::Sle),
    FOrdEqual FCmp(FloatPredicate::Oeq), FOrdNotEqual FCmp(FloatPredicate::One),
    FOrdGreaterThan FCmp(FloatPredicate::Ogt), FOrdGreaterThanEqual FCmp(FloatPredicate::Oge),
    FOrdLessThan FCmp(FloatPredicate::Olt), FOrdLessThanEqual FCmp(FloatPredicate::Ole),
    FUnordEqual FCmp(FloatPredicate::Ueq), FUnordNotEqual FCmp(FloatPredicate::Une),
    FUnordGreaterThan FCmp(FloatPredicate::Ugt), FUnordGreaterThanEqual FCmp(FloatPredicate::Uge),
    FUnordLessThan FCmp(FloatPredicate::Ult), FUnordLessThanEqual FCmp(FloatPredicate::Ule),
    Ordered FCmp(FloatPredicate::Ord), Unordered FCmp(FloatPredicate::Uno),

    ConvertFToU Cast(CastOp::FpToUi), ConvertFToS Cast(CastOp::FpToSi),
    ConvertUToF Cast(CastOp::UiToFp), ConvertSToF Cast(CastOp::SiToFp),
    UConvert Cast(CastOp::UConvert), SConvert Cast(CastOp::SConvert), FConvert Cast(CastOp::FConvert),
    ConvertPtrToU Cast(CastOp::PtrToInt), ConvertUToPtr Cast(CastOp::IntToPtr), Bitcast Cast(CastOp::Bitcast),

    Select Select, CopyObject Copy, CopyLogical CopyLogical, Phi Phi,
    CompositeConstruct Construct, CompositeExtract Extract, CompositeInsert Insert,
    VectorExtractDynamic ExtractLane, VectorInsertDynamic InsertLane, VectorShuffle Shuffle,

    Variable Variable, Load Load, Store Store, CopyMemory CopyMemory, ArrayLength ArrayLength,
    AccessChain AccessChain, InBoundsAccessChain AccessChain if InBounds,
    PtrAccessChain PtrAccessChain, InBoundsPtrAccessChain PtrAccessChain if InBounds,
    AtomicLoad Load if Atomic, AtomicStore Store if Atomic, AtomicExchange Atomic(AtomicOp::Exchange),
    AtomicCompareExchange CompareExchange, AtomicCompareExchangeWeak CompareExchange if Weak,
    AtomicIIncrement Atomic(AtomicOp::Increment), AtomicIDecrement Atomic(AtomicOp::Decrement),
    AtomicIAdd Atomic(AtomicOp::Add), AtomicISub Atomic(AtomicOp::Sub),
    AtomicSMin Atomic(AtomicOp::SMin), AtomicUMin Atomic(AtomicOp::UMin),
    AtomicSMax Atomic(AtomicOp::SMax), AtomicUMax Atomic(AtomicOp::UMax),
    AtomicAnd Atomic(AtomicOp::And), AtomicOr Atomic(AtomicOp::Or), AtomicXor Atomic(AtomicOp::Xor),
    AtomicFAddEXT Atomic(AtomicOp::FAdd), AtomicFMinEXT Atomic(AtomicOp::FMin), AtomicFMaxEXT Atomic(AtomicOp::FMax),
    MemoryBarrier Fence, ControlBarrier Barrier,

    FunctionCall Call, DemoteToHelperInvocation Demote, SelectionMerge SelectionMerge, LoopMerge LoopMerge,
    Branch Jump, BranchConditional Branch, Switch Switch, Return Return, ReturnValue Return if WithValue,
    Unreachable Unreachable, Kill Kill, TerminateInvocation Terminate,

    BitCount Intrinsic(Intrinsic::Ctpop), BitReverse Intrinsic(Intrinsic::BitReverse),
    All Intrinsic(Intrinsic::ReduceAnd), Any Intrinsic(Intrinsic::ReduceOr),
    IsNan Intrinsic(Intrinsic::IsNan), IsInf Intrinsic(Intrinsic::IsInf),
    QuantizeToF16 Intrinsic(Intrinsic::QuantizeToF16), BitFieldInsert Intrinsic(Intrinsic::BitFieldInsert),
    BitFieldSExtract Intrinsic(Intrinsic::BitFieldSExtract), BitFieldUExtract Intrinsic(Intrinsic::BitFieldUExtract),
    IAddCarry Intrinsic(Intrinsic::AddCarry), ISubBorrow Intrinsic(Intrinsic::SubBorrow),
    UMulExtended Intrinsic(Intrinsic::UMulExtended), SMulExtended Intrinsic(Intrinsic::SMulExtended),
    Dot Intrinsic(Intrinsic::Dot), OuterProduct Intrinsic(Intrinsic::OuterProduct),
    Transpose Intrinsic(Intrinsic::Transpose), VectorTimesScalar Intrinsic(Intrinsic::VectorTimesScalar),
    MatrixTimesScalar Intrinsic(Intrinsic::MatrixTimesScalar), VectorTimesMatrix Intrinsic(Intrinsic::VectorTimesMatrix),
    MatrixTimesVector Intrinsic(Intrinsic::MatrixTimesVector), MatrixTimesMatrix Intrinsic(Intrinsic::MatrixTimesMatrix),
}

macro_rules! glsl_table {
    ($($same:ident)*; $($glsl:ident $intrinsic:ident,)*) => {
        pub(super) fn glsl_intrinsic(number: u32) -> Option<Intrinsic> {
            Some(match GlslStd450Op::from_u32(number)? {
                $(GlslStd450Op::$same => Intrinsic::$same,)*
                $(GlslStd450Op::$glsl => Intrinsic::$intrinsic,)*
                _ => return None,
            })
        }

        pub(super) fn glsl_number(intrinsic: Intrinsic) -> Option<u32> {
            Some(match intrinsic {
                $(Intrinsic::$same => GlslStd450Op::$same,)*
                $(Intrinsic::$intrinsic => GlslStd450Op::$glsl,)*
                _ => return None,
            } as u32)
        }
    };
}

glsl_table! {
    RoundEven Trunc FAbs FSign SSign Floor Ceil Fract Radians Degrees Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh
    Acosh Atanh Atan2 Pow Exp Log Exp2 Log2 Sqrt InverseSqrt Determinant MatrixInverse FMin UMin SMin FMax UMax SMax
    FClamp UClamp SClamp NClamp Step SmoothStep Fma Ldexp PackSnorm4x8 PackUnorm4x8 PackSnorm2x16 PackUnorm2x16
    PackHalf2x16 PackDouble2x32 UnpackSnorm2x16 UnpackUnorm2x16 UnpackHalf2x16 UnpackSnorm4x8 UnpackUnorm4x8
    UnpackDouble2x32 Length Distance Cross Normalize FaceForward Reflect Refract FindILsb FindSMsb FindUMsb;
    Round RoundAny, SAbs Abs, Modf ModfPointer, ModfStruct Modf, Frexp FrexpPointer, FrexpStruct Frexp, FMix Mix,
    NMin MinNum, NMax MaxNum,
}

/// The decorations that are flags when they stand on an instruction.
pub(super) const FLAG_DECORATIONS: [(Decoration, Flags); 4] = [
    (Decoration::RelaxedPrecision, Flags::RELAXED_PRECISION),
    (Decoration::NoContraction, Flags::PRECISE),
    (Decoration::NoSignedWrap, Flags::NSW),
    (Decoration::NoUnsignedWrap, Flags::NUW),
];

/// The instruction that `opcode` is, if the IR has an operation for it.
#[inline]
pub(super) fn decode(opcode: Opcode, ty: Type) -> Option<InstData> {
    let (op, form) = operation(opcode)?;
    let mut data = InstData::new(op, ty);
    data.flags.set(Flags::INBOUNDS, form == Form::InBounds);
    data.flags.set(Flags::WEAK, form == Form::Weak);
    if form == Form::Atomic || matches!(op, Op::Atomic(_) | Op::CompareExchange | Op::Fence) {
        data.ordering = Some(Ordering::Monotonic);
        data.failure_ordering = data.ordering.filter(|_| op == Op::CompareExchange);
    }
    Some(data)
}

/// The core opcode for an instruction whose first operand has type `first`.
#[inline]
pub(super) fn encode(types: &Types, data: &InstData, first: impl FnOnce() -> Option<Type>) -> Option<Opcode> {
    let form = match data.op {
        Op::Int(IntOp::And | IntOp::Or) | Op::Not | Op::ICmp(IntPredicate::Eq | IntPredicate::Ne) => {
            match types.kind(types.scalar(first()?)) {
                TypeKind::Int { bits: 1, .. } => Form::Logical,
                TypeKind::Pointer { .. } => Form::Pointer,
                _ => Form::Plain,
            }
        }
        Op::Load | Op::Store if data.ordering.is_some() => Form::Atomic,
        Op::AccessChain | Op::PtrAccessChain if data.flags.contains(Flags::INBOUNDS) => Form::InBounds,
        Op::CompareExchange if data.flags.contains(Flags::WEAK) => Form::Weak,
        Op::Return if first().is_some() => Form::WithValue,
        _ => Form::Plain,
    };
    core_opcode(data.op, form)
}

pub(crate) fn name(op: Op, on_booleans: bool) -> Option<String> {
    let core = match op {
        Op::Foreign(number) => Opcode::from_u32(number.into()),
        _ if on_booleans => core_opcode(op, Form::Logical).or(core_opcode(op, Form::Plain)),
        _ => core_opcode(op, Form::Plain),
    };
    match (core, op) {
        (Some(opcode), _) => Some(format!("Op{opcode:?}")),
        (None, Op::Intrinsic(intrinsic)) => Some(format!("{:?}", GlslStd450Op::from_u32(glsl_number(intrinsic)?)?)),
        (None, _) => None,
    }
}

/// For each operand in the IR's order, its place in SPIR-V's; empty if the orders agree.
#[inline]
fn places(data: &InstData) -> &'static [usize] {
    match data.op {
        Op::Insert => &[1, 0],
        Op::Atomic(AtomicOp::Increment | AtomicOp::Decrement) => &[],
        Op::Atomic(_) => &[0, 3, 1, 2],
        Op::Store if data.ordering.is_some() => &[0, 3, 1, 2],
        Op::CompareExchange => &[0, 5, 4, 1, 2, 3],
        _ => &[],
    }
}

#[inline]
pub(super) fn is_reordered(data: &InstData) -> bool {
    !places(data).is_empty()
}

#[inline]
pub(super) fn to_ir_order(data: &InstData, operands: &mut [Value]) {
    permute(places(data), operands, |ir, spirv| (ir, spirv));
}

#[inline]
pub(super) fn to_spirv_order(data: &InstData, operands: &mut [Value]) {
    permute(places(data), operands, |ir, spirv| (spirv, ir));
}

#[inline]
fn permute(places: &[usize], operands: &mut [Value], to_and_from: impl Fn(usize, usize) -> (usize, usize)) {
    let Some(moved) = operands.get_mut(..places.len()).filter(|moved| !moved.is_empty()) else { return };
    let old = smallvec::SmallVec::<[Value; 6]>::from_slice(moved);
    for (to, from) in places.iter().enumerate().map(|(ir, &spirv)| to_and_from(ir, spirv)) {
        moved[to] = old[from];
    }
}

/// Whether a foreign instruction ends its block.
pub(super) fn is_foreign_terminator(opcode: u16) -> bool {
    [Opcode::IgnoreIntersectionKHR, Opcode::TerminateRayKHR, Opcode::EmitMeshTasksEXT]
        .iter()
        .any(|&terminator| terminator as u16 == opcode)
}

/// Whether a foreign constant of this opcode is spelt with `OpSpecConstantOp`, rather than being an instruction itself.
pub(super) fn is_foreign_specialisation(opcode: u16) -> bool {
    use Opcode::*;
    matches!(
        Opcode::from_u32(opcode.into()),
        Some(
            GenericCastToPtr
                | PtrCastToGeneric
                | CooperativeMatrixLengthKHR
                | CooperativeMatrixLengthNV
                | UntypedAccessChainKHR
                | UntypedInBoundsAccessChainKHR
                | UntypedPtrAccessChainKHR
                | UntypedInBoundsPtrAccessChainKHR
        )
    )
}

/// What a foreign instruction may do, from its name without `Op`. Whatever is not known to be pure has effects.
pub(super) fn foreign_flags(name: &str, has_result: bool, takes_pointer: bool) -> Flags {
    let begins = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let is_convergent = begins(&["DPd", "Fwidth", "Group", "Subgroup", "Cooperative", "ImageQueryLod"])
        || begins(&["Swizzle", "WriteInvocation", "Mbcnt"])
        || name.ends_with("ImplicitLod");
    let reads_state = begins(&["ImageRead", "ImageSparseRead", "SubgroupImage"]) || name.contains("Pipe");
    let computes = is_convergent
        || begins(&["Image", "SampledImage", "SDot", "UDot", "SUDot", "SatConvert", "Fma", "Expect"])
        || begins(&["IsFinite", "IsNormal", "SignBitSet", "LessOrGreater", "CompositeConstruct", "CubeFace"])
        || begins(&["FMin", "UMin", "SMin", "FMax", "UMax", "SMax", "FMid", "UMid", "SMid"]);
    // These take a pointer, and neither write through it nor read what can change.
    let only_addresses = begins(&["InterpolateAt", "ImageTexelPointer"]);
    let is_pure = only_addresses || has_result && computes && !reads_state && !takes_pointer;
    let mut flags = Flags::empty();
    flags.set(Flags::CONVERGENT, is_convergent);
    flags.set(Flags::EFFECTFUL, !is_pure);
    flags
}
