//! The findings of earlier nights. Each stays in the record until its reproducer passes, since a night that does not
//! meet it again may only have been unlucky.

use std::collections::BTreeMap;

use passproof_record::{Finding, Record, RunFolder, Sighting, Standing, Subfolder, SubjectKind, SubjectRecord};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::config::Job;
use crate::campaign::{Context, Plan};
use crate::error::Result;
use crate::judge::Judge;
use crate::known::{Replayed, Reproducer};
use crate::settings::Settings;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Earlier {
    /// By the name of their subject.
    open: BTreeMap<String, Vec<Sighting>>,
    /// Those that are fixed or were found again, and samples, the oldest first. Only these may go to make room.
    pub spent: Vec<Sighting>,
}

impl Earlier {
    /// Takes over the findings of a night that is over.
    pub fn end_night<'a>(&mut self, subjects: impl Iterator<Item = &'a SubjectRecord>) {
        for open in self.open.values_mut() {
            self.spent.extend(open.extract_if(.., |sighting| sighting.standing == Standing::Fixed));
        }
        for subject in subjects {
            for sighting in subject.sightings() {
                // From now on it stands for one case, its reproducer, which is run before any other.
                let alone = Sighting {
                    count: 1,
                    first_case: 0,
                    first_seconds: 0.0,
                    duplicates: Vec::new(),
                    ..sighting.clone()
                };
                let file = sighting.module.file_name().unwrap_or_default();
                self.spent
                    .extend(sighting.duplicates.iter().map(|it| Sighting { module: it.join(file), ..alone.clone() }));
                // A known finding can point to the user's own reproducer, which is not ours to keep or remove.
                if !sighting.verdict.is_finding() {
                    self.spent.push(alone);
                } else if RunFolder::is_own(sighting.folder()) {
                    self.reopen(subject.name.clone(), alone);
                }
            }
        }
    }

    fn reopen(&mut self, subject: String, sighting: Sighting) {
        let open = self.open.entry(subject).or_default();
        let replaced = open.extract_if(.., |old| old.is_same(&sighting));
        self.spent.extend(replaced.filter(|old| old.module != sighting.module));
        open.push(sighting);
    }

    /// Settles the standing of each with tonight's subjects. One whose folder a user removed is forgotten.
    pub fn replay(&mut self, jobs: &[Job], context: Context) -> Result<()> {
        let all = self.open.iter().flat_map(|(subject, open)| open.iter().map(move |sighting| (subject, sighting)));
        let kept: Vec<_> = all.filter(|(_, sighting)| context.folder.path().join(sighting.folder()).exists()).collect();
        let again = |&(subject, sighting): &(&String, &Sighting)| {
            Ok((sighting.clone(), replay(subject, sighting, jobs, context)?))
        };
        let replayed: Vec<_> = kept.par_iter().map(again).collect::<Result<_>>()?;
        self.open.clear();
        for (old, (subject, new)) in replayed {
            self.spent.extend((old.module != new.module).then_some(old));
            self.reopen(subject, new);
        }
        Ok(())
    }

    /// Adds those of which `record` does not tell already.
    pub fn add_to(&self, record: &mut Record) {
        for (name, open) in self.open.iter().filter(|(_, open)| !open.is_empty()) {
            record.add(SubjectRecord {
                name: name.clone(),
                kind: SubjectKind::Tool,
                retired: true,
                ..SubjectRecord::default()
            });
            let Some(subject) = record.subjects.iter_mut().find(|subject| subject.name == *name) else { continue };
            for old in open {
                let is_fixed = old.standing == Standing::Fixed;
                let told =
                    subject.findings.iter().any(|new| new.is_same(old) || is_fixed && new.signature == old.signature)
                        || is_fixed && record.fixed.iter().any(|known| known.signature == old.signature);
                subject.findings.extend((!told).then(|| old.clone()));
            }
        }
    }
}

/// What has become of a finding of `subject`, and the name of the subject that it now belongs to.
fn replay(subject: &str, sighting: &Sighting, jobs: &[Job], context: Context) -> Result<(String, Sighting)> {
    let with_standing = |finding: &Finding| {
        let (standing, link) = context.known.standing(finding);
        Sighting { standing, link, ..sighting.clone() }
    };
    let reproducer = match Reproducer::load(&context.folder.path().join(sighting.folder())) {
        Ok(reproducer) => reproducer,
        Err(error) => {
            context
                .watcher
                .warn(&format!("a finding cannot be replayed, and stays until its folder is removed: {error}"));
            let listed = context.known.entries().iter().find(|entry| entry.signature == sighting.signature);
            let standing = match listed {
                Some(_) => Standing::Known,
                None if sighting.standing == Standing::AlreadyThere => Standing::AlreadyThere,
                None => Standing::New,
            };
            return Ok((
                subject.to_owned(),
                Sighting { standing, link: listed.and_then(|it| it.link.clone()), ..sighting.clone() },
            ));
        }
    };
    let mut passes = Vec::new();
    for plan in heirs(subject, &reproducer, jobs)? {
        let Some(tested) = plan.subject.clone().or_else(|| reproducer.built_in()) else { continue };
        let (name, validator) = (plan.empty_record().name, plan.settings.validator.as_ref());
        match reproducer.replay(&tested, validator)? {
            Replayed::Fails(failure) if reproducer.has_current_cause() && reproducer.is_shown_by(&failure) => {
                let mut judge = Judge::new(Settings::of_finding(&reproducer.finding, validator));
                // A new fault does not become an old one because the baseline has moved on to a build that has it.
                let already_there = reproducer.finding.already_there && judge.against_baseline(failure)?.already_there;
                return Ok((name, with_standing(&Finding { already_there, ..reproducer.finding })));
            }
            Replayed::Fails(failure) => {
                let mut finding = reproducer.identify(failure, &tested, validator)?;
                finding.already_there &= reproducer.finding.already_there;
                let saved = context.folder.add(Subfolder::Findings, &finding)?;
                let renewed = Sighting::new(&finding, &saved, context.known, 0, 0.0);
                // The list may have it under the signature that it had so far.
                let earlier = with_standing(&reproducer.finding);
                let was_listed = earlier.standing == Standing::Known
                    && reproducer.finding.fault.verdict == finding.fault.verdict
                    && reproducer.finding.cause.is_empty();
                return Ok((name, if was_listed && renewed.standing != Standing::Known { earlier } else { renewed }));
            }
            Replayed::Passes => passes.push(Some(name)),
            Replayed::Undecided => passes.push(None),
        }
    }
    Ok(match passes.into_iter().collect::<Option<Vec<_>>>().and_then(|names| names.into_iter().next()) {
        Some(name) => (name, Sighting { standing: Standing::Fixed, ..with_standing(&reproducer.finding) }),
        None => (subject.to_owned(), with_standing(&reproducer.finding)),
    })
}

/// The plans that go on with the subject of this name. Its command may have gained a flag, or moved to another path.
fn heirs<'a>(name: &str, reproducer: &Reproducer, jobs: &'a [Job]) -> Result<Vec<&'a Plan>> {
    let plans = || {
        jobs.iter().map(|job| &job.plan).filter(|plan| plan.format.is_none_or(|it| it == reproducer.before.format()))
    };
    let namesakes: Vec<_> = plans().filter(|plan| plan.empty_record().name == name).collect();
    if !namesakes.is_empty() {
        return Ok(namesakes);
    }
    let (mut same_program, mut others) = (Vec::new(), Vec::new());
    for (plan, subject) in plans().filter_map(|plan| Some((plan, plan.subject.as_ref()?))) {
        if reproducer.is_about(subject)? {
            if reproducer.names_the_program_of(subject) { &mut same_program } else { &mut others }.push(plan);
        }
    }
    Ok(if same_program.is_empty() { others } else { same_program })
}
