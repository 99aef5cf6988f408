//! The SPIR-V reader, writer and disassembler against SPIRV-Tools.

use std::collections::HashMap;

use passproof_conformance::spirv::{Sample, all_samples, assemble, tool, validate};
use passproof_formats::{Format, ReadOptions};
use passproof_generate::{BATCH, Options, Profile, batch};
use passproof_ir::{Dialect, Module};

pub fn read(binary: &[u8]) -> Result<Module, String> {
    passproof_formats::read(binary, Format::Spirv, &ReadOptions::default()).map_err(|error| error.to_string())
}

/// Modules of many cases each.
pub fn generated(profile: Profile, count: u64) -> Vec<Sample> {
    let options = Options { dialect: Dialect::Spirv, profile, ..Options::default() };
    let sample = |index: u64| {
        let seeds = index * BATCH..(index + 1) * BATCH;
        let binary = passproof_formats::write(&batch(seeds.clone(), &options));
        Sample { name: format!("seeds {seeds:?}"), environment: "vulkan1.3".to_owned(), binary }
    };
    (0..count).map(sample).collect()
}

/// Fails with every complaint that `check` has about the samples.
pub fn check_each(samples: &[Sample], check: impl Fn(&Sample) -> Result<(), String>) {
    let complaint = |sample: &Sample| Some(format!("{}: {}", sample.name, check(sample).err()?));
    let complaints: Vec<String> = samples.iter().filter_map(complaint).collect();
    assert!(complaints.is_empty(), "{} of {}:\n{}", complaints.len(), samples.len(), complaints.join("\n"));
}

/// The instructions as `spirv-dis` shows them, with ids numbered in the order of their definitions. Those that may
/// move are sorted and put first.
fn instructions(binary: &[u8]) -> Result<Vec<String>, String> {
    let text = tool("spirv-dis", &["--raw-id", "--no-header", "--no-indent"], binary)?;
    let text = String::from_utf8_lossy(&text);
    let (undefs, others): (Vec<&str>, Vec<&str>) = text.lines().partition(|line| line.contains("= OpUndef"));
    let results = undefs.iter().chain(&others).filter_map(|line| Some(line.split_once(" = ")?.0));
    let numbers: HashMap<&str, usize> = results.zip(0..).collect();
    let renumber = |word| numbers.get(word).map_or_else(|| str::to_owned(word), |number| format!("%{number}"));
    let lines = undefs.iter().chain(&others).map(|line| line.split(' ').map(renumber).collect::<Vec<_>>().join(" "));
    let movable = ["OpName", "OpMember", "OpDecorate", "OpGroupDecorate", "OpExecutionMode"];
    let (mut sorted, rest): (Vec<_>, Vec<_>) = lines.partition(|line| movable.iter().any(|op| line.starts_with(op)));
    sorted.sort();
    Ok([sorted, rest].concat())
}

fn same_instructions(expected: &[u8], found: &[u8]) -> Result<(), String> {
    let (expected, found) = (instructions(expected)?, instructions(found)?);
    let difference = expected.iter().zip(&found).find(|pair| pair.0 != pair.1);
    if expected == found {
        Ok(())
    } else {
        Err(format!("{} lines became {}: {difference:?}", expected.len(), found.len()))
    }
}

#[test]
fn reading_and_writing_loses_nothing_but_id_numbers() {
    check_each(all_samples(), |sample| {
        let written = passproof_formats::write(&read(&sample.binary)?);
        validate(&written, &sample.environment)?;
        same_instructions(&sample.binary, &written)
    });
}

#[test]
fn the_text_assembles_to_the_same_module() {
    check_each(all_samples(), |sample| {
        let module = read(&sample.binary)?;
        let assembled = assemble(passproof_formats::text(&module).as_bytes(), &sample.environment)?;
        let again = passproof_formats::write(&read(&assembled)?);
        // The header names the generator.
        if again[12..] == passproof_formats::write(&module)[12..] { Ok(()) } else { Err("it differs".into()) }
    });
}

#[test]
fn the_writer_finds_an_order_without_the_declared_one() {
    check_each(all_samples(), |sample| {
        let mut module = read(&sample.binary)?;
        module.declared.clear();
        validate(&passproof_formats::write(&module), &sample.environment)
    });
}

#[test]
fn our_assembler_agrees_with_spirv_as() {
    check_each(all_samples(), |sample| {
        let text = passproof_formats::text(&read(&sample.binary)?);
        let ours = passproof_formats::assemble(&text).map_err(|error| error.to_string())?;
        same_instructions(&assemble(text.as_bytes(), &sample.environment)?, &ours)
    });
}
