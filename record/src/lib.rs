//! What passproof keeps on disk: findings, the records of runs, and lists of known findings.
//!
//! Everything states its format version, and appears whole or not at all. Nothing here starts a program.
//!
//! ```text
//! RUN/run.json                 the Record
//! RUN/findings/NAME/           one Finding, complete in itself
//! RUN/pending/NAME/            a Finding that is being reduced
//! RUN/unknown/NAME/            a sample of the cases on which nothing could be judged, stored as a Finding
//! ```

mod command;
mod error;
pub mod files;
mod finding;
mod folder;
mod known;
pub mod listing;
pub mod markdown;
pub mod operations;
mod outcome;
mod redact;
mod run;
mod shard;
pub mod signature;
mod subject;
mod tally;

pub use command::{CommandLine, quoted};
pub use error::{AtPath, Error, Result};
pub use finding::{Finding, Snapshot};
pub use folder::{RunFolder, Subfolder};
pub use known::{Known, KnownFinding};
pub use outcome::Gap;
pub use passproof_check::compare::Counterexample;
pub use passproof_check::{Ruling, Status, Verdict};
pub use passproof_formats::Format as ModuleFormat;
pub use redact::Redactor;
pub use run::{CheckResult, LeftOut, Record, Sighting, Standing, SubjectKind, SubjectRecord, Unjudged};
pub use shard::Shard;
pub use subject::{SubjectSpec, split_list};
pub use tally::{Counts, Tally};

/// The version of passproof.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
