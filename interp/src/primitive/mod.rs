//! The total operations on scalars that all instructions are built from.
//!
//! A value of `bits` bits sits in a word with zeros above it. The functions are generic in the word, so that the
//! interpreter's loops over `u64` lanes and everyone's `u128` reference are the same code.

mod float;
mod int;
mod rounding;
mod test;

pub use float::{Conversion, FloatFn, Format, classes};
pub use int::{Binary, Unary, Word, resize};
pub use test::Test;
