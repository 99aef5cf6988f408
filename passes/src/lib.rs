//! Five GPU compiler passes, each with its contract.
