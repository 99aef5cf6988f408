//! Runs saved findings again, and regression modules through the built-in passes.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use passproof_formats::ReadOptions;
use passproof_passes::Pass;
use passproof_record::{Finding, Known, KnownFinding, Record, SubjectRecord, files};

use crate::Verdict;
use crate::check::Check;
use crate::error::{Error, Result};
use crate::judge::Settings;
use crate::source::{FileKind, Source};
use crate::subject::Subject;
use crate::watcher::Watcher;

/// How often a flaky finding is tried before it passes.
const FLAKY_TRIES: usize = 20;

enum Item {
    Finding(PathBuf),
    Module(PathBuf, Subject),
}

/// Replays the findings in and under `paths`, and checks each other module there with every built-in pass that takes
/// it. `subject` stands in for all of those.
pub fn run(paths: &[PathBuf], subject: Option<&Subject>, watcher: &dyn Watcher) -> Result<Record> {
    let (settings, read, known, started) =
        (Settings::default(), ReadOptions::default(), Known::default(), Instant::now());
    let check = Check { settings: &settings, read: &read, seed: 0, known: &known, folder: None, watcher };
    let parts = check.each(paths.iter().flat_map(|path| items(path, subject)).collect(), |item| match item {
        Item::Finding(folder) => finding(folder, subject),
        Item::Module(path, Subject::Passes(passes)) if subject.is_none() => {
            let (source, subject) = (Source::load(path, &read)?, Subject::Passes(passes.clone()));
            let takes_it = subject.try_on(source.module.dialect).is_ok();
            if takes_it { check.module(path, &subject, &source) } else { Ok(subject.empty_record()) }
        }
        Item::Module(path, subject) => check.file(path, subject),
    });
    check.conclude(parts, started)
}

fn items(path: &Path, subject: Option<&Subject>) -> Vec<Result<Item>> {
    if let Some(folder) = Finding::folder_of(path) {
        return vec![Ok(Item::Finding(folder.to_owned()))];
    }
    let each_pass = || Pass::ALL.iter().map(|&pass| Subject::Passes(vec![pass])).collect();
    let subjects: Vec<_> = subject.map_or_else(each_pass, |subject| vec![subject.clone()]);
    let wanted = |file: &Path| {
        file.ends_with(Finding::FILE) || FileKind::of_path(file).is_some() && Finding::folder_of(file).is_none()
    };
    let mut items = Vec::new();
    for file in files::search(path, wanted) {
        match file {
            Ok(file) if file.ends_with(Finding::FILE) => items.push(Ok(Item::Finding(file.with_file_name("")))),
            Ok(file) => items.extend(subjects.iter().map(|subject| Ok(Item::Module(file.clone(), subject.clone())))),
            Err(error) => items.push(Err(error.into())),
        }
    }
    if items.is_empty() && !path.join(Record::FILE).exists() {
        items.push(Err(Error::Usage(format!("{}: there is no finding or module to replay", path.display()))));
    }
    items
}

/// Replays the finding in `folder`, with `subject` in place of its own if there is one.
pub fn finding(folder: &Path, subject: Option<&Subject>) -> Result<SubjectRecord> {
    let (finding, read) = (Finding::load(folder)?, ReadOptions::default());
    let subject = match subject.cloned().or(Subject::of_spec(&finding.subject)?) {
        Some(subject) => subject,
        None => Subject::Given(Arc::new(Source::read(&folder.join(finding.after_file()), &read)?)),
    };
    let path = folder.join(finding.before_file());
    let before = Source::load(&path, &read)?;
    subject.try_on(before.module.dialect)?;
    let (settings, known) = (Settings::of_finding(&finding), Known::default());
    let check =
        Check { settings: &settings, read: &read, seed: finding.seed, known: &known, folder: None, watcher: &() };
    let mut record = check.module(&path, &subject, &before)?;
    for _ in 1..if finding.flaky { FLAKY_TRIES } else { 1 } {
        if passed(&record) {
            record = check.module(&path, &subject, &before)?;
        }
    }
    Ok(record)
}

pub(crate) fn passed(record: &SubjectRecord) -> bool {
    record.results.iter().all(|result| result.verdict < Verdict::Unknown)
}

/// The entries whose reproducers now pass. One that cannot be replayed here, for want of its tool, is not among them.
pub(crate) fn fixed(known: &Known) -> Vec<KnownFinding> {
    let passes = |folder: &PathBuf| finding(folder, None).is_ok_and(|record| passed(&record));
    known.entries().iter().filter(|entry| entry.reproducer.as_ref().is_some_and(passes)).cloned().collect()
}
