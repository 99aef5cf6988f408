//! The interpreter, and starting up.

use anyhow::{Result, ensure};

use super::Row;
use crate::measure::{Bench, RUNS};

/// Its column in the table of the kernels.
pub const CHECKSUM: usize = 1;

pub fn kernels(bench: &Bench) -> Result<Vec<Row>> {
    let row = |cells: Vec<String>| {
        let (file, checksum) = (bench.suite(&format!("kernels/{}", cells[0]))?, cells[CHECKSUM].parse::<i64>()?);
        let ours = bench.best_of(RUNS, || bench.run(&[&bench.passproof, "run", "--json", &file]))?;
        let result = ours.json()?["outputs"]["result"].as_i64();
        ensure!(result.is_some_and(|it| it as u32 == checksum as u32), "{file} gives {result:?}");
        Ok(Row::faster(cells[0].trim_end_matches(".ll"), ours.cpu, on_lli(bench, &file, checksum)?, 8.0))
    };
    passproof_conformance::table("kernels/expected.tsv").into_iter().map(row).collect()
}

/// The CPU time that `lli` takes for a kernel. It exits with the low byte of the checksum.
pub fn on_lli(bench: &Bench, file: &str, checksum: i64) -> Result<f64> {
    let run = || {
        bench.run_while(&[&bench.setup.lli, "-force-interpreter", file], |status| status == i32::from(checksum as u8))
    };
    Ok(bench.best_of(RUNS, run)?.cpu)
}

pub fn start_up(bench: &Bench) -> Result<Vec<Row>> {
    let file = bench.suite("shaders-ll/blend_over.ll")?;
    let ours = bench.best_of(20, || bench.ours(&["check", "--engine", "test", "--json", &file, &file]))?;
    ensure!(ours.json()?["results"][0]["verdict"] == "tested", "nothing was tested");
    let peer = bench.best_of(20, || bench.run(&[&bench.setup.opt, "-disable-output", &file]))?;
    Ok(vec![Row::faster("check a small pair, against opt reading one side", ours.cpu, peer.cpu, 4.0)])
}
