//! Makes findings of the faults in one file.
//!
//! A finding keeps the user's own module, and only an LLVM test is replaced by its reduced form. But each is reduced
//! for its signature, since another fault in the same function must not pass for it.

use std::path::{Component, Path, PathBuf};

use passproof_record::signature::at_place;
use passproof_record::{CheckResult, Finding, Redactor, Sighting, Standing, Subfolder, SubjectRecord};
use passproof_reduce::{Budget, InstKinds};

use super::Check;
use crate::error::Result;
use crate::failure::Failure;
use crate::judge::{Judge, Judgement};
use crate::settings::Settings;
use crate::signature::{self, Rewrite, version_1};
use crate::source::Source;
use crate::subject::Subject;
use crate::{Ruling, Verdict, reducing};

/// Each of these copies the whole file, so further faults in one file are only reported.
const MOST_SAVED: usize = 16;
/// How many different faults are looked for in one function.
const MOST_IN_FUNCTION: usize = 4;

/// A module on which a subject may have gone wrong.
pub(super) struct Faulty<'a> {
    pub check: &'a Check<'a>,
    pub path: &'a Path,
    pub subject: &'a Subject,
    pub before: &'a Source,
    pub judgement: &'a Judgement,
    pub baseline: Option<&'a Judgement>,
    /// How many were entered so far.
    pub faults: usize,
}

impl Faulty<'_> {
    /// Adds to `record` a result for each fault in the function of `ruling`, and saves their findings.
    pub fn enter(&mut self, ruling: &Ruling, mut result: CheckResult, record: &mut SubjectRecord) -> Result<()> {
        let (settings, mut signatures) = (self.check.settings.only(&ruling.function), Vec::new());
        let is_alike = |(earlier, fault): (&Ruling, &crate::Fault)| {
            earlier.function == ruling.function && fault.verdict == result.verdict
        };
        let baseline_fails = self.baseline.is_some_and(|baseline| baseline.faults().any(is_alike));
        let mut next = Failure::at(self.subject, self.before, self.check.seed, self.judgement, ruling);
        while let Some(failure) = next.take() {
            self.faults += 1;
            let (mut finding, reduced, pending) = self.identify(&failure, &settings, result.line.is_some())?;
            finding.already_there &= baseline_fails;
            if !signatures.contains(&finding.signature) {
                signatures.push(finding.signature.clone());
                (result.step, result.signature) = (finding.step.clone(), Some(finding.signature.clone()));
                result.standing = Some(self.check.known.standing(&finding).0);
                record.results.push(result.clone());
                record.findings.extend(self.save(&finding)?);
                if let Some(reduced) = reduced
                    && signatures.len() < MOST_IN_FUNCTION
                {
                    next = further(&failure, &reduced, &settings)?;
                }
            }
            self.check.folder.zip(pending).into_iter().for_each(|(folder, pending)| folder.discard(&pending));
            let further_reason =
                |next: &Failure| format!("{}, also with the code of the fault before this cut out", next.fault.reason);
            (result.reason, result.counterexample) = (next.as_ref().map(further_reason), None);
        }
        Ok(())
    }

    /// The finding, the reduced failure if there is one, and the folder in which it waited meanwhile.
    fn identify(
        &self,
        failure: &Failure,
        settings: &Settings,
        keeps_reduced: bool,
    ) -> Result<(Finding, Option<Failure>, Option<PathBuf>)> {
        let mut judge = Judge::new(settings.clone());
        let blamed = judge.blame(failure.clone())?;
        let mut finding = Finding { cause: signature::of(&blamed), ..blamed.finding(settings) };
        let says_enough = blamed.fault.origin.is_cause() || blamed.takes_the_time_limit();
        let is_given = matches!(self.subject, Subject::Given(_));
        let (mut reduced, mut pending) = (None, None);
        if self.check.reduce && !is_given && (keeps_reduced || !says_enough) {
            if let Some(folder) = self.check.folder
                && self.faults <= MOST_SAVED
            {
                let placed = self.placed(finding.clone(), failure, &blamed);
                let saved = pending.insert(folder.add(Subfolder::Pending, &placed)?);
                let sighting = Sighting::new(&placed, saved, self.check.known, 0, 0.0);
                let may_be_known = self.check.known.has_family(sighting.verdict, placed.step.as_deref());
                let standing = if may_be_known && sighting.standing == Standing::New {
                    Standing::Unreduced
                } else {
                    sighting.standing
                };
                folder.announce(self.subject.empty_record(), &Sighting { standing, ..sighting })?;
            }
            let (small, failure) = reducing::finding(blamed.clone(), self.subject, settings, Budget::FINDING)?;
            if small.reduced {
                let (cause, already_there) = (small.cause.clone(), small.already_there);
                finding = if keeps_reduced { small } else { Finding { cause, already_there, ..finding } };
                reduced = Some(failure);
            }
        }
        Ok((self.placed(finding, failure, &blamed), reduced, pending))
    }

    /// Gives `finding` the signature of its cause in this file, so that listing it excuses no other file.
    fn placed(&self, finding: Finding, whole: &Failure, blamed: &Failure) -> Finding {
        let signature = if finding.fault.origin.is_cause() {
            finding.cause.clone()
        } else {
            at_place(&finding.cause, &portable(self.path), &whole.function)
        };
        let whole = Failure { step: blamed.step.clone(), ..whole.clone() };
        let version_1_signatures =
            [&whole, blamed].into_iter().flat_map(|it| version_1::at_place(it, self.path)).collect();
        Finding { signature, version_1_signatures, ..finding }
    }

    fn save(&self, finding: &Finding) -> Result<Option<Sighting>> {
        let (Some(folder), true) = (self.check.folder, self.faults <= MOST_SAVED) else { return Ok(None) };
        let sighting = Sighting::new(finding, &folder.add(Subfolder::Findings, finding)?, self.check.known, 0, 0.0);
        folder.announce(self.subject.empty_record(), &sighting)?;
        Ok(Some(sighting))
    }
}

/// The failure that is left once the operations that `reduced` is about are cut out of the module.
fn further(failure: &Failure, reduced: &Failure, settings: &Settings) -> Result<Option<Failure>> {
    let touched = Rewrite::of(reduced).touched;
    if touched.is_empty() || failure.fault.verdict != Verdict::Differs {
        return Ok(None);
    }
    // Whether the baseline has the next fault too is settled when that is blamed.
    let any = Failure { already_there: true, ..failure.clone() };
    reducing::without(&any, &InstKinds::of_ops(touched), &settings.quick())
}

/// `path` as it is on any machine: from the working folder if it lies there, and without a home folder's name.
fn portable(path: &Path) -> String {
    let within = std::env::current_dir().ok().and_then(|working| path.strip_prefix(working).ok()).unwrap_or(path);
    let plain: PathBuf = within.components().filter(|part| *part != Component::CurDir).collect();
    Redactor::new([""; 0]).text(&plain.to_string_lossy())
}
