//! The interpreter, and starting up.

use anyhow::{Result, ensure};

use super::Row;
use crate::measure::Bench;

const KERNELS: [&str; 4] = ["calls_branches", "float4_math", "int_hash", "temp_sort"];

pub fn kernels(bench: &Bench) -> Result<Vec<Row>> {
    let row = |kernel| {
        let file = bench.suite(&format!("kernels/{kernel}.ll"))?;
        // lli exits with the low byte of the checksum.
        let peer = bench.run_while(&[&bench.setup.lli, "-force-interpreter", &file], |_| true)?;
        let ours = bench.best_of(2, || bench.run(&[&bench.passproof, "run", &file]))?;
        Ok(Row::faster(kernel, ours.cpu, peer.cpu, 8.0))
    };
    KERNELS.into_iter().map(row).collect()
}

pub fn start_up(bench: &Bench) -> Result<Vec<Row>> {
    let file = bench.suite("shaders-ll/blend_over.ll")?;
    let ours = bench.best_of(20, || bench.ours(&["check", "--engine", "test", "--json", &file, &file]))?;
    ensure!(ours.json()?["results"][0]["verdict"] == "tested", "nothing was tested");
    let peer = bench.best_of(20, || bench.run(&[&bench.setup.opt, "-disable-output", &file]))?;
    Ok(vec![Row::faster("check a small pair, against opt reading one side", ours.cpu, peer.cpu, 4.0)])
}
