//! Makes findings of the faults in one file.
//!
//! A finding keeps the user's own module, and only an LLVM test is replaced by its reduced form. But each is reduced
//! for its signature, since another fault in the same function must not pass for it.

use std::path::{Component, Path, PathBuf};

use passproof_record::signature::at_place;
use passproof_record::{CheckResult, Finding, Redactor, Sighting, Standing, Subfolder, SubjectRecord};
use passproof_reduce::{Budget, InstKinds};

use super::Check;
use crate::blame::shows_alike;
use crate::error::{Error, Result};
use crate::failure::Failure;
use crate::judge::{Judge, Judgement};
use crate::settings::Settings;
use crate::signature::{self, Rewrite, version_1};
use crate::source::Source;
use crate::subject::Subject;
use crate::{Fault, Ruling, Verdict, interrupt, reducing, trivial};

/// Each of these is reduced from a copy of the whole file, so further faults in one file are only reported.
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
        let earlier =
            self.baseline.and_then(|baseline| baseline.faults().find(|(it, _)| it.function == ruling.function));
        let earlier = earlier.map(|(_, fault)| fault).filter(|fault| fault.verdict == result.verdict);
        let (settings, mut signatures) = (self.check.settings.only(&ruling.function), Vec::new());
        if self.faults >= MOST_SAVED {
            record.results.push(self.only_reported(ruling, earlier, &settings, result));
            return Ok(());
        }
        let mut next = Failure::at(self.subject, self.before, self.check.seed, self.judgement, ruling);
        while let Some(failure) = next.take() {
            self.faults += 1;
            let Identified { mut finding, reduced, pending } =
                self.identify(&failure, &settings, result.line.is_some())?;
            finding.already_there &= earlier.is_some();
            if !signatures.contains(&finding.signature) {
                signatures.push(finding.signature.clone());
                let standing = self.standing(&finding, reduced.is_none() && interrupt::requested());
                (result.step, result.signature) = (finding.step.clone(), Some(finding.signature.clone()));
                record.results.push(CheckResult { standing: Some(standing), ..result.clone() });
                record.findings.extend(self.save(Subfolder::Findings, &finding, standing)?);
                if let Some(reduced) = reduced
                    && signatures.len() < MOST_IN_FUNCTION
                {
                    next = unless_interrupted(further(&failure, &reduced, &settings))?.flatten();
                }
            }
            self.check.folder.zip(pending).into_iter().for_each(|(folder, pending)| folder.discard(pending.folder()));
            let further_reason =
                |next: &Failure| format!("{}, also with the code of the fault before this cut out", next.fault.reason);
            (result.reason, result.counterexample) = (next.as_ref().map(further_reason), None);
        }
        Ok(())
    }

    /// With `keeps_reduced`, the finding has the reduced module.
    fn identify(&self, failure: &Failure, settings: &Settings, keeps_reduced: bool) -> Result<Identified> {
        let blamed =
            unless_interrupted(Judge::new(settings.clone()).blame(failure.clone()))?.unwrap_or_else(|| failure.clone());
        let placed = |finding| self.placed(finding, failure, &blamed);
        let finding = placed(Finding { cause: signature::of(&blamed), ..blamed.finding(settings) });
        let says_enough = blamed.fault.origin.is_cause() || blamed.takes_the_time_limit();
        if !self.check.reduce || matches!(self.subject, Subject::Given(_)) || says_enough && !keeps_reduced {
            return Ok(Identified { finding, reduced: None, pending: None });
        }
        let pending = self.save(Subfolder::Pending, &finding, self.standing(&finding, true))?;
        Ok(match unless_interrupted(reducing::finding(blamed.clone(), self.subject, settings, Budget::FINDING))? {
            Some((small, reduced)) if small.reduced => {
                let (cause, already_there) = (small.cause.clone(), small.already_there);
                let finding = placed(if keeps_reduced { small } else { Finding { cause, already_there, ..finding } });
                Identified { finding, reduced: Some(reduced), pending }
            }
            _ => Identified { finding, reduced: None, pending },
        })
    }

    /// The result for a fault that is not looked into. `earlier` is the baseline's fault in the same function.
    fn only_reported(
        &self,
        ruling: &Ruling,
        earlier: Option<&Fault>,
        settings: &Settings,
        result: CheckResult,
    ) -> CheckResult {
        let stand_in = trivial::module(self.before.module.dialect, "").into();
        let Some(failure) = Failure::of(self.subject, stand_in, self.check.seed, self.judgement.only(ruling)) else {
            return result;
        };
        let digest =
            |judgement: &Judgement| Some(signature::digest(&judgement.after.as_ref()?.module, &ruling.function));
        let already_there = earlier.is_some_and(|earlier| shows_alike(earlier, &failure.fault))
            && self.baseline.and_then(digest) == digest(self.judgement);
        let finding = self.placed(Finding { already_there, ..failure.finding(settings) }, &failure, &failure);
        CheckResult { standing: Some(self.standing(&finding, false)), signature: Some(finding.signature), ..result }
    }

    /// With `cut_short`, the finding was not reduced as it should have been, and so may be a known one.
    fn standing(&self, finding: &Finding, cut_short: bool) -> Standing {
        let may_be_known = cut_short
            && !finding.fault.origin.is_cause()
            && self.check.known.has_family(finding.fault.verdict, finding.step.as_deref());
        match self.check.known.standing(finding).0 {
            Standing::New if may_be_known => Standing::Unreduced,
            standing => standing,
        }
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

    fn save(&self, subfolder: Subfolder, finding: &Finding, standing: Standing) -> Result<Option<Sighting>> {
        let Some(folder) = self.check.folder else { return Ok(None) };
        let sighting =
            Sighting { standing, ..Sighting::new(finding, &folder.add(subfolder, finding)?, self.check.known, 0, 0.0) };
        folder.announce(self.subject.empty_record(), &sighting)?;
        Ok(Some(sighting))
    }
}

struct Identified {
    finding: Finding,
    reduced: Option<Failure>,
    /// Where it waited while it was reduced.
    pending: Option<Sighting>,
}

/// A fault that was seen is reported also if there is no time to look into it.
fn unless_interrupted<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Interrupted) => Ok(None),
        result => result.map(Some),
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
