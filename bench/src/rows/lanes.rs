//! The interpreter with a different input in every lane.

use anyhow::{Context, Result, ensure};
use passproof_formats::Format;
use passproof_interp::concrete::{Datum, Inputs, Interpreter, Job, Outcome, Tracking};
use passproof_interp::interface::{Class, Key};
use passproof_interp::{Entry, Lowerer, Pair};
use passproof_ir::{Func, Module, Param, Value};

use super::Row;
use super::running::{CHECKSUM, on_lli};
use crate::measure::{Bench, RUNS, cpu_seconds};

const LANES: usize = 64;

pub fn kernels(bench: &Bench) -> Result<Vec<Row>> {
    let row = |cells: Vec<String>| {
        let (file, instructions) = (bench.suite(&format!("kernels/{}", cells[0]))?, cells[4].parse::<f64>()?);
        let peer = on_lli(bench, &file, cells[CHECKSUM].parse()?)?;
        let module = passproof_formats::read(&std::fs::read(&file)?, Format::Llvm, &Default::default())?;
        // Other inputs take other paths, so our time is scaled to the instructions that lli executed.
        let runs = (0..bench.times(RUNS)).map(|_| seconds_per_instruction(module.clone()));
        let ours = runs.collect::<Result<Vec<_>>>()?.into_iter().fold(f64::MAX, f64::min) * instructions;
        Ok(Row::faster(cells[0].trim_end_matches(".ll"), ours, peer, 50.0))
    };
    passproof_conformance::table("kernels/expected.tsv").into_iter().map(row).collect()
}

fn seconds_per_instruction(mut module: Module) -> Result<f64> {
    let main = module.find_func("main").context("a kernel has a main")?;
    let mut seeds = seeds_to_parameters(&mut module, main).into_iter();
    let (mut pair, mut inputs, mut outcome) = (Pair::default(), Inputs::default(), Outcome::default());
    let start = cpu_seconds();
    Lowerer::default().single(&module, Entry::Function(main), &Default::default(), &mut pair)?;
    let interface = &pair.interface;
    inputs.reset(interface, LANES);
    for port in interface.ids().filter(|&port| interface[port].is_input()) {
        inputs.sizes[port.index()] = Some(interface[port].size);
        for (leaf, seed) in interface[port].leaves.range().zip(&mut seeds) {
            let step = if interface.leaves[leaf].class == Class::Float { 1 << 12 } else { 0x9e37_79b9 };
            (0..LANES)
                .for_each(|lane| inputs.values.set(leaf, lane, Datum::of((seed + step * lane as u128) & 0xffff_ffff)));
        }
    }
    let tracking = Tracking { undef: true, ..Tracking::default() };
    let job = Job {
        program: &pair.before,
        interface,
        inputs: &inputs,
        lanes: u64::MAX,
        tracking,
        fuel: u64::MAX,
        deadline: None,
    };
    Interpreter::default().run(&job, &mut outcome);
    let seconds = cpu_seconds() - start;
    let result = interface.find(&Key::Result).context("a kernel returns a checksum")?;
    let checksums: std::collections::HashSet<_> =
        outcome.values.row(interface[result].leaves.start as usize).iter().collect();
    ensure!(outcome.finished == u64::MAX && checksums.len() == LANES, "the lanes did not each compute a checksum");
    Ok(seconds / outcome.executed as f64)
}

/// A kernel takes no input, so the non-zero constants that its outer loop starts from become parameters. Returns
/// their lanes.
fn seeds_to_parameters(module: &mut Module, main: Func) -> Vec<u128> {
    let phis: Vec<_> = module[main].order.get(1).into_iter().flat_map(|&header| module[main].phis(header)).collect();
    let mut seeds = Vec::new();
    for phi in phis {
        let (start, ty) = (module[main].operands(phi)[0], module[main][phi].ty);
        let lanes: Vec<_> =
            (0..module.types.leaf_count(ty)).map(|lane| module.part_of(start, lane).unwrap_or(start)).collect();
        let lanes: Vec<_> = lanes.into_iter().filter_map(|lane| module.bits_of(lane)).collect();
        if lanes.iter().any(|&bits| bits != 0) {
            let function = &mut module[main];
            function.operands_mut(phi)[0] = Value::Param(function.params.len() as u32);
            function.params.push(Param { ty, name: Default::default(), notes: Default::default() });
            seeds.extend(lanes);
        }
    }
    seeds
}
