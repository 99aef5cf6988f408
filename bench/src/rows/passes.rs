//! The built-in passes from file to file, on large modules that are dense in what they rewrite.

use std::fs;

use anyhow::{Result, ensure};
use passproof_conformance::spirv_tool;

use super::{Goal, LLVM_PASSES, Row, SPIRV_PASS};
use crate::measure::{Bench, RUNS, Usage};

/// A peer that crashes has no time to compare with.
const FATAL_TO_THE_ORIGINALS: &str = "pointer-merges,escapes,copies,atomics,unreachable,constant-expressions,address-spaces,external-calls,edge-cases,aliasing";

/// Generates the module for `pass`, and gives its name and what our pass uses on it.
fn ours(bench: &Bench, pass: &str, size: &str) -> Result<(String, Usage)> {
    let extension = if pass == SPIRV_PASS { "spv" } else { "ll" };
    let (input, output) = (format!("large.{extension}"), format!("out.{extension}"));
    let disable: &[&str] = if pass == SPIRV_PASS { &[] } else { &["--disable", FATAL_TO_THE_ORIGINALS] };
    let seed = bench.setup.seed.to_string();
    bench.ours(&[&["gen", "--profile", pass, "--size", size, "--seed", &seed, "-o", &input], disable].concat())?;
    let used = bench.best_of(RUNS, || bench.ours(&["opt", &input, "--pass", pass, "-o", &output]))?;
    Ok((input, used))
}

pub fn llvm(bench: &Bench) -> Result<Vec<Row>> {
    let row = |pass| {
        let ((input, ours), passes) = (ours(bench, pass, "100000")?, format!("-passes=upstream-{pass}"));
        let opt = [
            &bench.setup.opt,
            "-load-pass-plugin",
            &bench.setup.upstream,
            &passes,
            "-disable-verify",
            "-S",
            &input,
            "-o",
            "peer.ll",
        ];
        let peer = bench.best_of(RUNS, || bench.run(&opt))?;
        bench.run(&[&bench.setup.opt, "-disable-output", "out.ll"])?;
        ensure!(fs::metadata(bench.file("peer.ll"))?.len() > 0, "the original {pass} wrote nothing");
        Ok(Row::faster(pass, ours.cpu, peer.cpu, 3.0))
    };
    LLVM_PASSES.into_iter().map(row).collect()
}

pub fn spirv(bench: &Bench) -> Result<Vec<Row>> {
    let (input, ours) = ours(bench, SPIRV_PASS, "100000")?;
    let peer = bench
        .best_of(RUNS, || bench.run(&[&bench.setup.spirv_opt, "--scalar-replacement", &input, "-o", "peer.spv"]))?;
    for output in ["out.spv", "peer.spv"] {
        bench.run(&[&spirv_tool(2026, "spirv-val").to_string_lossy(), output])?;
    }
    Ok(vec![
        Row::faster(SPIRV_PASS, ours.cpu, peer.cpu, 10.0),
        Row::new("its memory", ours.megabytes, peer.megabytes, "MB", Goal::AtMost(1.0 / 3.0)),
    ])
}

/// The peer here is the same pass on a tenth of the instructions.
pub fn growth(bench: &Bench) -> Result<Vec<Row>> {
    let row = |pass| {
        let (usual, large) = (ours(bench, pass, "100000")?.1, ours(bench, pass, "1000000")?.1);
        Ok(Row::new(
            format!("{pass} on a million instructions"),
            large.cpu * 1e3,
            usual.cpu * 1e3,
            "ms",
            Goal::AtMost(12.0),
        ))
    };
    LLVM_PASSES.into_iter().chain([SPIRV_PASS]).map(row).collect()
}
