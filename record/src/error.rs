//! Why a file cannot be read or written.

use std::io;
use std::path::{Path, PathBuf};

use thiserror::Error;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Error)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{}: the file is over {} MiB", path.display(), limit >> 20)]
    TooLarge { path: PathBuf, limit: u64 },
    #[error("{0}")]
    Walk(walkdir::Error),
    #[error("{}: {cause}", path.display())]
    Json { path: PathBuf, cause: serde_json::Error },
    #[error("{}: {cause}", path.display())]
    Toml { path: PathBuf, cause: Box<toml::de::Error> },
    #[error("{}: this is format version {found}, and this passproof reads up to version {newest}", path.display())]
    Version { path: PathBuf, found: u32, newest: u32 },
    #[error("{}: the reproducer {} is no saved finding", list.display(), reproducer.display())]
    NoReproducer { list: PathBuf, reproducer: PathBuf },
    #[error("{}: there is no run in it; `--out DIR` makes one", .0.display())]
    NoRun(PathBuf),
    #[error("{}: another run is using this folder", .0.display())]
    Busy(PathBuf),
    #[error("{}: JSON cannot hold a path that is not Unicode", .0.display())]
    NotUnicode(PathBuf),
    #[error("a secret cannot be taken out of the report: {0}")]
    Redaction(serde_json::Error),
    #[error("the command is empty")]
    EmptyCommand,
    #[error("cannot split `{text}` into words: {cause}")]
    Command { text: String, cause: shell_words::ParseError },
    #[error("a shard is I/N, with I from 1 to N")]
    Shard,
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
