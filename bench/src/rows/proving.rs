//! The prover, against the pipeline that checks nothing and against Alive2.

use std::fs;

use anyhow::Result;

use super::fuzzing::fuzz;
use super::{Goal, LLVM_PASSES, Row, SPIRV_PASS};
use crate::measure::Bench;

pub fn generated(bench: &Bench) -> Result<Vec<Row>> {
    let row = |pass| {
        let used = fuzz(bench, &["--pass", pass, "--prove"], 1000, "1")?;
        let (cases, proved) = (used.field("cases")?, used.field("proved")?);
        let job = format!("{pass}, {:.1}% proved", 100.0 * proved / cases);
        Ok(Row::new(job, cases / used.cpu, bench.pipeline_rate()?, "cases/s", Goal::AtLeast(5.0)))
    };
    LLVM_PASSES.into_iter().chain([SPIRV_PASS]).map(row).collect()
}

pub fn rewrites(bench: &Bench) -> Result<Vec<Row>> {
    let used = bench.run(&[&bench.passproof, "prove", "--json"])?;
    let job = format!("{} obligations against a minute", used.json()?["results"].as_array().map_or(0, Vec::len));
    Ok(vec![Row::new(job, used.cpu, 60.0, "s", Goal::AtMost(1.0))])
}

/// One process for each pair that Alive2 decides.
pub fn alive2(bench: &Bench) -> Result<Vec<Row>> {
    let Some(alive_tv) = bench.setup.alive_tv.as_deref() else { return Ok(Vec::new()) };
    let rows = |table: &str| {
        let text = fs::read_to_string(bench.suite(table)?)?;
        let rows = text.lines().skip(1).map(|row| row.split('\t').map(str::to_owned).collect::<Vec<_>>());
        anyhow::Ok(rows.collect::<Vec<_>>())
    };
    let is_decided = |answer: &str| answer.starts_with("refines") || answer == "differs";
    let time = |totals: &mut [f64; 3], files: &[&str], ours: &[&str], theirs: &[&str]| {
        totals[0] += bench.ours(&[&["check", "--jobs", "1"], ours, files].concat())?.cpu;
        totals[1] += bench.run(&[&[alive_tv], theirs, files].concat())?.cpu;
        totals[2] += 1.0;
        anyhow::Ok(())
    };

    let mut small = [0.0; 3];
    for row in rows("alive2/expected.tsv")?.iter().filter(|row| is_decided(&row[2])) {
        let unroll = ["src", "tgt"].map(|side| format!("--{side}-unroll={}", row[4]));
        time(
            &mut small,
            &[&bench.suite(&format!("alive2/{}", row[0]))?],
            &["--undef-inputs"],
            &[&unroll[0], &unroll[1]],
        )?;
    }
    let mut shaders = [0.0; 3];
    for row in rows("shaders-ll/peer.tsv")?.iter().filter(|row| is_decided(&row[3]) && row[2] != "default") {
        let passes = match row[1].as_str() {
            "scalarizer" => "scalarizer<load-store>",
            "instcombine" => "instcombine<no-verify-fixpoint>",
            plain => plain,
        };
        let before = bench.suite(&format!("shaders-ll/{}", row[0]))?;
        bench.run(&[&bench.setup.opt, "-S", "-passes", passes, &before, "-o", "after.ll"])?;
        let flags = ["--disable-undef-input", "--src-unroll=8", "--tgt-unroll=8"];
        time(&mut shaders, &[&before, "after.ll"], &[], &flags[..if row[2] == "unroll" { 3 } else { 1 }])?;
    }
    let row = |suite, [ours, theirs, pairs]: [f64; 3], goal| {
        Row::faster(format!("{suite}, {pairs} pairs"), ours, theirs, goal)
    };
    Ok(vec![row("Alive2's tests", small, 3.0), row("shaders", shaders, 10.0)])
}
