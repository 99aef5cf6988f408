//! Runs saved findings with the subjects of this run.
//!
//! A finding's folder holds a command, and may have come from anywhere. So only plain `replay` runs that command.

use std::path::Path;

use passproof_check::Origin;
use passproof_formats::ReadOptions;
use passproof_record::signature::is_version_1_of;
use passproof_record::{CommandLine, Finding, Known, KnownFinding};
use passproof_reduce::Budget;
use rayon::prelude::*;

use crate::blame::shows_alike;
use crate::error::Result;
use crate::failure::Failure;
use crate::judge::Judge;
use crate::settings::Settings;
use crate::signature::{Rewrite, version_1};
use crate::source::Source;
use crate::subject::Subject;
use crate::{Verdict, compare, reducing};

/// How often a flaky finding is tried before it passes.
pub(crate) const FLAKY_TRIES: usize = 20;

/// A saved finding with its module.
pub(crate) struct Reproducer {
    pub finding: Finding,
    pub before: Source,
}

#[expect(clippy::large_enum_variant, reason = "there are few, and none is kept")]
pub(crate) enum Replayed {
    Fails(Failure),
    Passes,
    /// The subject cannot take it, or nothing was established.
    Undecided,
}

impl Reproducer {
    pub fn load(folder: &Path) -> Result<Reproducer> {
        let finding = Finding::load(folder)?;
        let before = Source::load(&folder.join(finding.before_file()), &ReadOptions::default())?;
        Ok(Reproducer { finding, before })
    }

    /// The step of `subject` that the finding blames, and then all of it. Earlier steps may remove what the fault needs.
    pub fn parts_of(&self, subject: &Subject) -> Result<Vec<Subject>> {
        let spec = &self.finding.subject;
        let step = match (&spec.steps[..], &spec.pass[..]) {
            ([step], _) | (_, [step]) => Some(step),
            _ => self.finding.step.as_ref(),
        };
        let part = step.map(|step| subject.only_step(step, self.before.format())).transpose()?.flatten();
        let mut parts: Vec<_> = part.into_iter().chain([subject.clone()]).collect();
        parts.dedup_by_key(|part| part.to_string());
        Ok(parts)
    }

    /// Whether `subject` is of the sort that had the finding, so that its passing says that the fault is gone.
    pub fn is_about(&self, subject: &Subject) -> Result<bool> {
        let spec = &self.finding.subject;
        let same_sort = match subject {
            Subject::Tool(_) => spec.tool.is_some(),
            Subject::Driver(driver) => spec.driver.as_ref() == Some(&driver.name),
            _ => !spec.pass.is_empty() && spec.pass.iter().all(|pass| subject.steps().contains(pass)),
        };
        Ok(same_sort && subject.try_on_module(&self.before.module).is_ok() && {
            let steps = subject.stepwise(self.before.format())?.map(|it| it.steps());
            steps.zip(self.finding.step.as_ref()).is_none_or(|(steps, step)| steps.contains(step))
        })
    }

    /// Whether `subject` is the same program, wherever it lies.
    pub fn names_the_program_of(&self, subject: &Subject) -> bool {
        self.finding.subject.tool.as_ref().map(CommandLine::program_name)
            == subject.tool().map(|it| it.command.program_name())
    }

    /// The built-in passes that had it. Their names are no command, and are safe to take from a file.
    pub fn built_in(&self) -> Option<Subject> {
        Subject::of_spec(&self.finding.subject).ok()?.filter(|subject| !subject.is_external())
    }

    pub fn replay(&self, subject: &Subject, validator: Option<&CommandLine>) -> Result<Replayed> {
        if subject.try_on_module(&self.before.module).is_err() {
            return Ok(Replayed::Undecided);
        }
        let (mut judge, seed) = (Judge::new(Settings::of_finding(&self.finding, validator)), self.finding.seed);
        // Without the validator or the baseline that showed the fault, passing says nothing.
        let mut passes = validator.is_some()
            || Settings::stored_validator(&self.finding).is_none()
            || self.finding.fault.verdict != Verdict::Invalid;
        for part in self.parts_of(subject)? {
            for _ in 0..if self.finding.flaky { FLAKY_TRIES } else { 1 } {
                let judgement = judge.judge(&part, &self.before, seed)?;
                // A module that made the subject crash need not be one that can be run.
                let is_enough = |verdict| verdict < Verdict::Unknown || self.finding.function == crate::Ruling::MODULE;
                let mut verdicts = judgement
                    .rulings
                    .iter()
                    .filter(|it| it.function != compare::GLOBALS)
                    .map(|it| it.conclusion.verdict());
                passes &= judgement.compared && verdicts.all(is_enough);
                if let Some(failure) = Failure::of(&part, self.before.clone(), seed, judgement)
                    && failure.fault.verdict.is_finding()
                {
                    return Ok(Replayed::Fails(failure));
                }
            }
        }
        Ok(if passes { Replayed::Passes } else { Replayed::Undecided })
    }

    /// Whether `failure` is the saved fault, and not another that the same module now shows.
    pub fn is_shown_by(&self, failure: &Failure) -> bool {
        let saved = &self.finding;
        let saved_after = saved
            .after
            .as_ref()
            .and_then(|after| Source::from_output(after.bytes.clone(), self.before.format()).ok()?.ok());
        let is_same_rewrite =
            || Rewrite::of(&Failure { after: saved_after, ..failure.clone() }) == Rewrite::of(failure);
        let had_this_name = || saved.reduced && is_version_1_of(&saved.signature, &version_1::of_reduced(failure));
        saved.fault.verdict == failure.fault.verdict
            && match failure.fault.verdict {
                Verdict::Crash => shows_alike(&saved.fault, &failure.fault) || had_this_name(),
                _ => is_same_rewrite() || had_this_name(),
            }
    }

    /// Whether its cause is put as this passproof would put it for this build of the tool.
    pub fn has_current_cause(&self) -> bool {
        let finding = &self.finding;
        match finding.fault.origin {
            _ if finding.cause.is_empty() => false,
            Origin::Address(_) => false,
            _ => finding.cause != passproof_record::signature::unreduced(finding),
        }
    }

    /// The finding that its failure under `subject` would be if it were found now.
    pub fn identify(&self, failure: Failure, subject: &Subject, validator: Option<&CommandLine>) -> Result<Finding> {
        let settings = Settings::of_finding(&self.finding, validator).only(&failure.function);
        let failure = Judge::new(settings.clone()).blame(failure)?;
        Ok(reducing::finding(failure, subject, &settings, Budget::FINDING)?.0)
    }
}

/// A subject of a run with its validator. `None` stands for any pipeline of built-in passes.
pub type Tested<'a> = (Option<&'a Subject>, Option<&'a CommandLine>);

/// Runs the reproducers of `known` with `subjects`. Gives the list with the cause that each showed, and the entries
/// that are fixed.
pub fn replay_known(known: &Known, subjects: &[Tested]) -> Result<(Known, Vec<KnownFinding>)> {
    let mut known = known.clone();
    let replay = |entry: &mut KnownFinding| Ok(replay_entry(entry, subjects)?.then(|| entry.clone()));
    let fixed: Vec<_> = known.entries_mut().par_iter_mut().map(replay).collect::<Result<_>>()?;
    Ok((known, fixed.into_iter().flatten().collect()))
}

/// Says whether it is fixed.
fn replay_entry(entry: &mut KnownFinding, subjects: &[Tested]) -> Result<bool> {
    let Some(folder) = &entry.reproducer else { return Ok(false) };
    let (reproducer, mut passes) = (Reproducer::load(folder)?, Vec::new());
    for &(subject, validator) in subjects {
        let Some(subject) = subject.cloned().or_else(|| reproducer.built_in()) else { continue };
        let (ours, theirs) = (subject.spec(), &reproducer.finding.subject);
        if (ours.tool.is_some(), ours.driver.is_some()) != (theirs.tool.is_some(), theirs.driver.is_some()) {
            continue;
        }
        match reproducer.replay(&subject, validator)? {
            Replayed::Fails(failure) if reproducer.is_shown_by(&failure) => {
                let saved = &reproducer.finding;
                entry.has_place = entry.signature != saved.cause
                    && entry.signature.ends_with(&format!(", {}]", saved.function))
                    || entry.signature.ends_with(&format!(": {}", saved.function));
                entry.replayed_cause = Some(if reproducer.has_current_cause() {
                    saved.cause.clone()
                } else {
                    reproducer.identify(failure, &subject, validator)?.cause
                });
                return Ok(false);
            }
            replayed if reproducer.is_about(&subject)? && reproducer.names_the_program_of(&subject) => {
                passes.push(matches!(replayed, Replayed::Passes));
            }
            _ => {}
        }
    }
    Ok(!passes.is_empty() && passes.iter().all(|&passed| passed))
}
