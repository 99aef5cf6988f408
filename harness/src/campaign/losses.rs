//! Learns why cases are not compared, and stops making such cases.
//!
//! A translator may decline four cases in five, for dozens of reasons. The cases that are lost for one reason have some feature
//! far more often than the others do, and that feature is then left out.

use std::collections::BTreeMap;

use passproof_generate::Features;
use passproof_record::LeftOut;
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

/// A campaign learns from so many of its first cases.
pub(super) const LEARNING_CASES: u64 = 4096;
/// Nothing changes after a round that lost no more than this share of its cases.
const TOLERABLE: f64 = 0.12;
/// The G statistic that chance reaches for one of a hundred features in about one try of twenty.
const SIGNIFICANT: f64 = 10.5;
/// One chunk in so many has one of the features that are left out, since it may still show other faults.
const RETRY_ONE_IN: u32 = 8;
/// Cases shrink to no less than this part of their size.
const MOST_SHRINKING: usize = 4;
/// A tool takes no groups once it has declined this many whose cases it took one by one.
const DECLINED_GROUPS: u32 = 2;

/// What became of one generated case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Fate {
    case: u64,
    /// The two halves of its features. Their names would make a checkpoint ten times as long.
    features: [u64; 2],
    loss: Option<Loss>,
}

/// Why a case was not compared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Loss {
    /// The same for all cases that were lost in this way.
    pub reason: String,
    /// Whether any other case in its module would have been lost with it.
    pub spreads: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Losses {
    fates: Vec<Fate>,
    left_out: Vec<(Features, String)>,
    declined_groups: u32,
    /// The most cases that one module should have, if losses call for a limit.
    group: Option<u64>,
    /// How often cases were made smaller, because no feature explained the losses.
    shrinkings: usize,
}

impl Fate {
    pub fn new(case: u64, features: Features, loss: Option<Loss>) -> Fate {
        Fate { case, features: [features.bits() as u64, (features.bits() >> 64) as u64], loss }
    }

    fn has_any(&self, features: Features) -> bool {
        (u128::from(self.features[0]) | u128::from(self.features[1]) << 64) & features.bits() != 0
    }

    fn reason(&self) -> Option<&str> {
        self.loss.as_ref().map(|loss| loss.reason.as_str())
    }
}

impl Losses {
    /// The features that one chunk goes without.
    pub fn disabled(&self, rng: &mut SmallRng) -> Features {
        match self.left_out.choose(rng) {
            Some(&(retried, _)) if rng.random_ratio(1, RETRY_ONE_IN) => self.features() - retried,
            _ => self.features(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.left_out.is_empty()
    }

    pub fn size(&self, usual: usize) -> usize {
        usual.div_ceil(1 + self.shrinkings)
    }

    pub fn most_in_group(&self) -> u64 {
        if self.declined_groups >= DECLINED_GROUPS { 1 } else { self.group.unwrap_or(u64::MAX) }
    }

    pub fn left_out(&self) -> Vec<LeftOut> {
        let features = self.left_out.iter().map(|(feature, reason)| (feature.to_string(), reason.as_str()));
        let groups = (self.declined_groups >= DECLINED_GROUPS)
            .then(|| ("several cases in one module".to_owned(), "the tool takes them only one by one"));
        let size =
            (self.shrinkings > 0).then(|| ("large cases".to_owned(), "no feature explains the rest of the losses"));
        features.chain(groups).chain(size).map(|(what, reason)| LeftOut { what, reason: reason.to_owned() }).collect()
    }

    fn features(&self) -> Features {
        self.left_out.iter().map(|&(feature, _)| feature).collect()
    }

    /// Takes in one round. Says whether more is left out now.
    pub fn learn(&mut self, mut round: Vec<Fate>, declined_groups: u32) -> bool {
        self.declined_groups += declined_groups;
        if round.is_empty() {
            self.fates = Vec::new();
            return false;
        }
        let share = |wanted: fn(&Loss) -> bool| {
            round.iter().filter(|fate| fate.loss.as_ref().is_some_and(wanted)).count() as f64 / round.len() as f64
        };
        let (lost, known) = (share(|_| true), self.left_out.len());
        // A group that fails is run again in parts, so it pays only while most groups pass.
        self.group = [(0.25, 1), (0.05, 4)].into_iter().find(|row| share(|loss| loss.spreads) > row.0).map(|row| row.1);
        round.sort_by_key(|fate| fate.case);
        self.fates.extend(round);
        if lost > TOLERABLE {
            self.explain();
            if self.left_out.len() == known && lost > 1.5 * TOLERABLE {
                self.shrinkings = (self.shrinkings + 1).min(MOST_SHRINKING - 1);
            }
        }
        self.left_out.len() > known
    }

    /// Leaves out the features behind each reason for which cases are still lost, and then those behind all reasons together.
    fn explain(&mut self) {
        let (fates, earlier) = (std::mem::take(&mut self.fates), self.features());
        let mut counts = BTreeMap::<&str, usize>::new();
        fates
            .iter()
            .filter(|fate| !fate.has_any(earlier))
            .filter_map(Fate::reason)
            .for_each(|it| *counts.entry(it).or_default() += 1);
        let mut reasons = Vec::from_iter(counts);
        reasons.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        for (reason, _) in reasons {
            self.blame(fates.iter().collect(), reason, |fate| fate.reason() == Some(reason));
        }
        let sent = fates.iter().filter(|fate| !fate.has_any(self.features())).collect();
        self.blame(sent, "cases with it are lost for various reasons", |fate| fate.loss.is_some());
        self.fates = fates;
    }

    /// Leaves out one feature after another, while any tells the lost cases of `pool` from the rest.
    fn blame(&mut self, mut pool: Vec<&Fate>, reason: &str, is_lost: impl Fn(&Fate) -> bool) {
        loop {
            let evidence = |feature: Features| {
                let mut table = [[0.0; 2]; 2];
                pool.iter()
                    .for_each(|fate| table[usize::from(fate.has_any(feature))][usize::from(is_lost(fate))] += 1.0);
                (association(table), feature)
            };
            let best = Features::TABLE.iter().map(|row| evidence(row.0)).max_by(|a, b| a.0.total_cmp(&b.0));
            let Some((SIGNIFICANT.., feature)) = best else { return };
            pool.retain(|fate| !fate.has_any(feature));
            if !self.features().contains(feature) {
                self.left_out.push((feature, reason.to_owned()));
            }
        }
    }
}

/// The G statistic of counts by whether a case has a feature and whether it was lost. Zero unless the feature makes a loss likelier.
fn association(table @ [[kept_without, lost_without], [kept_with, lost_with]]: [[f64; 2]; 2]) -> f64 {
    if lost_with * kept_without <= lost_without * kept_with {
        return 0.0;
    }
    let all: f64 = table.as_flattened().iter().sum();
    let term = |(row, column): (usize, usize)| match table[row][column] {
        0.0 => 0.0,
        count => count * (count * all / (table[row][0] + table[row][1]) / (table[0][column] + table[1][column])).ln(),
    };
    2.0 * [(0, 0), (0, 1), (1, 0), (1, 1)].map(term).iter().sum::<f64>()
}

#[cfg(test)]
mod tests {
    use passproof_generate::{Options, features_of};

    use super::*;

    #[test]
    fn what_is_declined_is_left_out_and_nothing_else() {
        let (declined, mut losses) = ([Features::HALVES, Features::SWITCHES], Losses::default());
        for round in 0..3 {
            let fate = |case| {
                let features = features_of(case, &Options { disabled: losses.features(), ..Options::default() });
                let cause = declined.iter().find(|&&feature| features.contains(feature));
                Fate::new(case, features, cause.map(|feature| Loss { reason: format!("no {feature}"), spreads: true }))
            };
            losses.learn((64 * round..64 * (round + 1)).map(fate).collect(), 0);
        }
        assert_eq!(losses.features(), Features::HALVES | Features::SWITCHES);
        assert!(losses.left_out().iter().all(|it| it.reason == format!("no {}", it.what)));
    }
}
