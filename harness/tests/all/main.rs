//! Tests of the harness through its public interface.

mod semantics;
mod campaign;
mod passes;
mod properties;
