//! The names under which instructions are counted.

use passproof_ir::{AtomicOp, CastOp, FloatOp, IntOp, Intrinsic, Op};

/// The operations that have no kinds of their own, or whose kinds are counted together.
const PLAIN: &[(Op, &str)] = &[
    (Op::Neg, "neg"),
    (Op::Not, "not"),
    (Op::FNeg, "fneg"),
    (Op::Select, "select"),
    (Op::Freeze, "freeze"),
    (Op::Copy, "copy"),
    (Op::CopyLogical, "copy-logical"),
    (Op::Phi, "phi"),
    (Op::Construct, "construct"),
    (Op::Extract, "extractvalue"),
    (Op::Insert, "insertvalue"),
    (Op::ExtractLane, "extractelement"),
    (Op::InsertLane, "insertelement"),
    (Op::Shuffle, "shufflevector"),
    (Op::Alloca, "alloca"),
    (Op::Variable, "variable"),
    (Op::Load, "load"),
    (Op::Store, "store"),
    (Op::Gep, "getelementptr"),
    (Op::AccessChain, "access-chain"),
    (Op::PtrAccessChain, "ptr-access-chain"),
    (Op::CopyMemory, "copy-memory"),
    (Op::ArrayLength, "array-length"),
    (Op::CompareExchange, "cmpxchg"),
    (Op::Fence, "fence"),
    (Op::Barrier, "barrier"),
    (Op::Call, "call"),
    (Op::Demote, "demote"),
    (Op::SelectionMerge, "selection-merge"),
    (Op::LoopMerge, "loop-merge"),
    (Op::Jump, "jump"),
    (Op::Branch, "branch"),
    (Op::Switch, "switch"),
    (Op::Return, "return"),
    (Op::Unreachable, "unreachable"),
    (Op::Kill, "kill"),
    (Op::Terminate, "terminate"),
];

pub fn name(op: Op) -> String {
    match op {
        Op::Int(op) => op.name().to_owned(),
        Op::Float(op) => op.name().to_owned(),
        Op::Cast(op) => op.name().to_owned(),
        Op::ICmp(_) => "icmp".to_owned(),
        Op::FCmp(_) => "fcmp".to_owned(),
        Op::Intrinsic(intrinsic) => format!("{}()", intrinsic.name()),
        Op::Atomic(op) => format!("atomic-{}", op.name()),
        _ => PLAIN.iter().find(|row| row.0 == op).map_or("other", |row| row.1).to_owned(),
    }
}

/// The name of every operation that we model, in either format.
pub fn names() -> impl Iterator<Item = String> {
    fn kinds<Kind: Copy>(all: &'static [Kind], op: fn(Kind) -> Op) -> impl Iterator<Item = Op> {
        all.iter().copied().map(op)
    }
    let arithmetic =
        kinds(IntOp::ALL, Op::Int).chain(kinds(FloatOp::ALL, Op::Float)).chain(kinds(CastOp::ALL, Op::Cast));
    let library = kinds(Intrinsic::ALL, Op::Intrinsic).chain(kinds(AtomicOp::ALL, Op::Atomic));
    let plain = PLAIN.iter().map(|row| row.0);
    arithmetic.chain(plain).chain(library).map(name).chain(["icmp", "fcmp"].map(str::to_owned))
}
