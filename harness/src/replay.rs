//! Runs saved findings again, and regression modules through the built-in passes.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use passproof_formats::ReadOptions;
use passproof_passes::Pass;
use passproof_record::{CommandLine, Finding, Known, Record, SubjectRecord, files};

use crate::Verdict;
use crate::check::Check;
use crate::error::{Error, Result};
use crate::known::{FLAKY_TRIES, Reproducer};
use crate::settings::Settings;
use crate::source::{FileKind, Source};
use crate::subject::Subject;
use crate::watcher::Watcher;

enum Item {
    Finding(PathBuf),
    Module(PathBuf, Subject),
}

/// Replays the findings in and under `paths`, and checks each other module there with every built-in pass that takes
/// it. `subject` stands in for all of those, and then no command from a finding is run.
pub fn run(
    paths: &[PathBuf],
    subject: Option<&Subject>,
    validator: Option<CommandLine>,
    watcher: &dyn Watcher,
) -> Result<Record> {
    let (settings, read, known, started) =
        (Settings { validator, ..Settings::default() }, ReadOptions::default(), Known::default(), Instant::now());
    let check =
        Check { settings: &settings, read: &read, seed: 0, reduce: false, known: &known, folder: None, watcher };
    let mut parts = check.each(paths.iter().flat_map(|path| items(path, subject)).collect(), |item| match item {
        Item::Finding(folder) => finding(&check, folder, subject),
        Item::Module(path, Subject::Passes(passes)) if subject.is_none() => {
            let (source, subject) = (Source::load(path, &read)?, Subject::Passes(passes.clone()));
            let takes_it = subject.try_on(source.module.dialect).is_ok();
            if takes_it { check.module(path, &subject, &source) } else { Ok(subject.empty_record()) }
        }
        Item::Module(path, subject) => check.file(path, subject),
    });
    parts.retain(|part| !part.as_ref().is_ok_and(|part| part.results.is_empty()));
    Ok(check.conclude(parts, started))
}

fn items(path: &Path, subject: Option<&Subject>) -> Vec<Result<Item>> {
    if let Some(folder) = Finding::folder_of(path) {
        return vec![Ok(Item::Finding(folder.to_owned()))];
    }
    let each_pass = || Pass::ALL.iter().map(|&pass| Subject::Passes(vec![pass])).collect();
    let subjects: Vec<_> = subject.map_or_else(each_pass, |subject| vec![subject.clone()]);
    // The samples of a run are no findings.
    let is_sample = |file: &Path| {
        file.ancestors().nth(2).is_some_and(|it| it.ends_with("unknown") && it.with_file_name(Record::FILE).exists())
    };
    let wanted = |file: &Path| {
        file.ends_with(Finding::FILE) && !is_sample(file)
            || FileKind::of_path(file).is_some() && Finding::folder_of(file).is_none()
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
fn finding(check: &Check, folder: &Path, subject: Option<&Subject>) -> Result<SubjectRecord> {
    let reproducer = Reproducer::load(folder)?;
    let (Reproducer { finding, before }, mut validator) = (&reproducer, check.settings.validator.clone());
    let subjects = match subject {
        Some(subject) => reproducer.parts_of(subject)?,
        None => {
            validator = validator.or(Settings::stored_validator(finding));
            let tools = finding.subject.tool.iter().chain(&finding.subject.baseline_tool);
            let tools = tools.map(|tool| tool.with_steps(&finding.subject.steps));
            tools.chain(validator.clone()).for_each(|command| check.watcher.running(&command, folder));
            let given = || {
                Ok::<_, Error>(Subject::Given(Arc::new(Source::read(&folder.join(finding.after_file()), check.read)?)))
            };
            vec![Subject::of_spec(&finding.subject)?.map_or_else(given, Ok)?]
        }
    };
    let settings = Settings::of_finding(finding, validator.as_ref());
    let (check, path) =
        (Check { settings: &settings, seed: finding.seed, ..*check }, folder.join(finding.before_file()));
    let mut record = SubjectRecord::default();
    for subject in
        subjects.iter().flat_map(|subject| std::iter::repeat_n(subject, if finding.flaky { FLAKY_TRIES } else { 1 }))
    {
        subject.try_on_module(&before.module)?;
        record = check.module(&path, subject, before)?;
        if record.results.iter().any(|result| result.verdict >= Verdict::Unknown) {
            break;
        }
    }
    Ok(record)
}
