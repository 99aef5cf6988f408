//! What passproof keeps on disk: findings, the records of runs, and lists of known findings.
//!
//! Everything states its format version, and appears whole or not at all. Nothing here starts a program.
//!
//! ```text
//! RUN/run.json                 the Record
//! RUN/findings/NAME/           one Finding, complete in itself
//! RUN/pending/NAME/            a Finding that is being reduced
//! ```

mod command;
mod error;
pub mod files;
mod finding;
mod folder;
mod known;
pub mod markdown;
pub mod operations;
mod run;
mod shard;
mod subject;
mod tally;

pub use command::{CommandLine, quoted};
pub use error::{AtPath, Error, Result};
pub use finding::{Finding, Snapshot};
pub use folder::{RunFolder, Subfolder};
pub use known::{Known, KnownFinding};
pub use passproof_check::compare::Counterexample;
pub use passproof_check::{Ruling, Status, Verdict};
pub use run::{CheckResult, Record, Sighting, Standing, SubjectKind, SubjectRecord};
pub use shard::Shard;
pub use subject::{SubjectSpec, split_list};
pub use tally::{Counts, Tally};

/// The version of passproof.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
