//! Cases per CPU-second.

use anyhow::Result;

use super::{Goal, LLVM_PASSES, Row, SPIRV_PASS};
use crate::measure::{Bench, Usage};

/// Fuzzes with the usual flags but for the number of jobs.
pub fn fuzz(bench: &Bench, subject: &[&str], cases: u32, jobs: &str) -> Result<Usage> {
    let (cases, seed) = (bench.times(cases).to_string(), bench.setup.seed.to_string());
    bench.ours(
        &[&["fuzz", "--size", "100", "--json", "--cases", &cases, "--seed", &seed, "--jobs", jobs], subject].concat(),
    )
}

pub fn against_pipeline(bench: &Bench, job: &str, used: &Usage, goal: f64) -> Result<Row> {
    let each = |field| Ok::<_, anyhow::Error>(used.field(field)? / used.field("cases")?);
    let job = format!(
        "{job} ({:.0} instructions, {:.0} inputs, {:.0} executed)",
        each("instructions")?,
        each("inputs")?,
        each("executed")?
    );
    Ok(Row::new(job, used.field("cases")? / used.cpu, bench.pipeline_rate()?, "cases/s", Goal::AtLeast(goal)))
}

pub fn passes(bench: &Bench) -> Result<Vec<Row>> {
    let row = |pass| against_pipeline(bench, pass, &fuzz(bench, &["--pass", pass], 20_000, "1")?, 400.0);
    let shared = fuzz(bench, &["--each-pass", "--format", "ll"], 80_000, "1")?;
    let shared = against_pipeline(bench, "the four LLVM passes on shared modules", &shared, 600.0);
    LLVM_PASSES.into_iter().chain([SPIRV_PASS]).map(row).chain([shared]).collect()
}

/// The peer here is the same run with one job, or with a tenth of the cases.
pub fn scaling(bench: &Bench) -> Result<Vec<Row>> {
    let run = |cases, jobs| fuzz(bench, &["--pass", LLVM_PASSES[0]], cases, jobs);
    let (short, one, two) = (run(10_000, "2")?, run(100_000, "1")?, run(100_000, "2")?);
    let rate = |used: &Usage| Ok::<_, anyhow::Error>(used.field("cases")? / used.wall);
    Ok(vec![
        Row::new("two jobs against one, by the clock", rate(&two)?, rate(&one)?, "cases/s", Goal::AtLeast(1.8)),
        Row::new("memory for ten times the cases", two.megabytes, short.megabytes, "MB", Goal::AtMost(1.5)),
        Row::new("memory against its limit", two.megabytes, 200.0, "MB", Goal::AtMost(1.0)),
    ])
}

pub fn opt(bench: &Bench) -> Result<Vec<Row>> {
    let tool = format!("'{}' -passes=sroa -S {{in}} -o {{out}}", bench.setup.opt);
    Ok(vec![against_pipeline(bench, "sroa", &fuzz(bench, &["--tool", &tool], 4096, "1")?, 20.0)?])
}

pub fn spirv_opt(bench: &Bench) -> Result<Vec<Row>> {
    let tool = format!("'{}' -O {{in}} -o {{out}}", bench.setup.spirv_opt);
    let used = fuzz(bench, &["--tool", &tool], 2048, "1")?;
    Ok(vec![Row::new(
        "our share of the CPU time under -O",
        used.own_cpu * 1e3,
        used.cpu * 1e3,
        "ms",
        Goal::AtMost(0.15),
    )])
}

/// The peer is passproof itself, with a process and a device for each shader.
pub fn driver(bench: &Bench) -> Result<Vec<Row>> {
    const CASES: u32 = 256;
    const DRIVER: [&str; 2] = ["--driver", "llvmpipe"];
    let used =
        fuzz(bench, &[&DRIVER[..], &["--stage", "compute", "--no-reduce", "--no-feedback"]].concat(), CASES, "1")?;
    let mut alone = 0.0;
    for case in 0..bench.times(CASES) {
        bench.ours(&["gen", "--seed", &(u64::from(bench.setup.seed) << 32 | case).to_string(), "-o", "case.spv"])?;
        let flags = ["check", "case.spv", "--inputs", "16", "--no-reduce", "--jobs", "1"];
        alone += bench.ours(&[&flags[..], &DRIVER].concat())?.cpu;
    }
    let cases = used.field("cases")?;
    Ok(vec![
        Row::new("our share of the CPU time", used.own_cpu * 1e3, used.cpu * 1e3, "ms", Goal::AtMost(0.15)),
        Row::new("against a process for each shader", cases / used.cpu, cases / alone, "cases/s", Goal::AtLeast(5.0)),
    ])
}
