//! The record of a run: all that a report needs but the findings' own folders.

use std::path::{Path, PathBuf};

use passproof_check::Conclusion;
use passproof_check::compare::Evidence;
use serde::{Deserialize, Serialize};

use crate::{
    Counterexample, Finding, Known, KnownFinding, Result, Ruling, RunFolder, Shard, Subfolder, SubjectSpec, Tally,
    Verdict, files,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// That of the file that it was read from.
    #[serde(skip_serializing)]
    pub format_version: u32,
    /// The version that made it.
    pub passproof: String,
    /// The command line that made it.
    pub command: String,
    pub shard: Option<Shard>,
    /// Time on the clock.
    pub seconds: f64,
    /// Only the very end of a run that was not cut short sets this.
    pub complete: bool,
    pub subjects: Vec<SubjectRecord>,
    /// The known findings that were replayed and no longer fail.
    pub fixed: Vec<KnownFinding>,
    /// A message for each file that could not be used, or for the error that ended the run.
    pub errors: Vec<String>,
    /// What was left out on purpose, each with its reason.
    pub skipped: Vec<String>,
    /// How many of those are RUN lines that do run `opt`.
    pub unchecked_lines: u64,
}

/// Whose code a result is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SubjectKind {
    #[default]
    BuiltIn,
    Tool,
    Driver,
    Function,
    /// Modules that were given as before and after.
    Given,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SubjectRecord {
    /// Records of the same subject have the same name, in any run and shard.
    pub name: String,
    pub kind: SubjectKind,
    pub seconds: f64,
    pub tally: Tally,
    /// In the order of their first cases.
    pub findings: Vec<Sighting>,
    /// One for each function that `check` or `prove` ruled on. Fuzzing keeps none.
    pub results: Vec<CheckResult>,
    /// One case for each way in which cases could not be judged. Their verdict is `unknown`, and they fail no run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<Sighting>,
    /// What fuzzing stopped sending, because such cases were not compared.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<LeftOut>,
    /// What the tool said to a module that it had taken earlier in the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub broken: Option<String>,
    /// A soak no longer has this subject, and lists it for the findings of earlier nights.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub retired: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftOut {
    /// A feature of the generator, an operation in backticks, or a kind of case in words.
    pub what: String,
    pub reason: String,
}

/// Why a case has no verdict, where the reason does not lie in what passproof can model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unjudged {
    /// The tool exited with an error.
    Refused,
    /// The tool succeeded, and wrote nothing or nothing that can be read.
    NoModule,
    /// The output was still running on an input on which the original had ended.
    RunsOn,
    InvalidInput,
    /// The validator outran its time limit.
    ValidatorStopped,
    /// passproof panicked.
    OwnFault,
}

impl Unjudged {
    /// The verdict of the finding that this is if the baseline build handles the case. `None` if the subject is not
    /// to blame.
    pub fn as_regression(self) -> Option<Verdict> {
        match self {
            Unjudged::Refused => Some(Verdict::Crash),
            Unjudged::NoModule => Some(Verdict::Invalid),
            Unjudged::RunsOn => Some(Verdict::Hang),
            Unjudged::InvalidInput | Unjudged::ValidatorStopped | Unjudged::OwnFault => None,
        }
    }
}

/// Whether a finding is news.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// Only these fail a run.
    #[default]
    New,
    /// The run ended before it was reduced, and the same step has a known fault with the same verdict.
    Unreduced,
    /// The baseline tool has it too.
    AlreadyThere,
    /// The list of known findings has it.
    Known,
    /// Only the baseline tool has it.
    Fixed,
}

/// A finding as one run met it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sighting {
    pub verdict: Verdict,
    pub signature: String,
    pub standing: Standing,
    /// Where a known finding is tracked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    pub reason: String,
    /// The cases that failed in this way.
    pub count: u64,
    /// The reproducer, from the run's folder. The [`Finding`] is in the folder that holds it.
    pub module: PathBuf,
    /// The folders of other reproducers with this signature. One of them may yet turn out to have another cause.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub duplicates: Vec<PathBuf>,
    /// For a sample, why it could not be judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unjudged: Option<Unjudged>,
    /// The size of the reproducer.
    pub instructions: usize,
    pub first_case: u64,
    pub first_seconds: f64,
    pub reduced: bool,
    /// It was to be reduced, and the run ended first.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut_short: bool,
    pub flaky: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckResult {
    pub file: String,
    /// The RUN line of an LLVM test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    pub function: String,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unjudged: Option<Unjudged>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Counterexample>,
    /// What a `tested` compared and reached.
    #[serde(flatten)]
    pub evidence: Option<Evidence>,
    /// What the verdict takes for granted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumed: Vec<String>,
    /// The step that is to blame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// Present for findings, and where only the baseline tool has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standing: Option<Standing>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
}

impl Record {
    pub const FILE: &str = "run.json";

    pub fn new() -> Record {
        let words: Vec<_> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
        Record { passproof: crate::VERSION.to_owned(), command: crate::quoted(&words), ..Record::default() }
    }

    /// The record in a run's folder. If the run did not end, what it left in `pending/` is added, since it may have
    /// died before it could list that.
    pub fn load(run_folder: &Path) -> Result<Record> {
        let path = run_folder.join(Record::FILE);
        let died_at_start = !path.exists() && run_folder.join(RunFolder::LOCK).exists();
        let mut record = if died_at_start { Record::default() } else { files::load_json(&path)? };
        if !record.complete {
            record.add_unlisted(run_folder)?;
        }
        Ok(record)
    }

    fn add_unlisted(&mut self, run_folder: &Path) -> Result<()> {
        let pending = run_folder.join(Subfolder::Pending.name());
        for file in
            pending.is_dir().then(|| files::search(&pending, |it| it.ends_with(Finding::FILE))).into_iter().flatten()
        {
            let folder = file?.with_file_name("");
            let relative = folder.strip_prefix(run_folder).unwrap_or(&folder);
            if self.subjects.iter().flat_map(SubjectRecord::sightings).all(|it| !it.folders().any(|it| it == relative))
            {
                match Finding::load(&folder) {
                    Ok(finding) => {
                        let mut subject = match &self.subjects[..] {
                            [only] => SubjectRecord { name: only.name.clone(), ..SubjectRecord::default() },
                            _ => SubjectRecord::of_spec(&finding.subject),
                        };
                        subject.enter(Sighting::new(&finding, relative, &Known::default(), 0, 0.0));
                        self.add(subject);
                    }
                    Err(error) => self.errors.push(error.to_string()),
                }
            }
        }
        Ok(())
    }

    /// Adds a subject, or merges it with the one of its name.
    pub fn add(&mut self, subject: SubjectRecord) {
        match self.subjects.iter_mut().find(|known| known.name == subject.name) {
            Some(known) => known.merge(subject),
            None => self.subjects.push(subject),
        }
    }

    pub fn tally(&self) -> Tally {
        let mut total = Tally::default();
        self.subjects.iter().for_each(|subject| total.merge(&subject.tally));
        total
    }

    pub fn findings(&self) -> impl Iterator<Item = &Sighting> {
        self.subjects.iter().flat_map(|subject| &subject.findings)
    }

    pub fn samples(&self) -> impl Iterator<Item = &Sighting> {
        self.subjects.iter().flat_map(|subject| &subject.samples)
    }

    pub fn results(&self) -> impl Iterator<Item = &CheckResult> {
        self.subjects.iter().flat_map(|subject| &subject.results)
    }

    /// The document that `--json` prints for a fuzzing run whose folder is `folder`.
    pub fn fuzz_summary(&self, folder: &Path) -> impl Serialize {
        #[derive(Serialize)]
        struct Summary<'a> {
            #[serde(flatten)]
            tally: Tally,
            seconds: f64,
            complete: bool,
            findings: Vec<Sighting>,
            samples: Vec<Sighting>,
            fixed: &'a [KnownFinding],
            subjects: Vec<serde_json::Value>,
        }
        let placed = |sighting: &Sighting| sighting.clone().under(folder);
        let samples = self.samples().map(placed).collect();
        let brief = |SubjectRecord { name, seconds, tally, findings, left_out, .. }: &SubjectRecord| {
            let Tally { cases, changed, compared, proved, .. } = tally;
            let signatures: Vec<_> = findings.iter().map(|finding| &finding.signature).collect();
            serde_json::json!({"name": name, "seconds": seconds, "cases": cases, "changed": changed,
                "compared": compared, "proved": proved, "findings": signatures, "left_out": left_out})
        };
        let (findings, subjects) = (self.findings().map(placed).collect(), self.subjects.iter().map(brief).collect());
        Summary {
            tally: self.tally(),
            seconds: self.seconds,
            complete: self.complete,
            findings,
            samples,
            fixed: &self.fixed,
            subjects,
        }
    }

    /// The document that `--json` prints for a run that has results.
    pub fn check_summary(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Summary<'a> {
            complete: bool,
            results: Vec<&'a CheckResult>,
            errors: &'a [String],
            skipped: &'a [String],
            fixed: &'a [KnownFinding],
        }
        Summary {
            complete: self.complete,
            results: self.results().collect(),
            errors: &self.errors,
            skipped: &self.skipped,
            fixed: &self.fixed,
        }
    }
}

impl SubjectRecord {
    /// The name of the subject whose output was given as a file.
    pub const GIVEN: &str = "the given transformation";

    /// An empty record for modules that were given as before and after.
    pub fn given() -> SubjectRecord {
        SubjectRecord { name: SubjectRecord::GIVEN.to_owned(), kind: SubjectKind::Given, ..SubjectRecord::default() }
    }

    /// Adds what other cases, files or shards gave. Of two sightings of one finding, the earlier case stands for both.
    pub fn merge(&mut self, other: SubjectRecord) {
        self.seconds += other.seconds;
        self.tally.merge(&other.tally);
        self.results.extend(other.results);
        self.broken = self.broken.take().or(other.broken);
        self.retired &= other.retired;
        for left_out in other.left_out {
            if self.left_out.iter().all(|known| known.what != left_out.what) {
                self.left_out.push(left_out);
            }
        }
        other.findings.into_iter().chain(other.samples).for_each(|sighting| self.enter(sighting));
        self.findings.sort_by_key(|sighting| sighting.first_case);
    }

    /// Adds a finding or a sample, or merges it with the one that it is.
    pub fn enter(&mut self, sighting: Sighting) {
        let list = if sighting.verdict.is_finding() { &mut self.findings } else { &mut self.samples };
        match list.iter_mut().find(|seen| seen.is_same(&sighting)) {
            Some(seen) => seen.merge(sighting),
            None => list.push(sighting),
        }
    }

    /// Its findings and its samples.
    pub fn sightings(&self) -> impl Iterator<Item = &Sighting> {
        self.findings.iter().chain(&self.samples)
    }

    fn of_spec(spec: &SubjectSpec) -> SubjectRecord {
        let (name, kind) = match &spec.tool {
            Some(tool) => (tool.with_steps(&spec.steps).to_string(), SubjectKind::Tool),
            None if let Some(name) = &spec.driver => (name.clone(), SubjectKind::Driver),
            None if spec.pass.is_empty() => return SubjectRecord::given(),
            None => (spec.pass.join(","), SubjectKind::BuiltIn),
        };
        SubjectRecord { name, kind, ..SubjectRecord::default() }
    }
}

impl Sighting {
    /// The first sighting of `finding`, which was saved in `folder`.
    pub fn new(finding: &Finding, folder: &Path, known: &Known, first_case: u64, first_seconds: f64) -> Sighting {
        let (standing, link) = known.standing(finding);
        Sighting {
            verdict: finding.fault.verdict,
            signature: finding.signature.clone(),
            standing,
            link,
            reason: finding.fault.reason.clone(),
            count: 1,
            module: folder.join(finding.before_file()),
            duplicates: Vec::new(),
            unjudged: finding.unjudged,
            instructions: finding.instructions,
            first_case,
            first_seconds,
            reduced: finding.reduced,
            cut_short: false,
            flaky: finding.flaky,
        }
    }

    /// A new fault does not hide behind an old one that has its signature.
    pub fn is_same(&self, other: &Sighting) -> bool {
        (&self.signature, self.standing) == (&other.signature, other.standing)
    }

    pub fn merge(&mut self, other: Sighting) {
        let (count, first_seconds) = (self.count + other.count, self.first_seconds.min(other.first_seconds));
        let mut later = other;
        if later.first_case < self.first_case {
            std::mem::swap(self, &mut later);
        }
        later.folders().for_each(|folder| self.add_duplicate(folder));
        (self.count, self.first_seconds) = (count, first_seconds);
    }

    /// Notes another reproducer's folder, unless it has that already.
    pub fn add_duplicate(&mut self, folder: &Path) {
        if !self.folders().any(|own| own == folder) {
            self.duplicates.push(folder.to_owned());
        }
    }

    /// The same, with its paths from where `run_folder` is.
    pub fn under(self, run_folder: &Path) -> Sighting {
        let duplicates = self.duplicates.iter().map(|folder| run_folder.join(folder)).collect();
        Sighting { module: run_folder.join(&self.module), duplicates, ..self }
    }

    /// Its own folder, and those of its duplicates.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        std::iter::once(self.folder()).chain(self.duplicates.iter().map(PathBuf::as_path))
    }

    /// The finding's folder, from the run's.
    pub fn folder(&self) -> &Path {
        self.module.parent().unwrap_or(&self.module)
    }
}

impl CheckResult {
    /// The file, with the RUN line if there is one, and the function.
    pub fn place(&self) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}: {}", self.file, self.function)
    }

    pub fn new(file: &Path, ruling: &Ruling) -> CheckResult {
        CheckResult {
            file: file.to_string_lossy().into_owned(),
            function: ruling.function.clone(),
            verdict: ruling.conclusion.verdict(),
            reason: ruling.conclusion.reason(),
            counterexample: ruling.fault().and_then(|fault| fault.counterexample.clone()),
            evidence: if let Conclusion::Tested { evidence, .. } = ruling.conclusion { Some(evidence) } else { None },
            assumed: ruling.assumed.clone(),
            step: None,
            line: None,
            unjudged: None,
            standing: None,
            signature: None,
        }
    }
}

impl std::fmt::Display for Standing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Standing::New => "new",
            Standing::Unreduced => "unreduced",
            Standing::AlreadyThere => "already there",
            Standing::Known => "known",
            Standing::Fixed => "fixed",
        })
    }
}
