//! The spellings of a module. What its instructions mean also depends on its [`Environment`](crate::Environment).

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// Current LLVM IR, with opaque pointers.
    Llvm,
    /// LLVM 3.7 as DXC writes it, with typed pointers.
    Dxc,
    Spirv,
}
