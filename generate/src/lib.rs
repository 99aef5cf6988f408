//! Valid random shader modules, mutations and inputs.

mod features;
mod options;

pub use features::Features;
pub use options::{Options, Profile, UnknownName};
