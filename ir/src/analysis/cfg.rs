//! The control-flow graph.

use cranelift_entity::EntityRef;

use super::rows::Rows;
use crate::{Block, Function};

/// The edges between the blocks of a function, and an order in which to visit them.
#[derive(Clone, Debug)]
pub struct Cfg {
    successors: Rows<Block>,
    predecessors: Rows<Block>,
    reverse_postorder: Vec<Block>,
    /// Each block's place in `reverse_postorder`, or `UNREACHABLE`.
    ranks: Vec<u32>,
}

const UNREACHABLE: u32 = u32::MAX;

impl Cfg {
    /// The graph that the function's terminators make.
    pub fn new(function: &Function) -> Cfg {
        let edges = function.order.iter().flat_map(|&from| function.successors(from).map(move |to| (from, to)));
        Cfg::from_edges(function.block_bound(), function.entry(), edges)
    }

    /// The graph of any edges between the blocks below `bound`, such as SPIR-V's structural ones.
    pub fn from_edges(bound: usize, entry: Option<Block>, edges: impl Iterator<Item = (Block, Block)>) -> Cfg {
        let mut pairs = Vec::with_capacity(bound * 2);
        edges.for_each(|(from, to)| pairs.push((from.as_u32(), to)));
        let successors = Rows::group(bound, &pairs);
        pairs.iter_mut().for_each(|pair| *pair = (pair.1.as_u32(), Block::from_u32(pair.0)));
        let predecessors = Rows::group(bound, &pairs);

        let mut ranks = vec![UNREACHABLE; bound];
        let mut order = Vec::with_capacity(bound);
        // Successors are taken last to first, so that the first one comes first in the result.
        let enter = |block: Block, ranks: &mut [u32]| {
            ranks[block.index()] = 0;
            (successors.row(block.index()).len() as u32, block)
        };
        let mut stack = pairs;
        stack.clear();
        stack.extend(entry.map(|entry| enter(entry, &mut ranks)));
        while let Some((left, block)) = stack.last_mut() {
            if *left == 0 {
                order.push(*block);
                stack.pop();
                continue;
            }
            *left -= 1;
            let next = successors.row(block.index())[*left as usize];
            if ranks[next.index()] == UNREACHABLE {
                stack.push(enter(next, &mut ranks));
            }
        }
        order.reverse();
        for (rank, block) in order.iter().enumerate() {
            ranks[block.index()] = rank as u32;
        }
        Cfg { successors, predecessors, reverse_postorder: order, ranks }
    }

    /// Once for each edge.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        self.successors.row(block.index())
    }

    /// Once for each edge, unreachable ones too.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors.row(block.index())
    }

    /// The reachable blocks, each before its successors except along the edges that close cycles.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// The block's place in the reverse postorder; `None` if it cannot be reached.
    #[inline]
    pub fn rank(&self, block: Block) -> Option<usize> {
        self.ranks.get(block.index()).filter(|&&rank| rank != UNREACHABLE).map(|&rank| rank as usize)
    }

    /// Whether any path leads from the entry to `block`.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank(block).is_some()
    }

    /// Above the index of every block: the size of a side table.
    pub fn block_bound(&self) -> usize {
        self.ranks.len()
    }
}
