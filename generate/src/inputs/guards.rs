//! Which inputs each comparison of a program depends on. Setting one of those to the other operand often turns the branch.

use passproof_interp::interface::{Interface, PortId};
use passproof_interp::primitive::{Format, Test};
use passproof_interp::program::{Access, Move, Preset, Program, Slot, Step};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The most inputs that are remembered for one value. One that depends on more is not steered by any of them.
const MOST_SOURCES: usize = 4;

/// A leaf of the interface, with its port.
pub(super) type Source = (PortId, usize);
type Sources = SmallVec<[Source; MOST_SOURCES]>;

/// What an input is compared with, directly or after some arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Bound {
    Integer(u64),
    /// The bits of a double.
    Float(u64),
    Input(usize),
}

#[derive(Default)]
pub(super) struct Guards {
    /// The leaves that a program reads by name and not by a computed index.
    pub named: Vec<Source>,
    /// The ports that it reads by a computed index.
    pub arrays: Vec<PortId>,
    /// The constants that it compares with: integers, and floats.
    pub constants: [Vec<u64>; 2],
    pub bounds: Vec<(Source, Bound)>,
}

/// One pass over the steps in their order, which is that of the flow of control but for loops and calls.
struct Flow<'a> {
    program: &'a Program,
    interface: &'a Interface,
    known: Vec<Option<u64>>,
    sources: Vec<Sources>,
    /// By object and bit.
    stored: FxHashMap<(u64, u64), Sources>,
    guards: &'a mut Guards,
}

impl Guards {
    pub fn add(&mut self, program: &Program, interface: &Interface) {
        let slots = program.widths.len();
        let mut flow = Flow {
            program,
            interface,
            known: vec![None; slots],
            sources: vec![Sources::new(); slots],
            stored: FxHashMap::default(),
            guards: self,
        };
        for &(slot, preset) in &program.presets {
            match preset {
                Preset::Bits(value) => flow.known[slot.index()] = Some(value as u64),
                Preset::Input { port, leaf } => {
                    flow.read(slot, (port, interface[port].leaves.start as usize + leaf as usize))
                }
                _ => {}
            }
        }
        // The block that copies in the stage's inputs comes last, and so do callees.
        for _ in 0..2 {
            program.steps.iter().for_each(|&step| flow.step(step));
            program.moves.iter().for_each(|&Move { to, from }| flow.join(to, &[from]));
        }
        for block in &program.blocks {
            if let passproof_interp::program::Exit::Switch { selector, cases, .. } = block.exit
                && program.width(selector) > 1
            {
                cases
                    .of(&program.cases)
                    .iter()
                    .for_each(|case| flow.bound(selector, Bound::Integer(case.value as u64)));
            }
        }
    }
}

impl Flow<'_> {
    fn read(&mut self, to: Slot, source: Source) {
        self.guards.named.push(source);
        add(&mut self.sources[to.index()], &[source]);
    }

    fn join(&mut self, to: Slot, operands: &[Slot]) {
        for operand in operands {
            let sources = self.sources[operand.index()].clone();
            add(&mut self.sources[to.index()], &sources);
        }
    }

    fn bound(&mut self, value: Slot, bound: Bound) {
        match bound {
            Bound::Integer(constant) => self.guards.constants[0].push(constant),
            Bound::Float(constant) => self.guards.constants[1].push(constant),
            Bound::Input(_) => {}
        }
        self.guards.bounds.extend(self.sources[value.index()].iter().map(|&source| (source, bound)));
    }

    fn step(&mut self, step: Step) {
        match step {
            Step::Unary { to, a, .. }
            | Step::Resize { to, a, .. }
            | Step::Convert { to, a, .. }
            | Step::Freeze { to, a }
            | Step::Move(Move { to, from: a }) => self.join(to, &[a]),
            Step::Binary { to, a, b, .. } | Step::Select { to, a, b, .. } => self.join(to, &[a, b]),
            Step::Float { to, a, b, c, .. } => {
                self.join(to, &[a, b, c]);
                // A constant passes through the step that says how a comparison sees it.
                self.known[to.index()] = self.known[a.index()]
                    .filter(|_| matches!(step, Step::Float { op: passproof_interp::primitive::FloatFn::Identity, .. }));
            }
            Step::Compare { test, bits: bits @ 2.., a, b, .. } if test != Test::Class => {
                for (value, other) in [(a, b), (b, a)] {
                    match (self.known[other.index()], self.sources[other.index()].first()) {
                        (Some(constant), _) if matches!(test, Test::Float(_)) => {
                            self.bound(value, Bound::Float(Format(bits).value(constant).to_bits()))
                        }
                        (Some(constant), _) => self.bound(value, Bound::Integer(constant)),
                        (_, Some(&(_, leaf))) => self.bound(value, Bound::Input(leaf)),
                        _ => {}
                    }
                }
            }
            Step::Load(index) => self.load(&self.program.accesses[index as usize]),
            Step::Store(index) => {
                let access = &self.program.accesses[index as usize];
                let Some((object, offset)) = self.known[access.object.index()].zip(self.known[access.offset.index()])
                else {
                    return;
                };
                for piece in access.pieces.of(&self.program.pieces) {
                    self.stored.insert(
                        (object, offset.wrapping_mul(8).wrapping_add(piece.bit_offset)),
                        self.sources[piece.value.bits.index()].clone(),
                    );
                }
            }
            _ => {}
        }
    }

    fn load(&mut self, access: &Access) {
        let program = self.program;
        let Some(number) = self.known[access.object.index()] else { return };
        let Some(object) = program.objects.get(number as usize) else { return };
        let Some(offset) = self.known[access.offset.index()] else { return self.guards.arrays.extend(object.port) };
        for piece in access.pieces.of(&program.pieces) {
            let (bit, leaves) =
                (offset.wrapping_mul(8).wrapping_add(piece.bit_offset), object.leaves.of(&program.leaves));
            let leaf = leaves.partition_point(|leaf| leaf.bit_offset + u64::from(leaf.bits) <= bit);
            match (object.port, self.stored.get(&(number, bit))) {
                (Some(port), _) if leaf < leaves.len() => {
                    self.read(piece.value.bits, (port, self.interface[port].leaves.start as usize + leaf))
                }
                (_, Some(sources)) => add(&mut self.sources[piece.value.bits.index()], sources),
                _ => {}
            }
        }
    }
}

fn add(sources: &mut Sources, more: &[Source]) {
    for source in more {
        if sources.len() < MOST_SOURCES && !sources.contains(source) {
            sources.push(*source);
        }
    }
}
