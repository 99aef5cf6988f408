//! Learns why cases are not compared, and stops making such cases.
//!
//! A translator may decline four cases in five, for dozens of reasons. The cases that are lost for one reason have some *trait*, a
//! feature of the generator or an operation, far more often than the others do. That trait is then left out.

use std::collections::{BTreeMap, BTreeSet};

use passproof_formats::Format;
use passproof_generate::Features;
use passproof_ir::{Contents, Function, Inst, Module, Op, Type};
use passproof_record::{LeftOut, operations};
use rand::Rng;
use rand::rngs::SmallRng;
use serde::{Deserialize, Serialize};

/// A campaign learns from so many of its first cases.
pub(super) const LEARNING_CASES: u64 = 4096;
/// Nothing changes after a round that lost no more than this share of its cases.
const TOLERABLE: f64 = 0.1;
/// The G statistic that chance seldom reaches for any of some hundreds of traits.
const SIGNIFICANT: f64 = 13.0;
/// One lost case has many rare traits, so it takes this many to blame one.
const FEWEST_LOST: f64 = 2.0;
/// A trait stays if fewer than this share of its cases are lost, since far more would go than is gained.
const LEAST_SHARE_LOST: f64 = 0.12;
/// What the G statistic of an operation with its type must exceed that of the whole operation by.
const PRICE_OF_TYPE: f64 = 2.0;
/// One chunk in so many has one of the traits that are left out, since it may still show other faults.
const RETRY_ONE_IN: u32 = 8;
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

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Losses {
    /// Of traits and of reasons.
    names: Vec<String>,
    past: Vec<Past>,
    left_out: Vec<LeftOut>,
    declined_groups: u32,
    /// The most cases that one module should have, if losses call for a limit.
    group: Option<u64>,
    /// How often cases were made smaller, because no trait explained the losses.
    shrinkings: usize,
}

/// What the cases of one chunk go without.
#[derive(Default)]
pub(super) struct Omissions<'a> {
    pub features: Features,
    operations: BTreeSet<&'a str>,
}

/// The names of an instruction that a case can do without: its operation, and that with its type.
fn operation_names(module: &Module, function: &Function, inst: Inst) -> Option<[String; 2]> {
    let (data, types) = (&function[inst], &module.types);
    let is_plumbing = matches!(data.op, Op::Phi | Op::Load | Op::Debug)
        || types.contents(data.ty).intersects(Contents::POINTER | Contents::OPAQUE);
    if is_plumbing || data.has_effects() {
        return None;
    }
    let name = format!("`{}`", operations::name(Format::of(module.dialect), data.op));
    let ty = match function.operands(inst) {
        &[first, ..] if types.scalar(data.ty) == Type::BOOL => module.type_of(function, first),
        _ => data.ty,
    };
    let scalar = match types.kind(types.scalar(ty)) {
        passproof_ir::TypeKind::Int { bits, signed } => format!("{}{bits}", if signed { 's' } else { 'i' }),
        passproof_ir::TypeKind::Float { bits, .. } => format!("f{bits}"),
        _ => "aggregates".to_owned(),
    };
    let typed = format!("{name} of {scalar}{}", if types.vector_len(ty).is_some() { " vectors" } else { "" });
    Some([name, typed])
}

/// The traits of the case that is made of `functions`.
pub(super) fn traits<'m>(
    module: &'m Module,
    functions: impl Iterator<Item = &'m Function>,
    features: Features,
) -> BTreeSet<String> {
    let features = Features::TABLE.iter().filter(|row| features.contains(row.0)).map(|row| row.1.to_owned());
    let names =
        |function: &'m Function| function.all_insts().filter_map(move |inst| operation_names(module, function, inst));
    functions.flat_map(names).flatten().chain(features).collect()
}

impl Omissions<'_> {
    /// Replaces each operation that is left out by an operand of its type, or else by zero.
    pub fn apply(&self, module: &mut Module) {
        if self.operations.is_empty() {
            return;
        }
        for func in Vec::from_iter(module.funcs()) {
            let function = &module[func];
            let is_left_out = |&inst: &Inst| {
                operation_names(module, function, inst)
                    .is_some_and(|names| names.iter().any(|it| self.operations.contains(&**it)))
            };
            let unwanted = Vec::from_iter(function.all_insts().filter(is_left_out));
            let mut editor = module.edit(func);
            for inst in unwanted {
                let ty = editor.function()[inst].ty;
                let is_alike =
                    |&operand: &passproof_ir::Value| operand.literal().is_none() && editor.type_of(operand) == ty;
                let operand = editor.operands(inst).into_iter().find(is_alike);
                let value = operand.unwrap_or_else(|| editor.module.zero(ty));
                editor.replace(inst, value);
            }
        }
    }
}

impl Losses {
    pub fn omissions(&self, rng: &mut SmallRng) -> Omissions<'_> {
        let retries = !self.is_empty() && rng.random_ratio(1, RETRY_ONE_IN);
        let (retried, mut omissions) =
            (retries.then(|| rng.random_range(0..self.left_out.len())), Omissions::default());
        for (_, LeftOut { what, .. }) in self.left_out.iter().enumerate().filter(|&(index, _)| Some(index) != retried) {
            match Features::TABLE.iter().find(|row| row.1 == what) {
                Some(row) => omissions.features |= row.0,
                None => _ = omissions.operations.insert(what),
            }
        }
        omissions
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
        let others = [
            (
                self.declined_groups >= DECLINED_GROUPS,
                "several cases in one module",
                "the tool takes them only one by one",
            ),
            (self.shrinkings > 0, "large cases", "nothing in particular explains the rest of the losses"),
        ];
        let others =
            others.into_iter().filter(|row| row.0).map(|row| LeftOut { what: row.1.into(), reason: row.2.into() });
        self.left_out.iter().cloned().chain(others).collect()
    }

    /// Takes in one round. Says whether more is left out now.
    pub fn learn(&mut self, mut round: Vec<Fate>, declined_groups: u32) -> bool {
        self.declined_groups += declined_groups;
        if round.is_empty() {
            (self.names, self.past) = Default::default();
            return false;
        }
        let share = |wanted: fn(&Loss) -> bool| {
            round.iter().filter(|fate| fate.loss.as_ref().is_some_and(wanted)).count() as f64 / round.len() as f64
        };
        let (lost, known) = (share(|_| true), self.left_out.len());
        // A group that fails is run again in parts, so it pays only while most groups pass.
        self.group = [(0.25, 1), (0.05, 4)].into_iter().find(|row| share(|loss| loss.spreads) > row.0).map(|row| row.1);
        round.sort_by_key(|fate| fate.case);
        let first = self.past.len();
        self.remember(round);
        if lost > TOLERABLE {
            self.explain(first);
            if self.left_out.len() <= known + 1 && lost > 2.0 * TOLERABLE {
                self.shrinkings = (self.shrinkings + 1).min(MOST_SHRINKING - 1);
            }
        }
        self.left_out.len() > known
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

    /// Leaves out the traits behind each reason for which a case from `first` on was lost, and then those behind all together.
    fn explain(&mut self, first: usize) {
        let past = std::mem::take(&mut self.past);
        for reason in past[first..].iter().filter_map(|case| case.reason).collect::<BTreeSet<usize>>() {
            // A case that was lost for another reason may have had this one too.
            let relevant = past.iter().filter(|case| case.reason.is_none_or(|its| its == reason));
            let is_ample = past.iter().filter(|case| case.reason.is_none()).count() * 3 >= past.len();
            let pool = if is_ample { relevant.collect() } else { past.iter().collect() };
            self.blame(pool, &self.names[reason].clone(), |case| case.reason == Some(reason));
        }
        let is_left_out = Vec::from_iter(self.names.iter().map(|name| self.left_out.iter().any(|it| it.what == *name)));
        let still_sent = past.iter().filter(|case| case.traits.iter().all(|&it| !is_left_out[it])).collect();
        self.blame(still_sent, "cases with it are lost for various reasons", |case| case.spreads);
        self.past = past;
    }

    /// Leaves out one trait after another, while any tells the lost cases of `pool` from the rest.
    fn blame(&mut self, mut pool: Vec<&Past>, reason: &str, is_lost: impl Fn(&Past) -> bool) {
        loop {
            let (mut all, mut having) = ([0.0; 2], vec![[0.0; 2]; self.names.len()]);
            for (case, column) in pool.iter().map(|case| (case, usize::from(is_lost(case)))) {
                all[column] += 1.0;
                case.traits.iter().for_each(|&it| having[it][column] += 1.0);
            }
            // An operation may be what keeps a case well defined, so only the tool's own refusals count against one.
            let is_the_tools = pool.iter().any(|case| case.spreads && is_lost(case));
            let evidence = having.into_iter().zip(&self.names).map(|(with @ [kept, lost], name)| {
                let is_feature = Features::TABLE.iter().any(|row| row.1 == name);
                if lost < FEWEST_LOST.max(LEAST_SHARE_LOST * (kept + lost)) || !is_feature && !is_the_tools {
                    return 0.0;
                }
                let price = if is_feature || name.ends_with('`') { 0.0 } else { PRICE_OF_TYPE };
                association([[all[0] - kept, all[1] - lost], with]) - price
            });
            let Some((best, SIGNIFICANT..)) = evidence.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)) else { return };
            pool.retain(|case| !case.traits.contains(&best));
            if self.left_out.iter().all(|it| it.what != self.names[best]) {
                self.left_out.push(LeftOut { what: self.names[best].clone(), reason: reason.to_owned() });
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
                .map(|case| fate(case, &losses.omissions(&mut SmallRng::seed_from_u64(case))));
            let fates = Vec::from_iter(fates);
            lost = fates.iter().filter(|fate| fate.loss.is_some()).count();
            losses.learn(fates, 0);
        }
        assert_eq!(BTreeSet::from_iter(losses.left_out.iter().map(|it| &*it.what)), declined.into());
        assert!(lost < 10, "{lost}");
    }
}
