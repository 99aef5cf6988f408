//! The concrete engine: runs a program on many inputs at once, one in each lane.
//!
//! The invocations of a dispatch run one after another, each up to its next collective, so that all lanes of a vector
//! stay useful however large the launch is.

mod access;
mod aliases;
mod bulk;
mod collective;
mod dispatch;
mod enclosure;
mod endless;
mod events;
mod frames;
mod latitude;
mod memory;
mod objects;
mod order;
mod partial;
mod ports;
mod precision;
mod race;
mod run;
mod sampling;
mod sight;
mod steps;
mod synchronisation;
mod values;
mod vector;

use std::fmt;
use std::time::Instant;

pub use enclosure::Enclosure;
pub use events::Happening;
pub use latitude::{SMALL_LIMIT, SMALL_STEPS};
pub use memory::port_addresses;
pub use sight::{Sight, Spot};
pub use synchronisation::{Atomicity, Synchronisation};
pub use values::{Bounds, Datum, Inputs, Sample, Target, Values};

use self::dispatch::Engine;
use crate::interface::{Interface, PortId};
use crate::program::{Latitude, Launch, Origin, Program, Ub};

/// The numbers of lanes that the engine is built for.
pub const LANE_COUNTS: [usize; 3] = [1, 16, 64];

/// Which freedoms of a program are followed, as unspecified bits. For the others the engine makes one choice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tracking {
    /// `undef`, `freeze` and uninitialised memory. What some choice would make poison then counts as poison. Without
    /// it the choices are unfriendly ones, and the run is one that the program really has.
    pub undef: bool,
    /// NaN payloads, float latitude, the addresses of locals and the order of atomics.
    pub latitude: bool,
    /// The results of operations whose meaning we do not know.
    pub made_up: bool,
    /// Every float operation counts as having this latitude too. A rewrite may spend the flags that allowed it.
    pub granted: Latitude,
    /// No float operation counts as having this latitude.
    pub withheld: Latitude,
    /// How the operations round whose direction is open: to nearest, unless this holds a mode. `ROUNDING` itself follows
    /// all directions, and with them the precision that a device's samplers may have.
    pub rounding: Latitude,
    /// Whether to fill [`Outcome::synchronisation`].
    pub synchronisation: bool,
    /// On one lane: the rounds of a loop after which the engine tries to show that it never ends.
    pub endless_after: Option<u32>,
}

impl Tracking {
    /// All that the language leaves open, on any device.
    pub const PERMITTED: Tracking = Tracking {
        undef: true,
        latitude: true,
        made_up: true,
        granted: Latitude::empty(),
        withheld: Latitude::empty(),
        rounding: Latitude::ROUNDING,
        synchronisation: false,
        endless_after: None,
    };

    /// What an operation that has `latitude` is run under.
    #[inline]
    fn latitude_of(&self, latitude: Latitude) -> Latitude {
        let rounding = if latitude.contains(Latitude::ROUNDING) { self.rounding } else { Latitude::empty() };
        (latitude - Latitude::ROUNDING - self.withheld) | rounding | self.granted
    }
}

/// Why a lane did not run to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    Undefined(Ub),
    /// A branch, an address or undefined behaviour depends on unspecified bits.
    Unspecified,
    OutOfFuel,
    OutOfTime,
    /// It is in a loop that it never leaves.
    Endless,
    /// Memory was read as a pointer that held none, or a pointer as a number.
    PointerBits,
    /// The lowering does not follow it any further.
    Unmodelled,
}

impl Halt {
    /// The kind of halt, for tallies.
    pub fn cause(self) -> &'static str {
        match self {
            Halt::Undefined(Ub::Race | Ub::DivergentBarrier) => "race or divergent barrier",
            Halt::Undefined(Ub::OutOfBounds | Ub::PoisonAddress | Ub::Misaligned | Ub::Dead) => "bad memory access",
            Halt::Undefined(Ub::BranchOnPoison | Ub::NotDefined) => "poison or undef was used",
            Halt::Undefined(_) => "other undefined behaviour",
            Halt::Unspecified => "control depends on an unspecified value",
            Halt::OutOfFuel => "out of fuel",
            Halt::OutOfTime => "out of time",
            Halt::Endless => "a loop never ends",
            Halt::Unmodelled => "a run leaves what is modelled",
            Halt::PointerBits => "pointer bits in memory are not modelled",
        }
    }
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Halt::Undefined(fault) => write!(f, "undefined behaviour: {fault}"),
            other => f.write_str(other.cause()),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Stop {
    pub halt: Halt,
    /// Where, as [`Program::origin`] takes it.
    pub block: u32,
    pub step: Option<u32>,
}

/// What a run showed.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The lanes that ran to their end.
    pub finished: u64,
    /// For each other lane that was run, why it did not.
    pub stops: Vec<Option<Stop>>,
    /// The final values of the leaves in `changed`. All others are as the inputs gave them.
    pub values: Values,
    /// Indices into [`Interface::leaves`], in ascending order.
    pub changed: Vec<u32>,
    /// For each of those, the lanes in which it was written.
    pub written: Vec<u64>,
    /// For each block of the program, the lanes that came to it.
    pub reached: Vec<u64>,
    /// For each axis, the lanes in which a workgroup past the first along it wrote to a place of its own.
    pub spanned: [u64; 3],
    /// The lanes in which an operation was given operands outside its domain, or read from an invocation that was not active.
    pub damaged: u64,
    /// The lanes in which a permitted rewrite might give an infinity or a NaN that this run does not: an operation that may be
    /// rewritten had a huge or tiny operand, or another rounding could have made the operand of a root negative.
    pub precarious: u64,
    /// The buffers that some lane overran, each with the bytes that it would have needed.
    pub overruns: Vec<(PortId, u64)>,
    /// For each lane, if it was asked for.
    pub synchronisation: Vec<Synchronisation>,
    bounds: Vec<Bounds>,
    /// The events of each lane, ordered by invocation.
    pub traces: Vec<Vec<Happening>>,
    /// The instructions dispatched, which is the fuel used.
    pub dispatched: u64,
    /// The instructions executed, summed over lanes.
    pub executed: u64,
}

impl Outcome {
    /// Becomes the outcome of a run elsewhere that has changed nothing yet: every leaf is as the inputs have it.
    pub fn start_from(&mut self, inputs: &Inputs) {
        let lanes = inputs.values.lanes();
        *self = Outcome {
            values: inputs.values.clone(),
            stops: vec![None; lanes],
            traces: vec![Vec::new(); lanes],
            ..Outcome::default()
        };
    }

    /// The enclosures in one of this outcome's values.
    pub fn bounds(&self, datum: Datum) -> impl Iterator<Item = Bounds> {
        datum.bounds.into_iter().filter_map(|number| self.bounds.get((number as usize).checked_sub(1)?).copied())
    }

    fn add_bounds(&mut self, bounds: Option<Bounds>) -> u32 {
        self.bounds.extend(bounds);
        if bounds.is_some() { self.bounds.len() as u32 } else { 0 }
    }

    /// The final value of a leaf.
    pub fn value(&self, inputs: &Inputs, leaf: usize, lane: usize) -> Datum {
        if self.changed.binary_search(&(leaf as u32)).is_ok() { &self.values } else { &inputs.values }.get(leaf, lane)
    }
}

/// Is told the result of each instruction in the first lane.
pub type Tracer<'a> = dyn FnMut(&Origin, &[Datum]) + 'a;

/// One run, but for where its outcome goes.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub program: &'a Program,
    pub interface: &'a Interface,
    pub inputs: &'a Inputs,
    /// The lanes to run.
    pub lanes: u64,
    pub tracking: Tracking,
    /// The most instructions to dispatch.
    pub fuel: u64,
    pub deadline: Option<Instant>,
}

/// Runs programs, and keeps its buffers from one to the next.
#[derive(Default)]
pub struct Interpreter {
    one: Engine<u64, 1>,
    few: Engine<u64, 16>,
    many: Engine<u64, 64>,
    wide_one: Engine<u128, 1>,
    wide_few: Engine<u128, 16>,
}

impl Interpreter {
    /// The most of [`LANE_COUNTS`] that `program` can be run on, within a bound on memory.
    pub fn most_lanes(program: &Program, launch: &Launch) -> usize {
        const BUDGET: u64 = 128 << 20;
        let lane = program.footprint(launch);
        let fits = |&&lanes: &&usize| lanes as u64 * lane <= BUDGET && !(program.wide && lanes > 16);
        *LANE_COUNTS.iter().rfind(fits).unwrap_or(&1)
    }

    /// The inputs have one of [`LANE_COUNTS`] lanes, and no more than [`Interpreter::most_lanes`].
    pub fn run(&mut self, job: &Job, outcome: &mut Outcome) {
        match (job.inputs.values.lanes(), job.program.wide) {
            (1, _) => self.trace(job, outcome, None),
            (_, true) => self.wide_few.run(job, outcome, None),
            (16, false) => self.few.run(job, outcome, None),
            (_, false) => self.many.run(job, outcome, None),
        }
    }

    /// Runs inputs of one lane.
    pub fn trace(&mut self, job: &Job, outcome: &mut Outcome, tracer: Option<&mut Tracer>) {
        if job.program.wide { self.wide_one.run(job, outcome, tracer) } else { self.one.run(job, outcome, tracer) }
    }
}

/// The lanes in `mask`, from the lowest.
#[inline(always)]
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// The mask of the lanes below `count`, which is 1 to 64.
#[inline(always)]
pub fn all_lanes(count: usize) -> u64 {
    u64::MAX >> (64 - count)
}

/// Scrambles `a` and `b` into bits that look random.
#[inline(always)]
pub fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x2d35_8dcc_aa6c_78a5)
        * u128::from(b.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ 0x8bb8_4b93_962e_acc9);
    product as u64 ^ (product >> 64) as u64
}
