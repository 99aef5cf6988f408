//! The folder that one run writes to.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;

use super::{Finding, Record, Sighting, SubjectRecord};
use crate::error::{AtPath, Error, Result};
use crate::files;

/// Where in a run's folder a finding goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subfolder {
    /// As it was found. It is removed once its reduced form is safe.
    Pending,
    Findings,
    /// Samples of what could not be judged.
    Unknown,
}

impl Subfolder {
    const ALL: [Subfolder; 3] = [Subfolder::Pending, Subfolder::Findings, Subfolder::Unknown];

    /// Where `finding` goes to stay.
    pub fn for_keeping(finding: &Finding) -> Subfolder {
        if finding.fault.verdict.is_finding() { Subfolder::Findings } else { Subfolder::Unknown }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Subfolder::Pending => "pending",
            Subfolder::Findings => "findings",
            Subfolder::Unknown => "unknown",
        }
    }
}

/// No other run can open the folder while this lives. The findings of earlier runs stay in it.
#[derive(Debug)]
pub struct RunFolder {
    path: PathBuf,
    _lock: File,
    /// What `run.json` holds.
    record: Mutex<Record>,
}

impl RunFolder {
    pub const DEFAULT: &str = "passproof-out";

    /// Its presence tells the folder of a run that could not even write its record.
    pub const LOCK: &str = ".lock";
    /// Past so many findings, the record is not written again for each further one.
    const ANNOUNCED: usize = 64;

    /// Takes the folder, and puts the run on record as started and not complete.
    pub fn open(path: &Path) -> Result<RunFolder> {
        if path.to_str().is_none() {
            return Err(Error::NotUnicode(path.to_owned()));
        }
        fs::create_dir_all(path).at(path)?;
        let lock_path = path.join(RunFolder::LOCK);
        let lock = File::options().append(true).create(true).open(&lock_path).at(&lock_path)?;
        match lock.try_lock() {
            Ok(()) => RunFolder { path: path.to_owned(), _lock: lock, record: Mutex::default() }.started(),
            Err(TryLockError::WouldBlock) => Err(Error::Busy(path.to_owned())),
            Err(TryLockError::Error(error)) => Err(error).at(&lock_path),
        }
    }

    fn started(self) -> Result<RunFolder> {
        // On a full disk the new record cannot be written, and the last run's pass must not stand for this one.
        let old = self.path.join(Record::FILE);
        match fs::remove_file(&old) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error).at(&old),
            _ => self.save_record(&Record::new()).map(|()| self),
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
        let subfolder = Path::new(subfolder.name());
        Ok(subfolder.join(finding.save(&self.path.join(subfolder))?))
    }

    /// Adds a sighting to the record on disk at once, so that a run that is killed still reports it. `subject` is an
    /// empty record with the subject's name.
    pub fn announce(&self, mut subject: SubjectRecord, sighting: &Sighting) -> Result<()> {
        let mut record = self.record();
        let can_wait = record.findings().count() > RunFolder::ANNOUNCED && record.has_new_finding();
        subject.enter(sighting.clone());
        record.add(subject);
        if can_wait { Ok(()) } else { self.save(Record::FILE, &*record) }
    }

    /// Removes a folder that [`RunFolder::add`] gave. One that stays only takes room, so failing is no error.
    pub fn discard(&self, finding: &Path) {
        if !RunFolder::is_own(finding) {
            return;
        }
        _ = fs::remove_dir_all(self.path.join(finding));
        let (mut record, mut was_listed) = (self.record(), false);
        for list in record.subjects.iter_mut().flat_map(|subject| [&mut subject.findings, &mut subject.samples]) {
            was_listed |= list.extract_if(.., |it| it.folder() == finding && it.duplicates.is_empty()).count() > 0;
        }
        if was_listed && record.findings().count() <= RunFolder::ANNOUNCED {
            _ = self.save(Record::FILE, &*record);
        }
    }

    /// Whether [`RunFolder::add`] could have given `finding`. A restored folder's state may name any path.
    pub fn is_own(finding: &Path) -> bool {
        match Vec::from_iter(finding.components())[..] {
            [Component::Normal(subfolder), Component::Normal(_)] => {
                Subfolder::ALL.iter().any(|it| subfolder == it.name())
            }
            _ => false,
        }
    }

    pub fn save_record(&self, record: &Record) -> Result<()> {
        let mut stored = self.record();
        stored.clone_from(record);
        self.save(Record::FILE, record)
    }

    /// Puts the error that ends the run on record. If that fails too, the record on disk is still not complete.
    pub fn record_error(&self, error: &dyn std::fmt::Display) {
        let mut record = self.record();
        record.complete = false;
        record.errors.push(format!("{error:#}"));
        _ = self.save(Record::FILE, &*record);
    }

    fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Stores `contents` as JSON that [`files::load_json`] reads.
    pub fn save(&self, name: &str, contents: &impl Serialize) -> Result<()> {
        files::write(&self.path.join(name), &files::to_json(files::FORMAT_VERSION, contents))
    }
}
