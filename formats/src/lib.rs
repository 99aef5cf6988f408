//! Readers and writers for LLVM IR text and SPIR-V.
