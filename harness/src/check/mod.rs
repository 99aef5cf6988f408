//! Checks modules in files: pairs that were given, or what a subject makes of each.

mod findings;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use passproof_formats::{ErrorKind, ReadOptions};
use passproof_ir::Module;
use passproof_record::{CheckResult, Known, Record, RunFolder, Standing, SubjectRecord, Unjudged, files};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::findings::Faulty;
use crate::counter::Counter;
use crate::error::{Error, Result};
use crate::judge::{Judge, Judgement};
use crate::known::{Tested, replay_known};
use crate::settings::Settings;
use crate::source::{Source, find_modules};
use crate::subject::Subject;
use crate::watcher::Watcher;
use crate::{Conclusion, Ruling, Verdict, compare, interrupt};

/// How files are checked, and where the results go.
#[derive(Clone, Copy)]
pub struct Check<'a> {
    pub settings: &'a Settings,
    pub read: &'a ReadOptions,
    /// Chooses the inputs.
    pub seed: u64,
    /// Whether faults are reduced, which their signatures need to name their causes.
    pub reduce: bool,
    pub known: &'a Known,
    /// Where findings and the record are saved.
    pub folder: Option<&'a RunFolder>,
    pub watcher: &'a dyn Watcher,
}

impl Check<'_> {
    /// Applies `subject` to each module in `paths`. Without one, two files are a pair, and otherwise each file holds
    /// its own pairs of functions.
    pub fn run(&self, paths: &[PathBuf], subject: Option<&Subject>) -> Result<Record> {
        let started = Instant::now();
        let tested = subject.map(|subject| (Some(subject), self.settings.validator.as_ref()));
        self.with_known_replayed(tested.as_slice(), |check| {
            let parts = match (paths, subject) {
                ([before, after], None) if !before.is_dir() && !after.is_dir() => vec![check.pair(before, after)],
                _ => check.each(find_modules(paths), |path| match subject {
                    Some(subject) => check.file(path, subject),
                    None => check.pairs_within(path),
                }),
            };
            let mut record = check.conclude(parts, started);
            if let Some((subject, checked)) = subject.zip(record.subjects.first_mut()) {
                require_some_use(checked)?;
                checked.broken = subject.health()?;
            }
            match &self.settings.compare.function {
                Some(name)
                    if record.complete
                        && record.errors.is_empty()
                        && record.results().all(|it| it.function == compare::GLOBALS) =>
                {
                    Err(Error::Usage(format!("there is no function or entry point `{name}` to check")))
                }
                _ => Ok(record),
            }
        })
    }

    /// Does `work` once the known findings were replayed with `subjects`, and saves its record.
    pub(crate) fn with_known_replayed(
        &self,
        subjects: &[Tested],
        work: impl FnOnce(&Check) -> Result<Record>,
    ) -> Result<Record> {
        let (known, fixed) = replay_known(self.known, subjects)?;
        let record = Record { fixed, ..work(&Check { known: &known, ..*self })? };
        self.folder.map_or(Ok(()), |folder| folder.save_record(&record))?;
        Ok(record)
    }

    /// Does `work` for each of `items` on all threads, and gives the results in order.
    pub fn each<Item: Send>(
        &self,
        items: Vec<Result<Item>>,
        work: impl Fn(&Item) -> Result<SubjectRecord> + Sync,
    ) -> Vec<Result<SubjectRecord>> {
        self.watcher.expect(items.len() as u64);
        let one = |item: Result<Item>| {
            let part = if interrupt::requested() { Err(Error::Interrupted) } else { item.and_then(|item| work(&item)) };
            self.watcher.advance(1);
            part
        };
        // One file is not worth starting threads for.
        if items.len() == 1 {
            items.into_iter().map(one).collect()
        } else {
            items.into_par_iter().with_max_len(1).map(one).collect()
        }
    }

    /// Joins the parts of a run into its record. A file that cannot be used does not stop the rest.
    pub fn conclude(&self, parts: Vec<Result<SubjectRecord>>, started: Instant) -> Record {
        let mut record = Record { complete: true, ..Record::new() };
        for (index, part) in (0..).zip(parts) {
            match part {
                Ok(mut part) => {
                    part.findings.iter_mut().for_each(|sighting| sighting.first_case = index);
                    record.add(part);
                }
                Err(Error::Interrupted) => record.complete = false,
                Err(error) => record.errors.push(error.to_string()),
            }
        }
        // A tool that cannot start says so for each file.
        record.errors.dedup();
        record.seconds = started.elapsed().as_secs_f64();
        record
    }

    /// Applies `subject` to the module in one file.
    pub fn file(&self, path: &Path, subject: &Subject) -> Result<SubjectRecord> {
        let before = match self.load(path)? {
            Ok(before) => before,
            Err(unknown) => return Ok(unchecked(path, subject.empty_record(), unknown)),
        };
        match self.module_if_taken(path, subject, &before, None) {
            Err(refusal @ (Error::Usage(_) | Error::Trial { .. })) => {
                let unknown =
                    Conclusion::Unknown { cause: "the subject does not take this format", reason: refusal.to_string() };
                let mut record = unchecked(path, subject.empty_record(), unknown);
                record.tally.refused = 1;
                Ok(record)
            }
            checked => checked,
        }
    }

    /// Fails if the subject refuses both the module and a trivial one like it.
    pub(crate) fn module_if_taken(
        &self,
        path: &Path,
        subject: &Subject,
        before: &Source,
        line: Option<usize>,
    ) -> Result<SubjectRecord> {
        let trial = subject.try_on_module(&before.module);
        // A pass may need more of a module than its target, and a baseline that refuses everything is misspelt.
        let may_take_it = matches!(trial, Err(Error::Trial { .. })) && subject.baseline().is_none();
        if trial.is_ok() || may_take_it {
            let record = self.module_at(path, line, subject, before)?;
            if trial.is_ok()
                || record.results.iter().all(|it| !matches!(it.unjudged, Some(Unjudged::Refused | Unjudged::NoModule)))
            {
                return Ok(record);
            }
        }
        trial.map(|()| subject.empty_record())
    }

    fn pair(&self, before_path: &Path, after_path: &Path) -> Result<SubjectRecord> {
        if files::is_standard_stream(before_path) && files::is_standard_stream(after_path) {
            return Err(Error::Usage("only one of the two modules can come from standard input".into()));
        }
        let (before, after) = (self.load(before_path)?, Source::read(after_path, self.read)?);
        if let Err(malformed) = &after
            && !matches!(malformed.error.kind(), ErrorKind::Invalid | ErrorKind::Unsupported)
        {
            return Err(malformed.at(after_path));
        }
        let subject = Subject::Given(Arc::new(after));
        match before {
            Ok(before) => self.module(before_path, &subject, &before),
            Err(unknown) => Ok(unchecked(before_path, SubjectRecord::given(), unknown)),
        }
    }

    /// Checks each function `src…` against its `tgt…`.
    fn pairs_within(&self, path: &Path) -> Result<SubjectRecord> {
        let before = match self.load(path)? {
            Ok(before) => before,
            Err(unknown) => return Ok(unchecked(path, SubjectRecord::given(), unknown)),
        };
        let (after, mut sources) = with_pairs_swapped(&before.module);
        if sources.is_empty() {
            let hint = "give the module after the transformation too, or `--pass` or `--tool`";
            return Err(Error::Usage(format!("{}: there is no @src and @tgt in it; {hint}", path.display())));
        }
        sources.retain(|name| self.settings.compare.function.as_ref().is_none_or(|wanted| wanted == name));
        let subject = Subject::given(after);
        let mut record = subject.empty_record();
        for name in sources {
            record.merge(Check { settings: &self.settings.only(&name), ..*self }.module(path, &subject, &before)?);
        }
        record.results.retain(|result| result.function != compare::GLOBALS);
        Ok(record)
    }

    /// The valid module in a file, or why nothing can be said of it although it may be valid.
    fn load(&self, path: &Path) -> Result<Result<Source, Conclusion>> {
        match Source::read(path, self.read)? {
            Ok(source) => source.valid_at(path).map(Ok),
            Err(malformed) if malformed.error.kind() == ErrorKind::Unsupported => {
                Ok(Err(Conclusion::unknown("the input is not supported", malformed.error)))
            }
            Err(malformed) => Err(malformed.at(path)),
        }
    }

    /// Applies `subject` to a valid module, which results will call `path`.
    pub fn module(&self, path: &Path, subject: &Subject, before: &Source) -> Result<SubjectRecord> {
        self.module_at(path, None, subject, before)
    }

    /// `line` is the RUN line that the subject is from.
    fn module_at(&self, path: &Path, line: Option<usize>, subject: &Subject, before: &Source) -> Result<SubjectRecord> {
        let (started, mut judge) = (Instant::now(), Judge::new(self.settings.clone()));
        let judgement = judge.judge(subject, before, self.seed)?;
        let baseline = subject.baseline().map(|baseline| judge.judge(&baseline, before, self.seed)).transpose()?;
        let mut counter = Counter::default();
        counter.run();
        counter.single(&before.module, &judgement);

        let mut record = SubjectRecord { tally: counter.take(), ..subject.empty_record() };
        let mut faulty = Faulty {
            check: self,
            path,
            subject,
            before,
            judgement: &judgement,
            baseline: baseline.as_ref(),
            faults: 0,
        };
        let spared_undef = self.spared_undef(&before.module);
        for ruling in &judgement.rulings {
            let unjudged = judgement.unjudged(&ruling.function).map(|it| it.why);
            let mut result = CheckResult { line, unjudged, ..CheckResult::new(path, ruling) };
            if result.verdict < Verdict::Unknown {
                if spared_undef.contains(ruling.function.as_str()) {
                    result.assumed.push("arguments are not undef".to_owned());
                }
                let is_fixed = baseline.as_ref().is_some_and(|baseline| is_fixed(ruling, &judgement, baseline));
                result.standing = is_fixed.then_some(Standing::Fixed);
            }
            if ruling.fault().is_some() {
                faulty.enter(ruling, result, &mut record)?
            } else {
                record.results.push(result)
            }
        }
        Ok(SubjectRecord { seconds: started.elapsed().as_secs_f64(), ..record })
    }

    /// The functions whose results `--undef-inputs` could change.
    fn spared_undef<'m>(&self, module: &'m Module) -> FxHashSet<&'m str> {
        let spared = !self.settings.compare.undef_inputs && module.rules().has_poison;
        let functions =
            module.funcs().map(|func| &module[func]).filter(|function| spared && !function.params.is_empty());
        functions.map(|function| &module.symbols[function.name]).collect()
    }
}

fn unchecked(path: &Path, empty: SubjectRecord, unknown: Conclusion) -> SubjectRecord {
    let (ruling, mut counter) = (Ruling::on_module(unknown), Counter::default());
    counter.case(false, [&ruling]);
    SubjectRecord { tally: counter.take(), results: vec![CheckResult::new(path, &ruling)], ..empty }
}

/// A subject that refuses some files leaves those `unknown`. One that refuses all, and trivial ones too, was misspelt.
fn require_some_use(checked: &SubjectRecord) -> Result<()> {
    // Only a file that got past the trial counts as a run.
    match checked.results.first() {
        Some(first) if checked.tally.runs == 0 && checked.tally.refused == checked.tally.cases => {
            Err(Error::Usage(first.reason.clone().unwrap_or_default()))
        }
        _ => Ok(()),
    }
}

/// Whether the baseline tool has a fault where `ruling`, which is one of `judgement`'s, passes.
fn is_fixed(ruling: &Ruling, judgement: &Judgement, baseline: &Judgement) -> bool {
    let had_fault = |function: &str| baseline.faults().any(|(earlier, _)| earlier.function == function);
    // A fault in the whole module is fixed once, not in each function.
    let stands_for_module = std::ptr::eq(ruling, &judgement.rulings[0]) && judgement.faults().next().is_none();
    had_fault(&ruling.function) || stands_for_module && had_fault(Ruling::MODULE)
}

/// The module in which each `src…` and its `tgt…` have changed names, and the names of those sources.
fn with_pairs_swapped(module: &Module) -> (Module, Vec<String>) {
    let (mut swapped, mut sources) = (module.clone(), Vec::new());
    for source in module.funcs().filter(|&func| !module[func].is_declaration()) {
        let name = &module.symbols[module[source].name];
        if let Some(target) = name.strip_prefix("src").and_then(|suffix| module.find_func(&format!("tgt{suffix}"))) {
            (swapped[source].name, swapped[target].name) = (module[target].name, module[source].name);
            sources.push(name.to_owned());
        }
    }
    (swapped, sources)
}
