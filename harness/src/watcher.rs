//! How a run tells its user what is going on.

use std::path::Path;

use passproof_record::{CommandLine, Finding, Sighting};

/// It is called from any thread. `()` ignores everything.
pub trait Watcher: Sync {
    /// The run has this many cases.
    fn expect(&self, _cases: u64) {}

    /// This many more cases are done.
    fn advance(&self, _cases: u64) {}

    /// A campaign has a finding that it did not have, and saved it in `folder`.
    fn found(&self, _sighting: &Sighting, _finding: &Finding, _folder: &Path) {}

    /// A command that is stored in `folder` is about to be run.
    fn running(&self, _command: &CommandLine, _folder: &Path) {}

    fn warn(&self, _message: &str) {}
}

impl Watcher for () {}
