//! The one evaluator: runs a program's blocks under masks, in any domain.
//!
//! Lanes that part at a branch wait at their targets, and the lowest rank always runs next. Since ranks follow the
//! control flow, lanes meet again as early as they can, and a loop goes round once for all the lanes still in it.

use crate::program::{Block, Edge, Exit, Move, Program, Slot, Ub};

/// What values are. A mask is a set of lanes, or a condition.
pub trait Domain {
    type Mask: Copy;

    /// May answer no when it cannot tell.
    fn is_empty(&mut self, mask: Self::Mask) -> bool;

    fn union(&mut self, a: Self::Mask, b: Self::Mask) -> Self::Mask;

    /// Runs the steps of block `index`, and returns the lanes that go on. `again` says that they came by a back edge,
    /// which is the place to bound a loop.
    fn run(&mut self, index: u32, block: &Block, again: bool, mask: Self::Mask) -> Self::Mask;

    /// Stops the lanes that cannot branch on `selector`, and returns the others.
    fn decide(&mut self, selector: Slot, mask: Self::Mask) -> Self::Mask;

    /// The lanes in which `selector` is `value`, and the others.
    fn split(&mut self, selector: Slot, value: u128, mask: Self::Mask) -> (Self::Mask, Self::Mask);

    /// Makes the moves of an edge that these lanes take.
    fn take(&mut self, edge: &Edge, moves: &[Move], mask: Self::Mask);

    /// The lanes end, with undefined behaviour or, given no fault, with nothing known.
    fn stop(&mut self, fault: Option<Ub>, mask: Self::Mask);
}

#[derive(Clone, Copy, Debug)]
struct Waiting<M> {
    rank: u32,
    block: u32,
    again: bool,
    mask: M,
}

#[derive(Clone, Copy, Debug)]
struct Call<M> {
    /// The block that called.
    site: u32,
    /// How many of the waiting entries are the callers'.
    floor: usize,
    returned: Option<M>,
}

/// The lanes of one invocation that wait at a collective.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parked<M> {
    pub block: u32,
    /// An index into [`Program::collectives`].
    pub collective: u32,
    pub mask: M,
}

/// The control state of one invocation.
#[derive(Clone, Debug)]
pub struct Machine<M> {
    /// Sorted within each call, with the lowest rank last.
    waiting: Vec<Waiting<M>>,
    calls: Vec<Call<M>>,
}

impl<M> Default for Machine<M> {
    fn default() -> Self {
        Machine { waiting: Vec::new(), calls: Vec::new() }
    }
}

impl<M: Copy> Machine<M> {
    pub fn start(&mut self, program: &Program, mask: M) {
        self.waiting.clear();
        self.calls.clear();
        self.go_on(program.start, mask);
    }

    /// Lets the lanes of `parked.mask` pass their collective on the next [`Machine::run`].
    pub fn pass(&mut self, parked: Parked<M>) {
        self.go_on(parked.block + 1, parked.mask);
    }

    /// The blocks whose calls have not returned, the outermost first.
    pub fn call_sites(&self) -> impl Iterator<Item = u32> {
        self.calls.iter().map(|call| call.site)
    }

    #[inline(always)]
    fn go_on(&mut self, block: u32, mask: M) {
        self.waiting.push(Waiting { rank: 0, block, again: false, mask });
    }

    #[inline(always)]
    fn floor(&self) -> usize {
        self.calls.last().map_or(0, |call| call.floor)
    }

    /// Runs until all lanes have ended, or some reach a collective.
    #[inline(always)]
    pub fn run<D: Domain<Mask = M>>(&mut self, program: &Program, domain: &mut D) -> Option<Parked<M>> {
        let mut floor = self.floor();
        loop {
            let mut current = if self.waiting.len() > floor {
                self.waiting.pop()?
            } else {
                let call = self.calls.pop()?;
                floor = self.floor();
                let Some(mask) = call.returned else { continue };
                Waiting { rank: 0, block: call.site + 1, again: false, mask }
            };
            // Lanes that stay together and ahead of the rest go from block to block without waiting.
            loop {
                let block = &program.blocks[current.block as usize];
                let mut mask = domain.run(current.block, block, current.again, current.mask);
                if domain.is_empty(mask) {
                    break;
                }
                let edge = match &block.exit {
                    Exit::Jump(edge) => edge,
                    Exit::Switch { selector, cases, default } => {
                        mask = domain.decide(*selector, mask);
                        let mut last = default;
                        for case in cases.of(&program.cases) {
                            let (taken, rest) = domain.split(*selector, case.value, mask);
                            if domain.is_empty(rest) {
                                (last, mask) = (&case.edge, taken);
                                break;
                            }
                            if !domain.is_empty(taken) {
                                let entry = follow(program, domain, &case.edge, taken);
                                self.wait(floor, domain, entry);
                            }
                            mask = rest;
                        }
                        last
                    }
                    Exit::Call(function) => {
                        floor = self.waiting.len();
                        self.calls.push(Call { site: current.block, floor, returned: None });
                        current = Waiting { rank: 0, block: *function, again: false, mask };
                        continue;
                    }
                    &Exit::Collective(collective) => return Some(Parked { block: current.block, collective, mask }),
                    Exit::Return => {
                        if let Some(call) = self.calls.last_mut() {
                            call.returned = Some(call.returned.map_or(mask, |earlier| domain.union(earlier, mask)));
                        }
                        break;
                    }
                    Exit::Halt => break,
                    Exit::Undefined(fault) => break domain.stop(Some(*fault), mask),
                    Exit::TooDeep => break domain.stop(None, mask),
                };
                if domain.is_empty(mask) {
                    break;
                }
                current = follow(program, domain, edge, mask);
                if self.waiting.len() > floor && self.waiting.last().is_some_and(|next| next.rank <= current.rank) {
                    break self.wait(floor, domain, current);
                }
            }
        }
    }

    #[inline(always)]
    fn wait<D: Domain<Mask = M>>(&mut self, floor: usize, domain: &mut D, entry: Waiting<M>) {
        let mut place = self.waiting.len();
        while place > floor && self.waiting[place - 1].rank <= entry.rank {
            place -= 1;
            let other = &mut self.waiting[place];
            if other.rank == entry.rank {
                other.mask = domain.union(other.mask, entry.mask);
                other.again |= entry.again;
                return;
            }
        }
        self.waiting.insert(place, entry);
    }
}

#[inline(always)]
fn follow<D: Domain>(program: &Program, domain: &mut D, edge: &Edge, mask: D::Mask) -> Waiting<D::Mask> {
    domain.take(edge, edge.moves.of(&program.moves), mask);
    Waiting { rank: edge.rank, block: edge.target, again: edge.back, mask }
}
