//! Tests of the harness through its public interface.

mod aliasing;
mod campaign;
mod dxil;
#[cfg(feature = "prove")]
mod proofs;
mod properties;
mod reducing;
mod regrouping;
mod semantics;
#[cfg(feature = "prove")]
mod vocabulary;
