//! The record of a run: all that a report needs but the findings' own folders.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Counterexample, Finding, Known, KnownFinding, Result, Ruling, Shard, Status, Tally, Verdict, files};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// The version that made it.
    pub passproof: String,
    /// The command line that made it.
    pub command: String,
    pub shard: Option<Shard>,
    /// Time on the clock.
    pub seconds: f64,
    /// False while the run goes on, and after it was interrupted.
    pub complete: bool,
    pub subjects: Vec<SubjectRecord>,
    /// The known findings that were replayed and no longer fail.
    pub fixed: Vec<KnownFinding>,
    /// A message for each file that could not be used.
    pub errors: Vec<String>,
    /// What was left out on purpose, each with its reason.
    pub skipped: Vec<String>,
}

/// Whose code a result is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SubjectKind {
    #[default]
    BuiltIn,
    Tool,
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
}

/// Whether a finding is news.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// Only these fail a run.
    #[default]
    New,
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
    /// The size of the reproducer.
    pub instructions: usize,
    pub first_case: u64,
    pub first_seconds: f64,
    pub reduced: bool,
    pub flaky: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckResult {
    pub file: String,
    pub function: String,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Counterexample>,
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

    pub fn load(run_folder: &Path) -> Result<Record> {
        files::load_json(&run_folder.join(Record::FILE))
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

    pub fn results(&self) -> impl Iterator<Item = &CheckResult> {
        self.subjects.iter().flat_map(|subject| &subject.results)
    }

    /// `Inconclusive` means an `unknown` result, or else that no case was both changed and compared.
    pub fn status(&self) -> Status {
        let mut standings = self.findings().map(|it| it.standing).chain(self.results().filter_map(|it| it.standing));
        let conclusive = match self.results().next() {
            Some(_) => self.complete && self.results().all(|result| result.verdict != Verdict::Unknown),
            None => self.tally().exercised > 0 || self.findings().next().is_some(),
        };
        if standings.any(|standing| standing == Standing::New) {
            Status::Failed
        } else if !self.errors.is_empty() {
            Status::Unusable
        } else if conclusive {
            Status::Passed
        } else {
            Status::Inconclusive
        }
    }

    /// The document that `--json` prints for a fuzzing run whose folder is `folder`.
    pub fn fuzz_summary(&self, folder: &Path) -> impl Serialize {
        #[derive(Serialize)]
        struct Summary<'a> {
            #[serde(flatten)]
            tally: Tally,
            seconds: f64,
            findings: Vec<Sighting>,
            fixed: &'a [KnownFinding],
            subjects: Vec<serde_json::Value>,
        }
        let placed = |sighting: &Sighting| Sighting { module: folder.join(&sighting.module), ..sighting.clone() };
        let brief = |SubjectRecord { name, seconds, tally, findings, .. }: &SubjectRecord| {
            let Tally { cases, changed, compared, proved, .. } = tally;
            let signatures: Vec<_> = findings.iter().map(|finding| &finding.signature).collect();
            serde_json::json!({"name": name, "seconds": seconds, "cases": cases, "changed": changed,
                "compared": compared, "proved": proved, "findings": signatures})
        };
        let (findings, subjects) = (self.findings().map(placed).collect(), self.subjects.iter().map(brief).collect());
        Summary { tally: self.tally(), seconds: self.seconds, findings, fixed: &self.fixed, subjects }
    }

    /// The document that `--json` prints for a run that has results.
    pub fn check_summary(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Summary<'a> {
            results: Vec<&'a CheckResult>,
            errors: &'a [String],
            skipped: &'a [String],
            fixed: &'a [KnownFinding],
        }
        Summary { results: self.results().collect(), errors: &self.errors, skipped: &self.skipped, fixed: &self.fixed }
    }
}

impl SubjectRecord {
    /// The name of the subject whose output was given as a file.
    pub const GIVEN: &str = "the given transformation";

    /// An empty record for modules that were given as before and after.
    pub fn given() -> SubjectRecord {
        SubjectRecord { name: SubjectRecord::GIVEN.to_owned(), kind: SubjectKind::Given, ..SubjectRecord::default() }
    }

    /// Whether it was fuzzed, and no case was both changed and compared.
    pub fn tested_nothing(&self) -> bool {
        self.results.is_empty() && self.tally.exercised == 0
    }

    /// Adds what other cases, files or shards gave. Of two sightings of one finding, the earlier case stands for both.
    pub fn merge(&mut self, other: SubjectRecord) {
        self.seconds += other.seconds;
        self.tally.merge(&other.tally);
        self.results.extend(other.results);
        for sighting in other.findings {
            match self.findings.iter_mut().find(|seen| seen.is_same(&sighting)) {
                Some(seen) => seen.merge(sighting),
                None => self.findings.push(sighting),
            }
        }
        self.findings.sort_by_key(|sighting| sighting.first_case);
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
            instructions: finding.instructions,
            first_case,
            first_seconds,
            reduced: finding.reduced,
            flaky: finding.flaky,
        }
    }

    /// A new fault does not hide behind an old one that has its signature.
    pub fn is_same(&self, other: &Sighting) -> bool {
        (&self.signature, self.standing) == (&other.signature, other.standing)
    }

    pub fn merge(&mut self, other: Sighting) {
        let (count, first_seconds) = (self.count + other.count, self.first_seconds.min(other.first_seconds));
        if other.first_case < self.first_case {
            *self = other;
        }
        (self.count, self.first_seconds) = (count, first_seconds);
    }

    /// The finding's folder, from the run's.
    pub fn folder(&self) -> &Path {
        self.module.parent().unwrap_or(&self.module)
    }
}

impl CheckResult {
    pub fn new(file: &Path, ruling: &Ruling) -> CheckResult {
        CheckResult {
            file: file.to_string_lossy().into_owned(),
            function: ruling.function.clone(),
            verdict: ruling.conclusion.verdict(),
            reason: ruling.conclusion.reason(),
            counterexample: ruling.fault().and_then(|fault| fault.counterexample.clone()),
            assumed: ruling.assumed.clone(),
            step: None,
            standing: None,
            signature: None,
        }
    }
}

impl std::fmt::Display for Standing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Standing::New => "new",
            Standing::AlreadyThere => "already there",
            Standing::Known => "known",
            Standing::Fixed => "fixed",
        })
    }
}
