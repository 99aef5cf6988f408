//! The IR through its public interface, without any file format.

mod analyses;
mod editing;
mod numbers;
mod types;
