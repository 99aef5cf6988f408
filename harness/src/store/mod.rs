//! What runs keep on disk. Everything states its format version, and appears whole or not at all.
//!
//! ```text
//! RUN/run.json                 the Record
//! RUN/findings/NAME/           one Finding, complete in itself
//! RUN/pending/NAME/            a Finding that is being reduced
//! ```

mod finding;
mod folder;
mod known;
pub mod markdown;
mod record;
mod tally;

pub use finding::{Finding, Snapshot};
pub use folder::{RunFolder, Shelf};
pub use known::{Known, KnownFinding};
pub use record::{CheckResult, Record, Sighting, Standing, SubjectKind, SubjectRecord};
pub use tally::{Counts, Tally};
