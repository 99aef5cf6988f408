//! The benchmarks. Each gives some rows of the table.

mod fuzzing;
mod lanes;
mod lavapipe;
mod passes;
mod proving;
mod reducing;
mod running;

use anyhow::Result;

use crate::measure::Bench;

type Benchmark = fn(&Bench) -> Result<Vec<Row>>;

pub const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("fuzz-passes", fuzzing::passes),
    ("fuzz-scaling", fuzzing::scaling),
    ("fuzz-opt", fuzzing::opt),
    ("fuzz-spirv-opt", fuzzing::spirv_opt),
    ("fuzz-driver", fuzzing::driver),
    ("run-kernels", running::kernels),
    ("run-lanes", lanes::kernels),
    ("start-up", running::start_up),
    ("opt-llvm", passes::llvm),
    ("opt-spirv", passes::spirv),
    ("opt-growth", passes::growth),
    ("prove-generated", proving::generated),
    ("prove-rewrites", proving::rewrites),
    ("prove-alive2", proving::alive2),
    ("reduce-llvm", reducing::llvm),
    ("reduce-spirv", reducing::spirv),
    // Last, since it loads the driver, and a child's peak memory is never counted as less than this process's.
    ("check-spirv", lavapipe::pairs),
];

const LLVM_PASSES: [&str; 4] =
    ["dxil-data-scalarization", "ispc-scalarize", "spirv-legalize-zero-size-arrays", "hlsl-dxil-precise"];
const SPIRV_PASS: &str = "scalar-replacement";

pub struct Row {
    job: String,
    ours: f64,
    peer: f64,
    unit: &'static str,
    ratio: f64,
    goal: Goal,
}

#[derive(Clone, Copy)]
pub enum Goal {
    AtLeast(f64),
    AtMost(f64),
}

impl Row {
    /// A row whose ratio is our figure over the peer's.
    pub fn new(job: impl Into<String>, ours: f64, peer: f64, unit: &'static str, goal: Goal) -> Row {
        Row { job: job.into(), ours, peer, unit, ratio: ours / peer, goal }
    }

    /// A row of two CPU times in seconds, whose ratio is how many times faster we are.
    pub fn faster(job: impl Into<String>, ours: f64, peer: f64, goal: f64) -> Row {
        Row { ratio: peer / ours, ..Row::new(job, ours * 1e3, peer * 1e3, "ms", Goal::AtLeast(goal)) }
    }

    pub fn cells(self) -> [String; 6] {
        let (goal, met) = match self.goal {
            Goal::AtLeast(least) => (format!("≥ {least}"), self.ratio >= least),
            Goal::AtMost(most) => (format!("≤ {most:.2}"), self.ratio <= most),
        };
        let figure = |number: f64| format!("{number:.*} {}", usize::from(number < 100.0), self.unit);
        let (ours, peer) = (figure(self.ours), figure(self.peer));
        [self.job, ours, peer, format!("{:.2}", self.ratio), goal, if met { "yes" } else { "NO" }.to_owned()]
    }
}
