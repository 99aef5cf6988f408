//! Checking a pair of shaders, against only running the pair on a Vulkan driver.

use std::fs;

use anyhow::{Context, Result};
use passproof_formats::{Format, ReadOptions};
use passproof_vulkan::Device;
use passproof_vulkan::job::{Binding, Command, Descriptor, Job, Kind, Pipeline, Run, Shader, Stage};
use spirv::{Decoration, StorageClass};

use super::Row;
use crate::measure::{Bench, RUNS, cpu_seconds};

const SHADERS: [&str; 7] = ["bit_packing", "inout_calls", "material", "nbody", "precise_sum", "prefix_sum", "skinning"];

pub fn pairs(bench: &Bench) -> Result<Vec<Row>> {
    let mut driver = Device::open("llvmpipe")?;
    // The driver's first shader pays for setting up its compiler.
    run_once(&mut driver, &bench.suite(&format!("shaders-spv/{}.comp.spv", SHADERS[0]))?)?;
    let row = |shader| {
        let (before, after) = (bench.suite(&format!("shaders-spv/{shader}.comp.spv"))?, bench.file("after.spv"));
        bench.run(&[&bench.setup.spirv_opt, "-O", &before, "-o", &after])?;
        let check = [&bench.passproof, "check", "--engine", "test", "--inputs", "64", &before, &after];
        let runs = (0..bench.times(RUNS)).map(|_| Ok(run_once(&mut driver, &before)? + run_once(&mut driver, &after)?));
        let peer = runs.collect::<Result<Vec<_>>>()?.into_iter().fold(f64::MAX, f64::min);
        Ok(Row::faster(shader, bench.best_of(RUNS, || bench.run(&check))?.cpu, peer, 2.0))
    };
    SHADERS.into_iter().map(row).collect()
}

/// The CPU time of compiling a shader and running one workgroup on zeroed buffers.
fn run_once(driver: &mut Device, file: &str) -> Result<f64> {
    let binary = fs::read(file)?;
    let module = passproof_formats::read(&binary, Format::Spirv, &ReadOptions::default())?;
    let buffer = |global| {
        let data: &passproof_ir::GlobalData = &module[global];
        let literal = |decoration| module.notes.decoration_literal(data.notes, None, decoration);
        let kind = if data.space == StorageClass::Uniform.into() { Kind::UniformBuffer } else { Kind::StorageBuffer };
        let (set, binding) = (literal(Decoration::DescriptorSet)?, literal(Decoration::Binding)?);
        Some(Binding { set, binding, kind, count: 1, stage: Stage::Compute })
    };
    let pipeline = Pipeline {
        shaders: vec![Shader { stage: Stage::Compute, code: binary.into(), entry: "main".to_owned() }],
        bindings: module.globals().filter_map(buffer).collect(),
        push_constant_bytes: 128,
        ..Pipeline::default()
    };
    let zeros = Descriptor { contents: vec![0; 1 << 14].into(), ..Descriptor::default() };
    let (descriptors, push_constants) = (vec![zeros; pipeline.bindings.len()], vec![0; 128].into());
    let job = Job { pipeline, runs: vec![Run { descriptors, push_constants, command: Command::Dispatch([1; 3]) }] };
    let started = cpu_seconds();
    driver.run(&job).with_context(|| file.to_owned())?;
    Ok(cpu_seconds() - started)
}
