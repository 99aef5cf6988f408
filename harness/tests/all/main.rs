//! Tests of the harness through its public interface.

mod semantics;
