//! Mends a function that lost instructions: what lost its users is dropped or shown, and what lost an operand gets one.

use passproof_ir::analysis::Uses;
use passproof_ir::{EntityRef, Func, Function, Inst, Op, Value};
use rustc_hash::FxHashMap;

use super::{Draft, Orphans};
use crate::weight::is_plumbing;

/// The instructions of a function that are needed.
struct Needed(Vec<bool>);

impl Needed {
    /// Those that serve an effect, or an instruction that has no users.
    fn by_others(function: &Function, uses: &Uses) -> Needed {
        let mut needed = Needed(vec![false; function.inst_bound()]);
        let is_root = |&inst: &Inst| function[inst].has_effects() || uses.of(inst).is_empty();
        let roots = function.all_insts().filter(|&inst| function[inst].op != Op::Debug).filter(is_root);
        let operands = roots.flat_map(|root| function.operands(root)).filter_map(|operand| operand.inst());
        operands.for_each(|inst| needed.add(function, inst));
        needed
    }

    fn add(&mut self, function: &Function, root: Inst) {
        let mut pending = vec![root];
        while let Some(inst) = pending.pop() {
            if function.block_of(inst).is_some() && !std::mem::replace(&mut self.0[inst.index()], true) {
                pending.extend(function.operands(inst).iter().filter_map(|operand| operand.inst()));
            }
        }
    }

    fn has(&self, inst: Inst) -> bool {
        self.0[inst.index()]
    }
}

impl Draft<'_> {
    pub(super) fn mend_code(&mut self, func: Func, orphans: Orphans) {
        let is_renumbered = self.module[func].params.len() != self.base.module()[func].params.len();
        let code = self.code(func);
        for &inst in &code {
            for index in 0..self.module[func].operands(inst).len() {
                self.module[func].operands_mut(inst)[index] =
                    self.resolve(func, self.module[func].operands(inst)[index]);
            }
        }
        let old_uses = Uses::new(&self.base.module()[func]);
        let (needed, shown) = self.needed(func, &code, &old_uses, orphans);
        let (kept, dropped): (Vec<Inst>, Vec<Inst>) = code.into_iter().partition(|&inst| needed.has(inst));
        dropped.into_iter().for_each(|inst| self.module[func].remove(inst));
        self.fill_gaps(func, &kept);
        shown.into_iter().for_each(|inst| self.show(func, inst));
        self.drop_stale_debug_info(func);
        if self.base.has_free_signature(func) {
            let (uses, old_count) = (Uses::new(&self.module[func]), self.base.module()[func].params.len());
            let is_orphan = |index: u32| {
                let had_users = (index as usize) < old_count && !old_uses.of(Value::Param(index)).is_empty();
                had_users && uses.of(Value::Param(index)).is_empty()
            };
            self.retain_params(func, |index| is_renumbered || !is_orphan(index));
        }
    }

    fn code(&self, func: Func) -> Vec<Inst> {
        let function = &self.module[func];
        function.all_insts().filter(|&inst| function[inst].op != Op::Debug).collect()
    }

    /// Also gives the instructions that are needed only as new outputs.
    fn needed(&self, func: Func, code: &[Inst], old_uses: &Uses, orphans: Orphans) -> (Needed, Vec<Inst>) {
        let (module, function) = (&self.module, &self.module[func]);
        // What was dead already, alone or in a cycle, is no orphan of this edit.
        let was_needed = Needed::by_others(&self.base.module()[func], old_uses);
        let was_dead = |inst: Inst| was_needed.0.get(inst.index()) == Some(&false);
        let is_wanted = |inst: Inst| !self.unwanted.contains(&(Some(func), inst.into()));
        let is_root = |inst: Inst| match function[inst].op {
            // An output has no purpose once its value is gone.
            Op::Store if orphans != Orphans::Keep && is_plumbing(module, function, inst) => {
                !is_gone(function, function.operands(inst)[1])
            }
            _ if function[inst].has_effects() || was_dead(inst) => true,
            _ => orphans == Orphans::Keep && !is_plumbing(module, function, inst),
        };
        let (mut needed, mut shown) = (Needed(vec![false; function.inst_bound()]), Vec::new());
        code.iter().filter(|&&inst| is_wanted(inst) && is_root(inst)).for_each(|&inst| needed.add(function, inst));
        let candidates = if orphans == Orphans::Show { code } else { &[] };
        for &inst in candidates.iter().rev() {
            if !needed.has(inst) && is_wanted(inst) && !is_plumbing(module, function, inst) && self.can_show(func, inst)
            {
                needed.add(function, inst);
                shown.push(inst);
            }
        }
        (needed, shown)
    }

    fn fill_gaps(&mut self, func: Func, code: &[Inst]) {
        let mut stand_ins = FxHashMap::default();
        for &user in code {
            for index in 0..self.module[func].operands(user).len() {
                let operand = self.module[func].operands(user)[index];
                let (Some(lost), true) = (operand.inst(), is_gone(&self.module[func], operand)) else { continue };
                self.module[func].operands_mut(user)[index] = match self.module[func][user].op {
                    Op::Return => self.constant_for(func, lost),
                    _ => *stand_ins.entry(lost).or_insert_with(|| self.input_for(func, lost)),
                };
            }
        }
    }

    fn drop_stale_debug_info(&mut self, func: Func) {
        let function = &mut self.module[func];
        let is_stale = |&inst: &Inst| {
            function[inst].op == Op::Debug && function.operands(inst).iter().any(|&operand| is_gone(function, operand))
        };
        function.all_insts().filter(is_stale).collect::<Vec<_>>().into_iter().for_each(|inst| function.remove(inst));
    }
}

fn is_gone(function: &Function, value: Value) -> bool {
    value.inst().is_some_and(|inst| function.block_of(inst).is_none())
}
