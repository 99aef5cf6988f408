//! Tries a step on groups of its sites, and keeps the best module.
//!
//! Most candidates fail, so threads try those that would come next if all did. Only the results up to the first success
//! count, which makes the outcome the same with any number of threads.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Instant;

use passproof_ir::Module;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::behaviour::Standard;
use crate::case::{Base, Case};
use crate::cursor::Cursor;
use crate::draft::{Draft, Orphans};
use crate::steps::Step;
use crate::{Budget, Goal, Reduction};

/// How finely a group is searched for the sites that make it unsound. Those beside them wait for the next round.
const PIECES: usize = 8;

pub(crate) struct Search<'a, G> {
    base: Base<'a>,
    goal: &'a G,
    budget: Budget,
    standard: Standard,
    /// The hashes of the files that the goal was asked about.
    asked: FxHashSet<u64>,
    /// For each site that the goal refused when it was reduced alone, the module's weight at the time.
    refused: FxHashMap<u64, u64>,
    runs: usize,
}

impl<'a, G: Goal> Search<'a, G> {
    /// `module` is known to be interesting. `None` if it does not survive being written.
    pub fn new(module: &Module, goal: &'a G, budget: Budget) -> Option<Search<'a, G>> {
        let mut case = Case::new(module.clone(), goal.input())?;
        let standard = Standard::of(&mut case, goal.definedness());
        let asked = FxHashSet::from_iter([hash(&case)]);
        let base = Base::new(case, goal.focus(), goal.definedness());
        Some(Search { base, goal, budget, standard, asked, refused: FxHashMap::default(), runs: 0 })
    }

    pub fn best(&self) -> &Case {
        &self.base.case
    }

    pub fn end(self) -> Reduction {
        Reduction { finished: self.may_run(0), runs: self.runs, best: self.base.case }
    }

    /// Tries `step` on each of its sites. Says whether that changed the module.
    pub fn pass<R: Step>(&mut self, step: R) -> Result<bool, G::Error> {
        let mut sites = if self.may_run(0) { step.sites(&self.base) } else { Vec::new() };
        // A refusal seldom turns until much else is gone, and asking again in each round would double the runs.
        let is_due = |then: &u64| self.best().weight * 5 <= then * 4;
        sites.retain(|site| self.refused.get(&identity(&step, site)).is_none_or(is_due));
        let (mut cursor, mut changed) = (Cursor::over(sites.len()), false);
        while let Some((winner, case)) = self.first_success(&step, &sites, cursor)? {
            self.goal.keep(&case.reread)?;
            self.base = Base::new(case, self.goal.focus(), self.goal.definedness());
            let left: FxHashSet<R::Site> = step.sites(&self.base).into_iter().collect();
            (cursor, changed) = (winner.after_success(|site| left.contains(&sites[site])), true);
            sites.drain(..winner.group().map_or(0, |group| group.end));
            sites.retain(|site| left.contains(site));
        }
        Ok(changed)
    }

    /// The best module with `step` applied wherever that leaves it sound. The goal is not asked.
    pub fn everywhere<R: Step>(&self, step: &R) -> Option<Case> {
        let sites = step.sites(&self.base);
        (!sites.is_empty()).then(|| self.candidate(step, &sites)).flatten()
    }

    /// Goes on from `cursor` until a group succeeds, the sites end, or the budget does.
    fn first_success<R: Step>(
        &mut self,
        step: &R,
        sites: &[R::Site],
        cursor: Cursor,
    ) -> Result<Option<(Cursor, Case)>, G::Error> {
        let (settled, fresh_runs) = (AtomicBool::new(false), AtomicUsize::new(0));
        let goes_on = || !settled.load(Ordering::Relaxed) && self.may_run(fresh_runs.load(Ordering::Relaxed));
        let cursors = std::iter::successors(Some(cursor), |cursor| cursor.group().map(|_| cursor.after_failure()));
        let groups = cursors.map_while(|cursor| if goes_on() { Some((cursor, cursor.group()?)) } else { None });
        // Neighbouring groups often give the same file, and only the first of them is asked about.
        let first_turns = Mutex::new(FxHashMap::default());
        let attempt = |(turn, (cursor, group)): (usize, (Cursor, Range<usize>))| {
            let mut case = self.candidate(step, &sites[group])?;
            let hash = hash(&case);
            if *first_turns.lock().ok()?.entry(hash).or_insert(turn) < turn {
                return None;
            }
            let holds = self.goal.holds(&mut case);
            fresh_runs.fetch_add(1, Ordering::Relaxed);
            settled.fetch_or(!matches!(holds, Ok(false)), Ordering::Relaxed);
            Some((turn, (cursor, hash, holds.map(|holds| holds.then_some(case)))))
        };
        let answers: BTreeMap<_, _> = groups.enumerate().par_bridge().filter_map(attempt).collect();
        for (cursor, hash, answer) in answers.into_values() {
            if self.runs < self.budget.runs && self.asked.insert(hash) {
                self.runs += 1;
                match (answer?, cursor.group().map(|group| &sites[group])) {
                    (Some(case), _) => return Ok(Some((cursor, case))),
                    (None, Some([site])) => _ = self.refused.insert(identity(step, site), self.base.case.weight),
                    (None, _) => {}
                }
            }
        }
        Ok(None)
    }

    fn may_run(&self, fresh_runs: usize) -> bool {
        let budget = self.budget;
        self.runs + fresh_runs < budget.runs
            && budget.deadline.is_none_or(|deadline| Instant::now() < deadline)
            && !self.goal.is_cancelled()
    }

    /// The module with `sites` reduced, or with those pieces of them that leave it sound. Halving a group only because
    /// it is unsound would spend a run on each small piece that is not.
    fn candidate<R: Step>(&self, step: &R, sites: &[R::Site]) -> Option<Case> {
        let piecemeal = || {
            let (mut taken, mut best) = (Vec::new(), None);
            for piece in sites.chunks(sites.len().div_ceil(PIECES)).filter(|piece| piece.len() < sites.len()) {
                let more = [taken.as_slice(), piece].concat();
                if let Some(case) = self.sound(step, &more) {
                    (taken, best) = (more, Some(case));
                }
            }
            best
        };
        self.sound(step, sites).or_else(piecemeal).filter(|case| !self.asked.contains(&hash(case)))
    }

    /// The module with `sites` reduced, if it is valid, no heavier, and as well defined as it must be.
    fn sound<R: Step>(&self, step: &R, sites: &[R::Site]) -> Option<Case> {
        let make = || {
            let mut draft = Draft::new(&self.base);
            step.apply(&mut draft, sites);
            let mut case = draft.finish(step.orphans())?;
            // New outputs can undo a removal, and then nothing is gained.
            let most = self.best().weight.saturating_sub(u64::from(step.orphans() == Orphans::Show));
            ((case.weight <= most || step.adds_inputs()) && self.standard.is_met_by(&mut case)).then_some(case)
        };
        // A fault of ours must not cost the finding that is being reduced.
        catch_unwind(AssertUnwindSafe(make)).inspect_err(|_| debug_assert!(false, "a step panicked")).ok()?
    }
}

fn identity<R: Step>(step: &R, site: &R::Site) -> u64 {
    FxBuildHasher.hash_one((std::any::type_name::<R>(), step, site))
}

fn hash(case: &Case) -> u64 {
    FxBuildHasher.hash_one(&case.bytes)
}
