//! Run with `cargo test -p passproof-conformance`.

mod bugs;
mod generated;
mod hlsl;
mod kernels;
mod lavapipe;
mod lli;
mod llvm_format;
mod llvm_verdicts;
mod pass_contracts;
mod pass_shapes;
mod planted;
mod proofs;
mod recipes;
mod reports;
mod scalar_replacement;
mod signatures;
mod spirv_format;
mod spirv_validator;
mod spirv_verdicts;
mod translations;
mod verdicts;
