//! Our verdict on SPIR-V modules against `spirv-val`'s.

use passproof_conformance::spirv::{Sample, all_samples, tool, validate};
use passproof_conformance::{scaled, spirv_tool, table};
use passproof_formats::{ErrorKind, Format, ReadOptions};
use passproof_generate::Profile;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::spirv_format::{check_each, generated};

/// Why we call `binary` invalid, if we do. Whatever can be read is written too, which must not panic.
fn complaint(binary: &[u8]) -> Option<String> {
    match passproof_formats::read(binary, Format::Spirv, &ReadOptions::default()) {
        Ok(module) => {
            passproof_formats::write(&module);
            passproof_ir::validate(&module).err().map(|problems| problems[0].to_string())
        }
        Err(error) => (error.kind() != ErrorKind::Unsupported).then(|| error.to_string()),
    }
}

#[test]
fn the_suites_are_valid() {
    check_each(all_samples(), |sample| complaint(&sample.binary).map_or(Ok(()), Err));
}

#[test]
fn what_spirv_opt_breaks_is_invalid_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let (before, after) = (folder.path().join("before.spv"), folder.path().join("after.spv"));
    for row in table("spirv-bugs/expected.tsv") {
        let sample = all_samples().iter().find(|sample| sample.name == row[0]).unwrap();
        std::fs::write(&before, &sample.binary).unwrap();
        for (year, expected) in [2023, 2024, 2026].into_iter().zip(&row[2..]).filter(|cell| cell.1 != "crash") {
            let mut command = std::process::Command::new(spirv_tool(year, "spirv-opt"));
            assert!(command.args(row[1].split(' ')).arg(&before).arg("-o").arg(&after).status().unwrap().success());
            let complaint = complaint(&std::fs::read(&after).unwrap());
            assert_eq!(complaint.is_some(), expected == "invalid", "{} under {year}: {complaint:?}", row[0]);
        }
    }
}

#[test]
fn we_agree_with_spirv_val_on_optimized_modules() {
    check_each(&generated(Profile::General, scaled(2)), |batch| {
        // Some batches hold a case that makes the optimizer crash.
        let Ok(optimized) = tool("spirv-opt", &["-O"], &batch.binary) else { return Ok(()) };
        match (complaint(&optimized), validate(&optimized, &batch.environment)) {
            (Some(complaint), Ok(())) | (None, Err(complaint)) => Err(complaint),
            _ => Ok(()),
        }
    });
}

/// The slips that optimizers make: an instruction lost or moved, or one word taken from a like instruction nearby.
fn mutate(binary: &[u8], rng: &mut SmallRng) -> Vec<u8> {
    let words: Vec<u32> = binary.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let (header, mut rest) = words.split_at(5);
    let next = || rest.split_off(..(*rest.first()? >> 16) as usize).map(<[u32]>::to_vec);
    let mut instructions: Vec<Vec<u32>> = std::iter::from_fn(next).collect();
    let count = instructions.len();
    let at = rng.random_range(0..count).max(rng.random_range(0..count));
    let near = (at + rng.random_range(0..24)).saturating_sub(12).min(count - 1);
    let word = rng.random_range(0..instructions[at].len());
    match (rng.random_range(0..8), word) {
        (0, _) => drop(instructions.remove(at)),
        (1, _) => instructions.swap(at, near),
        (_, 0) => instructions[at][0] += rng.random_range(1..4),
        _ => instructions[at][word] = instructions[near][word.min(instructions[near].len() - 1)],
    }
    header.iter().chain(instructions.iter().flatten()).flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn we_refuse_most_of_what_spirv_val_does_and_nothing_else() {
    let mut rng = SmallRng::seed_from_u64(1);
    let (mut refused, mut missed, mut false_alarms) = (0, 0, Vec::new());
    for _ in 0..scaled(500) {
        let Sample { name, environment, binary } = &all_samples()[rng.random_range(0..all_samples().len())];
        let mutant = mutate(binary, &mut rng);
        match (complaint(&mutant), validate(&mutant, environment)) {
            (Some(complaint), Ok(())) => false_alarms.push(format!("{name}: {complaint}")),
            (Some(_), Err(_)) => refused += 1,
            (None, Err(theirs)) => {
                println!("missed in {name}: {}", theirs.lines().next().unwrap_or(""));
                missed += 1;
            }
            (None, Ok(())) => {}
        }
    }
    println!("refused {refused}, missed {missed}");
    assert!(false_alarms.is_empty(), "{}", false_alarms.join("\n"));
    assert!(refused > 9 * missed, "refused {refused}, missed {missed}");
}
