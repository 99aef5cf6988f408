//! Turns failing cases into findings, one for each cause.
//!
//! Only reducing a case shows its cause, and that costs as much as thousands of cases. So triage reduces those that
//! are likeliest to be news, spends on it about what the search spends, and counts the rest with the finding that
//! explains them. The spending is kept as credit, in units that stand for runs of the subject. Nothing here depends on the clock or on threads.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;

use passproof_generate::Features;
use passproof_record::{Counts, Sighting, Standing, Tally};
use passproof_reduce::InstKinds;
use serde::{Deserialize, Serialize};

use super::Plan;
use super::feedback::FeatureCounts;
use crate::failure::Failure;
use crate::settings::Settings;
use crate::signature::{Changes, Rewrite};

/// What things are taken to cost, where one more case in a tool's group costs 1.
const PRICE_OF_RUN: i64 = 16;
const PRICE_WITH_TOOL: i64 = 100 * PRICE_OF_RUN;
const PRICE_IN_PROCESS: i64 = 2000 * PRICE_OF_RUN;
/// How many reductions may be owed for cases that no finding explains.
const OVERDRAFT: i64 = 6;
/// So many reductions in a row may bring nothing new before the next ones must be paid for.
const PATIENCE: u64 = 3;
/// Each reduction that brings nothing new doubles the price of the next such one, this many times.
const MOST_DOUBLINGS: u64 = 4;
/// So many samples are reduced at once, and more as the search earns them. A translator declines cases in dozens of ways.
const FREE_SAMPLES: i64 = 3;
/// Past this, the ways in which one finding shows are merged, and it explains more cases.
const MOST_WAYS: usize = 6;
/// A change that so many reductions kept without it proving to be a fault is probably harmless, and waits for credit.
const MOST_AIMS: u32 = 6;
/// A wrong change may be harmless in most cases, as one in a loop's test is. So it is probed this often, which costs one run.
const MOST_PROBES: u32 = 128;
/// Stands for the number of reductions that were aimed at a change, once it is part of a finding.
const ACCOUNTED_FOR: u32 = u32::MAX;

/// A failing case that no finding accounts for yet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct FailingCase {
    pub case: u64,
    /// The cases in the module that failed: this one, unless it fails only in company.
    pub cases: Range<u64>,
    /// In company, the function that failed.
    pub only: Option<String>,
    /// Chooses the inputs.
    pub seed: u64,
    pub seconds: f64,
    pub symptom: String,
    /// Whether one reduction is enough: the symptom is the cause, as the frames of a crash are, or only a sample is kept.
    pub needs_one_only: bool,
    /// Whether each run that shows it takes a time limit.
    pub is_slow: bool,
    pub kinds: InstKinds,
    /// What the subject did to it.
    pub changes: Changes,
    /// The one of those that its reduction is to keep.
    pub aim: Option<u32>,
    /// It is reduced only if that change is wrong by itself.
    #[serde(default)]
    pub is_probe: bool,
    pub features: Option<Features>,
    /// It is a sample that is kept as it was found.
    #[serde(default)]
    pub stays_whole: bool,
}

impl FailingCase {
    /// How it is judged.
    pub fn settings(&self, plan: &Plan) -> Settings {
        self.only.as_ref().map_or_else(|| plan.settings.clone(), |function| plan.settings.only(function))
    }
}

/// How likely a failing case is to be news, from the most to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Prospect {
    /// It lacks something that each finding with its symptom needs.
    Unexplained,
    /// The subject changed it in a way that is no part of any finding.
    OtherChange {
        tries: u32,
    },
    Explained,
}

/// What a reduced failure has, and so what its fault needs.
#[derive(Default)]
pub(super) struct Needs {
    kinds: InstKinds,
    changes: Changes,
    touched: InstKinds,
}

impl Needs {
    pub fn of(failure: &Failure) -> Needs {
        let touched = InstKinds::of_ops(Rewrite::of(failure).touched);
        Needs {
            touched,
            kinds: InstKinds::of_module(&failure.before.module),
            changes: failure
                .focus
                .map_or_else(|| Changes::of(failure), |focus| Changes { all: [focus].into(), are_in_place: true }),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Entry {
    sighting: Sighting,
    symptoms: BTreeSet<String>,
    /// What cases with this cause have had, for each way in which it shows.
    needs: Vec<InstKinds>,
    features: FeatureCounts,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Triage {
    entries: Vec<Entry>,
    /// Those of the round that is open.
    pub failing: Vec<FailingCase>,
    /// An unreduced finding for each symptom that no entry has.
    pub pending: BTreeMap<String, Sighting>,
    /// What the search has spent, less what reductions have.
    credit: i64,
    /// For each symptom, the reductions since one gave a new finding.
    fruitless: Counts,
    /// For each change, how often a reduction was aimed at it.
    aimed: BTreeMap<u32, u32>,
    /// The operations that the findings are about.
    touched: InstKinds,
    #[serde(skip)]
    is_ending: bool,
}

impl Entry {
    /// An entry that has counted no case yet.
    fn new(sighting: Sighting, symptom: &str, needs: InstKinds) -> Entry {
        let (sighting, symptoms) = (Sighting { count: 0, ..sighting }, BTreeSet::from([symptom.to_owned()]));
        Entry { sighting, symptoms, needs: vec![needs], features: FeatureCounts::default() }
    }

    fn explains(&self, failed: &FailingCase) -> bool {
        self.symptoms.contains(&failed.symptom) && self.needs.iter().any(|needs| needs.within(&failed.kinds))
    }

    fn add_way(&mut self, needs: InstKinds) {
        if self.needs.iter().any(|known| known.within(&needs)) {
            return;
        }
        if self.needs.len() < MOST_WAYS {
            self.needs.push(needs);
        } else if let Some(closest) = self.needs.iter_mut().max_by_key(|known| known.shared(&needs).count()) {
            *closest = closest.shared(&needs);
        }
    }

    fn count(&mut self, failed: &FailingCase) {
        self.sighting.count += 1;
        self.sighting.first_case = self.sighting.first_case.min(failed.case);
        self.sighting.first_seconds = self.sighting.first_seconds.min(failed.seconds);
        if let Some(features) = failed.features {
            self.features.add(features);
        }
    }
}

impl Triage {
    /// Enters a finding before any case is counted with it.
    pub fn expect(&mut self, sighting: Sighting, symptom: &str, needs: Needs) {
        self.learn(&needs);
        match self.entries.iter_mut().find(|entry| entry.sighting.is_same(&sighting)) {
            Some(entry) => {
                entry.symptoms.insert(symptom.to_owned());
                entry.add_way(needs.kinds);
            }
            None => self.entries.push(Entry::new(sighting, symptom, needs.kinds)),
        }
    }

    fn learn(&mut self, needs: &Needs) {
        self.aimed.extend(needs.changes.all.iter().map(|&change| (change, ACCOUNTED_FOR)));
        self.touched.extend(&needs.touched);
    }

    pub fn touched(&self) -> &InstKinds {
        &self.touched
    }

    pub fn knows(&self, symptom: &str) -> bool {
        self.entries.iter().any(|entry| entry.symptoms.contains(symptom))
    }

    /// Whether the finding of `failed` will be counted with one that is there. One whose reduction was cut short is no
    /// more news than the cases that are not reduced at all.
    pub fn has(&self, failed: &FailingCase, sighting: &Sighting) -> bool {
        sighting.cut_short && self.knows(&failed.symptom)
            || self.entries.iter().any(|entry| entry.sighting.is_same(sighting))
    }

    /// How many of its entries and of `others` are samples.
    pub fn samples<'a>(&'a self, others: impl Iterator<Item = &'a Sighting>) -> usize {
        self.entries.iter().map(|entry| &entry.sighting).chain(others).filter(|it| !it.verdict.is_finding()).count()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// How many of its findings and of `others` fail a run.
    pub fn new_findings<'a>(&'a self, others: impl Iterator<Item = &'a Sighting>) -> usize {
        let sightings = self.entries.iter().map(|entry| &entry.sighting).chain(others);
        sightings.filter(|sighting| sighting.standing == Standing::New && sighting.verdict.is_finding()).count()
    }

    pub fn feature_counts(&self) -> impl Iterator<Item = &FeatureCounts> {
        self.entries.iter().map(|entry| &entry.features)
    }

    pub fn earn(&mut self, searched: &Tally) {
        self.credit += searched.runs as i64 * PRICE_OF_RUN + searched.cases as i64;
    }

    /// From now on only what may be news is reduced.
    pub fn hurry(&mut self) {
        self.is_ending = true;
    }

    /// The cases to reduce next, at most one for each symptom. None means that the rest should only be counted.
    pub fn choose(&mut self, plan: &Plan) -> Vec<FailingCase> {
        // A symptom that keeps giving known findings must not take the credit from the others.
        self.failing.sort_by_key(|it| (self.fruitless.0.get(&it.symptom).copied(), it.case, it.cases.end));
        let aimed_at = |failed: &FailingCase| {
            let aim = self.aim(failed);
            let is_open = |change| self.aimed.get(&change).is_none_or(|&tries| tries < MOST_PROBES);
            let is_probe = failed.changes.are_in_place && aim.is_some_and(is_open) && !is_exhaustive(plan, failed);
            FailingCase { aim, is_probe, ..failed.clone() }
        };
        let mut candidates: Vec<_> = self.failing.iter().map(aimed_at).map(|it| (self.prospect(&it), it)).collect();
        candidates.sort_by_key(|(prospect, _)| *prospect);
        let (mut chosen, mut credit) = (BTreeMap::<_, FailingCase>::new(), self.credit);
        for (prospect, failed) in candidates {
            let key = (failed.symptom.clone(), is_exhaustive(plan, &failed).then(|| failed.case / plan.chunk_size()));
            if !chosen.contains_key(&key)
                && let Some((price, floor)) = self.terms(plan, &failed, prospect)
                && credit.saturating_sub(price) >= floor
            {
                credit -= price;
                chosen.insert(key, failed);
            }
        }
        let mut chosen: Vec<_> = chosen.into_values().collect();
        // If the time runs out, it should do so on a hang.
        chosen.sort_by_key(|failed| (failed.is_slow, failed.case));
        let room = FREE_SAMPLES + self.credit.max(0) / PRICE_WITH_TOOL - self.samples(std::iter::empty()) as i64;
        let is_sample =
            |failed: &&mut FailingCase| self.pending.get(&failed.symptom).is_some_and(|it| !it.verdict.is_finding());
        chosen.iter_mut().filter(is_sample).skip(room.max(0) as usize).for_each(|failed| failed.stays_whole = true);
        chosen
    }

    fn is_explained(&self, failed: &FailingCase) -> bool {
        self.entries.iter().any(|entry| entry.explains(failed))
    }

    /// Nearly every case has all that a frequent fault needs, and would be reduced to that. So it is reduced around a
    /// change that no finding accounts for, the one that has been tried least.
    fn aim(&self, failed: &FailingCase) -> Option<u32> {
        let open = failed.changes.all.iter().map(|&change| (self.aimed.get(&change).copied().unwrap_or(0), change));
        let (tries, change) = open.min()?;
        (tries < ACCOUNTED_FOR && self.is_explained(failed)).then_some(change)
    }

    fn prospect(&self, failed: &FailingCase) -> Prospect {
        match failed.aim {
            Some(change) => Prospect::OtherChange { tries: self.aimed.get(&change).copied().unwrap_or(0) },
            None if self.is_explained(failed) => Prospect::Explained,
            None => Prospect::Unexplained,
        }
    }

    /// What reducing `failed` costs, and how low that may take the credit. `None` if it can show nothing new.
    fn terms(&self, plan: &Plan, failed: &FailingCase, prospect: Prospect) -> Option<(i64, i64)> {
        let price = if plan.is_external() { PRICE_WITH_TOOL } else { PRICE_IN_PROCESS };
        let fruitless = self.fruitless.0.get(&failed.symptom).copied().unwrap_or(0);
        match prospect {
            _ if !self.knows(&failed.symptom) || is_exhaustive(plan, failed) => Some((0, i64::MIN)),
            _ if failed.needs_one_only || !plan.reduce => None,
            Prospect::Unexplained => Some((price, -2 * OVERDRAFT * price)),
            _ if self.is_ending => None,
            _ if failed.is_probe => Some((PRICE_OF_RUN, i64::MIN)),
            Prospect::OtherChange { tries } if tries >= MOST_AIMS => Some((price, 0)),
            // It may overdraw only for as long as the symptom keeps giving news.
            Prospect::OtherChange { .. } if fruitless < PATIENCE => Some((price, i64::MIN)),
            Prospect::OtherChange { .. } => Some((price, -OVERDRAFT * price)),
            Prospect::Explained => Some((price << fruitless.min(MOST_DOUBLINGS), 0)),
        }
    }

    /// Enters what became of a chosen case: its finding and what that needs, or nothing if it did not fail again.
    /// Gives the folder of the pending finding that this replaces.
    pub fn enter(&mut self, plan: &Plan, failed: &FailingCase, found: Option<(Sighting, Needs)>) -> Option<PathBuf> {
        let (price, _) = self.terms(plan, failed, self.prospect(failed)).unwrap_or_default();
        if let Some(tries) = failed.aim.map(|change| self.aimed.entry(change).or_default()) {
            *tries = tries.saturating_add(1);
        }
        let index = found.map(|(sighting, needs)| {
            if sighting.cut_short
                && let Some(index) = self.likeliest(failed)
            {
                self.entries[index].sighting.add_duplicate(sighting.folder());
                return index;
            }
            let index =
                self.entries.iter().position(|entry| entry.sighting.is_same(&sighting)).unwrap_or(self.entries.len());
            // Reducing brings in kinds of its own.
            self.learn(&needs);
            let needs = needs.kinds.shared(&failed.kinds);
            match self.entries.get_mut(index) {
                Some(entry) => {
                    entry.add_way(needs);
                    entry.sighting.add_duplicate(sighting.folder());
                }
                None => self.entries.push(Entry::new(sighting, &failed.symptom, needs)),
            }
            self.entries[index].symptoms.insert(failed.symptom.clone());
            index
        });
        if index.is_some_and(|index| self.entries[index].sighting.count == 0) {
            self.fruitless.0.remove(&failed.symptom);
        } else if index.is_none() && failed.is_probe {
            self.credit -= price;
        } else {
            self.credit -= price;
            self.fruitless.add(&failed.symptom, 1);
        }
        let chunk = |failed: &FailingCase| failed.case / plan.chunk_size();
        let confirmed = |other: &mut FailingCase| {
            other.symptom == failed.symptom
                && if is_exhaustive(plan, failed) { chunk(other) == chunk(failed) } else { other.case == failed.case }
        };
        for other in self.failing.extract_if(.., confirmed).collect::<Vec<_>>() {
            self.count(&other, index);
        }
        self.pending.remove(&failed.symptom).map(|sighting| sighting.folder().to_owned())
    }

    /// Counts the cases that will not be reduced.
    pub fn count_the_rest(&mut self) {
        for failed in std::mem::take(&mut self.failing) {
            self.count(&failed, None);
        }
    }

    fn count(&mut self, failed: &FailingCase, entry: Option<usize>) {
        if let Some(index) = entry.or_else(|| self.likeliest(failed)) {
            self.entries[index].count(failed);
        }
    }

    /// The entry that a case which is not reduced is counted with.
    fn likeliest(&self, failed: &FailingCase) -> Option<usize> {
        let alike = || self.entries.iter().position(|entry| entry.symptoms.contains(&failed.symptom));
        self.entries.iter().position(|entry| entry.explains(failed)).or_else(alike)
    }

    /// Every finding so far, the pending ones too.
    pub fn sightings(&self) -> Vec<Sighting> {
        let mut triage = self.clone();
        for (symptom, sighting) in std::mem::take(&mut triage.pending) {
            // A report takes a pending folder that the record does not name for a new finding.
            if let Some(same) = triage.entries.iter_mut().find(|entry| entry.sighting.is_same(&sighting)) {
                same.sighting.add_duplicate(sighting.folder());
            }
            triage.expect(sighting, &symptom, Needs::default());
        }
        triage.count_the_rest();
        let mut sightings: Vec<_> = triage.entries.into_iter().map(|entry| entry.sighting).collect();
        sightings.retain(|sighting| sighting.count > 0);
        sightings.sort_by_key(|sighting| sighting.first_case);
        sightings
    }
}

/// With a fixed number of cases and no feedback, shards must find together what one run finds. So what is reduced may
/// depend only on the chunk: the first case with each symptom in it.
fn is_exhaustive(plan: &Plan, failed: &FailingCase) -> bool {
    plan.cases.is_some() && !plan.feedback && plan.reduce && !failed.needs_one_only
}
