//! Run with `cargo test -p passproof-conformance`.
mod scalar_replacement;
mod spirv_format;
mod spirv_validator;
