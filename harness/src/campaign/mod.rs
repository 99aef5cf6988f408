//! Fuzzes one subject, in a way that can be paused, saved and resumed.
//!
//! Cases are numbered, and come in chunks. A round searches some chunks on all threads, then turns their failures into
//! findings, and then updates the feedback. Within a round nothing depends on the order in which chunks finish, so a
//! campaign runs the same cases and has the same findings with any number of threads and any pauses.

mod cases;
mod confirm;
mod feedback;
mod losses;
mod omissions;
mod plan;
mod search;
mod triage;

use std::collections::VecDeque;
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use passproof_record::{AtPath, Finding, Known, RunFolder, Sighting, Standing, Subfolder, SubjectRecord, Tally};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::confirm::{Confirmed, confirm, with_symptom};
use self::feedback::{Feedback, NewBehaviour};
use self::losses::Fate;
pub use self::plan::Plan;
pub(crate) use self::plan::passes_of;
use self::search::{Results, Search, Searcher};
use self::triage::{FailingCase, Needs, Triage};
use crate::error::{Error, Result};
use crate::judge::Judge;
use crate::known::{Replayed, Reproducer};
use crate::settings::Settings;
use crate::watcher::Watcher;
use crate::{interrupt, lock};

/// Rounds start short, so that feedback comes early, and grow, so that threads seldom wait for each other.
const FIRST_ROUND_CHUNKS: u64 = 4;
const MOST_CHUNKS: u64 = 512;
/// Once there are findings, rounds hold failing cases in memory and have more to learn.
const MOST_CHUNKS_WITH_FINDINGS: u64 = 64;

/// Where a campaign's results go.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub folder: &'a RunFolder,
    pub known: &'a Known,
    pub watcher: &'a dyn Watcher,
}

impl Context<'_> {
    /// The first sighting of `finding`. One that should have been reduced and was not may be a known one, or may not.
    fn sighting(&self, plan: &Plan, finding: &Finding, folder: &Path, failed: &FailingCase) -> Sighting {
        let sighting = Sighting::new(finding, folder, self.known, failed.case, failed.seconds);
        let cut_short = plan.reduce && !finding.reduced && !finding.flaky && !finding.fault.origin.is_cause();
        let may_be_known = cut_short && self.known.has_family(sighting.verdict, finding.step.as_deref());
        let standing =
            if may_be_known && sighting.standing == Standing::New { Standing::Unreduced } else { sighting.standing };
        Sighting { standing, cut_short, ..sighting }
    }
}

/// All that a campaign has done. With the same plan and folder, it goes on from here.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkpoint {
    /// How many chunks have been part of a round.
    chunks: u64,
    /// The cases of the open round that are still to run, if one is open.
    round: Option<VecDeque<Range<u64>>>,
    seconds: f64,
    tally: Tally,
    triage: Triage,
    feedback: Feedback,
    new_behaviours: Vec<NewBehaviour>,
    fates: Vec<Fate>,
    declined_groups: u32,
}

impl Checkpoint {
    /// The start of a later campaign, which keeps only what this one has learnt.
    pub fn sequel(self) -> Checkpoint {
        Checkpoint { feedback: self.feedback.for_another_build(), ..Checkpoint::default() }
    }
}

pub struct Campaign<'a> {
    plan: Plan,
    context: Context<'a>,
    state: Checkpoint,
    /// When reductions must make do with what they have.
    pub cutoff: Option<Instant>,
}

impl<'a> Campaign<'a> {
    /// `plan` must have been [checked](Plan::checked). A new campaign starts from the default checkpoint.
    pub fn new(plan: Plan, context: Context<'a>, checkpoint: Checkpoint) -> Campaign<'a> {
        Campaign { plan, context, state: checkpoint, cutoff: None }
    }

    pub fn checkpoint(&self) -> &Checkpoint {
        &self.state
    }

    /// Whether it has run all its cases, has as many findings as were asked for, or has a tool that stopped working.
    pub fn is_done(&self) -> bool {
        let failing = self.state.triage.new_findings(self.state.triage.pending.values());
        self.plan.max_findings.is_some_and(|most| failing >= most)
            || self.plan.broken().is_some()
            || self.state.round.is_none() && self.plan.chunk(self.state.chunks).is_none()
    }

    pub fn record(&self) -> SubjectRecord {
        let (seconds, tally) = (self.state.seconds, self.state.tally.clone());
        let (findings, samples) = self.state.triage.sightings().into_iter().partition(|it| it.verdict.is_finding());
        let left_out = self.state.feedback.losses.left_out();
        SubjectRecord { seconds, tally, findings, samples, left_out, ..self.plan.empty_record() }
    }

    /// Works until the end of a round, until `deadline`, or until it is interrupted. After an error, too, the checkpoint
    /// and the record are whole.
    pub fn advance(&mut self, deadline: Option<Instant>) -> Result<()> {
        self.timed(|campaign| {
            if campaign.state.chunks == 0 {
                campaign.expect_known()?;
            }
            campaign.open_round();
            campaign.search(deadline)?;
            let is_searched = campaign.state.round.as_ref().is_some_and(VecDeque::is_empty);
            if is_searched && !campaign.learn_first() && campaign.triage(deadline)? {
                campaign.close_round();
            }
            Ok(())
        })
    }

    /// Makes findings of the failures of an unfinished round, until [`Campaign::cutoff`]. For the end of a run.
    pub fn wind_up(&mut self) -> Result<()> {
        self.state.triage.hurry();
        self.plan.subject.as_ref().map(|subject| subject.health()).transpose()?;
        self.timed(|campaign| campaign.triage(campaign.cutoff).map(drop))
    }

    fn timed(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let started = Instant::now();
        let result = work(self);
        self.state.seconds += started.elapsed().as_secs_f64();
        if matches!(result, Err(Error::Interrupted)) { Ok(()) } else { result }
    }

    /// Enters the known findings that this subject still has, so that their cases are counted and not reduced again.
    fn expect_known(&mut self) -> Result<()> {
        let (Some(subject), validator) = self.plan.tested() else { return Ok(()) };
        let (known, mut expected) = (self.context.known, Vec::new());
        for entry in known.entries().iter().filter(|entry| !entry.has_place) {
            let (Some(folder), Some(cause)) = (&entry.reproducer, &entry.replayed_cause) else { continue };
            let reproducer = Reproducer::load(folder)?;
            if self.plan.format == Some(reproducer.before.format())
                && let Replayed::Fails(failure) = reproducer.replay(subject, validator)?
                && reproducer.is_shown_by(&failure)
            {
                let failure =
                    with_symptom(&mut Judge::new(Settings::of_finding(&reproducer.finding, validator)), failure)?;
                let signature = if self.plan.reduce { cause } else { &entry.signature }.clone();
                let finding = Finding { signature, cause: cause.clone(), ..reproducer.finding };
                let folder = std::path::absolute(folder).at(folder)?;
                expected.push((Sighting::new(&finding, &folder, known, u64::MAX, f64::MAX), failure));
            }
        }
        for (sighting, failure) in expected {
            self.state.triage.expect(sighting, &failure.symptom(), Needs::of(&failure));
        }
        Ok(())
    }

    fn open_round(&mut self) {
        let state = &mut self.state;
        if state.round.is_none() {
            let most = if state.triage.is_empty() { MOST_CHUNKS } else { MOST_CHUNKS_WITH_FINDINGS };
            let numbers = state.chunks..state.chunks + (state.chunks / 2).clamp(FIRST_ROUND_CHUNKS, most);
            let chunks: VecDeque<_> = numbers.map_while(|number| self.plan.chunk(number)).collect();
            state.chunks += chunks.len() as u64;
            state.round = Some(chunks);
        }
    }

    fn search(&mut self, deadline: Option<Instant>) -> Result<()> {
        let Checkpoint { round, seconds, tally, triage, feedback, new_behaviours, fates, declined_groups, .. } =
            &mut self.state;
        let (now, pending) = (Instant::now(), Mutex::new(std::mem::take(&mut triage.pending)));
        let origin = now.checked_sub(Duration::from_secs_f64(*seconds)).unwrap_or(now);
        let (plan, context, stopped) = (&self.plan, self.context, AtomicBool::new(false));
        let search = Search { plan, context, feedback, triage, deadline, origin, pending, stopped };
        let (todo, total) = (Mutex::new(round.get_or_insert_default()), Mutex::new(Results::default()));
        let outcomes = rayon::broadcast(|_| {
            let (mut searcher, next) = (Searcher::new(&search), || lock(&todo).pop_front());
            while let Some(cases) = (!search.is_over()).then(next).flatten() {
                let (results, left, result) = searcher.run(cases);
                context.watcher.advance(results.tally.cases);
                lock(&total).merge(results);
                if !left.is_empty() {
                    lock(&todo).push_front(left);
                }
                result.inspect_err(|_| search.stopped.store(true, Ordering::Relaxed))?;
            }
            Ok(())
        });
        let (pending, results) = (std::mem::take(&mut *lock(&search.pending)), std::mem::take(&mut *lock(&total)));
        triage.pending = pending;
        triage.earn(&results.tally);
        triage.failing.extend(results.failing);
        tally.merge(&results.tally);
        new_behaviours.extend(results.new_behaviours);
        fates.extend(results.fates);
        *declined_groups += results.declined_groups;
        outcomes.into_iter().collect()
    }

    /// Reduces failing cases in waves, each chosen knowing what the last one found. Says whether it came to the end.
    fn triage(&mut self, deadline: Option<Instant>) -> Result<bool> {
        loop {
            let wave = self.state.triage.choose(&self.plan);
            if wave.is_empty()
                || interrupt::requested()
                || self.plan.broken().is_some()
                || deadline.is_some_and(|deadline| Instant::now() >= deadline)
            {
                return Ok(wave.is_empty());
            }
            let one = |failed| {
                confirm(failed, &self.plan, &self.state.feedback, &self.state.triage, self.context, self.cutoff)
            };
            let confirmed: Vec<_> = wave.par_iter().with_max_len(1).map(one).collect::<Result<_>>()?;
            wave.iter().zip(confirmed).try_for_each(|(failed, confirmed)| self.enter(failed, confirmed))?;
        }
    }

    fn enter(&mut self, failed: &FailingCase, confirmed: Option<Confirmed>) -> Result<()> {
        let (Context { folder, watcher, .. }, triage) = (self.context, &mut self.state.triage);
        let own_pending = confirmed.as_ref().map(|confirmed| confirmed.pending.clone());
        // A run that was killed may have removed a folder that its last checkpoint names.
        let first = triage.pending.get(&failed.symptom).map(|first| folder.path().join(first.folder()));
        let found = match (confirmed, first.filter(|first| first.exists())) {
            (Some(Confirmed { finding, needs, .. }), _) => Some((finding, needs)),
            // All that is left of it is what was saved when it failed.
            (None, Some(first)) => Some((Finding { flaky: true, ..Finding::load(&first)? }, Needs::default())),
            (None, None) => None,
        };
        let mut entered = None;
        if let Some((finding, needs)) = found {
            let saved = folder.add(Subfolder::for_keeping(&finding), &finding)?;
            let sighting = self.context.sighting(&self.plan, &finding, &saved, failed);
            if !triage.has(failed, &sighting) {
                folder.announce(self.plan.empty_record(), &sighting)?;
                if sighting.verdict.is_finding() {
                    watcher.found(&sighting, &finding, &folder.path().join(saved));
                }
            }
            entered = Some((sighting, needs));
        }
        let replaced = triage.enter(&self.plan, failed, entered);
        own_pending.iter().chain(&replaced).for_each(|pending| folder.discard(pending));
        Ok(())
    }

    /// Closes a round that lost many cases, and leaves its failures for later. One reduction takes as long as hundreds of
    /// cases, which would teach more. Mutants are made from feedback that changes, so this ends with the first of them.
    fn learn_first(&mut self) -> bool {
        let Checkpoint { round, feedback, fates, declined_groups, chunks, .. } = &mut self.state;
        let waits =
            feedback.losses.are_pressing(fates) && feedback.kept().is_empty() && self.plan.chunk(*chunks).is_some();
        if waits {
            *round = None;
            feedback.learn_losses(std::mem::take(fates), std::mem::take(declined_groups));
        }
        waits
    }

    fn close_round(&mut self) {
        let Checkpoint { round, tally, triage, feedback, new_behaviours, fates, declined_groups, .. } = &mut self.state;
        *round = None;
        triage.count_the_rest();
        if self.plan.feedback {
            feedback.keep(std::mem::take(new_behaviours));
            feedback.learn_losses(std::mem::take(fates), std::mem::take(declined_groups));
            feedback.steer(triage.feature_counts(), tally.cases, &self.plan);
        }
    }
}
