//! Reducing generated modules on which real compilers fail, against `llvm-reduce` and `spirv-reduce`.

use std::fs;

use anyhow::{Context, Result};
use passproof_conformance::spirv_tool;
use passproof_formats::{Format, ReadOptions};

use super::{Goal, Row};
use crate::measure::{Bench, Usage};

const MODULES: u32 = 10;
const SIZES: (u64, u64) = (300, 3000);
const MOST_SEEDS: u64 = 2000;
const TEST: &str = "test.sh";

/// A compiler with a fault that a shell script can see.
struct Hunt<'a> {
    format: Format,
    profile: &'a str,
    /// Reads `{in}`, writes `{out}`, and verifies what it made.
    tool: String,
    /// What it prints when that fails.
    complaint: &'a str,
    /// Reduces the file that follows these words.
    peer: &'a [&'a str],
    peer_tail: &'a [&'a str],
}

pub fn llvm(bench: &Bench) -> Result<Vec<Row>> {
    let (opt, plugin, pass) = (&bench.setup.opt, &bench.setup.upstream, "dxil-data-scalarization");
    let peer = [&bench.setup.llvm_reduce, "--test", "/bin/sh", "--test-arg", TEST, "-o", "peer.ll"];
    let tool = format!("'{opt}' -load-pass-plugin '{plugin}' -passes=upstream-{pass} -S {{in}} -o {{out}}");
    let complaint = "PHI nodes not grouped";
    compare(bench, &Hunt { format: Format::Llvm, profile: pass, tool, complaint, peer: &peer, peer_tail: &[] })
}

pub fn spirv(bench: &Bench) -> Result<Vec<Row>> {
    let reducer = spirv_tool(2026, "spirv-reduce").display().to_string();
    let tool = format!("'{}' -O --validate-after-all {{in}} -o {{out}}", bench.setup.spirv_opt);
    let (peer, peer_tail) = (&[&reducer, "-o", "peer.spv"], &["--", "/bin/sh", TEST]);
    let complaint = "Validation failed after pass";
    compare(bench, &Hunt { format: Format::Spirv, profile: "general", tool, complaint, peer, peer_tail })
}

fn compare(bench: &Bench, hunt: &Hunt) -> Result<Vec<Row>> {
    let command = hunt.tool.replace("{in}", "\"$1\"").replace("{out}", "/dev/null");
    let script = format!("LLVM_DISABLE_SYMBOLIZATION=1 {command} 2>&1 | grep -q '{}'\n", hunt.complaint);
    fs::write(bench.file(TEST), script)?;
    let [big, ours, peers] = ["big", "ours", "peer"].map(|name| format!("{name}.{}", hunt.format.extension()));
    let measured = |used: Usage, file: &str| {
        let module = passproof_formats::read(&fs::read(bench.file(file))?, hunt.format, &ReadOptions::default())?;
        anyhow::Ok((used.cpu, module.inst_count() as f64))
    };
    let reduce =
        |flags: &[&str]| measured(bench.ours(&[&["reduce", &big, "-o", &ours, "--jobs", "1"], flags].concat())?, &ours);
    let first = u64::from(bench.setup.seed) * MOST_SEEDS;
    let (count, mut seeds, mut results) = (bench.times(MODULES), first..first + MOST_SEEDS, Vec::new());
    for number in 0..count {
        let size = SIZES.0 + (SIZES.1 - SIZES.0) * number / (count - 1).max(1);
        while !fails(bench, hunt, &big, size, seeds.next().context("too few generated modules fail")?)? {}
        let peer = measured(bench.run(&[hunt.peer, &[&big], hunt.peer_tail].concat())?, &peers)?;
        results.push([peer, reduce(&["--test", &format!("/bin/sh {TEST}")])?, reduce(&["--tool", &hunt.tool])?]);
    }
    let total =
        |way: usize| results.iter().fold((0.0, 0.0), |sum, result| (sum.0 + result[way].0, sum.1 + result[way].1));
    let rows = |(way, flag, goal): (usize, &str, f64)| {
        let ((seconds, size), (peer_seconds, peer_size)) = (total(way), total(0));
        let larger = results.iter().filter(|result| result[way].1 > result[0].1).count();
        let job = format!("what {flag} leaves ({larger} of {count} larger)");
        [
            Row::faster(format!("{count} modules with {flag}"), seconds, peer_seconds, goal),
            Row::new(job, size, peer_size, "instructions", Goal::AtMost(1.0)),
        ]
    };
    Ok([(1, "--test", 2.0), (2, "--tool", 5.0)].into_iter().flat_map(rows).collect())
}

/// Generates `file`, and says whether the test accepts it.
fn fails(bench: &Bench, hunt: &Hunt, file: &str, size: u64, seed: u64) -> Result<bool> {
    let (size, seed) = (size.to_string(), seed.to_string());
    bench.ours(&["gen", "--profile", hunt.profile, "--size", &size, "--seed", &seed, "-o", file])?;
    Ok(bench.run(&["/bin/sh", TEST, file]).is_ok())
}
