//! Run with `cargo test -p passproof-conformance`.
