//! The analyses against their definitions, on random graphs.

use std::collections::BTreeSet;

use bolero::{check, produce};
use passproof_ir::analysis::{Cfg, ControlDependence, Dominators, Loops};
use passproof_ir::{Block, EntityRef};

const BLOCKS: usize = 8;

type Edges = Vec<(usize, usize)>;

/// bolero names its test after the function that its macro stands in.
macro_rules! for_any_graph {
    ($property:expr) => {
        // As in a function, no edge leads to the entry.
        let edges = produce::<Edges>().with().values((0..BLOCKS, 1..BLOCKS)).len(0..20_usize);
        check!().with_iterations(5000).with_generator(edges).for_each(|edges| $property(&Graph(edges)));
    };
}

/// Answers each question by searching for paths. Block 0 is the entry.
struct Graph<'e>(&'e Edges);

impl Graph<'_> {
    fn cfg(&self) -> Cfg {
        Cfg::from_edges(BLOCKS, Some(Block::new(0)), self.0.iter().map(|edge| (Block::new(edge.0), Block::new(edge.1))))
    }

    fn successors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.0.iter().filter(move |edge| edge.0 == block).map(|edge| edge.1)
    }

    /// The blocks on the paths from `start` that do not touch `avoided`.
    fn reach(&self, start: usize, avoided: Option<usize>) -> BTreeSet<usize> {
        let (mut seen, mut stack) = (BTreeSet::new(), vec![start]);
        while let Some(block) = stack.pop() {
            if Some(block) != avoided && seen.insert(block) {
                stack.extend(self.successors(block));
            }
        }
        seen
    }

    fn reachable(&self) -> BTreeSet<usize> {
        self.reach(0, None)
    }

    fn dominates(&self, dominator: usize, block: usize) -> bool {
        !self.reach(0, Some(dominator)).contains(&block)
    }

    fn can_leave(&self, block: usize, avoided: Option<usize>) -> bool {
        self.reach(block, avoided).iter().any(|&last| self.successors(last).next().is_none())
    }

    fn is_back_edge(&self, (from, to): (usize, usize)) -> bool {
        self.reachable().contains(&from) && self.dominates(to, from)
    }

    /// Whether every cycle that can be reached has a back edge.
    fn is_reducible(&self) -> bool {
        let forward: Edges = self.0.iter().copied().filter(|&edge| !self.is_back_edge(edge)).collect();
        let closes_cycle = |&(from, to): &(usize, usize)| Graph(&forward).reach(to, None).contains(&from);
        !forward.iter().filter(|edge| self.reachable().contains(&edge.0)).any(closes_cycle)
    }

    /// The header, and the blocks that reach one of its back edges without passing it. Empty if it has none.
    fn natural_loop(&self, header: usize) -> BTreeSet<usize> {
        let latches = self.0.iter().filter(|&&edge| edge.1 == header && self.is_back_edge(edge));
        let reaches = |block: usize, latch| block == header || self.reach(block, Some(header)).contains(&latch);
        latches.flat_map(|edge| self.reachable().into_iter().filter(move |&block| reaches(block, edge.0))).collect()
    }
}

fn numbers(blocks: &[Block]) -> BTreeSet<usize> {
    blocks.iter().map(|block| block.index()).collect()
}

#[test]
fn only_an_edge_of_a_cycle_leads_backward_in_reverse_postorder() {
    for_any_graph!(|graph: &Graph| {
        let cfg = graph.cfg();
        assert_eq!(numbers(cfg.reverse_postorder()), graph.reachable());
        for &(from, to) in graph.0.iter().filter(|edge| graph.reachable().contains(&edge.0)) {
            let leads_forward = cfg.rank(Block::new(from)) < cfg.rank(Block::new(to));
            assert!(leads_forward || graph.reach(to, None).contains(&from));
        }
    });
}

#[test]
fn a_dominator_is_on_every_path() {
    for_any_graph!(|graph: &Graph| {
        let dominators = Dominators::new(&graph.cfg());
        for block in 0..BLOCKS {
            for other in 0..BLOCKS {
                assert_eq!(dominators.dominates(Block::new(other), Block::new(block)), graph.dominates(other, block));
            }
        }
        for block in graph.reachable() {
            let strict = || (0..BLOCKS).filter(|&other| other != block && graph.dominates(other, block));
            let nearest = strict().find(|&nearest| strict().all(|other| graph.dominates(other, nearest)));
            assert_eq!(dominators.immediate(Block::new(block)), nearest.map(Block::new));
        }
    });
}

#[test]
fn loops_are_the_natural_ones() {
    for_any_graph!(|graph: &Graph| {
        let loops = Loops::new(&graph.cfg());
        assert_eq!(loops.irreducible, !graph.is_reducible());
        assert_eq!(numbers(&loops.order), graph.reachable());
        if loops.irreducible {
            return assert!(loops.all.is_empty());
        }
        let members = |index: usize| numbers(&loops.order[loops.all[index].start..loops.all[index].end]);
        let smallest_with = |block: usize, other_than: Option<usize>| {
            let holding = (0..loops.all.len()).filter(|&it| Some(it) != other_than && members(it).contains(&block));
            holding.min_by_key(|&index| members(index).len())
        };
        for block in 0..BLOCKS {
            let headed = loops.all.iter().position(|found| found.header.index() == block);
            assert_eq!(headed.map(members).unwrap_or_default(), graph.natural_loop(block));
            assert_eq!(loops.innermost(Block::new(block)), smallest_with(block, None));
        }
        for (index, found) in loops.all.iter().enumerate() {
            assert_eq!(loops.order[found.start], found.header);
            assert_eq!(found.parent, smallest_with(found.header.index(), Some(index)));
        }
        let place = |block| loops.order.iter().position(|it| it.index() == block);
        for &(from, to) in graph.0.iter().filter(|edge| graph.reachable().contains(&edge.0)) {
            assert_eq!(place(from) >= place(to), graph.is_back_edge((from, to)));
        }
    });
}

/// A block depends on a branch if one way out of the branch must lead to it, and another need not.
#[test]
fn control_dependence_follows_from_postdominance() {
    for_any_graph!(|graph: &Graph| {
        // The definition says nothing of cycles that never end.
        if !graph.reachable().iter().all(|&block| graph.can_leave(block, None)) {
            return;
        }
        let dependence = ControlDependence::new(&graph.cfg());
        for block in graph.reachable() {
            let must_follow = |start: usize| !graph.can_leave(start, Some(block));
            let decides = |&branch: &usize| {
                graph.successors(branch).any(must_follow) && (branch == block || !must_follow(branch))
            };
            let expected: BTreeSet<_> = graph.reachable().into_iter().filter(decides).collect();
            assert_eq!(numbers(dependence.controllers(Block::new(block))), expected);
        }
    });
}
