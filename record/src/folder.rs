//! The folder that one run writes to.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Finding, Record};
use crate::error::{AtPath, Error, Result};
use crate::files;

/// Where in a run's folder a finding goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subfolder {
    /// As it was found. It is removed once its reduced form is safe.
    Pending,
    Findings,
}

/// No other run can open the folder while this lives. The findings of earlier runs stay in it.
#[derive(Debug)]
pub struct RunFolder {
    path: PathBuf,
    _lock: File,
}

impl RunFolder {
    pub const DEFAULT: &str = "passproof-out";

    pub fn open(path: &Path) -> Result<RunFolder> {
        if path.to_str().is_none() {
            return Err(Error::NotUnicode(path.to_owned()));
        }
        fs::create_dir_all(path).at(path)?;
        let lock_path = path.join(".lock");
        let lock = File::options().append(true).create(true).open(&lock_path).at(&lock_path)?;
        match lock.try_lock() {
            Ok(()) => Ok(RunFolder { path: path.to_owned(), _lock: lock }),
            Err(TryLockError::WouldBlock) => Err(Error::Busy(path.to_owned())),
            Err(TryLockError::Error(error)) => Err(error).at(&lock_path),
        }
    }

    /// Opens [`RunFolder::DEFAULT`], or while other runs use that, the first free one of its numbered neighbours.
    pub fn open_default() -> Result<RunFolder> {
        let (mut opened, mut number) = (RunFolder::open(Path::new(RunFolder::DEFAULT)), 1);
        while let Err(Error::Busy(_)) = opened {
            number += 1;
            opened = RunFolder::open(Path::new(&format!("{}-{number}", RunFolder::DEFAULT)));
        }
        opened
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Gives the finding's folder, from the run's.
    pub fn add(&self, subfolder: Subfolder, finding: &Finding) -> Result<PathBuf> {
        let subfolder = Path::new(match subfolder {
            Subfolder::Pending => "pending",
            Subfolder::Findings => "findings",
        });
        Ok(subfolder.join(finding.save(&self.path.join(subfolder))?))
    }

    /// Removes a folder that [`RunFolder::add`] gave. One that stays only takes room, so failing is no error.
    pub fn discard(&self, finding: &Path) {
        _ = fs::remove_dir_all(self.path.join(finding));
    }

    pub fn save_record(&self, record: &Record) -> Result<()> {
        self.save(Record::FILE, record)
    }

    /// Stores `contents` as JSON that [`files::load_json`] reads.
    pub fn save(&self, name: &str, contents: &impl Serialize) -> Result<()> {
        files::write(&self.path.join(name), &files::to_json(contents))
    }
}
