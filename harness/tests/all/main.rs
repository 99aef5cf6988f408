//! Tests of the harness through its public interface.

mod campaign;
mod passes;
mod properties;
mod reducing;
mod semantics;
