//! Facts about a function that are computed when needed, and are stale once it changes.

mod cfg;
mod dominators;
mod loops;
mod rows;
mod uses;

pub use cfg::Cfg;
pub use dominators::{ControlDependence, Dominators};
pub use loops::{Loop, Loops};
pub use uses::{Use, Uses};
