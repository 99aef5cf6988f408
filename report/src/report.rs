//! What every format says: the merged record, its findings, and the verdict on it all.

use std::collections::BTreeSet;
use std::path::PathBuf;

use passproof_record::{Error, Finding, Gap, Record, Redactor, Result, Standing, Status};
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
    pub(crate) gaps: Vec<Gap>,
}

impl Report {
    /// Merges the runs in and under `folders`. A finding that the runs in `baseline` have too is not new.
    ///
    /// Home folders and the secrets of command lines are taken out, since reports get posted.
    pub fn load(folders: &[PathBuf], baseline: &[PathBuf]) -> Result<Report> {
        let (mut runs, baseline) = (Runs::load(folders)?, Runs::load(baseline)?);
        let not_seen_again = baseline::compare(&mut runs.record, &baseline.record);
        let mut gaps: Vec<_> = runs.missing_shards().map(|(here, all)| Gap::MissingShards { here, all }).collect();
        gaps.extend(runs.record.gaps());

        let mut entries: Vec<_> = runs.record.subjects.iter().flat_map(Entry::all_of).collect();
        entries.sort_by_key(|entry| (entry.standing, std::cmp::Reverse(entry.verdict)));
        // A finding whose folder was lost must still be listed, and its entry says what is missing.
        entries.par_iter_mut().for_each(|entry| entry.finding = entry.folder().and_then(|it| Finding::load(it).ok()));

        let names = runs.record.subjects.iter().chain(&baseline.record.subjects).map(|subject| &subject.name);
        let stored = entries.iter().filter_map(|entry| entry.finding.as_ref()).flat_map(Finding::commands);
        let given = runs.commands.iter().chain(&baseline.commands).chain(names).chain(&runs.record.errors);
        let redactor = Redactor::new(given.cloned().chain(stored).collect::<BTreeSet<_>>());
        let report = Report { record: runs.record, commands: runs.commands, entries, not_seen_again, gaps };
        report.redacted(&redactor).map_err(Error::Redaction)
    }

    fn redacted(self, redactor: &Redactor) -> serde_json::Result<Report> {
        Ok(Report {
            record: redactor.data(&self.record)?,
            commands: redactor.data(&self.commands)?,
            entries: self.entries.into_par_iter().map(|entry| entry.redacted(redactor)).collect::<Result<_, _>>()?,
            not_seen_again: redactor.data(&self.not_seen_again)?,
            gaps: self.gaps,
        })
    }

    /// Lets results be `unknown` without failing the whole.
    pub fn allow_unknown(&mut self) {
        self.gaps.retain(|gap| !gap.is_allowable());
    }

    /// How the runs ended together.
    pub fn status(&self) -> Status {
        // A sighting of `check` follows its results, which a baseline may have labelled otherwise.
        match self.standing(Standing::New).next() {
            Some(_) => Status::Failed,
            None => self.record.status_without_findings(&self.gaps),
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
        let verdict = match (self.status(), self.gaps.first()) {
            (Status::Failed, _) => format!("Failed: {}", count(self.how_many(Standing::New), "new finding")),
            (Status::Unusable, _) => {
                let errors = self.record.errors.len() as u64;
                if self.record.complete {
                    format!("Error: {} could not be used", count(errors, "input"))
                } else {
                    "Error: a run was ended by an error".to_owned()
                }
            }
            (_, Some(gap)) => format!("Inconclusive: {gap}"),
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
        let unreduced = self.how_many(Standing::Unreduced);
        let unreduced =
            (unreduced > 0).then(|| format!("{} may or may not be known", count(unreduced, "unreduced finding")));
        self.gaps.iter().skip(in_headline).map(Gap::to_string).chain(unreduced).collect()
    }

    pub(crate) fn standing(&self, standing: Standing) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.standing == standing)
    }

    pub(crate) fn how_many(&self, standing: Standing) -> u64 {
        let listed = if standing == Standing::Fixed { self.record.fixed.len() } else { 0 };
        (self.standing(standing).count() + listed) as u64
    }
}
