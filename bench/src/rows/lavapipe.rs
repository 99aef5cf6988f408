//! Checking a pair of shaders, against only running the pair on a Vulkan driver.

use std::fs;

use anyhow::{Context, Result};
use passproof_conformance::lavapipe::{Buffer, BufferKind, Dispatch, Lavapipe};
use passproof_formats::{Format, ReadOptions};
use spirv::{Decoration, StorageClass};

use super::Row;
use crate::measure::{Bench, cpu_seconds};

const SHADERS: [&str; 7] = ["bit_packing", "inout_calls", "material", "nbody", "precise_sum", "prefix_sum", "skinning"];

pub fn pairs(bench: &Bench) -> Result<Vec<Row>> {
    let driver = Lavapipe::open();
    // The driver's first shader pays for setting up its compiler.
    run_once(&driver, &bench.suite(&format!("shaders-spv/{}.comp.spv", SHADERS[0]))?)?;
    let row = |shader| {
        let (before, after) = (bench.suite(&format!("shaders-spv/{shader}.comp.spv"))?, bench.file("after.spv"));
        bench.run(&[&bench.setup.spirv_opt, "-O", &before, "-o", &after])?;
        let check = [&bench.passproof, "check", "--engine", "test", "--inputs", "64", &before, &after];
        let peer = run_once(&driver, &before)? + run_once(&driver, &after)?;
        Ok(Row::faster(shader, bench.best_of(3, || bench.run(&check))?.cpu, peer, 2.0))
    };
    SHADERS.into_iter().map(row).collect()
}

/// The CPU time of compiling a shader and running one workgroup on zeroed buffers.
fn run_once(driver: &Lavapipe, file: &str) -> Result<f64> {
    let binary = fs::read(file)?;
    let module = passproof_formats::read(&binary, Format::Spirv, &ReadOptions::default())?;
    let buffer = |global| {
        let data: &passproof_ir::GlobalData = &module[global];
        let literal = |decoration| module.notes.decoration_literal(data.notes, None, decoration);
        let kind = if data.space == StorageClass::Uniform.into() { BufferKind::Uniform } else { BufferKind::Storage };
        Some(Buffer {
            set: literal(Decoration::DescriptorSet)?,
            binding: literal(Decoration::Binding)?,
            kind,
            bytes: vec![0; 1 << 14],
        })
    };
    let buffers = module.globals().filter_map(buffer).collect();
    let dispatch = Dispatch { buffers, push_constants: vec![0; 128], groups: [1; 3], ..Dispatch::default() };
    let started = cpu_seconds();
    driver.run(&binary, "main", &mut [dispatch]).with_context(|| file.to_owned())?;
    Ok(cpu_seconds() - started)
}
