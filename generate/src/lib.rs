//! Valid random shader modules, mutations and inputs.
