//! What every format says: the merged record, its findings, and the verdict on it all.

use std::path::PathBuf;

use passproof_record::{Finding, Record, Result, Standing, Status, Verdict};
use rayon::prelude::*;

use crate::entry::Entry;
use crate::runs::Runs;
use crate::wording::{count, number};
use crate::{baseline, html, json, junit, markdown};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Fits into a comment on a pull request.
    Markdown,
    /// One file that needs no other, and runs no script.
    Html,
    Junit,
    Json,
}

/// Any number of runs, merged.
pub struct Report {
    pub(crate) record: Record,
    pub(crate) commands: Vec<String>,
    /// The new ones first, and of those the worst.
    pub(crate) entries: Vec<Entry>,
    /// The baseline's signatures of which these runs say nothing.
    pub(crate) not_seen_again: Vec<String>,
    /// Why finding nothing would be no pass.
    pub(crate) doubts: Vec<Doubt>,
    interrupted: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Doubt {
    IdleSubjects(u64),
    MissingShards { here: u64, all: u64 },
    LeftUnchecked,
    UnknownResults(u64),
}

impl Report {
    /// Merges the runs in and under `folders`. A finding that the runs in `baseline` have too is not new.
    pub fn load(folders: &[PathBuf], baseline: &[PathBuf]) -> Result<Report> {
        let mut runs = Runs::load(folders)?;
        let not_seen_again = baseline::compare(&mut runs.record, &Runs::load(baseline)?.record);
        let mut entries: Vec<_> = runs.record.subjects.iter().flat_map(Entry::all_of).collect();
        entries.sort_by_key(|entry| (entry.standing, std::cmp::Reverse(entry.verdict)));
        // A finding whose folder was lost must still be listed, and its entry says what is missing.
        entries.par_iter_mut().for_each(|entry| entry.finding = entry.folder().and_then(|it| Finding::load(it).ok()));
        let doubts = doubts(&runs);
        let Runs { record, commands, interrupted, .. } = runs;
        Ok(Report { record, commands, entries, not_seen_again, doubts, interrupted })
    }

    /// Lets results be `unknown` without casting doubt on the whole.
    pub fn allow_unknown(&mut self) {
        self.doubts.retain(|doubt| !matches!(doubt, Doubt::UnknownResults(_)));
    }

    pub fn status(&self) -> Status {
        if self.standing(Standing::New).next().is_some() {
            Status::Failed
        } else if !self.record.errors.is_empty() {
            Status::Unusable
        } else if self.doubts.is_empty() {
            Status::Passed
        } else {
            Status::Inconclusive
        }
    }

    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Markdown => markdown::render(self),
            Format::Html => html::render(self),
            Format::Junit => junit::render(self),
            Format::Json => json::render(self),
        }
    }

    /// The verdict in one line. It holds no user's text.
    pub fn headline(&self) -> String {
        let tally = self.record.tally();
        let verdict = match (self.status(), self.doubts.first()) {
            (Status::Failed, _) => format!("Failed: {}", count(self.how_many(Standing::New), "new finding")),
            (Status::Unusable, _) => {
                format!("Error: {} could not be used", count(self.record.errors.len() as u64, "input"))
            }
            (_, Some(doubt)) => format!("Inconclusive: {doubt}"),
            (_, None) => format!("Passed: no new finding in {}", count(tally.cases, "case")),
        };
        let others = [Standing::AlreadyThere, Standing::Known, Standing::Fixed].map(|it| (self.how_many(it), it));
        let others =
            others.iter().filter(|it| it.0 > 0).map(|(many, standing)| format!("{} {standing}", number(*many)));
        let others = others.collect::<Vec<_>>().join(", ");
        if others.is_empty() { verdict } else { format!("{verdict} ({others})") }
    }

    /// What a reader must know beside the headline. They hold no user's text.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let in_headline = usize::from(self.status() == Status::Inconclusive);
        let interrupted = (self.interrupted > 0).then(|| format!("{} ended early", count(self.interrupted, "run")));
        self.doubts.iter().skip(in_headline).map(Doubt::to_string).chain(interrupted).collect()
    }

    pub(crate) fn standing(&self, standing: Standing) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.standing == standing)
    }

    pub(crate) fn how_many(&self, standing: Standing) -> u64 {
        let listed = if standing == Standing::Fixed { self.record.fixed.len() } else { 0 };
        (self.standing(standing).count() + listed) as u64
    }
}

fn doubts(runs: &Runs) -> Vec<Doubt> {
    let idle = runs.record.subjects.iter().filter(|subject| subject.tested_nothing()).count() as u64;
    let unknown = runs.record.results().filter(|result| result.verdict == Verdict::Unknown).count() as u64;
    let mut doubts: Vec<_> = runs.missing_shards().map(|(here, all)| Doubt::MissingShards { here, all }).collect();
    doubts.extend((idle > 0).then_some(Doubt::IdleSubjects(idle)));
    let has_nothing = runs.record.subjects.is_empty() && runs.record.errors.is_empty();
    doubts.extend((runs.left_unchecked || has_nothing).then_some(Doubt::LeftUnchecked));
    doubts.extend((unknown > 0).then_some(Doubt::UnknownResults(unknown)));
    doubts
}

impl std::fmt::Display for Doubt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Doubt::IdleSubjects(idle) => {
                write!(f, "{} had no case that was changed and compared", count(idle, "subject"))
            }
            Doubt::MissingShards { here, all } => write!(f, "only {here} of {all} shards reported"),
            Doubt::LeftUnchecked => f.write_str("some files were not checked"),
            Doubt::UnknownResults(unknown) => write!(f, "{} unknown", count(unknown, "result")),
        }
    }
}
