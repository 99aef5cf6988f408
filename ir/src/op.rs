//! Operations, their operands and their flags.

use crate::Intrinsic;

/// What an instruction does. Operands are listed in order; `…` stands for operands that only SPIR-V has (memory access
/// masks, scopes, semantics, weights, controls), which follow the others and are kept as they were read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `a, b`. On booleans, `And` and `Or` are SPIR-V's logical operations.
    Int(IntOp),
    /// `a, b`
    Float(FloatOp),
    /// `a`: integer negation.
    Neg,
    /// `a`: every bit flipped.
    Not,
    /// `a`
    FNeg,
    /// `a, b`: integers, booleans or pointers.
    ICmp(IntPredicate),
    /// `a, b`
    FCmp(FloatPredicate),
    /// `a`
    Cast(CastOp),
    /// `condition, if_true, if_false`
    Select,
    /// `a`
    Freeze,
    /// `a`: `OpCopyObject`.
    Copy,
    /// `a`: the same leaves in a look-alike type.
    CopyLogical,
    /// `(value, block)*`
    Phi,
    /// The operands are listed with each intrinsic.
    Intrinsic(Intrinsic),

    /// `part*`. The parts of a vector may be shorter vectors.
    Construct,
    /// `composite, literal+`: `extractvalue` or `OpCompositeExtract`.
    Extract,
    /// `composite, part, literal+`
    Insert,
    /// `vector, index`
    ExtractLane,
    /// `vector, lane, index`
    InsertLane,
    /// `a, b, literal*`, one literal for each lane of the result; see [`Value::NO_LANE`](crate::Value::NO_LANE).
    Shuffle,

    /// `count?`: LLVM's stack memory for `count` values of the instruction's `element` type.
    Alloca,
    /// `initializer?`: SPIR-V's function memory for one value of the instruction's `element` type.
    Variable,
    /// `pointer, …`
    Load,
    /// `pointer, value, …`
    Store,
    /// `pointer, index*`. The first index steps over whole values of the instruction's `element` type.
    Gep,
    /// `pointer, index*`. Every index selects a part of the pointee, and must be in range.
    AccessChain,
    /// `pointer, step, index*`: an access chain from a neighbour of the pointee.
    PtrAccessChain,
    /// `target, source, …`: one value of the pointee type.
    CopyMemory,
    /// `pointer, literal`: the length of the runtime array that is that member of the pointee.
    ArrayLength,
    /// `pointer, value, …`, without `value` for `Increment` and `Decrement`. Gives the old contents.
    Atomic(AtomicOp),
    /// `pointer, expected, replacement, …`. Gives the old contents, in LLVM paired with whether they were as expected.
    CompareExchange,
    /// `…`: `fence` or `OpMemoryBarrier`.
    Fence,
    /// `…`: `OpControlBarrier`. LLVM's barriers are calls.
    Barrier,

    /// `callee, argument*`, and then the operands of any bundles: use [`Module::arguments`](crate::Module::arguments)
    /// to leave those out. The instruction's `element` is the function type that the call states.
    Call,
    /// A SPIR-V instruction of this opcode that has no operation here, with its operands as they were read. Its flags
    /// say what it may do.
    Foreign(u16),
    /// Debug information in the stream of instructions. It does nothing, its operands are not uses, and what they are is
    /// up to its format. It may stand anywhere, also among phis.
    Debug,
    /// The invocation goes on as a helper, whose outputs are dropped.
    Demote,
    /// `merge block, …`
    SelectionMerge,
    /// `merge block, continue block, …`
    LoopMerge,

    /// `block`
    Jump,
    /// `condition, if_true, if_false, …`
    Branch,
    /// `selector, default, (constant, block)*`
    Switch,
    /// `value?`
    Return,
    Unreachable,
    /// The invocation ends, and its outputs are dropped.
    Kill,
    /// `OpTerminateInvocation`, the newer spelling of `Kill`.
    Terminate,
}

impl Op {
    /// Whether it ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Jump | Op::Branch | Op::Switch | Op::Return | Op::Unreachable | Op::Kill | Op::Terminate)
    }
}

/// Declares an enum whose variants can be listed and have a name.
macro_rules! named_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            /// Every variant, in order.
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            /// LLVM's word for it, or one in that style where LLVM has none.
            pub fn name(self) -> &'static str {
                match self {
                    $($name::$variant => $text,)*
                }
            }

            /// The variant that has this name.
            pub fn from_name(name: &str) -> Option<$name> {
                match name {
                    $($text => Some($name::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use named_enum;

named_enum! {
    /// An operation on two integers.
    IntOp {
        Add "add", Sub "sub", Mul "mul", UDiv "udiv", SDiv "sdiv", URem "urem", SRem "srem",
        /// SPIR-V's remainder with the sign of the divisor.
        SMod "smod",
        /// In SPIR-V the amount of a shift may have another width than the value.
        Shl "shl",
        LShr "lshr", AShr "ashr", And "and", Or "or", Xor "xor",
    }
}

named_enum! {
    /// An operation on two floats.
    FloatOp {
        Add "fadd", Sub "fsub", Mul "fmul", Div "fdiv", Rem "frem",
        /// SPIR-V's remainder with the sign of the divisor.
        Mod "fmod",
    }
}

named_enum! {
    /// A comparison of integers. `U` reads them as unsigned and `S` as signed.
    IntPredicate {
        Eq "eq", Ne "ne", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Sgt "sgt", Sge "sge", Slt "slt", Sle "sle",
    }
}

named_enum! {
    /// As a number, its bits say when it holds: 1 equal, 2 greater, 4 less, 8 unordered.
    FloatPredicate {
        False "false", Oeq "oeq", Ogt "ogt", Oge "oge", Olt "olt", Ole "ole", One "one", Ord "ord",
        Uno "uno", Ueq "ueq", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Une "une", True "true",
    }
}

named_enum! {
    /// A conversion of a value to another type.
    CastOp {
        Trunc "trunc", ZExt "zext", SExt "sext", FpTrunc "fptrunc", FpExt "fpext",
        FpToUi "fptoui", FpToSi "fptosi", UiToFp "uitofp", SiToFp "sitofp",
        PtrToInt "ptrtoint", IntToPtr "inttoptr", Bitcast "bitcast", AddrSpace "addrspacecast",
        /// SPIR-V's conversions, which narrow or widen as the types require.
        UConvert "uconvert",
        SConvert "sconvert", FConvert "fconvert",
    }
}

named_enum! {
    /// How an atomic instruction combines the old contents with its value.
    AtomicOp {
        Exchange "xchg", Add "add", Sub "sub", And "and", Nand "nand", Or "or", Xor "xor",
        SMax "max", SMin "min", UMax "umax", UMin "umin",
        FAdd "fadd", FSub "fsub", FMax "fmax", FMin "fmin", FMaximum "fmaximum", FMinimum "fminimum",
        IncrementWrap "uinc_wrap", DecrementWrap "udec_wrap", SubIfFits "usub_cond", SubSaturate "usub_sat",
        /// SPIR-V's steps by one.
        Increment "increment",
        Decrement "decrement",
    }
}

named_enum! {
    /// SPIR-V states orderings in operands; its atomic instructions have `Monotonic` here.
    Ordering {
        Unordered "unordered", Monotonic "monotonic", Acquire "acquire", Release "release", AcqRel "acq_rel",
        SeqCst "seq_cst",
    }
}

bitflags::bitflags! {
    /// The yes-or-no details of an instruction. Those without a comment are LLVM's flags of the same name.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        /// Also SPIR-V's `NoSignedWrap`, and `nusw` on a GEP.
        const NSW = 1;
        /// Also SPIR-V's `NoUnsignedWrap`.
        const NUW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        /// On a GEP it implies `NSW`, which is not set beside it. On an access chain it only selects the opcode.
        const INBOUNDS = 1 << 6;
        /// In SPIR-V, a mirror of the bit in the memory access operand.
        const VOLATILE = 1 << 7;
        /// A compare-exchange that may fail for no reason.
        const WEAK = 1 << 8;

        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
        const REASSOC = 1 << 15;
        const FAST = 0x7f << 9;
        /// `NoContraction`, or `!dx.precise` on a call.
        const PRECISE = 1 << 16;
        /// `RelaxedPrecision` on the result of an instruction.
        const RELAXED_PRECISION = 1 << 17;

        /// A foreign instruction that may read or write state outside its operands.
        const EFFECTFUL = 1 << 18;
        /// A foreign instruction whose result depends on which other invocations run it.
        const CONVERGENT = 1 << 19;
        /// A foreign instruction about which nothing is known, not even which of its operands are ids.
        const UNKNOWN = 1 << 20;
    }
}
