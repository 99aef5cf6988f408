//! Tells in one run whether a case fails for a known cause alone.
//!
//! One thing that each known cause needs is cut out of the module. If that still fails, it has another cause, and
//! reducing it from there cannot slip to a known one.

use passproof_ir::{Dialect, Func, Inst, Module};
use rand::Rng;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;

use crate::case::{Base, Case};
use crate::draft::{Draft, Orphans};
use crate::search::Search;
use crate::steps::{Step, is_removable};
use crate::{Budget, Goal, InstKinds};

/// Removes the instructions that have any of these kinds.
#[derive(Hash)]
struct Omit<'a>(&'a InstKinds);

impl Step for Omit<'_> {
    type Site = (Func, Inst);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        let module = base.module();
        base.insts(|func, inst| {
            can_go(module, func, inst) && InstKinds::of_inst(module, &module[func], inst).meets(self.0)
        })
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        sites.iter().for_each(|&(func, inst)| draft.remove(func, inst));
    }

    fn orphans(&self) -> Orphans {
        Orphans::Show
    }
}

/// Nothing can stand in for a pointer in SPIR-V.
fn can_go(module: &Module, func: Func, inst: Inst) -> bool {
    is_removable(module, &module[func], inst)
        && (module.dialect != Dialect::Spirv || module.types.space(module[func][inst].ty).is_none())
}

/// One kind of each of `causes`: mostly one that few instructions have and few of the `known` causes need, since
/// an unknown cause is then the least likely to need it too. `None` if some cause has none that can go.
pub fn choose<'a>(
    module: &Module,
    causes: impl Iterator<Item = &'a InstKinds>,
    known: impl Iterator<Item = &'a InstKinds>,
    rng: &mut impl Rng,
) -> Option<InstKinds> {
    let mut counts = FxHashMap::<u32, u32>::default();
    for func in module.funcs() {
        for inst in module[func].all_insts().filter(|&inst| can_go(module, func, inst)) {
            InstKinds::of_inst(module, &module[func], inst)
                .numbers()
                .for_each(|number| *counts.entry(number).or_default() += 1);
        }
    }
    let mut needed = FxHashMap::<u32, u32>::default();
    known.flat_map(InstKinds::numbers).for_each(|number| *needed.entry(number).or_default() += 1);
    let weight = |number: &u32| (f64::from(counts[number]) * f64::from(*needed.get(number).unwrap_or(&1))).powi(-2);
    let mut chosen = InstKinds::default();
    for needs in causes {
        if !needs.meets(&chosen) {
            let present: Vec<u32> = needs.numbers().filter(|number| counts.contains_key(number)).collect();
            chosen.insert(*present.choose_weighted(rng, weight).ok()?);
        }
    }
    Some(chosen)
}

/// `module` without the instructions that are of any of `kinds`, as far as it stays valid and well defined. The goal
/// is not asked.
pub fn without(module: &Module, kinds: &InstKinds, goal: &impl Goal) -> Option<Case> {
    Search::new(module, goal, Budget::UNLIMITED)?.everywhere(&Omit(kinds))
}
