//! Who names each instruction, and which parts of a loaded value are looked at.

use passproof_ir::analysis::{Use, Uses};
use passproof_ir::{EntityRef, Function, Inst, Op};
use rustc_hash::FxHashMap;

pub(super) struct Users {
    /// As they were before the pass.
    code: Uses,
    debug: FxHashMap<Inst, Vec<Use>>,
    /// The extractions that have taken the place of stores of each value.
    extractions: FxHashMap<Inst, Vec<Use>>,
    /// Instructions from this index on are the pass's own.
    first_new: usize,
}

impl Users {
    pub fn new(function: &Function) -> Users {
        let mut debug: FxHashMap<Inst, Vec<Use>> = FxHashMap::default();
        for user in function.all_insts().filter(|&inst| function[inst].op == Op::Debug) {
            for (operand, value) in (0..).zip(function.operands(user)) {
                if let Some(used) = value.inst() {
                    debug.entry(used).or_default().push(Use { user, operand });
                }
            }
        }
        Users { code: Uses::new(function), debug, extractions: FxHashMap::default(), first_new: function.inst_bound() }
    }

    /// The users that `inst` had before the pass, debug information among them.
    pub fn of(&self, inst: Inst) -> impl Iterator<Item = Use> {
        self.code.of(inst).iter().chain(self.debug.get(&inst).into_iter().flatten()).copied()
    }

    pub fn add_extraction(&mut self, function: &Function, from: Inst, user: Inst) {
        if function[from].op == Op::Load {
            self.extractions.entry(from).or_default().push(Use { user, operand: 0 });
        }
    }

    /// Adds the indices of the parts that are extracted from `load`; `None` if anything looks at the whole.
    pub fn extracted_parts(&self, function: &Function, load: Inst, indices: &mut Vec<u64>) -> Option<()> {
        // The pass's own loads are put together again.
        if load.index() >= self.first_new || super::decorations::is_annotated(&function[load]) {
            return None;
        }
        let users = self.of(load).chain(self.extractions.get(&load).into_iter().flatten().copied());
        for Use { user, .. } in users.filter(|each| function.block_of(each.user).is_some()) {
            let index = function.operands(user).get(1).filter(|_| function[user].op == Op::Extract)?;
            indices.push(index.literal()?.into());
        }
        Some(())
    }
}
