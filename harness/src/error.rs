//! What can stop a run. A fault in the subject is no error: it is a [`Fault`](crate::Fault).

use std::io;

use thiserror::Error;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] passproof_record::Error),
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
    #[error("interrupted")]
    Interrupted,
}
