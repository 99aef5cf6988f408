//! The keywords that the reader and the writer share.

use passproof_ir::{Access, CastOp, Flags, IntOp, Op};

/// The attachment that stands for [`Flags::PRECISE`] on a call.
pub(super) const PRECISE: &str = "dx.precise";

/// In the order that LLVM writes them. A word that covers several flags comes before theirs.
pub(super) fn flag_words(op: Op) -> &'static [(&'static str, Flags)] {
    match op {
        Op::Int(IntOp::Add | IntOp::Sub | IntOp::Mul | IntOp::Shl) | Op::Cast(CastOp::Trunc) => {
            &[("nuw", Flags::NUW), ("nsw", Flags::NSW)]
        }
        Op::Int(IntOp::UDiv | IntOp::SDiv | IntOp::LShr | IntOp::AShr) => &[("exact", Flags::EXACT)],
        Op::Int(IntOp::Or) => &[("disjoint", Flags::DISJOINT)],
        Op::Cast(CastOp::ZExt | CastOp::UiToFp) => &[("nneg", Flags::NNEG)],
        Op::ICmp(_) => &[("samesign", Flags::SAMESIGN)],
        Op::Gep => &[("inbounds", Flags::INBOUNDS), ("nusw", Flags::NSW), ("nuw", Flags::NUW)],
        Op::Load | Op::Store | Op::Atomic(_) => &[("volatile", Flags::VOLATILE)],
        Op::CompareExchange => &[("weak", Flags::WEAK), ("volatile", Flags::VOLATILE)],
        Op::Float(_) | Op::FNeg | Op::FCmp(_) | Op::Cast(CastOp::FpTrunc | CastOp::FpExt) => FAST_MATH,
        Op::Select | Op::Phi | Op::Call | Op::Intrinsic(_) => FAST_MATH,
        _ => &[],
    }
}

const FAST_MATH: &[(&str, Flags)] = &[
    ("fast", Flags::FAST),
    ("reassoc", Flags::REASSOC),
    ("nnan", Flags::NNAN),
    ("ninf", Flags::NINF),
    ("nsz", Flags::NSZ),
    ("arcp", Flags::ARCP),
    ("contract", Flags::CONTRACT),
    ("afn", Flags::AFN),
];

/// The arguments of `nofpclass`, groups first.
pub(super) const FLOAT_CLASSES: [(&str, u16); 16] = [
    ("all", 0x3ff),
    ("nan", 0x3),
    ("inf", 0x204),
    ("norm", 0x108),
    ("sub", 0x90),
    ("zero", 0x60),
    ("snan", 0x1),
    ("qnan", 0x2),
    ("ninf", 0x4),
    ("nnorm", 0x8),
    ("nsub", 0x10),
    ("nzero", 0x20),
    ("pzero", 0x40),
    ("psub", 0x80),
    ("pnorm", 0x100),
    ("pinf", 0x200),
];

/// The words of `memory(…)`, in the order of their bits.
pub(super) const ACCESSES: [(&str, Access); 4] =
    [("none", Access::empty()), ("read", Access::READ), ("write", Access::WRITE), ("readwrite", Access::all())];

/// The value that `table` gives `word`.
pub(super) fn lookup<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|entry| entry.0 == word).map(|entry| entry.1)
}

/// The keyword that begins an instruction or constant expression.
pub(super) fn opcode(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::Int(op) => op.name(),
        Op::Float(op) => op.name(),
        Op::Cast(op) => op.name(),
        Op::FNeg => "fneg",
        Op::ICmp(_) => "icmp",
        Op::FCmp(_) => "fcmp",
        Op::Select => "select",
        Op::Freeze => "freeze",
        Op::Phi => "phi",
        Op::Extract => "extractvalue",
        Op::Insert => "insertvalue",
        Op::ExtractLane => "extractelement",
        Op::InsertLane => "insertelement",
        Op::Shuffle => "shufflevector",
        Op::Alloca => "alloca",
        Op::Load => "load",
        Op::Store => "store",
        Op::Gep => "getelementptr",
        Op::Atomic(_) => "atomicrmw",
        Op::CompareExchange => "cmpxchg",
        Op::Fence => "fence",
        Op::Call | Op::Intrinsic(_) => "call",
        Op::Jump | Op::Branch => "br",
        Op::Switch => "switch",
        Op::Return => "ret",
        Op::Unreachable => "unreachable",
        _ => return None,
    })
}
