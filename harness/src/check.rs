//! Checks modules in files: pairs that were given, or what a subject makes of each.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use passproof_formats::{ErrorKind, ReadOptions};
use passproof_ir::Module;
use passproof_record::{
    CheckResult, Finding, Known, Record, RunFolder, Sighting, Standing, Subfolder, SubjectRecord, files,
};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::counter::Counter;
use crate::error::{Error, Result};
use crate::failure::Failure;
use crate::judge::{Judge, Judgement, Settings};
use crate::source::{Source, find_modules};
use crate::subject::Subject;
use crate::watcher::Watcher;
use crate::{Conclusion, Ruling, Verdict, compare, interrupt};

/// Each of these copies the whole file, so further faults in one file are only reported.
const MOST_BLAMED: usize = 16;

#[derive(Clone, Copy)]
pub struct Check<'a> {
    pub settings: &'a Settings,
    pub read: &'a ReadOptions,
    /// Chooses the inputs.
    pub seed: u64,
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
        let parts = match (paths, subject) {
            ([before, after], None) if !before.is_dir() && !after.is_dir() => vec![self.pair(before, after)],
            _ => self.each(find_modules(paths), |path| match subject {
                Some(subject) => self.file(path, subject),
                None => self.pairs_within(path),
            }),
        };
        require_some_use(&parts)?;
        let record = self.conclude(parts, started)?;
        match &self.settings.compare.function {
            Some(name) if record.errors.is_empty() && record.results().all(|it| it.function == compare::GLOBALS) => {
                Err(Error::Usage(format!("there is no function or entry point `{name}` to check")))
            }
            _ => Ok(record),
        }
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

    /// Joins the parts of a run into its record, and saves that. A file that cannot be used does not stop the rest.
    pub fn conclude(&self, parts: Vec<Result<SubjectRecord>>, started: Instant) -> Result<Record> {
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
        record.fixed = crate::replay::fixed(self.known);
        record.seconds = started.elapsed().as_secs_f64();
        self.folder.map_or(Ok(()), |folder| folder.save_record(&record))?;
        Ok(record)
    }

    /// Applies `subject` to the module in one file.
    pub fn file(&self, path: &Path, subject: &Subject) -> Result<SubjectRecord> {
        let before = match self.load(path)? {
            Ok(before) => before,
            Err(unknown) => return Ok(unchecked(path, subject.empty_record(), unknown)),
        };
        match subject.try_on(before.module.dialect) {
            Ok(()) => self.module(path, subject, &before),
            Err(refusal @ (Error::Usage(_) | Error::Trial { .. })) => Ok(unchecked(
                path,
                subject.empty_record(),
                Conclusion::Unknown { cause: REFUSED, reason: refusal.to_string() },
            )),
            Err(error) => Err(error),
        }
    }

    fn pair(&self, before_path: &Path, after_path: &Path) -> Result<SubjectRecord> {
        if files::is_standard_stream(before_path) && files::is_standard_stream(after_path) {
            return Err(Error::Usage("only one of the two modules can come from standard input".into()));
        }
        let (before, after) = (self.load(before_path)?, Source::read(after_path, self.read)?);
        match (&before, &after) {
            (_, Err(malformed)) if !matches!(malformed.error.kind(), ErrorKind::Invalid | ErrorKind::Unsupported) => {
                return Err(malformed.at(after_path));
            }
            (Ok(before), Ok(after)) if before.format() != after.format() => {
                let (before, after) = (before_path.display(), after_path.display());
                return Err(Error::Usage(format!("{before} and {after} are in different formats")));
            }
            _ => {}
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
        let (started, mut judge) = (Instant::now(), Judge::new(self.settings.clone()));
        let judgement = judge.judge(subject, before, self.seed)?;
        let baseline = subject.baseline().map(|baseline| judge.judge(&baseline, before, self.seed)).transpose()?;
        let mut counter = Counter::default();
        counter.run();
        counter.single(&before.module, &judgement);

        let mut record = SubjectRecord { tally: counter.take(), ..subject.empty_record() };
        let (mut faults, spared_undef) = (0, self.spared_undef(&before.module));
        for ruling in &judgement.rulings {
            let mut result = CheckResult::new(path, ruling);
            if result.verdict < Verdict::Unknown && spared_undef.contains(ruling.function.as_str()) {
                result.assumed.push("arguments are not undef".to_owned());
            }
            result.standing = baseline.as_ref().and_then(|baseline| standing(ruling, &judgement, baseline));
            if let Some(fault) = ruling.fault() {
                faults += 1;
                let failure =
                    (faults <= MOST_BLAMED).then(|| Failure::at(subject, before, self.seed, &judgement, ruling));
                match failure.flatten() {
                    Some(failure) => record.findings.extend(self.report(failure, &mut result)?),
                    None => {
                        _ = self.sign(
                            format!("{}: {}", fault.verdict, fault.kind),
                            fault.origin.is_cause(),
                            &mut result,
                        )
                    }
                }
            }
            record.results.push(result);
        }
        Ok(SubjectRecord { seconds: started.elapsed().as_secs_f64(), ..record })
    }

    /// The functions whose results `--undef-inputs` could change.
    fn spared_undef<'m>(&self, module: &'m Module) -> FxHashSet<&'m str> {
        let spared = !self.settings.compare.undef_inputs && module.dialect.rules().has_poison;
        let functions =
            module.funcs().map(|func| &module[func]).filter(|function| spared && !function.params.is_empty());
        functions.map(|function| &module.symbols[function.name]).collect()
    }

    /// Blames a step for `failure`, completes `result`, and saves the finding if there is a folder for it.
    fn report(&self, failure: Failure, result: &mut CheckResult) -> Result<Option<Sighting>> {
        let already_there = result.standing == Some(Standing::AlreadyThere);
        let settings = self.settings.only(&failure.function);
        let failure = Failure { already_there, ..Judge::new(settings.clone()).narrow(failure)? };
        result.step.clone_from(&failure.step);
        let signature = self.sign(failure.symptom(), failure.fault.origin.is_cause(), result);
        let Some(folder) = self.folder else { return Ok(None) };
        let finding = Finding { signature, ..failure.finding(&settings) };
        Ok(Some(Sighting::new(&finding, &folder.add(Subfolder::Findings, &finding)?, self.known, 0, 0.0)))
    }

    /// Files are not reduced, so where the symptom does not tell faults apart, the place must.
    fn sign(&self, symptom: String, telling: bool, result: &mut CheckResult) -> String {
        let file = Path::new(&result.file).file_name().unwrap_or_default().to_string_lossy();
        let signature = if telling { symptom } else { format!("{symptom} [{file}, {}]", result.function) };
        result.standing = Some(self.known.standing_of(&signature, result.standing == Some(Standing::AlreadyThere)).0);
        result.signature.insert(signature).clone()
    }
}

const REFUSED: &str = "the subject does not take this format";

fn unchecked(path: &Path, empty: SubjectRecord, unknown: Conclusion) -> SubjectRecord {
    let (ruling, mut counter) = (Ruling::on_module(unknown), Counter::default());
    counter.case(false, [&ruling]);
    SubjectRecord { tally: counter.take(), results: vec![CheckResult::new(path, &ruling)], ..empty }
}

/// A subject that refuses some files leaves those `unknown`. One that refuses all was misspelt.
fn require_some_use(parts: &[Result<SubjectRecord>]) -> Result<()> {
    let mut read = parts.iter().flatten();
    let refused = |part: &SubjectRecord| part.tally.unknown.0.contains_key(REFUSED);
    match read.next() {
        Some(first) if refused(first) && read.all(refused) => {
            Err(Error::Usage(first.results[0].reason.clone().unwrap_or_default()))
        }
        _ => Ok(()),
    }
}

/// How `ruling`, which is one of `judgement`'s, compares with what the baseline tool did.
fn standing(ruling: &Ruling, judgement: &Judgement, baseline: &Judgement) -> Option<Standing> {
    let verdict = ruling.conclusion.verdict();
    let earlier = baseline.faults().find(|(earlier, _)| earlier.function == ruling.function);
    let earlier = earlier.map(|(_, fault)| fault.verdict);
    // A fault in the whole module is fixed once, not in each function.
    let whole_is_fixed = std::ptr::eq(ruling, &judgement.rulings[0])
        && judgement.faults().next().is_none()
        && baseline.faults().any(|(earlier, _)| earlier.function == Ruling::MODULE);
    match verdict {
        Verdict::Unknown => None,
        _ if verdict.is_finding() => {
            Some(if earlier == Some(verdict) { Standing::AlreadyThere } else { Standing::New })
        }
        _ => (earlier.is_some() || whole_is_fixed).then_some(Standing::Fixed),
    }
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
