//! Tests of the harness through its public interface.

mod campaign;
mod passes;
#[cfg(feature = "prove")]
mod proofs;
mod properties;
mod reducing;
mod dxil;
mod properties;
mod semantics;
