//! Library operations: LLVM's target-independent intrinsics, GLSL.std.450, and SPIR-V's own composite arithmetic.

use crate::op::named_enum;

named_enum! {
    /// Operands are those of the source instruction or call, in its order. The names of LLVM's intrinsics are theirs
    /// without `llvm.` and the type suffixes; where both languages mean the same, they share a variant.
    Intrinsic {
        // LLVM's, some shared. SPIR-V's `SAbs` is `Abs` without its second operand.
        Abs "abs", SMin "smin", SMax "smax", UMin "umin", UMax "umax", SCmp "scmp", UCmp "ucmp",
        Ctpop "ctpop", Ctlz "ctlz", Cttz "cttz", Bswap "bswap", BitReverse "bitreverse", Fshl "fshl", Fshr "fshr",
        SAddSat "sadd.sat", UAddSat "uadd.sat", SSubSat "ssub.sat", USubSat "usub.sat",
        SShlSat "sshl.sat", UShlSat "ushl.sat",
        SAddOverflow "sadd.with.overflow", UAddOverflow "uadd.with.overflow",
        SSubOverflow "ssub.with.overflow", USubOverflow "usub.with.overflow",
        SMulOverflow "smul.with.overflow", UMulOverflow "umul.with.overflow",

        FAbs "fabs", CopySign "copysign", Sqrt "sqrt", Fma "fma", FMulAdd "fmuladd",
        Floor "floor", Ceil "ceil", Trunc "trunc", Round "round", RoundEven "roundeven", Rint "rint",
        NearbyInt "nearbyint", Canonicalize "canonicalize", IsFpClass "is.fpclass",
        /// Also GLSL's `NMin`.
        MinNum "minnum",
        MaxNum "maxnum", Minimum "minimum", Maximum "maximum", MinimumNum "minimumnum", MaximumNum "maximumnum",
        FpToSiSat "fptosi.sat", FpToUiSat "fptoui.sat", Ldexp "ldexp",
        /// Gives a struct; also GLSL's `FrexpStruct`.
        Frexp "frexp",
        /// Gives a struct; also GLSL's `ModfStruct`.
        Modf "modf",
        Sin "sin", Cos "cos", Tan "tan", Asin "asin", Acos "acos", Atan "atan", Atan2 "atan2",
        Sinh "sinh", Cosh "cosh", Tanh "tanh", Exp "exp", Exp2 "exp2", Exp10 "exp10",
        Log "log", Log2 "log2", Log10 "log10", Pow "pow", Powi "powi",

        ReduceAdd "vector.reduce.add", ReduceMul "vector.reduce.mul",
        /// Also `OpAll`.
        ReduceAnd "vector.reduce.and",
        /// Also `OpAny`.
        ReduceOr "vector.reduce.or",
        ReduceXor "vector.reduce.xor", ReduceSMin "vector.reduce.smin", ReduceSMax "vector.reduce.smax",
        ReduceUMin "vector.reduce.umin", ReduceUMax "vector.reduce.umax",
        ReduceFAdd "vector.reduce.fadd", ReduceFMul "vector.reduce.fmul",
        ReduceFMin "vector.reduce.fmin", ReduceFMax "vector.reduce.fmax",
        ReduceFMinimum "vector.reduce.fminimum", ReduceFMaximum "vector.reduce.fmaximum",
        Reverse "vector.reverse",

        MemCpy "memcpy", MemMove "memmove", MemSet "memset",
        MaskedLoad "masked.load", MaskedStore "masked.store", MaskedGather "masked.gather", MaskedScatter "masked.scatter",
        /// The pointer is the last operand; older LLVM puts a size before it.
        LifetimeStart "lifetime.start",
        LifetimeEnd "lifetime.end", Assume "assume", Expect "expect",

        // SPIR-V's core instructions.
        IsNan "spirv.isnan", IsInf "spirv.isinf", QuantizeToF16 "spirv.quantize",
        BitFieldInsert "spirv.bitfield.insert", BitFieldSExtract "spirv.bitfield.sextract",
        BitFieldUExtract "spirv.bitfield.uextract",
        AddCarry "spirv.add.carry", SubBorrow "spirv.sub.borrow",
        UMulExtended "spirv.umul.extended", SMulExtended "spirv.smul.extended",
        Dot "spirv.dot", OuterProduct "spirv.outer.product", Transpose "spirv.transpose",
        VectorTimesScalar "spirv.vector.times.scalar", MatrixTimesScalar "spirv.matrix.times.scalar",
        VectorTimesMatrix "spirv.vector.times.matrix", MatrixTimesVector "spirv.matrix.times.vector",
        MatrixTimesMatrix "spirv.matrix.times.matrix",

        // The rest of GLSL.std.450, but for its interpolation functions, which are foreign.
        /// Rounds a half either way.
        RoundAny "glsl.round",
        FSign "glsl.fsign", SSign "glsl.ssign", Fract "glsl.fract", Radians "glsl.radians", Degrees "glsl.degrees",
        Asinh "glsl.asinh", Acosh "glsl.acosh", Atanh "glsl.atanh", InverseSqrt "glsl.inversesqrt",
        Determinant "glsl.determinant", MatrixInverse "glsl.inverse",
        /// The forms that store their second result through a pointer.
        ModfPointer "glsl.modf",
        FrexpPointer "glsl.frexp",
        FMin "glsl.fmin", FMax "glsl.fmax", FClamp "glsl.fclamp", NClamp "glsl.nclamp",
        UClamp "glsl.uclamp", SClamp "glsl.sclamp", Mix "glsl.mix", Step "glsl.step", SmoothStep "glsl.smoothstep",
        PackSnorm4x8 "glsl.pack.snorm4x8", PackUnorm4x8 "glsl.pack.unorm4x8",
        PackSnorm2x16 "glsl.pack.snorm2x16", PackUnorm2x16 "glsl.pack.unorm2x16",
        PackHalf2x16 "glsl.pack.half2x16", PackDouble2x32 "glsl.pack.double2x32",
        UnpackSnorm4x8 "glsl.unpack.snorm4x8", UnpackUnorm4x8 "glsl.unpack.unorm4x8",
        UnpackSnorm2x16 "glsl.unpack.snorm2x16", UnpackUnorm2x16 "glsl.unpack.unorm2x16",
        UnpackHalf2x16 "glsl.unpack.half2x16", UnpackDouble2x32 "glsl.unpack.double2x32",
        Length "glsl.length", Distance "glsl.distance", Cross "glsl.cross", Normalize "glsl.normalize",
        FaceForward "glsl.faceforward", Reflect "glsl.reflect", Refract "glsl.refract",
        FindILsb "glsl.findilsb", FindSMsb "glsl.findsmsb", FindUMsb "glsl.findumsb",
    }
}

impl Intrinsic {
    /// Whether it does anything but compute its result from its operands.
    pub fn touches_memory(self) -> bool {
        use Intrinsic::*;
        matches!(self, MemCpy | MemMove | MemSet | MaskedLoad | MaskedStore | MaskedGather | MaskedScatter)
            || matches!(self, LifetimeStart | LifetimeEnd | Assume | ModfPointer | FrexpPointer)
    }
}
