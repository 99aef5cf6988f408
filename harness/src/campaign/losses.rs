//! Learns why cases are not compared, and stops making such cases.
//!
//! A translator may decline four cases in five, for dozens of reasons. The cases that are lost for one reason have some *trait*, a
//! feature of the generator or an operation, far more often than the others do. That trait is then left out. A rare one gives too few
//! cases for that, so an operation is also left out if it is in a loss that nothing explains, and in no case that was compared. After each round all is worked out anew,
//! which lets a trait come back that was blamed for the company it kept.

use std::collections::{BTreeMap, BTreeSet};

use passproof_record::LeftOut;
use rand::Rng;
use rand::rngs::SmallRng;
use serde::{Deserialize, Serialize};

use super::omissions::{Omissions, feature_named};

/// A campaign learns from so many of its first cases.
pub(super) const LEARNING_CASES: u64 = 4096;
/// Reductions wait for learning during so many at most.
const PRESSING_CASES: usize = 1024;
/// Nothing is left out until a round loses more than this share of its cases.
const TOLERABLE: f64 = 0.1;
/// The G statistic that chance seldom reaches for any of some hundreds of traits.
const SIGNIFICANT: f64 = 11.0;
/// One lost case has many rare traits, so it takes this many to blame one.
const FEWEST_LOST: f64 = 2.0;
/// A trait stays if fewer than this share of its cases are lost, since far more would go than is gained.
const LEAST_SHARE_LOST: f64 = 0.12;
/// What the G statistic of an operation with its type must exceed that of the whole operation by.
const PRICE_OF_TYPE: f64 = 2.0;
/// One chunk in so many has one of the traits that are blamed, since it may still show other faults, and one in so many of those
/// that are only suspected.
const RETRY_ONE_IN: u32 = 8;
const SUSPECTS_ONE_IN: u32 = 3;
/// Cases shrink to no less than this part of their size.
const MOST_SHRINKING: usize = 4;
/// A tool takes no groups once it has declined this many whose cases it took one by one.
const DECLINED_GROUPS: u32 = 2;

/// What became of one generated case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Fate {
    pub case: u64,
    pub traits: BTreeSet<String>,
    pub loss: Option<Loss>,
}

/// Why a case was not compared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Loss {
    /// The same for all cases that were lost in this way.
    pub reason: String,
    /// Whether any other case in its module would have been lost with it.
    pub spreads: bool,
}

/// A [`Fate`] whose names are indices into those of the [`Losses`].
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Past {
    traits: Vec<usize>,
    reason: Option<usize>,
    spreads: bool,
}

/// What is kept from the tool.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Policy {
    blamed: Vec<LeftOut>,
    /// The operations that have been in no case that was compared.
    suspected: Vec<LeftOut>,
    /// How often cases were made smaller, because no trait explained the losses.
    shrinkings: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Losses {
    /// Of traits and of reasons.
    names: Vec<String>,
    past: Vec<Past>,
    policy: Policy,
    /// Those of earlier rounds, so that their cases can be made again. Each is for the cases before a number.
    earlier: Vec<(u64, Policy)>,
    declined_groups: u32,
    /// The most cases that one module should have, if losses call for a limit.
    group: Option<u64>,
}

impl Policy {
    fn names(&self) -> BTreeSet<&str> {
        self.blamed.iter().chain(&self.suspected).map(|it| &*it.what).collect()
    }
}

impl Losses {
    fn policy_for(&self, case: u64) -> &Policy {
        self.earlier.iter().find(|(end, _)| case < *end).map_or(&self.policy, |(_, policy)| policy)
    }

    /// Those of the chunk that begins with `case`.
    pub fn omissions(&self, case: u64, rng: &mut SmallRng) -> Omissions<'_> {
        let (Policy { blamed, suspected, .. }, mut omissions) = (self.policy_for(case), Omissions::default());
        let retries = blamed.len() + suspected.len() > 0 && rng.random_ratio(1, RETRY_ONE_IN);
        let retried = retries.then(|| rng.random_range(0..blamed.len().max(1)));
        let blamed = blamed.iter().enumerate().filter(|&(index, _)| Some(index) != retried).map(|(_, it)| it);
        let suspected = suspected.iter().filter(|_| !retries || !rng.random_ratio(1, SUSPECTS_ONE_IN));
        blamed.chain(suspected).for_each(|it| omissions.add(&it.what));
        omissions
    }

    pub fn is_empty(&self) -> bool {
        self.policy.blamed.is_empty() && self.policy.suspected.is_empty()
    }

    pub fn size(&self, case: u64, usual: usize) -> usize {
        usual.div_ceil(1 + self.policy_for(case).shrinkings)
    }

    /// Whether so much of a round was lost that learning why is worth more than reducing its failures.
    pub fn are_pressing(&self, round: &[Fate]) -> bool {
        let lost = round.iter().filter(|fate| fate.loss.is_some()).count();
        lost as f64 > TOLERABLE * round.len() as f64 && self.past.len() < PRESSING_CASES
    }

    pub fn most_in_group(&self) -> u64 {
        if self.declined_groups >= DECLINED_GROUPS { 1 } else { self.group.unwrap_or(u64::MAX) }
    }

    pub fn left_out(&self) -> Vec<LeftOut> {
        let Policy { blamed, suspected, shrinkings } = &self.policy;
        let others = [
            (
                self.declined_groups >= DECLINED_GROUPS,
                "several cases in one module",
                "the tool takes them only one by one",
            ),
            (*shrinkings > 0, "large cases", "nothing in particular explains the rest of the losses"),
        ];
        let others =
            others.into_iter().filter(|row| row.0).map(|row| LeftOut { what: row.1.into(), reason: row.2.into() });
        blamed.iter().chain(suspected).cloned().chain(others).collect()
    }

    /// Takes in one round. Says whether some feature is left out now that was not.
    pub fn learn(&mut self, mut round: Vec<Fate>, declined_groups: u32) -> bool {
        self.declined_groups += declined_groups;
        round.sort_by_key(|fate| fate.case);
        let Some(last) = round.last() else {
            (self.names, self.past, self.earlier) = Default::default();
            return false;
        };
        let share = |wanted: fn(&Loss) -> bool| {
            round.iter().filter(|fate| fate.loss.as_ref().is_some_and(wanted)).count() as f64 / round.len() as f64
        };
        let (lost, old) = (share(|_| true), self.policy.clone());
        // A group that fails is run again in parts, so it pays only while most groups pass.
        self.group = [(0.25, 1), (0.05, 4)].into_iter().find(|row| share(|loss| loss.spreads) > row.0).map(|row| row.1);
        self.earlier.push((last.case + 1, old.clone()));
        self.remember(round);
        if lost > TOLERABLE || !self.is_empty() {
            // The first rounds have had no chance yet.
            let shrinks = lost > 2.0 * TOLERABLE && self.earlier.len() > 2;
            let shrinkings = (old.shrinkings + usize::from(shrinks)).min(MOST_SHRINKING - 1);
            self.policy = Policy { shrinkings, ..self.explanation() };
        }
        self.policy.names().difference(&old.names()).any(|name| feature_named(name).is_some())
    }

    fn remember(&mut self, round: Vec<Fate>) {
        let mut numbers: BTreeMap<String, usize> = self.names.iter().cloned().zip(0..).collect();
        let mut number = |name: String| {
            *numbers.entry(name).or_insert_with_key(|name| {
                self.names.push(name.clone());
                self.names.len() - 1
            })
        };
        for Fate { traits, loss, .. } in round {
            let traits = traits.into_iter().map(&mut number).collect();
            let spreads = loss.as_ref().is_some_and(|loss| loss.spreads);
            self.past.push(Past { traits, spreads, reason: loss.map(|loss| number(loss.reason)) });
        }
    }

    /// Blames the traits behind each reason, the commonest first, and then those behind all together.
    fn explanation(&self) -> Policy {
        let (past, mut blamed) = (&self.past, Vec::new());
        let mut counts = BTreeMap::<usize, usize>::new();
        past.iter().filter_map(|case| case.reason).for_each(|reason| *counts.entry(reason).or_default() += 1);
        let mut reasons = Vec::from_iter(counts.into_iter().filter(|&(_, count)| count as f64 >= FEWEST_LOST));
        reasons.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let is_ample = past.iter().filter(|case| case.reason.is_none()).count() * 3 >= past.len();
        for (reason, _) in reasons {
            // A case that was lost for another reason may have had this one too.
            let pool = past.iter().filter(|case| !is_ample || case.reason.is_none_or(|its| its == reason)).collect();
            self.blame(pool, &self.names[reason], |case| case.reason == Some(reason), &mut blamed);
        }
        let is_sent = |blamed: &[(usize, &str)], case: &Past| blamed.iter().all(|(it, _)| !case.traits.contains(it));
        let still_sent = past.iter().filter(|case| is_sent(&blamed, case)).collect();
        self.blame(still_sent, "cases with it are lost for various reasons", |case| case.spreads, &mut blamed);

        let compared: BTreeSet<_> =
            past.iter().filter(|case| case.reason.is_none()).flat_map(|case| &case.traits).collect();
        let mut suspected = BTreeMap::new();
        for case in past.iter().filter(|case| case.spreads && is_sent(&blamed, case)) {
            let untried =
                case.traits.iter().filter(|&it| !compared.contains(it) && feature_named(&self.names[*it]).is_none());
            suspected.extend(untried.map(|&it| (&*self.names[it], "no case with it has been compared yet")));
        }
        // An operation covers itself at each type.
        let whole: BTreeSet<&str> =
            blamed.iter().map(|&(it, _)| &*self.names[it]).chain(suspected.keys().copied()).collect();
        let is_covered = |name: &str| name.split_once(" of ").is_some_and(|(operation, _)| whole.contains(operation));
        suspected.retain(|name, _| !is_covered(name) && blamed.iter().all(|&(it, _)| self.names[it] != *name));
        let left_out = |(what, reason): (&str, &str)| LeftOut { what: what.to_owned(), reason: reason.to_owned() };
        Policy {
            blamed: blamed.iter().map(|&(it, reason)| left_out((&self.names[it], reason))).collect(),
            suspected: suspected.into_iter().map(left_out).collect(),
            shrinkings: 0,
        }
    }

    /// Blames one trait after another, while any tells the lost cases of `pool` from the rest.
    fn blame<'a>(
        &self,
        mut pool: Vec<&Past>,
        reason: &'a str,
        is_lost: impl Fn(&Past) -> bool,
        blamed: &mut Vec<(usize, &'a str)>,
    ) {
        let is_feature = Vec::from_iter(self.names.iter().map(|name| feature_named(name).is_some()));
        loop {
            let (mut all, mut having) = ([0.0; 2], vec![[0.0; 2]; self.names.len()]);
            for (case, column) in pool.iter().map(|case| (case, usize::from(is_lost(case)))) {
                all[column] += 1.0;
                case.traits.iter().for_each(|&it| having[it][column] += 1.0);
            }
            // An operation may be what keeps a case well defined, so only the tool's own refusals count against one.
            let is_the_tools = pool.iter().any(|case| case.spreads && is_lost(case));
            let evidence = having.into_iter().enumerate().map(|(it, with @ [kept, lost])| {
                if lost < FEWEST_LOST.max(LEAST_SHARE_LOST * (kept + lost)) || !is_feature[it] && !is_the_tools {
                    return 0.0;
                }
                let price = if is_feature[it] || self.names[it].ends_with('`') { 0.0 } else { PRICE_OF_TYPE };
                association([[all[0] - kept, all[1] - lost], with]) - price
            });
            let Some((best, SIGNIFICANT..)) = evidence.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)) else { return };
            pool.retain(|case| !case.traits.contains(&best));
            if blamed.iter().all(|&(it, _)| it != best) {
                blamed.push((best, reason));
            }
        }
    }
}

/// The G statistic of counts by whether a case has a trait and whether it was lost. Zero unless the trait makes a loss likelier.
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
    use passproof_generate::{Options, features_of, from_seed};
    use rand::SeedableRng;

    use super::super::omissions::traits;
    use super::*;

    #[test]
    fn what_is_declined_is_left_out_and_nothing_else() {
        let (declined, mut losses) = (["`xor`", "switches"], Losses::default());
        let fate = |case, omissions: &Omissions| {
            let options = Options { disabled: omissions.features, ..Options::default() };
            let mut module = from_seed(case, &options);
            omissions.apply(&mut module);
            assert!(passproof_ir::validate(&module).is_ok());
            let traits = traits(&module, module.funcs().map(|func| &module[func]), features_of(case, &options));
            let cause = declined.into_iter().find(|&it| traits.contains(it));
            Fate { case, traits, loss: cause.map(|it| Loss { reason: format!("no {it}"), spreads: true }) }
        };
        let mut lost = 0;
        for round in 0..3 {
            let fates = (64 * round..64 * (round + 1))
                .map(|case| fate(case, &losses.omissions(case, &mut SmallRng::seed_from_u64(case))));
            let fates = Vec::from_iter(fates);
            lost = fates.iter().filter(|fate| fate.loss.is_some()).count();
            losses.learn(fates, 0);
        }
        assert_eq!(BTreeSet::from_iter(losses.policy.blamed.iter().map(|it| &*it.what)), declined.into());
        assert!(lost < 10, "{lost}");
    }
}
