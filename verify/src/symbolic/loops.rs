//! What happens at the header of a loop: another round, a cut, or one round that stands for all.
//!
//! For induction, all that a round changes is replaced by variables. Two things that start equal get the same variable,
//! on either side, until some run shows that a round makes them differ. When no run changes these guesses any more,
//! they are an invariant.

use std::collections::BTreeMap;
use std::rc::Rc;

use passproof_interp::program::Block;
use rustc_hash::{FxHashMap, FxHashSet};

use super::path::{Path, register};
use super::sweep::{Invariant, LoopPoint};
use super::{Executor, Round};
use crate::condition::Condition;
use crate::memory::{Cells, Datum, Region};
use crate::term::{Field, Term};
use crate::verdict::Obstacle;
use crate::world::Name;

/// A loop that every path takes more often than this is treated as one that may not end.
const MAX_ROUNDS: u32 = 10_000;

#[derive(Clone, Copy, Debug)]
pub struct Unrolling {
    /// How often each loop may go round.
    pub bound: u32,
    /// Rounds that every path takes do not count.
    pub spare_certain: bool,
}

pub enum Loops<'a> {
    Unroll(Unrolling),
    Induct(&'a mut Guesses),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Carrier {
    Register(usize),
    Log(usize),
    /// An object, and a range of its bits.
    Cell(usize, u64, u64),
}

#[derive(Clone, Copy, Default)]
struct Guess {
    class: u32,
    has_undef: bool,
    invariant: Invariant,
    /// In the last run: its variable, and its value after the round.
    step: Option<(Term, Term)>,
}

/// What a loop changes, with a guess for each field that changes.
type Carried = BTreeMap<Carrier, [Option<Guess>; 3]>;

/// What one side's loops are thought to change, by header and visit.
#[derive(Default)]
pub struct Guesses {
    loops: FxHashMap<(u32, u32), Carried>,
    /// The objects that escape in an outermost loop.
    escaping: FxHashMap<(u32, u32), Vec<u32>>,
    /// The last run found more that changes, escapes or holds `undef`.
    grown: bool,
}

impl Guesses {
    /// Corrects the guesses after a run of both sides. Tells whether they were right.
    pub fn settle(sides: &mut [Guesses; 2]) -> bool {
        let grown = sides.iter_mut().fold(false, |grown, side| std::mem::take(&mut side.grown) | grown);
        let (mut variables, mut classes) = (FxHashSet::default(), FxHashMap::default());
        let carriers = sides.iter_mut().flat_map(|side| side.loops.values_mut()).flat_map(BTreeMap::values_mut);
        for guess in carriers.flatten().flatten() {
            let step = guess.step.take().filter(|_| !grown);
            let next = classes.len() as u32 + 1;
            guess.class = step.map_or(0, |step| *classes.entry(step).or_insert(next));
            variables.extend(step.map(|(variable, _)| variable));
        }
        !grown && variables.len() == classes.len()
    }
}

#[derive(Clone, Copy)]
struct Progress {
    /// Those that count against the bound, and all.
    rounds: u32,
    all_rounds: u32,
    condition: Condition,
}

/// A loop whose one round is running.
struct Open {
    key: (u32, u32),
    number: u32,
    start: Path,
    /// The values with which the carriers enter it.
    firsts: BTreeMap<Carrier, Datum>,
}

pub(super) struct Tracker<'a> {
    policy: Loops<'a>,
    progress: FxHashMap<u32, Progress>,
    visits: FxHashMap<u32, u32>,
    open: Vec<Open>,
}

impl<'a> Tracker<'a> {
    pub(super) fn new(policy: Loops<'a>) -> Tracker<'a> {
        Tracker { policy, progress: FxHashMap::default(), visits: FxHashMap::default(), open: Vec::new() }
    }

    fn guesses(&mut self) -> &mut Guesses {
        let Loops::Induct(guesses) = &mut self.policy else { unreachable!("only induction guesses") };
        guesses
    }
}

impl Executor<'_> {
    /// Whether the paths go on into the block.
    pub(super) fn at_header(&mut self, index: u32, block: &Block, again: bool) -> bool {
        match self.loops.policy {
            Loops::Unroll(Unrolling { bound, spare_certain }) => {
                let first = Progress { rounds: 0, all_rounds: 0, condition: self.path.condition };
                let last = self.loops.progress.get(&index).copied().unwrap_or(first);
                let counts = !spare_certain || last.condition != first.condition;
                let rounds = if again { last.rounds + u32::from(counts) } else { 0 };
                let all_rounds = if again { last.all_rounds + 1 } else { 0 };
                self.loops.progress.insert(index, Progress { rounds, all_rounds, ..first });
                if all_rounds > MAX_ROUNDS.max(bound) {
                    self.obstacle = Some(Obstacle::TooLarge);
                }
                if rounds > bound {
                    self.cut();
                }
                return rounds <= bound;
            }
            _ if self.program.irreducible => self.obstacle = Some(Obstacle::Unsupported("a cycle with two entries")),
            _ if again => self.close(index, block),
            _ => self.open(index, block),
        }
        !again
    }

    pub(super) fn cut(&mut self) {
        self.record.cuts.push(self.path.condition);
    }

    /// What escapes in one round is open to the events early in the next, so from the next run on it escapes before the loop.
    pub(super) fn note_escape(&mut self, object: u32) {
        if let Some(outermost) = self.loops.open.first().map(|open| open.key) {
            let guesses = self.loops.guesses();
            guesses.escaping.entry(outermost).or_default().push(object);
            guesses.grown = true;
        }
    }

    fn carried(&mut self, path: &Path, carrier: Carrier) -> Option<Datum> {
        match (carrier, carrier.region().map(|region| path.regions.get(region))) {
            (Carrier::Register(index), _) => *path.registers.get(index),
            (Carrier::Cell(_, start, end), Some(Region::Cells(cells))) => {
                let parts = cells.parts(&mut self.world.terms, start..end);
                Some(self.join(parts))
            }
            (_, Some(&Region::Log(log))) => Some(Datum::number(log)),
            _ => None,
        }
    }

    fn open(&mut self, header: u32, block: &Block) {
        let must_progress = block.heads.is_some_and(|index| self.program.loops[index as usize].must_progress);
        let visit = self.loops.visits.entry(header).and_modify(|visit| *visit += 1).or_default();
        let (key, number, entry) = ((header, *visit), self.record.rounds.len() as u32 + 1, self.path.clone());
        let mut carriers = self.loops.guesses().loops.remove(&key).unwrap_or_default();
        for object in self.loops.guesses().escaping.get(&key).cloned().unwrap_or_default() {
            let object = self.object_constant(object);
            self.escape(object);
        }
        self.pair_logs(number, LoopPoint::Entry);
        let mut firsts = BTreeMap::new();
        for (&carrier, guesses) in &mut carriers {
            let Some(first) = self.carried(&entry, carrier) else { continue };
            let first = self.leaving(first);
            firsts.insert(carrier, first);
            let datum = Datum::from_fn(|field| {
                let first = first.get(field);
                let Some(guess) = &guesses[field as usize] else { return first };
                let has_undef = guess.has_undef || self.world.terms.has_undef(first);
                self.assuming(guess.invariant, number, first, |this, width| {
                    this.world.variable_that(has_undef, Name::Carried(number, first, guess.class), width)
                })
            });
            match (carrier, carrier.region().map(|region| self.path.regions.get_mut(region))) {
                (Carrier::Register(index), _) => *self.path.registers.get_mut(index) = Some(datum),
                (Carrier::Cell(_, start, _), Some(Region::Cells(cells))) => {
                    Rc::make_mut(cells).write(&mut self.world.terms, start, datum)
                }
                (_, region) => region.into_iter().for_each(|region| *region = Region::Log(datum.bits)),
            }
        }
        self.loops.guesses().loops.insert(key, carriers);
        self.pair_logs(number, LoopPoint::Start);
        self.loops.open.push(Open { key, number, start: self.path.clone(), firsts });
        self.record.rounds.push(Round { entered: self.path.condition, repeated: Condition::NEVER, must_progress });
        self.choices.scope = number;
    }

    fn close(&mut self, header: u32, block: &Block) {
        // The loops above it on the stack never went round.
        let Some(depth) = self.loops.open.iter().rposition(|open| open.key.0 == header) else { return };
        let Some(Open { key, number, start, firsts }) = self.loops.open.drain(depth..).next() else { return };
        self.record.rounds[number as usize - 1].repeated = self.path.condition;
        self.pair_logs(number, LoopPoint::BackEdge);
        let (end, mut carriers) = (self.path.clone(), self.loops.guesses().loops.remove(&key).unwrap_or_default());
        for carrier in self.changed(block, &start, &end) {
            let within = |(&known, _): (&Carrier, _)| matches!((known, carrier), (Carrier::Cell(a, _, end), Carrier::Cell(b, start, _)) if a == b && start < end);
            let bound = if let Carrier::Cell(object, start, _) = carrier {
                Carrier::Cell(object, start, u64::MAX)
            } else {
                carrier
            };
            if !carriers.range(..=bound).next_back().is_some_and(within) {
                carriers.entry(carrier).or_default();
            }
        }
        for (&carrier, guesses) in &mut carriers {
            let (Some(old), Some(new)) = (self.carried(&start, carrier), self.carried(&end, carrier)) else { continue };
            let new = if old == new { new } else { self.leaving(new) };
            let ends = [firsts.get(&carrier).copied().unwrap_or(old), new];
            for (field, guess) in Field::ALL.into_iter().zip(guesses) {
                let (old, new) = (old.get(field), new.get(field));
                if guess.is_none() && old == new {
                    continue;
                }
                let gains_undef = self.world.terms.has_undef(new) && !self.world.terms.has_undef(old);
                let assumed = guess.map(|guess| guess.invariant);
                let invariant = self.kept(assumed, number, field, ends);
                self.loops.guesses().grown |= assumed != Some(invariant) || gains_undef;
                let guess = guess.get_or_insert_default();
                *guess =
                    Guess { has_undef: guess.has_undef || gains_undef, invariant, step: Some((old, new)), ..*guess };
            }
        }
        self.loops.guesses().loops.insert(key, carriers);
        self.choices.scope = self.loops.open.last().map_or(0, |open| open.number);
    }

    fn changed(&mut self, header: &Block, start: &Path, end: &Path) -> Vec<Carrier> {
        let phis = header.heads.map_or(0..0, |index| self.program.loops[index as usize].phis.range());
        let phis: FxHashSet<_> = self.registers[phis].iter().flatten().map(|&register| register as usize).collect();
        let passes_on = |index: &usize| *index < register::LIVES + self.program.objects.len() || phis.contains(index);
        let mut changed: Vec<_> =
            start.registers.differences(&end.registers).into_iter().filter(passes_on).map(Carrier::Register).collect();
        for region in start.regions.differences(&end.regions) {
            match (start.regions.get(region), end.regions.get(region)) {
                (Region::Cells(old), Region::Cells(new)) => {
                    let ranges = Cells::differences(&mut self.world.terms, old, new).into_iter();
                    changed.extend(ranges.map(|(range, _)| Carrier::Cell(region, range.start, range.end)));
                }
                _ if self.takes_log_of_after(region) => {}
                _ => changed.push(Carrier::Log(region)),
            }
        }
        changed
    }
}

impl Carrier {
    fn region(self) -> Option<usize> {
        match self {
            Carrier::Register(_) => None,
            Carrier::Log(region) | Carrier::Cell(region, ..) => Some(region),
        }
    }
}
