//! Tries a reduction on groups of its sites, and keeps the best module.
//!
//! Most candidates fail, so threads try those that would come next if all did. Only the results up to the first success
//! count, which makes the outcome the same with any number of threads.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Instant;

use passproof_ir::Module;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Reducer;
use super::behaviour::Standard;
use super::case::{Base, Case};
use super::cursor::Cursor;
use super::draft::{Draft, Orphans};
use super::goal::Goal;
use super::steps::Reduction;
use crate::error::Result;
use crate::{interrupt, panic};

/// How finely a group is searched for the sites that make it unsound. Those beside them wait for the next round.
const PIECES: usize = 8;

pub(super) struct Search<'a> {
    base: Base<'a>,
    goal: &'a dyn Goal,
    reducer: &'a Reducer<'a>,
    standard: Standard,
    /// The hashes of the files that the goal was asked about.
    asked: FxHashSet<u64>,
    /// For each site that the goal refused when it was reduced alone, the module's weight at the time.
    refused: FxHashMap<u64, u64>,
    runs: usize,
}

impl<'a> Search<'a> {
    /// `module` is known to be interesting. `None` if it does not survive being written.
    pub fn new(module: &Module, goal: &'a dyn Goal, reducer: &'a Reducer<'a>) -> Result<Option<Search<'a>>> {
        (reducer.keep)(module)?;
        Ok(Case::new(module.clone(), goal.input()).map(|mut case| {
            let standard = Standard::of(&mut case, goal.definedness());
            let asked = FxHashSet::from_iter([hash(&case)]);
            Search {
                base: Base::new(case, goal.focus(), goal.definedness()),
                goal,
                reducer,
                standard,
                asked,
                refused: FxHashMap::default(),
                runs: 0,
            }
        }))
    }

    pub fn best(&self) -> &Case {
        &self.base.case
    }

    pub fn runs(&self) -> usize {
        self.runs
    }

    /// Whether the budget has cut nothing short.
    pub fn is_thorough(&self) -> bool {
        self.may_run(0)
    }

    /// Tries `reduction` on each of its sites. Says whether that changed the module.
    pub fn pass<R: Reduction>(&mut self, reduction: R) -> Result<bool> {
        let mut sites = if self.may_run(0) { reduction.sites(&self.base) } else { Vec::new() };
        // A refusal seldom turns until much else is gone, and asking again in each round would double the runs.
        let is_due = |then: &u64| self.best().weight * 5 <= then * 4;
        sites.retain(|site| self.refused.get(&identity(&reduction, site)).is_none_or(is_due));
        let (mut cursor, mut changed) = (Cursor::over(sites.len()), false);
        while let Some((winner, case)) = self.first_success(&reduction, &sites, cursor)? {
            (self.reducer.keep)(&case.source.module)?;
            self.base = Base::new(case, self.goal.focus(), self.goal.definedness());
            let left: FxHashSet<R::Site> = reduction.sites(&self.base).into_iter().collect();
            (cursor, changed) = (winner.after_success(|site| left.contains(&sites[site])), true);
            sites.drain(..winner.group().map_or(0, |group| group.end));
            sites.retain(|site| left.contains(site));
        }
        Ok(changed)
    }

    /// The best module with `reduction` applied wherever that leaves it sound. The goal is not asked.
    pub fn everywhere<R: Reduction>(&self, reduction: &R) -> Option<Case> {
        let sites = reduction.sites(&self.base);
        (!sites.is_empty()).then(|| self.candidate(reduction, &sites)).flatten()
    }

    /// Goes on from `cursor` until a group succeeds, the sites end, or the budget does.
    fn first_success<R: Reduction>(
        &mut self,
        reduction: &R,
        sites: &[R::Site],
        cursor: Cursor,
    ) -> Result<Option<(Cursor, Case)>> {
        let (settled, fresh_runs) = (AtomicBool::new(false), AtomicUsize::new(0));
        let goes_on = || !settled.load(Ordering::Relaxed) && self.may_run(fresh_runs.load(Ordering::Relaxed));
        let cursors = std::iter::successors(Some(cursor), |cursor| cursor.group().map(|_| cursor.after_failure()));
        let groups = cursors.map_while(|cursor| Some((cursor, cursor.group().filter(|_| goes_on())?)));
        // Neighbouring groups often give the same file, and only the first of them is asked about.
        let first_turns = Mutex::new(FxHashMap::default());
        let attempt = |(turn, (cursor, group)): (usize, (Cursor, Range<usize>))| {
            let mut case = self.candidate(reduction, &sites[group])?;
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
            if self.runs < self.reducer.budget.runs && self.asked.insert(hash) {
                self.runs += 1;
                match (answer?, cursor.group().map(|group| &sites[group])) {
                    (Some(case), _) => return Ok(Some((cursor, case))),
                    (None, Some([site])) => _ = self.refused.insert(identity(reduction, site), self.base.case.weight),
                    (None, _) => {}
                }
            }
        }
        Ok(None)
    }

    fn may_run(&self, fresh_runs: usize) -> bool {
        let budget = self.reducer.budget;
        self.runs + fresh_runs < budget.runs
            && budget.deadline.is_none_or(|deadline| Instant::now() < deadline)
            && !interrupt::requested()
    }

    /// The module with `sites` reduced, or with those pieces of them that leave it sound. Halving a group only because
    /// it is unsound would spend a run on each small piece that is not.
    fn candidate<R: Reduction>(&self, reduction: &R, sites: &[R::Site]) -> Option<Case> {
        let piecemeal = || {
            let (mut taken, mut best) = (Vec::new(), None);
            for piece in sites.chunks(sites.len().div_ceil(PIECES)).filter(|piece| piece.len() < sites.len()) {
                let more = [taken.as_slice(), piece].concat();
                if let Some(case) = self.sound(reduction, &more) {
                    (taken, best) = (more, Some(case));
                }
            }
            best
        };
        self.sound(reduction, sites).or_else(piecemeal).filter(|case| !self.asked.contains(&hash(case)))
    }

    /// The module with `sites` reduced, if it is valid, no heavier, and as well defined as it must be.
    fn sound<R: Reduction>(&self, reduction: &R, sites: &[R::Site]) -> Option<Case> {
        let make = || {
            let mut draft = Draft::new(&self.base);
            reduction.apply(&mut draft, sites);
            let mut case = draft.finish(reduction.orphans())?;
            // New outputs can undo a removal, and then nothing is gained.
            let most = self.best().weight.saturating_sub(u64::from(reduction.orphans() == Orphans::Show));
            (case.weight <= most && self.standard.is_met_by(&mut case)).then_some(case)
        };
        // A fault of ours must not cost the finding that is being reduced.
        panic::catch(make).inspect_err(|panic| debug_assert!(false, "{panic}")).ok()?
    }
}

fn identity<R: Reduction>(reduction: &R, site: &R::Site) -> u64 {
    FxBuildHasher.hash_one((std::any::type_name::<R>(), reduction, site))
}

fn hash(case: &Case) -> u64 {
    FxBuildHasher.hash_one(case.source.bytes())
}
