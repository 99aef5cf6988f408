//! The concrete engine: runs a program on many inputs at once, one in each lane.
//!
//! The invocations of a dispatch run one after another, each up to its next barrier, so that all lanes of a vector
//! always stay useful and races can be found with a few mask operations.

mod access;
mod bulk;
mod dispatch;
mod events;
mod latitude;
mod memory;
mod partial;
pub(crate) mod race;
mod run;
mod steps;
mod values;
mod vector;

use std::fmt;

pub use events::Happening;
pub use values::{Datum, Inputs, Target, Values};

use self::dispatch::Engine;
use crate::interface::Interface;
use crate::program::{Fault, Origin, Program};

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
}

/// Why a lane did not run to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    Undefined(Fault),
    /// A branch, an address or undefined behaviour depends on unspecified bits.
    Unspecified,
    OutOfFuel,
    /// Memory was read as a pointer that held none, or a pointer as a number.
    PointerBits,
}

impl Halt {
    /// The kind of halt, for tallies.
    pub fn cause(self) -> &'static str {
        match self {
            Halt::Undefined(Fault::Race | Fault::DivergentBarrier) => "race or divergent barrier",
            Halt::Undefined(Fault::OutOfBounds | Fault::PoisonAddress | Fault::Misaligned | Fault::Dead) => {
                "bad memory access"
            }
            Halt::Undefined(Fault::BranchOnPoison | Fault::NotDefined) => "poison or undef was used",
            Halt::Undefined(_) => "other undefined behaviour",
            Halt::Unspecified => "control depends on an unspecified value",
            Halt::OutOfFuel => "out of fuel",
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
    /// The events of each lane, ordered by invocation.
    pub traces: Vec<Vec<Happening>>,
    /// The instructions dispatched, which is the fuel used.
    pub dispatched: u64,
    /// The instructions executed, summed over lanes.
    pub executed: u64,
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
    pub fn most_lanes(program: &Program) -> usize {
        const BUDGET: u64 = 48 << 20;
        let lane = program.footprint();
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
