//! What earlier cases taught: which features lead to faults that are known already, and which cases are worth mutating.
//!
//! It changes only between rounds, so no case depends on how threads were scheduled.

use std::collections::VecDeque;

use passproof_generate::{self as generate, Features};
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::cases::Recipe;
use super::losses::{Fate, Losses};
use super::plan::Plan;
use crate::shape::Shape;

/// Behaviours are hashed into this many words.
const SEEN_WORDS: usize = 1 << 12;
/// The oldest cases make room, since what was new later is rarer.
const MOST_KEPT: usize = 512;
/// Trouble is frequent once it has come up this often, and in one of so many cases.
const FREQUENT_COUNT: u64 = 6;
const FREQUENT_ONE_IN: u64 = 250;
/// A feature is suspected if nearly all the troubled cases have it.
const SUSPECT_SHARE: f64 = 0.85;
const MOST_SUSPECTS: usize = 3;
/// The rest of the chunks keep the features, since another fault may need them too.
const AVOIDING_SHARE: f64 = 0.8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Feedback {
    /// For each frequent trouble, the features that it seems to need.
    causes: Vec<Vec<Features>>,
    /// The set of behaviours that the tool has shown.
    seen: Vec<u64>,
    kept: VecDeque<Recipe>,
    #[serde(default)]
    pub losses: Losses,
}

/// A case on which the tool did something that it had not done before.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct NewBehaviour {
    pub case: u64,
    pub recipe: Recipe,
    pub behaviours: Vec<u32>,
}

/// How many of some cases had each feature.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct FeatureCounts {
    cases: u64,
    having: Vec<u64>,
}

impl FeatureCounts {
    pub fn add(&mut self, features: Features) {
        self.cases += 1;
        self.having.resize(Features::TABLE.len(), 0);
        for (count, row) in self.having.iter_mut().zip(Features::TABLE) {
            *count += u64::from(features.contains(row.0));
        }
    }

    fn shares(&self) -> impl Iterator<Item = f64> {
        self.having.iter().map(|&count| count as f64 / self.cases as f64)
    }

    /// The features that these cases nearly all have, those that are rarest in `usual` ones first.
    fn suspects(&self, usual: &FeatureCounts) -> Vec<Features> {
        let rows = Features::TABLE.iter().zip(self.shares().zip(usual.shares()));
        let mut lifts: Vec<_> = rows
            .filter(|&(_, (share, usual))| share >= SUSPECT_SHARE && share > usual)
            .map(|(row, (share, usual))| (row.0, share / usual))
            .collect();
        lifts.sort_by(|a, b| b.1.total_cmp(&a.1));
        lifts.into_iter().take(MOST_SUSPECTS).map(|(feature, _)| feature).collect()
    }
}

impl Feedback {
    /// The features that one chunk goes without. Which one of a cause's is dropped varies, so that each still meets the rest.
    pub fn avoided(&self, rng: &mut SmallRng) -> Features {
        let mut choose = |suspects: &Vec<Features>| {
            if rng.random_bool(AVOIDING_SHARE) { suspects.choose(rng).copied() } else { None }
        };
        self.causes.iter().filter_map(&mut choose).collect()
    }

    /// The size of one chunk's cases. A small case seldom has two faults, so a frequent one hides less there.
    pub fn size(&self, usual: usize, rng: &mut SmallRng) -> usize {
        if !self.causes.is_empty() && rng.random() { usual.div_ceil(3) } else { usual }
    }

    /// A new build may take what this one declined.
    pub fn for_another_build(self) -> Feedback {
        Feedback { losses: Losses::default(), ..self }
    }

    pub fn learn_losses(&mut self, round: Vec<Fate>, declined_groups: u32) {
        // Their mutants would have the features that are now left out.
        if self.losses.learn(round, declined_groups) {
            self.kept.clear();
        }
    }

    pub fn kept(&self) -> &VecDeque<Recipe> {
        &self.kept
    }

    /// A behaviour is a pairing of an instruction and an operand that the tool made more or less frequent.
    pub fn unseen(&self, before: &Shape, after: &Shape) -> Vec<u32> {
        let fewer = |from: &Shape, to: &Shape, pair: &u64| to.pairs.get(pair) < from.pairs.get(pair);
        let removed = before.pairs.keys().filter(|pair| fewer(before, after, pair)).copied();
        let added = after.pairs.keys().filter(|pair| fewer(after, before, pair)).map(|pair| !pair);
        let behaviours = removed.chain(added).map(|hash| (hash % (SEEN_WORDS as u64 * 64)) as u32);
        behaviours.filter(|&behaviour| !self.has_seen(behaviour)).collect()
    }

    fn has_seen(&self, behaviour: u32) -> bool {
        self.seen.get(behaviour as usize / 64).is_some_and(|word| word >> (behaviour % 64) & 1 == 1)
    }

    /// Keeps the cases of a round that were the first to show some behaviour.
    pub fn keep(&mut self, mut new_behaviours: Vec<NewBehaviour>) {
        new_behaviours.sort_by_key(|found| found.case);
        for NewBehaviour { recipe, behaviours, .. } in new_behaviours {
            if !recipe.is_long() && behaviours.iter().any(|&behaviour| !self.has_seen(behaviour)) {
                self.kept.push_back(recipe);
            }
            self.seen.resize(SEEN_WORDS, 0);
            behaviours.iter().for_each(|&behaviour| self.seen[behaviour as usize / 64] |= 1 << (behaviour % 64));
        }
        self.kept.drain(..self.kept.len().saturating_sub(MOST_KEPT));
    }

    /// Steers away from those of `troubles` that are frequent among all `cases` so far. Steering makes one rarer, which
    /// ends the steering, so it settles at the threshold.
    pub fn steer<'a>(&mut self, troubles: impl Iterator<Item = &'a FeatureCounts>, cases: u64, plan: &Plan) {
        let frequent = |counts: &&FeatureCounts| counts.cases >= FREQUENT_COUNT.max(cases / FREQUENT_ONE_IN);
        let usual = std::cell::LazyCell::new(|| usual_features(plan));
        self.causes = troubles.filter(frequent).map(|counts| counts.suspects(&usual)).collect();
    }
}

fn usual_features(plan: &Plan) -> FeatureCounts {
    let mut counts = FeatureCounts::default();
    for seed in 0..256 {
        let (_, options) = plan.draw(&mut plan.chunk_rng(seed * plan.chunk_size()));
        counts.add(generate::features_of(seed, &options));
    }
    counts
}
