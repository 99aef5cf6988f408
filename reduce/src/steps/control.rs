//! Branches, loops and blocks.

use std::cmp::Reverse;

use passproof_ir::analysis::{Cfg, Dominators, Loops};
use passproof_ir::{Block, EntityRef, Func, Function, Inst, InstData, Op, Type, Value};
use rustc_hash::FxHashSet;

use super::{Base, Draft, Orphans, Step};
use crate::draft::{merge_inst, rename_edges};
use crate::weight;

/// The blocks that `wanted` picks in each function.
fn blocks(base: &Base, wanted: impl Fn(&Function, &Cfg) -> Vec<Block>) -> Vec<(Func, Block)> {
    let module = base.module();
    let of_func = |func| wanted(&module[func], &Cfg::new(&module[func])).into_iter().map(move |block| (func, block));
    module.funcs().filter(|&func| !module[func].order.is_empty()).flat_map(of_func).collect()
}

/// The sites of each function together, so that it is analysed once.
fn by_function<T>(sites: &[(Func, T)]) -> impl Iterator<Item = (Func, impl Iterator<Item = &T>)> {
    sites.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0, run.iter().map(|site| &site.1)))
}

/// The blocks that SPIR-V's merge instructions name.
fn declared_blocks(function: &Function) -> FxHashSet<Block> {
    let merges = function.order.iter().filter_map(|&block| merge_inst(function, block));
    merges.flat_map(|merge| function.operands(merge)).filter_map(|operand| operand.block()).collect()
}

/// Ends `block` in a jump. It still heads its loop unless the jump leaves that.
fn jump(function: &mut Function, block: Block, target: Block) {
    let is_moot =
        |&merge: &Inst| function[merge].op == Op::SelectionMerge || function.operands(merge)[0] == target.into();
    merge_inst(function, block).filter(is_moot).into_iter().for_each(|merge| function.remove(merge));
    if let Some(end) = function.terminator(block) {
        function[end] = InstData::new(Op::Jump, Type::VOID);
        function.set_operands(end, &[target.into()]);
    }
}

/// Makes a branch or switch always go one way.
#[derive(Hash)]
pub(super) struct Fold {
    /// Which way. The first is the one that keeps the most code, since what is left of the code is needed.
    pub choice: usize,
    pub orphans: Orphans,
}

impl Step for Fold {
    type Site = (Func, Inst);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        base.insts(|func, inst| matches!(base.module()[func][inst].op, Op::Branch | Op::Switch))
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        let module = draft.base.module();
        for (func, ends) in by_function(sites) {
            let (function, cfg) = (&module[func], Cfg::new(&module[func]));
            let (dominators, mut below) = (Dominators::new(&cfg), vec![0; function.block_bound()]);
            for &block in cfg.reverse_postorder().iter().rev() {
                let is_code =
                    |&inst: &Inst| Some(inst) != function.last(block) && Some(inst) != merge_inst(function, block);
                below[block.index()] += function
                    .insts(block)
                    .filter(is_code)
                    .map(|inst| weight::of_inst(module, function, inst))
                    .sum::<u64>();
                dominators.immediate(block).into_iter().for_each(|above| below[above.index()] += below[block.index()]);
            }
            for block in ends.filter_map(|&end| function.block_of(end)) {
                let mut targets = cfg.successors(block).to_vec();
                let is_own = |target: Block| {
                    cfg.predecessors(target).iter().all(|&from| from == block || dominators.dominates(target, from))
                };
                // Among equals the later block wins, which leads out of loops.
                targets.sort_by_key(|&target| {
                    Reverse((
                        below[target.index()] * u64::from(is_own(target) && cfg.rank(target) > cfg.rank(block)),
                        cfg.rank(target),
                    ))
                });
                targets.dedup();
                targets.get(self.choice).into_iter().for_each(|&target| jump(&mut draft.module[func], block, target));
            }
        }
    }

    fn orphans(&self) -> Orphans {
        self.orphans
    }
}

/// Makes the body of a loop run exactly once.
#[derive(Hash)]
pub(super) struct Unloop(pub Orphans);

impl Step for Unloop {
    type Site = (Func, Block);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        blocks(base, |_, cfg| Loops::new(cfg).all.iter().map(|it| it.header).collect())
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        for (func, headers) in by_function(sites) {
            let (loops, function) = (Loops::new(&Cfg::new(&draft.module[func])), &mut draft.module[func]);
            for it in headers.filter_map(|&header| Some(loops.all[loops.innermost(header)?])) {
                let body = &loops.order[it.start..it.end];
                let inside: FxHashSet<Block> = body.iter().copied().collect();
                let merge = merge_inst(function, it.header);
                let declared = merge.and_then(|merge| function.operands(merge)[0].block());
                let mut targets = body.iter().flat_map(|&block| function.successors(block));
                let Some(exit) = declared.or(targets.find(|target| !inside.contains(target))) else { continue };
                drop(targets);
                merge.into_iter().for_each(|merge| function.remove(merge));
                for &block in body {
                    let targets: Vec<Block> = function.successors(block).collect();
                    let onward = targets.iter().copied().find(|target| *target != it.header && inside.contains(target));
                    if targets.iter().any(|target| *target == it.header || !inside.contains(target)) {
                        jump(function, block, onward.unwrap_or(exit));
                    }
                }
            }
        }
    }

    fn orphans(&self) -> Orphans {
        self.0
    }
}

/// Drops a loop's merge instruction once nothing leads back to its header.
#[derive(Hash)]
pub(super) struct Constructs;

impl Step for Constructs {
    type Site = (Func, Block);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        blocks(base, |function, cfg| {
            let is_loop =
                |&header: &Block| merge_inst(function, header).is_some_and(|merge| function[merge].op == Op::LoopMerge);
            let repeats =
                |header: Block| cfg.predecessors(header).iter().any(|&from| cfg.rank(from) >= cfg.rank(header));
            function.order.iter().copied().filter(is_loop).filter(|&header| !repeats(header)).collect()
        })
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        for &(func, header) in sites {
            let function = &mut draft.module[func];
            let Some(merge) = merge_inst(function, header) else { continue };
            if function.successors(header).count() == 1 {
                function.remove(merge);
            } else {
                function[merge].op = Op::SelectionMerge;
                function.set_operands(merge, &[function.operands(merge)[0], Value::Literal(0)]);
            }
        }
    }
}

/// Drops a block that nothing leads to.
#[derive(Hash)]
pub(super) struct DeadBlocks;

impl Step for DeadBlocks {
    type Site = (Func, Block);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        blocks(base, |function, cfg| function.order.iter().copied().filter(|&block| !cfg.is_reachable(block)).collect())
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        sites.iter().for_each(|&(func, block)| draft.abandon_block(func, block));
    }
}

/// Drops one case of a switch.
#[derive(Hash)]
pub(super) struct Cases;

impl Step for Cases {
    type Site = (Func, Inst, Value);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        let module = base.module();
        let cases = |(func, end): (Func, Inst)| {
            module[func].operands(end)[2..].iter().step_by(2).map(move |&case| (func, end, case))
        };
        base.insts(|func, inst| module[func][inst].op == Op::Switch).into_iter().flat_map(cases).collect()
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        for &(func, end, case) in sites {
            let (head, cases) = draft.module[func].operands(end).split_at(2);
            let operands: Vec<Value> =
                head.iter().chain(cases.chunks(2).filter(|pair| pair[0] != case).flatten()).copied().collect();
            draft.module[func].set_operands(end, &operands);
        }
    }
}

/// Appends a block to the only one that jumps to it.
#[derive(Hash)]
pub(super) struct JoinBlocks;

impl Step for JoinBlocks {
    /// The block that goes, and the jump to it.
    type Site = (Func, (Block, Inst));

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        let module = base.module();
        let of_func = |func: Func| {
            let (function, cfg, declared) = (&module[func], Cfg::new(&module[func]), declared_blocks(&module[func]));
            function.order.iter().filter_map(move |&block| {
                let &[from] = cfg.predecessors(block) else { return None };
                let end = function.terminator(from).filter(|&end| function[end].op == Op::Jump)?;
                let has_two_merges = merge_inst(function, from).and(merge_inst(function, block)).is_some();
                (from != block && !declared.contains(&block) && !has_two_merges).then_some((func, (block, end)))
            })
        };
        module.funcs().flat_map(of_func).collect()
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        for &(func, (block, end)) in sites {
            let function = &draft.module[func];
            let Some(from) = function.block_of(end).filter(|&from| from != block) else { continue };
            let merge = merge_inst(function, from);
            if merge.is_some() && merge_inst(function, block).is_some() {
                continue;
            }
            for phi in function.phis(block).collect::<Vec<_>>() {
                draft.replace(func, phi, draft.module[func].operands(phi)[0]);
            }
            draft.abandon_block(func, block);
            let function = &mut draft.module[func];
            function.remove(end);
            function.insts(block).collect::<Vec<_>>().into_iter().for_each(|inst| function.place(inst, from, None));
            merge.into_iter().for_each(|merge| function.place(merge, from, function.last(from)));
            rename_edges(function, block, from);
        }
    }

    fn orphans(&self) -> Orphans {
        Orphans::Keep
    }
}

/// Leads the edges to an empty block on to its successor.
#[derive(Hash)]
pub(super) struct Bypass;

impl Step for Bypass {
    type Site = (Func, Block);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        blocks(base, |function, _| {
            let declared = declared_blocks(function);
            let is_empty = |block: Block| function.first(block).is_some_and(|first| function[first].op == Op::Jump);
            function.order[1..].iter().copied().filter(|block| is_empty(*block) && !declared.contains(block)).collect()
        })
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        for &(func, block) in sites {
            draft.abandon_block(func, block);
            let function = &mut draft.module[func];
            let Some(target) = function.successors(block).next() else { continue };
            for end in function.order.iter().filter_map(|&from| function.terminator(from)).collect::<Vec<_>>() {
                function
                    .operands_mut(end)
                    .iter_mut()
                    .filter(|to| **to == block.into())
                    .for_each(|to| *to = target.into());
            }
        }
    }
}
