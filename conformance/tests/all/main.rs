//! Run with `cargo test -p passproof-conformance`.
mod spirv_format;
mod spirv_validator;
