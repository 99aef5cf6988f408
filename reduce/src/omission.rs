//! Cuts all instructions of some kinds out of a module. If that still fails, it has a fault that does not need them.

use passproof_ir::{Dialect, Func, Inst, Module, Op};

use crate::case::{Base, Case};
use crate::draft::{Draft, Orphans};
use crate::search::Search;
use crate::steps::{Step, is_removable, straighten};
use crate::{Budget, Goal, InstKinds, Reduction};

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

/// `module` without the instructions that are of any of `kinds`, as far as it stays valid and well defined. The goal
/// is not asked.
pub fn without(module: &Module, kinds: &InstKinds, goal: &impl Goal) -> Option<Case> {
    Search::new(module, goal, Budget::UNLIMITED)?.everywhere(&Omit(kinds))
}

/// `module` without as many instructions of `kinds` as the goal can do without. All other code stays, so that what it
/// computes can still be seen. `None` if `module` cannot be read back once it is written.
pub fn with_fewest<G: Goal>(
    module: &Module,
    kinds: &InstKinds,
    goal: &G,
    budget: Budget,
) -> Result<Option<Reduction>, G::Error> {
    let Some(mut search) = Search::new(module, goal, budget) else { return Ok(None) };
    search.pass(Omit(kinds))?;
    if kinds.meets(&InstKinds::of_ops([Op::Branch, Op::Switch])) {
        straighten(&mut search)?;
    }
    Ok(Some(search.end()))
}
