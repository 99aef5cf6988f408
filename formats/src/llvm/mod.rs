//! LLVM IR text: the current language, and LLVM 3.7 as DXC writes it.

mod floats;
mod intrinsics;
mod read;
mod role;
mod strings;
pub mod verbatim;
mod words;
mod write;

pub(crate) use read::read;
pub(crate) use write::{inst_text, text};
