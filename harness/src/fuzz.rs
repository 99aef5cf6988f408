//! A fuzzing run: one campaign for a subject, or one for each built-in pass and one for their pipelines.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use passproof_formats::{Format, ReadOptions};
use passproof_ir::Module;
use passproof_passes::Pass;
use passproof_record::{Record, Standing};
use rayon::prelude::*;

use crate::campaign::{Campaign, Checkpoint, Context, Plan, passes_of};
use crate::error::{Error, Result};
use crate::interrupt;
use crate::known::replay_known;
use crate::source::{Source, find_modules};
use crate::subject::{Subject, format_of};
use crate::watcher::Watcher;

/// How long past its time a run may go on reducing what it found last.
pub const GRACE: Duration = Duration::from_secs(10);

/// The campaigns that `plan` stands for, each checked. Without a subject, they share its cases evenly.
pub fn plans(plan: Plan) -> Result<Vec<Plan>> {
    let plan = plan.checked()?;
    let mut plans = vec![plan.clone()];
    if plan.shares_modules {
        let formats =
            [Format::Llvm, Format::Spirv].into_iter().filter(|&it| plan.format.is_none_or(|format| format == it));
        plans = formats.map(|format| Plan { format: Some(format), ..plan.clone() }).collect();
    } else if plan.subject.is_none() {
        let single = |pass: Pass| Plan {
            subject: Some(Subject::Passes(vec![pass])),
            format: Some(format_of(&pass)),
            ..plan.clone()
        };
        plans.splice(..0, passes_of(plan.format).map(single));
    }
    let count = plans.len() as u64;
    for (index, part) in (0..).zip(&mut plans) {
        part.cases = plan.cases.map(|cases| cases / count + u64::from(index < cases % count));
        let format = part.format.unwrap_or(Format::Llvm);
        let usable = |module: &&Module| {
            Format::of(module.dialect) == format
                && match &part.subject {
                    Some(subject) => subject.try_on_module(module).is_ok(),
                    None => part.shares_modules && passes_of(part.format).all(|pass| pass.accepts(module.dialect)),
                }
        };
        part.corpus = plan.corpus.iter().filter(usable).cloned().collect();
    }
    plans.retain(|part| part.cases != Some(0));
    if !plan.corpus.is_empty() && plans.iter().all(|part| part.corpus.is_empty()) {
        return Err(Error::Usage("the corpus has no module that the subject takes".into()));
    }
    Ok(plans)
}

/// The valid modules in and under `paths`, with their values made observable. `watcher` hears of the others.
pub fn load_corpus(paths: &[PathBuf], watcher: &dyn Watcher) -> Result<Arc<[Module]>> {
    let load = |path: PathBuf| {
        let mut module = Source::load(&path, &ReadOptions::default())?.module;
        passproof_generate::make_observable(&mut module);
        Ok(module)
    };
    let files = find_modules(paths).into_iter().collect::<Result<Vec<_>>>()?;
    let (mut modules, mut errors) = (Vec::new(), Vec::new());
    for loaded in files.into_par_iter().map(load).collect::<Vec<Result<_>>>() {
        loaded.map_or_else(|error| errors.push(error), |module| modules.push(module));
    }
    match errors.into_iter().next() {
        Some(error) if modules.is_empty() => return Err(error),
        Some(error) => watcher.warn(&format!("some files of the corpus are left out, such as {error}")),
        None => {}
    }
    Ok(modules.into())
}

/// Runs campaigns one after another, sharing `time` evenly. The record on disk is never far behind.
pub fn run(plans: Vec<Plan>, time: Option<Duration>, context: Context) -> Result<Record> {
    let (started, mut most_findings) = (Instant::now(), plans.first().and_then(|plan| plan.max_findings));
    if let Some(cases) = plans.iter().map(Plan::cases_in_shard).sum() {
        context.watcher.expect(cases);
    }
    let (shard, count) = (plans.first().map(|plan| plan.shard).filter(|shard| shard.count > 1), plans.len() as u32);
    let mut record = Record { shard, ..Record::new() };
    context.folder.save_record(&record)?;
    let (known, fixed) = replay_known(context.known, &Vec::from_iter(plans.iter().map(Plan::tested)))?;
    let (context, searching) = (Context { known: &known, ..context }, Instant::now());
    for (turn, plan) in (1..).zip(plans) {
        let deadline = time.and_then(|time| searching.checked_add(time / count * turn));
        let mut campaign = Campaign::new(Plan { max_findings: most_findings, ..plan }, context, Checkpoint::default());
        campaign.cutoff = deadline.map(|deadline| deadline + GRACE);
        record.subjects.push(campaign.record());
        context.folder.save_record(&record)?;
        let mut save = |campaign: &Campaign, worked: Result<()>| {
            record.subjects[turn as usize - 1] = campaign.record();
            record.seconds = started.elapsed().as_secs_f64();
            worked.and(context.folder.save_record(&record).map_err(Error::from))
        };
        while !campaign.is_done()
            && !interrupt::requested()
            && deadline.is_none_or(|deadline| Instant::now() < deadline)
        {
            let worked = campaign.advance(deadline);
            save(&campaign, worked)?;
        }
        let worked = campaign.wind_up();
        save(&campaign, worked)?;
        most_findings = most_findings.map(|most| {
            most.saturating_sub(campaign.record().findings.iter().filter(|it| it.standing == Standing::New).count())
        });
    }
    record.fixed = fixed;
    record.complete = !interrupt::requested();
    context.folder.save_record(&record)?;
    Ok(record)
}
