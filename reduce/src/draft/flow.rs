//! Mends a function whose edges changed.

use passproof_ir::analysis::Cfg;
use passproof_ir::{Block, Func, Function, Inst, InstData, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Draft, Orphans};

/// SPIR-V's declaration of the construct that `block` opens.
pub(crate) fn merge_inst(function: &Function, block: Block) -> Option<Inst> {
    function
        .previous(function.last(block)?)
        .filter(|&inst| matches!(function[inst].op, Op::SelectionMerge | Op::LoopMerge))
}

/// Tells the successors of `new` that its terminator used to stand in `old`.
pub(crate) fn rename_edges(function: &mut Function, old: Block, new: Block) {
    for phi in function.successors(new).flat_map(|next| function.phis(next)).collect::<Vec<_>>() {
        function
            .operands_mut(phi)
            .iter_mut()
            .filter(|operand| **operand == old.into())
            .for_each(|from| *from = new.into());
    }
}

/// The merge blocks and continue targets that `block` declares.
fn declared_by(function: &Function, block: Block) -> impl Iterator<Item = Block> {
    merge_inst(function, block)
        .into_iter()
        .flat_map(|merge| function.operands(merge))
        .filter_map(|operand| operand.block())
}

impl Draft<'_> {
    /// Removes the blocks that the edit cut off, and gives each phi one value for each edge.
    pub(super) fn mend_flow(&mut self, func: Func, orphans: Orphans) {
        self.prune_blocks(func);
        let cfg = Cfg::new(&self.module[func]);
        for block in self.module[func].order.clone() {
            let mut edges = cfg.predecessors(block).to_vec();
            edges.sort_unstable();
            if self.is_spirv() {
                edges.dedup();
            }
            for phi in self.module[func].phis(block).collect::<Vec<_>>() {
                self.mend_phi(func, phi, &edges, orphans);
            }
        }
    }

    fn prune_blocks(&mut self, func: Func) {
        let (old, function) = (&self.base.module()[func], &mut self.module[func]);
        let old_cfg = Cfg::new(old);
        let old_declared: FxHashSet<Block> = old.order.iter().flat_map(|&block| declared_by(old, block)).collect();
        // Code that was dead already may be what the fault needs.
        let was_dead = |block: Block| {
            block.as_u32() < old.block_bound() as u32
                && !old_cfg.is_reachable(block)
                && !self.unwanted.contains(&(Some(func), block.into()))
        };
        let dead = function.order.iter().copied().filter(|&block| was_dead(block) && !old_declared.contains(&block));
        let mut pending: Vec<Block> = dead.chain(function.entry()).collect();
        let (mut kept, mut declared) = (FxHashSet::default(), Vec::new());
        while let Some(block) = pending.pop() {
            if kept.insert(block) {
                pending
                    .extend(function.successors(block).chain(declared_by(function, block).filter(|&it| was_dead(it))));
                declared.extend(declared_by(function, block).enumerate().map(|(role, target)| (block, role, target)));
            }
        }
        for block in function.order.clone().into_iter().filter(|block| !kept.contains(block)) {
            function.insts(block).collect::<Vec<_>>().into_iter().for_each(|inst| function.remove(inst));
        }
        // A construct needs its merge block and its way back, even if nothing leads there.
        for (header, role, target) in declared.into_iter().filter(|&(.., target)| kept.insert(target)) {
            let (op, operands) = if role == 0 { (Op::Unreachable, &[][..]) } else { (Op::Jump, &[header.into()][..]) };
            let end = function.new_inst(InstData::new(op, Type::VOID), operands);
            function.place(end, target, None);
        }
        function.order.retain(|block| kept.contains(block));
    }

    /// `edges` are sorted.
    fn mend_phi(&mut self, func: Func, phi: Inst, edges: &[Block], orphans: Orphans) {
        let function = &self.module[func];
        let mut listed: Vec<Block> = function.incoming(phi).map(|(_, from)| from).collect();
        listed.sort_unstable();
        if listed == edges {
            return;
        }
        let known: FxHashMap<Block, Value> = function.incoming(phi).map(|(value, from)| (from, value)).collect();
        // A new edge most often takes the place of a lost one.
        let lost = function.incoming(phi).find(|(_, from)| edges.binary_search(from).is_err()).map(|(value, _)| value);
        let spare = lost.unwrap_or_else(|| self.module.zero(self.module[func][phi].ty));
        let value = |from: &Block| known.get(from).copied().unwrap_or(spare);
        match edges {
            [] => self.module[func].remove(phi),
            [only] if orphans != Orphans::Keep => self.replace(func, phi, value(only)),
            _ => {
                let operands: Vec<Value> = edges.iter().flat_map(|from| [value(from), (*from).into()]).collect();
                self.module[func].set_operands(phi, &operands);
            }
        }
    }
}
