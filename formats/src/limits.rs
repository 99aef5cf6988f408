//! The most that the readers take. Each is well above what real shaders need.

/// The size of a file: some four million LLVM instructions.
pub const FILE_BYTES: usize = 256 << 20;

/// Levels of types in types and of constants in constants. Code that walks either may recurse.
pub const NESTING: u32 = 128;

/// The lanes of an LLVM vector. A function that uses a wider one is kept unread.
pub const LANES: u32 = 4096;

/// What an LLVM file's shorthands (type aliases, `zeroinitializer` as a shuffle mask) may add to it, in bytes.
pub const EXPANSION_BYTES: usize = 64 << 20;

/// The id bound of a SPIR-V module: the specification's universal limit.
pub const ID_BOUND: u32 = 4_194_303;
