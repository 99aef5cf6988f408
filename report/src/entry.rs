//! One finding as a report lists it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use passproof_record::{
    CheckResult, Counterexample, Finding, Redactor, Sighting, Standing, SubjectRecord, Verdict, listing, markdown,
    quoted,
};

use crate::diff::Diff;
use crate::wording::{count, number};

pub(crate) struct Entry {
    pub subject: String,
    pub signature: String,
    pub standing: Standing,
    pub verdict: Verdict,
    pub reason: String,
    /// The results that have it. Fuzzing has none.
    pub results: Vec<CheckResult>,
    /// `None` if no run saved a reproducer.
    pub sighting: Option<Sighting>,
    /// What the sighting's folder holds.
    pub finding: Option<Finding>,
    /// Its module before and after, with the code first.
    listings: [String; 2],
}

impl Entry {
    /// The entries of a subject, with their folders not yet read.
    pub fn all_of(subject: &SubjectRecord) -> Vec<Entry> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for result in &subject.results {
            if let Some(standing) = result.standing.or(result.verdict.is_finding().then_some(Standing::New)) {
                let signature = result.signature.clone().unwrap_or_else(|| result.place());
                groups.entry((signature, standing)).or_default().push(result.clone());
            }
        }
        let mut sightings = HashMap::<_, Vec<_>>::new();
        subject.findings.iter().for_each(|it| sightings.entry(&it.signature).or_default().push(it));

        let checked: HashSet<_> = groups.keys().map(|(signature, _)| signature.clone()).collect();
        let fuzzed = subject.findings.iter().filter(|it| !checked.contains(&it.signature)).map(|sighting| Entry {
            subject: subject.name.clone(),
            signature: sighting.signature.clone(),
            standing: sighting.standing,
            verdict: sighting.verdict,
            reason: sighting.reason.clone(),
            results: Vec::new(),
            sighting: Some(sighting.clone()),
            finding: None,
            listings: Default::default(),
        });
        let of_results = |((signature, standing), results): ((String, Standing), Vec<CheckResult>)| {
            let alike =
                if standing == Standing::Fixed { None } else { sightings.get(&signature) }.into_iter().flatten();
            Entry {
                subject: subject.name.clone(),
                sighting: alike.max_by_key(|sighting| sighting.standing == standing).map(|&it| it.clone()),
                signature,
                standing,
                verdict: results[0].verdict,
                reason: results[0].reason.clone().unwrap_or_default(),
                results,
                finding: None,
                listings: Default::default(),
            }
        };
        groups.into_iter().map(of_results).chain(fuzzed).collect()
    }

    /// The entry as it is shown.
    pub fn redacted(self, redactor: &Redactor) -> serde_json::Result<Entry> {
        let finding = self.finding.map(|finding| finding.redacted(redactor)).transpose()?;
        let snapshots = [finding.as_ref().map(|it| &it.before), finding.as_ref().and_then(|it| it.after.as_ref())];
        Ok(Entry {
            subject: redactor.text(&self.subject),
            signature: redactor.text(&self.signature),
            reason: redactor.text(&self.reason),
            results: redactor.data(&self.results)?,
            sighting: redactor.data(&self.sighting)?,
            listings: snapshots.map(|snapshot| snapshot.map(|it| listing::code_first(it.text())).unwrap_or_default()),
            finding,
            ..self
        })
    }

    pub fn folder(&self) -> Option<&Path> {
        self.sighting.as_ref().map(Sighting::folder)
    }

    pub fn link(&self) -> Option<&str> {
        self.sighting.as_ref()?.link.as_deref()
    }

    pub fn places(&self) -> Vec<String> {
        self.results.iter().map(CheckResult::place).collect()
    }

    /// How many cases or functions have it.
    pub fn count(&self) -> u64 {
        match &self.sighting {
            Some(sighting) if self.results.is_empty() => sighting.count,
            _ => self.results.len() as u64,
        }
    }

    pub fn counterexample(&self) -> Option<&Counterexample> {
        match &self.finding {
            Some(finding) => finding.fault.counterexample.as_ref(),
            None => self.results.first()?.counterexample.as_ref(),
        }
    }

    /// If the subject made nothing that can be shown, the whole reproducer counts as kept.
    pub fn diff(&self) -> Option<Diff<'_>> {
        let before = self.finding.as_ref().map(|_| &self.listings[0])?;
        Some(Diff::new(before, self.output().unwrap_or(before)))
    }

    pub fn output(&self) -> Option<&str> {
        Some(self.listings[1].as_str()).filter(|text| !text.is_empty())
    }

    /// What the tool printed.
    pub fn log(&self) -> Option<&str> {
        Some(self.finding.as_ref()?.log.as_str()).filter(|log| !log.trim().is_empty())
    }

    /// Lines for a shell that show it again.
    pub fn commands(&self) -> Option<String> {
        let (folder, finding) = (self.folder()?.to_string_lossy().into_owned(), self.finding.as_ref()?);
        let step = markdown::command(finding, &finding.before_file(), &finding.after_file());
        Some(format!("passproof replay {}\n# The step alone, on the files in that folder:\n{step}", quoted(&[folder])))
    }

    /// The size of its reproducer, for a table.
    pub fn instructions(&self) -> String {
        self.sighting.as_ref().map(|sighting| number(sighting.instructions as u64)).unwrap_or_default()
    }

    /// How often it came up and how small it is, in words that hold no user's text.
    pub fn facts(&self) -> String {
        let mut facts = vec![count(self.count(), if self.results.is_empty() { "case" } else { "result" })];
        if let Some(sighting) = &self.sighting {
            let size = count(sighting.instructions as u64, "instruction");
            facts.push(if sighting.reduced { format!("reduced to {size}") } else { format!("{size}, not reduced") });
            facts.extend(
                (!sighting.duplicates.is_empty())
                    .then(|| count(sighting.duplicates.len() as u64, "further reproducer")),
            );
            facts.extend(sighting.flaky.then(|| "does not happen every time".to_owned()));
            facts.extend(self.finding.is_none().then(|| "its folder cannot be read".to_owned()));
        }
        facts.join("; ")
    }
}
