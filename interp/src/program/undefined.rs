//! The kinds of undefined behaviour.

use thiserror::Error;

#[derive(Clone, Copy, Debug, Error, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ub {
    #[error("division by zero")]
    DivisionByZero,
    #[error("signed division overflows")]
    DivisionOverflow,
    #[error("arithmetic wraps although it is marked not to")]
    Wrap,
    #[error("branch on poison or undef")]
    BranchOnPoison,
    #[error("unreachable code is reached")]
    Unreachable,
    #[error("an assumption is false")]
    Assumption,
    #[error("poison or undef where the value must be defined")]
    NotDefined,
    #[error("a pointer is not dereferenceable as promised")]
    NotDereferenceable,
    #[error("a memory access that the function's attributes forbid")]
    ForbiddenAccess,
    #[error("access through a poison pointer or an out-of-range index")]
    PoisonAddress,
    #[error("access out of bounds")]
    OutOfBounds,
    #[error("misaligned access")]
    Misaligned,
    #[error("access to memory whose lifetime has ended")]
    Dead,
    #[error("`free` of memory that was not allocated")]
    BadFree,
    #[error("store to constant memory")]
    ReadOnly,
    #[error("memcpy between overlapping ranges")]
    Overlap,
    #[error("data race")]
    Race,
    #[error("a barrier is not reached by the whole workgroup")]
    DivergentBarrier,
    #[error("two accesses overlap although they are marked not to alias")]
    Aliasing,
    #[error("an attribute or decoration promises what the code does not keep")]
    BrokenPromise,
    #[error("a call has another calling convention than its callee")]
    CallingConvention,
    #[error("a loop that must make progress runs for ever")]
    NoProgress,
}
