//! Turns failing cases into findings, one for each cause.
//!
//! Only reducing a case shows its cause, and that costs as much as thousands of cases. So the ledger reduces those that
//! are likeliest to be news, spends on it about what the search spends, and counts the rest with the finding that
//! explains them. Nothing here depends on the clock or on threads.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;

use passproof_generate::Features;
use passproof_record::{Counts, Sighting, Standing, Tally};
use passproof_reduce::InstKinds;
use serde::{Deserialize, Serialize};

use super::Plan;
use super::guide::FeatureCounts;
use crate::failure::Failure;

/// What things are taken to cost, where one more case in a tool's group costs 1.
const PRICE_OF_RUN: i64 = 16;
const PRICE_WITH_TOOL: i64 = 100 * PRICE_OF_RUN;
const PRICE_IN_PROCESS: i64 = 2000 * PRICE_OF_RUN;
/// How many reductions may be owed for cases that no finding explains.
const OVERDRAFT: i64 = 6;
/// Each reduction that brings nothing new doubles the price of the next such one, this many times.
const MOST_DOUBLINGS: u64 = 4;
/// Past this, the ways in which one finding shows are merged, and it explains more cases.
const MOST_WAYS: usize = 6;

/// A failing case that no finding accounts for yet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Suspect {
    pub case: u64,
    /// The cases in the module that failed: this one, unless it fails only in company.
    pub cases: Range<u64>,
    /// In company, the function that failed.
    pub only: Option<String>,
    /// Chooses the inputs.
    pub seed: u64,
    pub seconds: f64,
    pub symptom: String,
    pub telling: bool,
    /// What known causes need, and it fails without.
    pub omitted: Option<InstKinds>,
    /// Those that are left.
    pub traits: InstKinds,
    pub features: Option<u64>,
}

impl Suspect {
    /// New faults are kept apart from those that the baseline has too.
    pub fn symptom_of(failure: &Failure) -> String {
        failure.symptom() + if failure.already_there { " (already there)" } else { "" }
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
pub(super) struct Ledger {
    entries: Vec<Entry>,
    /// Those of the round that is open.
    pub suspects: Vec<Suspect>,
    /// An unreduced finding for each symptom that no entry has.
    pub pending: BTreeMap<String, Sighting>,
    /// What the search has spent, less what reductions have.
    credit: i64,
    /// For each symptom, the reductions since one gave a new finding.
    fruitless: Counts,
}

impl Entry {
    /// An entry that has counted no case yet.
    fn new(sighting: Sighting, symptom: &str, needs: InstKinds) -> Entry {
        let (sighting, symptoms) = (Sighting { count: 0, ..sighting }, BTreeSet::from([symptom.to_owned()]));
        Entry { sighting, symptoms, needs: vec![needs], features: FeatureCounts::default() }
    }

    fn explains(&self, suspect: &Suspect) -> bool {
        self.explanations(suspect).next().is_some()
    }

    fn explanations<'a>(&'a self, suspect: &'a Suspect) -> impl Iterator<Item = &'a InstKinds> {
        self.needs.iter().filter(|needs| needs.within(&suspect.traits) && self.symptoms.contains(&suspect.symptom))
    }

    fn add_way(&mut self, needs: InstKinds) {
        if self.needs.iter().any(|known| known.within(&needs)) {
            return;
        }
        if self.needs.len() < MOST_WAYS {
            self.needs.push(needs);
        } else if let Some(closest) = self.needs.iter_mut().max_by_key(|known| known.shared(&needs).numbers().count()) {
            *closest = closest.shared(&needs);
        }
    }

    fn count(&mut self, suspect: &Suspect) {
        self.sighting.count += 1;
        self.sighting.first_case = self.sighting.first_case.min(suspect.case);
        self.sighting.first_seconds = self.sighting.first_seconds.min(suspect.seconds);
        if let Some(features) = suspect.features {
            self.features.add(Features::from_bits_truncate(features));
        }
    }
}

impl Ledger {
    /// Enters a finding before any case is counted with it.
    pub fn expect(&mut self, sighting: Sighting, symptom: &str, needs: InstKinds) {
        self.entries.push(Entry::new(sighting, symptom, needs));
    }

    pub fn knows(&self, symptom: &str) -> bool {
        self.entries.iter().any(|entry| entry.symptoms.contains(symptom))
    }

    /// What each of the findings that explain `suspect` needs.
    pub fn causes<'a>(&'a self, suspect: &'a Suspect) -> impl Iterator<Item = &'a InstKinds> {
        self.entries.iter().flat_map(|entry| entry.explanations(suspect))
    }

    /// What each of all the findings needs.
    pub fn needs(&self) -> impl Iterator<Item = &InstKinds> {
        self.entries.iter().flat_map(|entry| &entry.needs)
    }

    /// How many cases have been counted with the findings that have this symptom.
    pub fn count_of(&self, symptom: &str) -> u64 {
        self.entries.iter().filter(|entry| entry.symptoms.contains(symptom)).map(|entry| entry.sighting.count).sum()
    }

    pub fn has(&self, sighting: &Sighting) -> bool {
        self.entries.iter().any(|entry| entry.sighting.is_same(sighting))
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// How many of its findings and of `others` fail a run.
    pub fn failing<'a>(&'a self, others: impl Iterator<Item = &'a Sighting>) -> usize {
        let sightings = self.entries.iter().map(|entry| &entry.sighting).chain(others);
        sightings.filter(|sighting| sighting.standing == Standing::New).count()
    }

    pub fn feature_counts(&self) -> impl Iterator<Item = &FeatureCounts> {
        self.entries.iter().map(|entry| &entry.features)
    }

    pub fn earn(&mut self, searched: &Tally) {
        self.credit += searched.runs as i64 * PRICE_OF_RUN + searched.cases as i64;
    }

    /// From now on only what may be news is reduced.
    pub fn forfeit_credit(&mut self) {
        self.credit = self.credit.min(0);
    }

    /// The suspects to reduce next, at most one for each symptom. None means that the rest should only be counted.
    pub fn choose(&mut self, plan: &Plan) -> Vec<Suspect> {
        // A symptom that keeps giving known findings must not take the credit from the others.
        self.suspects.sort_by_key(|it| (self.fruitless.0.get(&it.symptom).copied(), it.case, it.cases.end));
        let (mut chosen, mut credit) = (BTreeMap::new(), self.credit);
        for explained in [false, true] {
            for suspect in &self.suspects {
                let key = (&suspect.symptom, is_exhaustive(plan, suspect).then(|| suspect.case / plan.lot_size()));
                if !chosen.contains_key(&key)
                    && self.entries.iter().any(|entry| entry.explains(suspect)) == explained
                    && let Some((price, floor)) = self.terms(plan, suspect, explained)
                    && credit.saturating_sub(price) >= floor
                {
                    credit -= price;
                    chosen.insert(key, suspect.clone());
                }
            }
        }
        let mut chosen: Vec<_> = chosen.into_values().collect();
        chosen.sort_by_key(|suspect| suspect.case);
        chosen
    }

    /// What reducing `suspect` costs, and how low that may take the credit. `None` if it can show nothing new.
    fn terms(&self, plan: &Plan, suspect: &Suspect, explained: bool) -> Option<(i64, i64)> {
        let price = if plan.runs_a_tool() { PRICE_WITH_TOOL } else { PRICE_IN_PROCESS };
        if !self.knows(&suspect.symptom) || is_exhaustive(plan, suspect) {
            Some((0, i64::MIN))
        } else if suspect.telling || !plan.reduce {
            None
        } else if explained {
            let doublings = self.fruitless.0.get(&suspect.symptom).map_or(0, |&count| count.min(MOST_DOUBLINGS));
            Some((price << doublings, 0))
        } else {
            Some((price, -OVERDRAFT * price))
        }
    }

    /// Enters what became of a chosen suspect: its finding and the traits of that, or nothing if it did not fail again.
    /// Gives the folder of the pending finding that this replaces.
    pub fn enter(&mut self, plan: &Plan, suspect: &Suspect, found: Option<(Sighting, InstKinds)>) -> Option<PathBuf> {
        let explained = self.entries.iter().any(|entry| entry.explains(suspect));
        let (price, _) = self.terms(plan, suspect, explained).unwrap_or_default();
        let index = found.map(|(sighting, needs)| {
            let index =
                self.entries.iter().position(|entry| entry.sighting.is_same(&sighting)).unwrap_or(self.entries.len());
            // Reducing brings in traits of its own.
            let needs = needs.shared(&suspect.traits);
            match self.entries.get_mut(index) {
                Some(entry) => entry.add_way(needs),
                None => self.entries.push(Entry::new(sighting, &suspect.symptom, needs)),
            }
            self.entries[index].symptoms.insert(suspect.symptom.clone());
            index
        });
        if index.is_some_and(|index| self.entries[index].sighting.count == 0) {
            self.fruitless.0.remove(&suspect.symptom);
        } else {
            self.credit -= price;
            self.fruitless.add(&suspect.symptom, 1);
        }
        let lot = |suspect: &Suspect| suspect.case / plan.lot_size();
        let settled = |other: &mut Suspect| {
            other.symptom == suspect.symptom
                && if is_exhaustive(plan, suspect) { lot(other) == lot(suspect) } else { other.case == suspect.case }
        };
        for other in self.suspects.extract_if(.., settled).collect::<Vec<_>>() {
            self.count(&other, index);
        }
        self.pending.remove(&suspect.symptom).map(|sighting| sighting.folder().to_owned())
    }

    /// Counts the suspects that will not be reduced.
    pub fn count_the_rest(&mut self) {
        for suspect in std::mem::take(&mut self.suspects) {
            self.count(&suspect, None);
        }
    }

    fn count(&mut self, suspect: &Suspect, entry: Option<usize>) {
        let likeliest = || self.entries.iter().position(|entry| entry.explains(suspect));
        let alike = || self.entries.iter().position(|entry| entry.symptoms.contains(&suspect.symptom));
        if let Some(index) = entry.or_else(likeliest).or_else(alike) {
            self.entries[index].count(suspect);
        }
    }

    /// Every finding so far, the pending ones too.
    pub fn sightings(&self) -> Vec<Sighting> {
        let mut ledger = self.clone();
        for (symptom, sighting) in std::mem::take(&mut ledger.pending) {
            ledger.expect(sighting, &symptom, InstKinds::default());
        }
        ledger.count_the_rest();
        let mut sightings: Vec<_> = ledger.entries.into_iter().map(|entry| entry.sighting).collect();
        sightings.retain(|sighting| sighting.count > 0);
        sightings.sort_by_key(|sighting| sighting.first_case);
        sightings
    }
}

/// With a fixed number of cases and no feedback, shards must find together what one run finds. So what is reduced may
/// depend only on the lot: the first case with each symptom in it.
fn is_exhaustive(plan: &Plan, suspect: &Suspect) -> bool {
    plan.cases.is_some() && !plan.feedback && plan.reduce && !suspect.telling
}
