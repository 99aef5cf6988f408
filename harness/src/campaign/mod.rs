//! Fuzzes one subject, in a way that can be paused, saved and resumed.
//!
//! Cases are numbered, and come in lots. A round searches some lots on all threads, then turns their failures into
//! findings, and then lets the guide learn. Within a round nothing depends on the order in which lots finish, so a
//! campaign runs the same cases and has the same findings with any number of threads and any pauses.

mod cases;
mod guide;
mod ledger;
mod plan;
mod search;
mod settle;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use passproof_formats::ReadOptions;
use passproof_record::{AtPath, Finding, Known, RunFolder, Sighting, Subfolder, SubjectRecord, Tally};
use passproof_reduce::InstKinds;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::guide::{FeatureCounts, Guide, Novelty};
use self::ledger::{Ledger, Suspect};
pub use self::plan::{Plan, format_for};
use self::search::{Harvest, Search, Searcher};
use self::settle::{Settled, settle};
use crate::error::{Error, Result};
use crate::interrupt;
use crate::judge::{Judge, Settings};
use crate::source::Source;
use crate::watcher::Watcher;

/// Rounds start short, so that the guide learns early, and grow, so that threads seldom wait for each other.
const FIRST_ROUND_LOTS: u64 = 4;
const MOST_LOTS: u64 = 512;
/// Once there are findings, rounds hold suspects in memory and have more to learn.
const MOST_LOTS_WITH_FINDINGS: u64 = 64;

/// Where a campaign's results go.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub folder: &'a RunFolder,
    pub known: &'a Known,
    pub watcher: &'a dyn Watcher,
}

/// All that a campaign has done. With the same plan and folder, it goes on from here.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    /// How many lots have been part of a round.
    lots: u64,
    /// The cases of the open round that are still to run, if one is open.
    round: Option<VecDeque<Range<u64>>>,
    /// How many cases the closed rounds had.
    settled_cases: u64,
    seconds: f64,
    tally: Tally,
    ledger: Ledger,
    guide: Guide,
    novelties: Vec<Novelty>,
    declined: FeatureCounts,
}

impl Checkpoint {
    /// The start of a later campaign, which keeps only what this one has learnt.
    pub fn sequel(self) -> Checkpoint {
        Checkpoint { guide: self.guide, ..Checkpoint::default() }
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

    /// Whether it has run all its cases, or has as many findings as were asked for.
    pub fn is_done(&self) -> bool {
        let failing = self.state.ledger.failing(self.state.ledger.pending.values());
        self.plan.max_findings.is_some_and(|most| failing >= most)
            || self.state.round.is_none() && self.plan.lot(self.state.lots).is_none()
    }

    pub fn record(&self) -> SubjectRecord {
        let (seconds, tally, findings) = (self.state.seconds, self.state.tally.clone(), self.state.ledger.sightings());
        SubjectRecord { seconds, tally, findings, ..self.plan.empty_record() }
    }

    /// Works until the end of a round, until `deadline`, or until it is interrupted. After an error, too, the checkpoint
    /// and the record are whole.
    pub fn advance(&mut self, deadline: Option<Instant>) -> Result<()> {
        self.timed(|campaign| {
            if campaign.state.lots == 0 {
                campaign.expect_known()?;
            }
            campaign.open_round();
            campaign.search(deadline)?;
            if campaign.state.round.as_ref().is_some_and(VecDeque::is_empty) && campaign.triage(deadline)? {
                campaign.close_round();
            }
            Ok(())
        })
    }

    /// Makes findings of the failures of an unfinished round, until [`Campaign::cutoff`]. For the end of a run.
    pub fn wind_up(&mut self) -> Result<()> {
        self.state.ledger.forfeit_credit();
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
        let Some(subject) = &self.plan.subject else { return Ok(()) };
        let known = self.context.known;
        let mut sightings = Vec::new();
        for (signature, folder) in known.reproducers() {
            let finding = Finding { signature: signature.to_owned(), ..Finding::load(folder)? };
            let before = Source::load(&folder.join(finding.before_file()), &ReadOptions::default())?;
            if self.plan.format == Some(before.format())
                && let Some(failure) =
                    Judge::new(Settings::of_finding(&finding)).failure(subject, before, finding.seed)?
                && failure.symptom() == finding.symptom
            {
                let folder = std::path::absolute(folder).at(folder)?;
                sightings.push((Sighting::new(&finding, &folder, known, u64::MAX, f64::MAX), failure));
            }
        }
        for (sighting, failure) in sightings {
            let needs = InstKinds::of_module(&failure.before.module);
            self.state.ledger.expect(sighting, &Suspect::symptom_of(&failure), needs);
        }
        Ok(())
    }

    fn open_round(&mut self) {
        let state = &mut self.state;
        if state.round.is_none() {
            let most = if state.ledger.is_empty() { MOST_LOTS } else { MOST_LOTS_WITH_FINDINGS };
            let numbers = state.lots..state.lots + (state.lots / 2).clamp(FIRST_ROUND_LOTS, most);
            let lots: VecDeque<_> = numbers.map_while(|number| self.plan.lot(number)).collect();
            state.lots += lots.len() as u64;
            state.round = Some(lots);
        }
    }

    fn search(&mut self, deadline: Option<Instant>) -> Result<()> {
        let Checkpoint { round, settled_cases, seconds, tally, ledger, guide, novelties, declined, .. } =
            &mut self.state;
        let (now, pending) = (Instant::now(), Mutex::new(std::mem::take(&mut ledger.pending)));
        let origin = now.checked_sub(Duration::from_secs_f64(*seconds)).unwrap_or(now);
        let (plan, context, stopped) = (&self.plan, self.context, AtomicBool::new(false));
        let search = Search { plan, context, guide, ledger, cases: *settled_cases, deadline, origin, pending, stopped };
        let (todo, total) = (Mutex::new(round.get_or_insert_default()), Mutex::new(Harvest::default()));
        let results = rayon::broadcast(|_| {
            let (mut searcher, next) = (Searcher::new(&search), || lock(&todo).pop_front());
            while let Some(cases) = (!search.is_over()).then(next).flatten() {
                let (harvest, left, result) = searcher.run(cases);
                context.watcher.advance(harvest.tally.cases);
                lock(&total).merge(harvest);
                if !left.is_empty() {
                    lock(&todo).push_front(left);
                }
                result.inspect_err(|_| search.stopped.store(true, Ordering::Relaxed))?;
            }
            Ok(())
        });
        let (pending, harvest) = (std::mem::take(&mut *lock(&search.pending)), std::mem::take(&mut *lock(&total)));
        ledger.pending = pending;
        ledger.earn(&harvest.tally);
        ledger.suspects.extend(harvest.suspects);
        tally.merge(&harvest.tally);
        novelties.extend(harvest.novelties);
        harvest.declined.into_iter().for_each(|features| declined.add(features));
        results.into_iter().collect()
    }

    /// Reduces suspects in waves, each chosen knowing what the last one found. Says whether it came to the end.
    fn triage(&mut self, deadline: Option<Instant>) -> Result<bool> {
        loop {
            let wave = self.state.ledger.choose(&self.plan);
            if wave.is_empty() || interrupt::requested() || deadline.is_some_and(|deadline| Instant::now() >= deadline)
            {
                return Ok(wave.is_empty());
            }
            let one = |suspect| settle(suspect, &self.plan, &self.state.guide, self.context, self.cutoff);
            let settled: Vec<_> = wave.par_iter().with_max_len(1).map(one).collect::<Result<_>>()?;
            wave.iter().zip(settled).try_for_each(|(suspect, settled)| self.enter(suspect, settled))?;
        }
    }

    fn enter(&mut self, suspect: &Suspect, settled: Option<Settled>) -> Result<()> {
        let (Context { folder, known, watcher }, ledger) = (self.context, &mut self.state.ledger);
        let own_pending = settled.as_ref().map(|settled| settled.pending.clone());
        // A run that was killed may have removed a folder that its last checkpoint names.
        let first = ledger.pending.get(&suspect.symptom).map(|first| folder.path().join(first.folder()));
        let found = match (settled, first.filter(|first| first.exists())) {
            (Some(Settled { finding, traits, .. }), _) => Some((finding, traits)),
            // All that is left of it is what was saved when it failed.
            (None, Some(first)) => Some((Finding { flaky: true, ..Finding::load(&first)? }, InstKinds::default())),
            (None, None) => None,
        };
        let mut entered = None;
        if let Some((finding, traits)) = found {
            let sighting_in =
                |saved: &std::path::Path| Sighting::new(&finding, saved, known, suspect.case, suspect.seconds);
            let mut sighting = sighting_in("".as_ref());
            if !ledger.has(&sighting) {
                sighting = sighting_in(&folder.add(Subfolder::Findings, &finding)?);
                watcher.found(&sighting, &finding, &folder.path().join(sighting.folder()));
            }
            entered = Some((sighting, traits));
        }
        let replaced = ledger.enter(&self.plan, suspect, entered);
        own_pending.iter().chain(&replaced).for_each(|pending| folder.discard(pending));
        Ok(())
    }

    fn close_round(&mut self) {
        let Checkpoint { round, settled_cases, tally, ledger, guide, novelties, declined, .. } = &mut self.state;
        (*round, *settled_cases) = (None, tally.cases);
        ledger.count_the_rest();
        if self.plan.feedback {
            guide.keep(std::mem::take(novelties));
            guide.steer(ledger.feature_counts().chain([&*declined]), tally.cases, &self.plan);
        }
    }
}

/// What these locks guard stays whole if another thread panics, and that panic ends the run.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
