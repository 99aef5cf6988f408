//! Differential testing of compiler passes: subjects, campaigns, reduction and findings.

pub mod compare;
pub mod contract;
