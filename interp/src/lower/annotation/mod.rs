//! Everything in a module that is not an instruction's plain operand, each by its class in the [vocabulary](crate::vocabulary).

mod aliasing;
mod llvm;
mod spirv;

pub(super) use self::aliasing::Aliasing;
pub(super) use self::llvm::{calling_convention, keyword};
pub(super) use self::spirv::decoration_text;
pub(crate) use self::spirv::parameter_promise;
