//! Makes every value of a module an output. A wrong value that only shows through its users then shows by itself.

use passproof_ir::{Func, Inst, Module, Op};

use crate::case::{Base, Case};
use crate::draft::{Draft, Orphans};
use crate::search::Search;
use crate::steps::{Step, is_removable};
use crate::{Budget, Goal};

#[derive(Hash)]
struct Expose;

impl Step for Expose {
    type Site = (Func, Inst);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        let (module, draft) = (base.module(), Draft::new(base));
        base.insts(|func, inst| {
            is_removable(module, &module[func], inst) && module[func][inst].op != Op::Phi && draft.can_show(func, inst)
        })
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        sites.iter().for_each(|&(func, inst)| draft.show(func, inst));
    }

    fn orphans(&self) -> Orphans {
        Orphans::Keep
    }

    fn adds_inputs(&self) -> bool {
        true
    }
}

/// `module` with an output for each value that can have one. The goal is not asked.
pub fn with_values_exposed(module: &Module, goal: &impl Goal) -> Option<Case> {
    Search::new(module, goal, Budget::UNLIMITED)?.everywhere(&Expose)
}
