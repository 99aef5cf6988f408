//! Natural loops, and an order of blocks in which each loop is contiguous.

use cranelift_entity::EntityRef;

use super::Cfg;
use crate::Block;

/// A natural loop: a header, and the blocks that it dominates and that can come back to it.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub header: Block,
    /// The enclosing loop, as an index into [`Loops::all`].
    pub parent: Option<usize>,
    /// The loop is `order[start..end]`, its header first.
    pub start: usize,
    pub end: usize,
}

/// The natural loops of a function, and how they nest.
#[derive(Clone, Debug)]
pub struct Loops {
    /// The reachable blocks. Only an edge that closes a cycle leads backward.
    pub order: Vec<Block>,
    /// Inner loops come before the loops that hold them.
    pub all: Vec<Loop>,
    /// Some cycle has two entries. Then no loops are reported, and `order` is a reverse postorder.
    pub irreducible: bool,
    innermost: Vec<Option<u32>>,
}

impl Loops {
    /// Finds the loops among the reachable blocks.
    pub fn new(cfg: &Cfg) -> Loops {
        let order = cfg.reverse_postorder().to_vec();
        let mut loops = Loops { order, all: Vec::new(), irreducible: false, innermost: vec![None; cfg.block_bound()] };
        loops.irreducible = !loops.discover(cfg);
        if loops.irreducible {
            loops.all.clear();
            loops.innermost.fill(None);
        } else if !loops.all.is_empty() {
            loops.arrange(cfg);
        }
        loops
    }

    /// The innermost loop that holds `block`, as an index into [`Loops::all`].
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<usize> {
        self.innermost[block.index()].map(|index| index as usize)
    }

    /// Walks back from each back edge to its header, inner loops first. Leaves each loop's size in its `end`.
    fn discover(&mut self, cfg: &Cfg) -> bool {
        let mut stack: Vec<Block> = Vec::new();
        // For each loop, some loop that holds it, or itself.
        let mut outermost: Vec<usize> = Vec::new();
        for (rank, &header) in cfg.reverse_postorder().iter().enumerate().rev() {
            stack.extend(cfg.predecessors(header).iter().filter(|&&from| cfg.rank(from) >= Some(rank)));
            if stack.is_empty() {
                continue;
            }
            let this = self.all.len();
            self.all.push(Loop { header, parent: None, start: 0, end: 1 });
            outermost.push(this);
            self.innermost[header.index()] = Some(this as u32);
            while let Some(mut block) = stack.pop() {
                match (cfg.rank(block), self.innermost(block)) {
                    (None, _) => continue,
                    (Some(before), _) if before < rank => return false,
                    (_, None) => {
                        self.innermost[block.index()] = Some(this as u32);
                        self.all[this].end += 1;
                    }
                    (_, Some(mut inner)) => {
                        while outermost[inner] != inner {
                            inner = std::mem::replace(&mut outermost[inner], this);
                        }
                        if inner == this {
                            continue;
                        }
                        outermost[inner] = this;
                        self.all[inner].parent = Some(this);
                        self.all[this].end += self.all[inner].end;
                        block = self.all[inner].header;
                    }
                }
                stack.extend(cfg.predecessors(block));
            }
        }
        true
    }

    fn arrange(&mut self, cfg: &Cfg) {
        // The next free place in each loop, and last in the function.
        let mut next = vec![0; self.all.len() + 1];
        let outside = self.all.len();
        for &block in cfg.reverse_postorder() {
            let region = self.innermost(block).unwrap_or(outside);
            if let Some(entered) = self.all.get_mut(region).filter(|entered| entered.header == block) {
                let parent = entered.parent.unwrap_or(outside);
                entered.start = next[parent];
                entered.end += entered.start;
                (next[parent], next[region]) = (entered.end, entered.start);
            }
            self.order[next[region]] = block;
            next[region] += 1;
        }
    }
}
