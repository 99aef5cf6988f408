//! The readers and writers, through their public interface.

mod llvm;
mod spirv_binary;
mod spirv_rules;
