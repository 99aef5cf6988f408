//! Structured control flow, in one sweep.
//!
//! The structural graph has an edge from each header to its merge block and continue target, so a header that
//! dominates those is their immediate dominator. A block's construct thus follows from its immediate dominator's, and
//! each branch is then judged by the constructs at its two ends.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Capability, MemoryModel};

use super::{Body, has_capability};
use crate::analysis::{Cfg, Dominators};
use crate::{Block, EntityRef, Function, Inst, Op};

type Checked = Result<(), (Block, &'static str)>;

fn require(holds: bool, block: Block, problem: &'static str) -> Checked {
    if holds { Ok(()) } else { Err((block, problem)) }
}

/// A construct, by its header or, for a case, by its first block.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Construct {
    #[default]
    Function,
    Selection(Block),
    Case(Block),
    Loop(Block),
    Continue(Block),
}

/// Where a block stands, and so where it may branch.
#[derive(Clone, Copy, Default)]
struct Scope {
    construct: Construct,
    /// The header of the innermost loop.
    in_loop: Option<Block>,
    /// The header of the innermost switch, unless a loop is further in.
    in_switch: Option<Block>,
    /// The header of the innermost loop whose continue construct this is in.
    in_continue: Option<Block>,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    merge: Option<Block>,
    continue_target: Option<Block>,
    is_switch: bool,
    /// The header that names this block as its merge block.
    merge_of: Option<Block>,
    /// The switch header that has this block among its targets.
    case_of: Option<Block>,
    /// How often merge instructions, conditional branches and switches name it.
    mentions: u32,
    /// The block of the back edge to this header.
    latch: Option<Block>,
    /// The scope around the block, and that of its terminator, which differ for a header.
    outer: Scope,
    inner: Scope,
}

struct Structure<'b> {
    function: &'b Function,
    cfg: &'b Cfg,
    facts: Vec<Facts>,
    /// The case that a case falls through to.
    fall_throughs: FxHashMap<Block, Block>,
}

pub(super) fn check(body: &Body) -> Checked {
    let function = body.function;
    let facts = vec![Facts::default(); function.block_bound()];
    let mut structure = Structure { function, cfg: &body.cfg, facts, fall_throughs: FxHashMap::default() };
    function.order.iter().try_for_each(|&block| structure.read_header(block))?;
    let model = MemoryModel::from_u32(body.module.shader.memory_model);
    if matches!(model, Some(MemoryModel::Simple | MemoryModel::GLSL450))
        || has_capability(body.module, &[Capability::Shader])
    {
        structure.check_constructs()?;
    }
    Ok(())
}

impl Structure<'_> {
    fn of(&self, block: Block) -> &Facts {
        &self.facts[block.index()]
    }

    fn read_header(&mut self, block: Block) -> Checked {
        let function = self.function;
        let Some(terminator) = function.terminator(block) else { return Ok(()) };
        let ends_in = function[terminator].op;
        self.facts[block.index()].is_switch = ends_in == Op::Switch;
        if ends_in != Op::Jump {
            self.cfg.successors(block).iter().for_each(|target| self.facts[target.index()].mentions += 1);
        }

        let is_merge = |&inst: &Inst| matches!(function[inst].op, Op::SelectionMerge | Op::LoopMerge);
        let Some(header) = function.previous(terminator).filter(is_merge) else { return Ok(()) };
        let mut targets = function.operands(header).iter().map_while(|operand| operand.block());
        let (Some(merge), continue_target) = (targets.next(), targets.next()) else { return Ok(()) };
        let fits = matches!(
            (function[header].op, ends_in),
            (_, Op::Branch) | (Op::SelectionMerge, Op::Switch) | (Op::LoopMerge, Op::Jump)
        );
        require(fits, block, "its merge instruction does not suit its terminator")?;
        require(continue_target != Some(merge), block, "its merge block is its continue target")?;
        require(continue_target.is_none() || merge != block, block, "it is its own merge block")?;
        require(
            self.facts[merge.index()].merge_of.replace(block).is_none(),
            merge,
            "it is the merge block of two headers",
        )?;
        (self.facts[block.index()].merge, self.facts[block.index()].continue_target) = (Some(merge), continue_target);
        [merge].into_iter().chain(continue_target).for_each(|target| self.facts[target.index()].mentions += 1);
        Ok(())
    }

    fn check_constructs(&mut self) -> Checked {
        let edges = self.function.order.iter().flat_map(|&from| {
            let declared = [self.of(from).merge, self.of(from).continue_target].into_iter().flatten();
            self.cfg.successors(from).iter().copied().chain(declared).map(move |to| (from, to))
        });
        let graph = Cfg::from_edges(self.facts.len(), self.function.entry(), edges);
        let dominators = Dominators::new(&graph);
        let blocks = graph.reverse_postorder();
        blocks.iter().try_for_each(|&block| self.place(block, &dominators))?;
        for &from in blocks {
            self.cfg
                .successors(from)
                .iter()
                .try_for_each(|&to| self.check_edge(from, to, graph.rank(to) <= graph.rank(from)))?;
        }
        blocks.iter().try_for_each(|&block| self.check_ending(block))
    }

    /// Finds the scopes of a block whose dominators have theirs.
    fn place(&mut self, block: Block, dominators: &Dominators) -> Checked {
        let outer = dominators.immediate(block).map_or_else(Scope::default, |dominator| {
            let above = self.of(dominator);
            if above.merge == Some(block) {
                above.outer
            } else if above.continue_target == Some(block) {
                Scope { construct: Construct::Continue(dominator), in_continue: Some(dominator), ..above.inner }
            } else if self.of(block).case_of == Some(dominator) {
                Scope { construct: Construct::Case(block), ..above.inner }
            } else {
                above.inner
            }
        });
        let Facts { merge, continue_target, is_switch, .. } = *self.of(block);
        let heads = |target: Block| dominators.immediate(target) == Some(block);
        require(merge.is_none_or(heads), block, "it does not dominate its merge block")?;
        let inner = match continue_target {
            Some(target) => {
                require(target == block || heads(target), block, "it does not dominate its continue target")?;
                let construct = if target == block { Construct::Continue(block) } else { Construct::Loop(block) };
                Scope { construct, in_loop: Some(block), in_switch: None, ..outer }
            }
            None if merge.is_none() => outer,
            None => Scope {
                construct: Construct::Selection(block),
                in_switch: is_switch.then_some(block).or(outer.in_switch),
                ..outer
            },
        };
        if is_switch {
            require(merge.is_some(), block, "its switch has no merge instruction")?;
            for &target in self.cfg.successors(block).iter().filter(|&&target| Some(target) != merge) {
                require(heads(target), block, "it does not dominate one of its cases")?;
                self.facts[target.index()].case_of = Some(block);
            }
        }
        (self.facts[block.index()].outer, self.facts[block.index()].inner) = (outer, inner);
        Ok(())
    }

    fn check_edge(&mut self, from: Block, to: Block, is_back_edge: bool) -> Checked {
        let (scope, target) = (self.of(from).inner, *self.of(to));
        if is_back_edge {
            require(target.continue_target.is_some(), from, "it branches back to a block that is not a loop header")?;
            let is_continue =
                scope.construct == Construct::Continue(to) && (target.continue_target != Some(to) || from == to);
            require(is_continue, from, "it branches back to a header from outside that loop's continue construct")?;
            let latch = self.facts[to.index()].latch.replace(from);
            return require(latch.is_none_or(|latch| latch == from), to, "it has two back edges");
        }
        let is_allowed = match (target.merge_of, scope.construct) {
            (Some(header), _) if self.of(header).inner.construct != Construct::Function => {
                let leaves_continue = scope.in_continue == Some(header);
                scope.construct == Construct::Selection(header)
                    || scope.in_switch == Some(header)
                    || scope.in_loop == Some(header)
                        && (!leaves_continue || self.cfg.successors(from).contains(&header))
            }
            _ if target.outer.construct == scope.construct || target.case_of == Some(from) => true,
            (_, Construct::Case(case)) if target.case_of.is_some() && target.case_of == self.of(case).case_of => {
                self.fall_throughs.insert(case, to).is_none_or(|other| other == to)
            }
            _ => scope.in_loop.is_some_and(|header| self.of(header).continue_target == Some(to)),
        };
        require(is_allowed, from, "it enters or leaves a construct in a way that is not structured")
    }

    fn check_ending(&self, block: Block) -> Checked {
        let facts = self.of(block);
        require(facts.continue_target.is_none() || facts.latch.is_some(), block, "its loop has no back edge")?;
        match *self.cfg.successors(block) {
            [] => require(facts.inner.in_continue.is_none(), block, "it leaves the function from a continue construct"),
            _ if facts.is_switch => self.check_cases(block),
            // Without a selection merge, one side must be a way out that something else has named.
            [a, b] if facts.merge.is_none() || facts.continue_target.is_some() => {
                require(self.of(a).mentions > 1 || self.of(b).mentions > 1, block, "its branch needs a selection merge")
            }
            _ => Ok(()),
        }
    }

    fn check_cases(&self, header: Block) -> Checked {
        let Some((&default, cases)) =
            self.cfg.successors(header).split_first().filter(|_| !self.fall_throughs.is_empty())
        else {
            return Ok(());
        };
        let falls_to =
            |case: Block| self.fall_throughs.get(&case).copied().filter(|_| self.of(case).case_of == Some(header));
        let targets: FxHashSet<Block> = cases.iter().copied().chain([default]).collect();
        let mut entered = FxHashSet::default();
        let is_entered_once = targets.iter().filter_map(|&case| falls_to(case)).all(|next| entered.insert(next));
        require(is_entered_once, header, "two of its cases fall through to the same one")?;
        // A default that is no case's target has no place in the list, and passes on to the case that it falls to.
        let is_listed = cases.contains(&default);
        let mut runs = cases.chunk_by(|a, b| a == b).map(|run| run[0]).peekable();
        while let Some(case) = runs.next() {
            let next = falls_to(case)
                .and_then(|next| if next == default && !is_listed { falls_to(default) } else { Some(next) });
            require(
                next.is_none_or(|next| runs.peek() == Some(&next)),
                header,
                "a case falls through to one that is not the next",
            )?;
        }
        Ok(())
    }
}
