//! Dominators by the semi-NCA algorithm, and control dependence from the dominators of the reversed graph.

use cranelift_entity::EntityRef;

use super::Cfg;
use super::rows::Rows;
use crate::Block;

const NONE: u32 = u32::MAX;

/// Everything but `block` counts in depth-first numbers.
#[derive(Clone, Copy, Debug)]
struct Node {
    block: Block,
    dominator: u32,
    semi: u32,
    /// The forest of path compression, and the least `semi` on the compressed path.
    ancestor: u32,
    least: u32,
    /// The nodes that this one dominates are those whose `enter` lies in `enter..enter + size`.
    enter: u32,
    size: u32,
}

/// The dominator tree. A block dominates another if every path from the entry to the other passes it.
#[derive(Clone, Debug)]
pub struct Dominators {
    numbers: Vec<u32>,
    nodes: Vec<Node>,
}

impl Dominators {
    /// Builds the tree of the reachable blocks.
    pub fn new(cfg: &Cfg) -> Dominators {
        let mut numbers = vec![NONE; cfg.block_bound()];
        let mut nodes: Vec<Node> = Vec::with_capacity(cfg.reverse_postorder().len());
        let mut stack = Vec::with_capacity(16);
        stack.extend(cfg.reverse_postorder().first().map(|&entry| (entry, 0)));
        while let Some((block, parent)) = stack.pop() {
            if numbers[block.index()] == NONE {
                let number = nodes.len() as u32;
                numbers[block.index()] = number;
                nodes.push(Node {
                    block,
                    dominator: parent,
                    semi: number,
                    ancestor: parent,
                    least: number,
                    enter: 0,
                    size: 1,
                });
                stack.extend(cfg.successors(block).iter().map(|&next| (next, number)));
            }
        }
        let mut path = Vec::new();
        for number in (1..nodes.len()).rev() {
            for from in cfg.predecessors(nodes[number].block).iter().map(|from| numbers[from.index()]) {
                if from != NONE {
                    nodes[number].semi =
                        nodes[number].semi.min(least_semi(&mut nodes, from as usize, number, &mut path));
                }
            }
            nodes[number].least = nodes[number].semi;
        }
        for number in 1..nodes.len() {
            while nodes[number].dominator > nodes[number].semi {
                nodes[number].dominator = nodes[nodes[number].dominator as usize].dominator;
            }
        }
        number_subtrees(&mut nodes);
        Dominators { numbers, nodes }
    }

    fn node(&self, block: Block) -> Option<&Node> {
        self.nodes.get(*self.numbers.get(block.index())? as usize)
    }

    /// `None` for the entry and for unreachable blocks.
    pub fn immediate(&self, block: Block) -> Option<Block> {
        Some(self.nodes[self.node(block)?.dominator as usize].block).filter(|&dominator| dominator != block)
    }

    /// Whether every path from the entry to `block` passes `dominator`, which holds if there is no such path.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let Some(block) = self.node(block) else { return true };
        self.node(dominator).is_some_and(|dominator| block.enter.wrapping_sub(dominator.enter) < dominator.size)
    }
}

/// The least semidominator on the path from `start` up through the nodes numbered above `current`.
fn least_semi(nodes: &mut [Node], start: usize, current: usize, path: &mut Vec<usize>) -> u32 {
    if start <= current {
        return start as u32;
    }
    let mut top = start;
    while nodes[top].ancestor as usize > current {
        path.push(top);
        top = nodes[top].ancestor as usize;
    }
    while let Some(below) = path.pop() {
        nodes[below].least = nodes[below].least.min(nodes[top].least);
        nodes[below].ancestor = nodes[top].ancestor;
        top = below;
    }
    nodes[start].least
}

fn number_subtrees(nodes: &mut [Node]) {
    // A node first takes its offset within its dominator, whose own position is known only later.
    for number in (1..nodes.len()).rev() {
        let dominator = nodes[number].dominator as usize;
        nodes[number].enter = nodes[dominator].size;
        nodes[dominator].size += nodes[number].size;
    }
    for number in 1..nodes.len() {
        nodes[number].enter += nodes[nodes[number].dominator as usize].enter;
    }
}

/// Which branches decide whether a block runs.
#[derive(Clone, Debug)]
pub struct ControlDependence(Rows<Block>);

impl ControlDependence {
    /// A cycle that never ends is treated as if one of its blocks could also leave the function.
    pub fn new(cfg: &Cfg) -> ControlDependence {
        let blocks = cfg.reverse_postorder();
        let exit = Block::new(cfg.block_bound());
        let edges = || blocks.iter().flat_map(|&from| cfg.successors(from).iter().map(move |&to| (from, to)));
        let reversed = edges().map(|(from, to)| (to, from)).chain(exits(cfg).into_iter().map(|block| (exit, block)));
        let post = Dominators::new(&Cfg::from_edges(cfg.block_bound() + 1, Some(exit), reversed));
        let mut pairs = Vec::new();
        for (from, to) in edges() {
            let join = post.immediate(from);
            let decided = std::iter::successors(Some(to), |&block| post.immediate(block));
            pairs.extend(
                decided.take_while(|&block| Some(block) != join && block != exit).map(|block| (block.as_u32(), from)),
            );
        }
        ControlDependence(Rows::group(cfg.block_bound(), &pairs))
    }

    /// The blocks whose terminators directly decide whether `block` runs.
    pub fn controllers(&self, block: Block) -> &[Block] {
        self.0.row(block.index())
    }
}

/// The blocks that leave the function, and one block of each cycle that never does.
fn exits(cfg: &Cfg) -> Vec<Block> {
    let blocks = cfg.reverse_postorder().iter().rev();
    let mut leaves = vec![false; cfg.block_bound()];
    let (mut exits, mut stack) = (Vec::new(), Vec::new());
    for &block in blocks.clone().filter(|&&block| cfg.successors(block).is_empty()).chain(blocks) {
        if !leaves[block.index()] {
            exits.push(block);
            stack.push(block);
        }
        while let Some(block) = stack.pop() {
            if !std::mem::replace(&mut leaves[block.index()], true) {
                stack.extend(cfg.predecessors(block));
            }
        }
    }
    exits
}
