//! Whether a run passed. The commands and every report decide it here, so they cannot disagree.

use std::fmt;

use crate::{Record, Standing, Status, SubjectRecord, Verdict};

/// Work that a run should have done and did not. With any of these, finding nothing is no pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    /// It was interrupted, killed or stopped by an error, or it is still going on.
    Incomplete,
    MissingShards {
        here: u64,
        all: u64,
    },
    /// So many tools stopped taking a module that they had taken before.
    BrokenTools(u64),
    /// In so many cases passproof panicked, or a validator gave no answer.
    Malfunctions(u64),
    /// So many subjects were fuzzed, and had no case that was both changed and compared.
    IdleSubjects(u64),
    /// So many subjects were fuzzed, and had fewer than half of their cases compared.
    MostlyUncompared(u64),
    /// More than half of the files or RUN lines were refused or skipped.
    MostlyRefused {
        refused: u64,
        all: u64,
    },
    NothingChecked,
    /// The only gap that users can allow.
    UnknownResults(u64),
}

impl Record {
    /// The weightiest first.
    pub fn gaps(&self) -> Vec<Gap> {
        let subjects = |has: fn(&SubjectRecord) -> bool| self.subjects.iter().filter(|it| has(it)).count() as u64;
        let checked = self.subjects.iter().filter(|subject| !subject.results.is_empty());
        let (refused, all) = checked.fold((self.unchecked_lines, self.unchecked_lines), |(refused, all), subject| {
            (refused + subject.tally.refused, all + subject.tally.cases)
        });
        let mut gaps = Vec::from_iter((!self.complete).then_some(Gap::Incomplete));
        let mut add = |count: u64, gap: fn(u64) -> Gap| gaps.extend((count > 0).then(|| gap(count)));
        add(subjects(|subject| subject.broken.is_some()), Gap::BrokenTools);
        add(self.subjects.iter().map(|subject| subject.tally.malfunctions).sum(), Gap::Malfunctions);
        add(subjects(SubjectRecord::tested_nothing), Gap::IdleSubjects);
        add(subjects(|subject| subject.compared_few() && !subject.tested_nothing()), Gap::MostlyUncompared);
        // One refusal is no majority to speak of, and is an `unknown` result anyway.
        if refused > 1 && refused > all / 2 {
            gaps.push(Gap::MostlyRefused { refused, all });
        }
        if self.complete && self.subjects.is_empty() && self.errors.is_empty() {
            gaps.push(Gap::NothingChecked);
        }
        let unknown = self.results().filter(|result| result.verdict == Verdict::Unknown).count() as u64;
        gaps.extend((unknown > 0).then_some(Gap::UnknownResults(unknown)));
        gaps
    }

    pub fn has_new_finding(&self) -> bool {
        let mut standings = self.findings().map(|it| it.standing).chain(self.results().filter_map(|it| it.standing));
        standings.any(|standing| standing == Standing::New)
    }

    /// How the run ended, if those of its [gaps](Record::gaps) that count are `gaps`.
    pub fn status(&self, gaps: &[Gap]) -> Status {
        if self.has_new_finding() { Status::Failed } else { self.status_without_findings(gaps) }
    }

    /// The same, for a run that is known to have no new finding.
    pub fn status_without_findings(&self, gaps: &[Gap]) -> Status {
        if !self.errors.is_empty() {
            Status::Unusable
        } else if gaps.is_empty() {
            Status::Passed
        } else {
            Status::Inconclusive
        }
    }
}

impl SubjectRecord {
    fn was_fuzzed(&self) -> bool {
        self.results.is_empty() && !self.retired
    }

    /// Whether it was fuzzed, and no case was both changed and compared.
    pub fn tested_nothing(&self) -> bool {
        self.was_fuzzed() && self.tally.exercised == 0
    }

    /// Whether it was fuzzed, and fewer than half of its cases were compared.
    pub fn compared_few(&self) -> bool {
        self.was_fuzzed() && self.tally.compared < self.tally.cases.div_ceil(2)
    }
}

impl Gap {
    /// Whether `--allow-unknown` lets a run pass with it.
    pub fn is_allowable(&self) -> bool {
        matches!(self, Gap::UnknownResults(_))
    }
}

/// A clause that holds no user's text.
impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |count: u64, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        match *self {
            Gap::Incomplete => f.write_str("a run did not come to its end"),
            Gap::MissingShards { here, all } => write!(f, "only {here} of {all} shards reported"),
            Gap::BrokenTools(tools) => write!(f, "{} stopped working during the run", count(tools, "tool")),
            Gap::Malfunctions(cases) => write!(f, "passproof or a validator failed on {}", count(cases, "case")),
            Gap::IdleSubjects(idle) => {
                write!(f, "{} had no case that was changed and compared", count(idle, "subject"))
            }
            Gap::MostlyUncompared(subjects) => {
                write!(f, "{} had fewer than half of the cases compared", count(subjects, "subject"))
            }
            Gap::MostlyRefused { refused, all } => write!(f, "{refused} of {all} inputs were refused or skipped"),
            Gap::NothingChecked => f.write_str("nothing was checked"),
            Gap::UnknownResults(results) => write!(f, "{} unknown", count(results, "result")),
        }
    }
}
