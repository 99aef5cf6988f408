//! Run with `cargo test -p passproof-conformance`.

mod generated;
mod lavapipe;
mod hlsl;
mod lli;
mod llvm_format;
mod llvm_verdicts;
mod pass_contracts;
mod pass_shapes;
mod planted;
mod scalar_replacement;
mod proofs;
mod scalar_replacement;
mod llvm_verdicts;
mod pass_shapes;
mod planted;
mod scalar_replacement;
mod reports;
mod spirv_format;
mod spirv_validator;
mod spirv_verdicts;
