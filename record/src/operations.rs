//! The names under which instructions are counted.

use passproof_formats::{Format, spirv_name};
use passproof_ir::{AtomicOp, CastOp, FloatOp, FloatPredicate, IntOp, IntPredicate, Intrinsic, Op};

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

/// The name of an operation in the words of `format`, where that has one.
pub fn name(format: Format, op: Op) -> String {
    let own = if format == Format::Spirv { spirv_name(op, false) } else { None };
    own.unwrap_or_else(|| llvm_name(op))
}

/// LLVM's word for an operation, or one in that style.
pub fn llvm_name(op: Op) -> String {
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

/// The name of every operation that we model in `format`, some of them twice.
pub fn names(format: Format) -> Vec<String> {
    fn kinds<Kind: Copy>(all: &'static [Kind], op: fn(Kind) -> Op) -> impl Iterator<Item = Op> {
        all.iter().copied().map(op)
    }
    let arithmetic =
        kinds(IntOp::ALL, Op::Int).chain(kinds(FloatOp::ALL, Op::Float)).chain(kinds(CastOp::ALL, Op::Cast));
    let library = kinds(Intrinsic::ALL, Op::Intrinsic).chain(kinds(AtomicOp::ALL, Op::Atomic));
    let plain = PLAIN.iter().map(|row| row.0);
    let comparisons = kinds(IntPredicate::ALL, Op::ICmp).chain(kinds(FloatPredicate::ALL, Op::FCmp));
    let all = arithmetic.chain(comparisons).chain(plain).chain(library);
    match format {
        Format::Spirv => all.filter_map(|op| spirv_name(op, false)).collect(),
        Format::Llvm => all.filter(|&op| !is_spirv_only(op)).map(llvm_name).collect(),
    }
}

fn is_spirv_only(op: Op) -> bool {
    match op {
        Op::Intrinsic(intrinsic) => ["spirv.", "glsl."].iter().any(|set| intrinsic.name().starts_with(set)),
        Op::Int(IntOp::SMod) | Op::Float(FloatOp::Mod) | Op::Atomic(AtomicOp::Increment | AtomicOp::Decrement) => true,
        Op::Cast(CastOp::UConvert | CastOp::SConvert | CastOp::FConvert) => true,
        Op::Neg | Op::Not | Op::Copy | Op::CopyLogical | Op::Construct | Op::Variable | Op::ArrayLength => true,
        Op::AccessChain | Op::PtrAccessChain | Op::CopyMemory | Op::Barrier | Op::SelectionMerge | Op::LoopMerge => {
            true
        }
        Op::Demote | Op::Kill | Op::Terminate => true,
        _ => false,
    }
}
