//! Other tools' validators accept what the generator and the mutator make, and most of it is well defined.

use std::collections::BTreeMap;

use passproof_check::compare;
use passproof_check::compare::{Comparer, GLOBALS, Outcome, Reason};
use passproof_conformance::{llvm, scaled, spirv, suite_files};
use passproof_formats::{Format, ReadOptions, read, write};
use passproof_generate::{BATCH, Options, Profile, Stage, Triple, batch, from_seed, make_observable, mutate_from_seed};
use passproof_ir::{Dialect, Module, validate};

fn verify_with_opt(text: &[u8]) -> Result<(), String> {
    llvm::printed(std::str::from_utf8(text).unwrap()).map(drop)
}

fn profiles(dialect: Dialect) -> impl Iterator<Item = Profile> + Clone {
    Profile::ALL.into_iter().filter(move |profile| profile.dialect().is_none_or(|own| own == dialect))
}

fn assert_accepts_batches(dialect: Dialect, accepts: impl Fn(&[u8]) -> Result<(), String>) {
    for (index, profile) in (0..scaled(20)).zip(profiles(dialect).cycle()) {
        let module = batch(index * BATCH..(index + 1) * BATCH, &Options { dialect, profile, ..Options::default() });
        assert_eq!(validate(&module), Ok(()), "batch {index} of {profile}");
        assert_eq!(accepts(&write(&module)), Ok(()), "batch {index} of {profile}");
    }
}

#[test]
fn opt_accepts_generated_modules() {
    assert_accepts_batches(Dialect::Llvm, verify_with_opt);
}

#[test]
fn opt_accepts_generated_kernels() {
    for (index, triple) in (0..scaled(10)).zip(Triple::ALL.into_iter().cycle()) {
        let module = batch(index * BATCH..(index + 1) * BATCH, &Options { triple: Some(triple), ..Options::default() });
        assert_eq!(verify_with_opt(&write(&module)), Ok(()), "batch {index} for {triple}");
    }
}

#[test]
fn spirv_val_accepts_generated_modules() {
    assert_accepts_batches(Dialect::Spirv, |binary| spirv::validate(binary, "vulkan1.3"));
}

/// A batch declares the capabilities of all its cases, so only a case alone shows that it declares its own.
#[test]
fn spirv_val_accepts_each_stage() {
    for (seed, stage) in (0..scaled(140)).zip(Stage::all().cycle()) {
        let module = from_seed(seed, &Options { dialect: Dialect::Spirv, stage, ..Options::default() });
        assert_eq!(spirv::validate(&write(&module), "vulkan1.3"), Ok(()), "seed {seed} of {stage}");
    }
}

/// What is wrong with `module` after it is made observable and mutated many times.
fn fault_after_mutation(
    mut module: Module,
    seed: u64,
    accepts: impl Fn(&[u8]) -> Result<(), String>,
) -> Option<String> {
    make_observable(&mut module);
    for round in 0..8 {
        mutate_from_seed(&mut module, seed * 8 + round, &Options::default());
        if let Err(faults) = validate(&module) {
            return Some(faults[0].to_string());
        }
    }
    accepts(&write(&module)).err()
}

#[test]
fn opt_accepts_mutated_suites() {
    let suites =
        ["shaders-ll", "llvm-scalarizer", "dxil-data-scalarization", "spirv-zero-size-arrays", "upstream-faults"];
    let files: Vec<_> = suites.into_iter().flat_map(|suite| suite_files(suite, ".ll")).collect();
    let faults = (0..scaled(60)).filter_map(|seed| {
        // A step that shares no factor with the count reaches every file in the end.
        let file = &files[seed as usize * 7919 % files.len()];
        let module = read(&std::fs::read(file).unwrap(), Format::Llvm, &ReadOptions::default()).unwrap();
        fault_after_mutation(module, seed, verify_with_opt)
            .map(|fault| format!("{}, seed {seed}: {fault}", file.display()))
    });
    assert_eq!(faults.collect::<Vec<_>>().join("\n"), "");
}

#[test]
fn spirv_val_accepts_mutated_suites() {
    let faults = spirv::all_samples().iter().cycle().step_by(7).zip(0..scaled(100)).filter_map(|(sample, seed)| {
        let module = read(&sample.binary, Format::Spirv, &ReadOptions::default()).unwrap();
        let fault = fault_after_mutation(module, seed, |binary| spirv::validate(binary, &sample.environment))?;
        Some(format!("{}, seed {seed}: {fault}", sample.name))
    });
    assert_eq!(faults.collect::<Vec<_>>().join("\n"), "");
}

/// Run with `--nocapture` for the counts.
#[test]
fn few_runs_are_wasted() {
    let mut comparer = Comparer::new(compare::CompareOptions { inputs: 16, search: false, ..Default::default() });
    for dialect in [Dialect::Llvm, Dialect::Spirv] {
        for profile in profiles(dialect) {
            let (cases, mut compared, mut inputs, mut wasted) = (scaled(200), 0, 0, BTreeMap::new());
            for seed in 0..cases {
                let module = from_seed(seed, &Options { dialect, profile, ..Options::default() });
                for comparison in comparer.compare(&module, &module, seed).into_iter().filter(|it| it.name != GLOBALS) {
                    comparison
                        .discarded
                        .iter()
                        .for_each(|(halt, count)| *wasted.entry(halt.cause()).or_insert(0) += count);
                    match comparison.outcome {
                        Outcome::Tested { inputs: count, .. } => (compared, inputs) = (compared + 1, inputs + count),
                        Outcome::Unknown(Reason::NeverDefined(_) | Reason::NeverWritten(_) | Reason::Undecided(_)) => {}
                        other => panic!("seed {seed} of {profile} in {dialect:?} against itself: {other:?}"),
                    }
                }
            }
            println!(
                "{dialect:?} {profile}: {compared} of {cases} cases compared, on {inputs} inputs; discarded {wasted:?}"
            );
            assert!(compared * 100 >= cases * 95 && wasted.values().sum::<u32>() * 3 < inputs);
        }
    }
}
