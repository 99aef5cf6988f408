//! What can stop a run. A fault in the subject is no error: it is a [`Fault`](crate::Fault).

use std::io;
use std::path::{Path, PathBuf};

use thiserror::Error;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Error)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    /// A file that is no module that we can use. The message names it, and shows the line where there is one.
    #[error("{0}")]
    Unreadable(String),
    /// Options that cannot work, or not together.
    #[error("{0}")]
    Usage(String),
    #[error("cannot start `{program}`: {cause}")]
    Start { program: String, cause: io::Error },
    #[error("`{command}` fails on a trivial module: {reason}")]
    Trial { command: String, reason: String },
    #[error("{}: another run is using this folder", .0.display())]
    Busy(PathBuf),
    #[error("{}: {cause}", path.display())]
    Json { path: PathBuf, cause: serde_json::Error },
    #[error("{}: this is format version {found}, and this passproof reads version {expected}", path.display())]
    Version { path: PathBuf, found: u32, expected: u32 },
    #[error("interrupted")]
    Interrupted,
}

/// Names the file that an operation failed on.
pub trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.to_owned(), cause })
    }
}
