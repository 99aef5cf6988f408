//! Run with `cargo test -p passproof-conformance`.
mod scalar_replacement;
mod generated;
mod pass_shapes;
mod spirv_format;
mod spirv_validator;
