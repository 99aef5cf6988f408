//! The readable cases of the passes keep their behaviour, and the adversary sees each flag that `precise` must clear.

use std::path::{Path, PathBuf};

use passproof_check::compare::CompareOptions;
use passproof_formats::{Format, ReadOptions, read, write};
use passproof_harness::Verdict;
use passproof_harness::internal::{Contracts, Judge, Settings, Source, find_modules};
use passproof_ir::Flags;
use passproof_passes::Pass;

use crate::judged;

/// Each case, with the pass that its folder names.
fn cases() -> impl Iterator<Item = (PathBuf, Pass, Source)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../passes/tests/files");
    let is_input = |path: &PathBuf| path.with_extension("").extension().is_none();
    find_modules(&[folder]).into_iter().map(Result::unwrap).filter(is_input).map(|path| {
        let pass = path.parent().and_then(Path::file_name).unwrap().to_string_lossy().parse().unwrap();
        let source = Source::load(&path, &ReadOptions::default()).unwrap();
        (path, pass, source)
    })
}

#[test]
fn each_case_keeps_its_behaviour_and_meets_the_contract() {
    let mut judge = Judge::new(Settings::default());
    for (path, pass, before) in cases() {
        let judgement = judged(&mut judge, pass, &before, 0);
        let is_compared = judgement.rulings.iter().all(|ruling| ruling.conclusion.verdict() == Verdict::Tested);
        assert!(is_compared || before.format() == Format::Spirv, "{}: {:?}", path.display(), judgement.rulings);
        let written = write(&judgement.after.unwrap().module);
        let read_back = read(&written, before.format(), &ReadOptions::default()).unwrap();
        assert_eq!(pass.contract(&before.module, &read_back), Ok(()), "{}", path.display());
    }
}

/// The generator writes no typed pointers, and few of these cases' other oddities, but it can edit them.
#[test]
fn so_do_its_mutants() {
    let mut judge = Judge::new(Settings::for_fuzzing(None));
    for (_, pass, Source { module, .. }) in cases().filter(|case| case.1.to_string() == case.1.name()) {
        let profile = pass.name().parse().unwrap();
        let options = passproof_generate::Options { dialect: module.dialect, profile, ..Default::default() };
        for seed in 0..40 {
            let mut mutant = module.clone();
            passproof_generate::mutate_from_seed(&mut mutant, seed, &options);
            judged(&mut judge, pass, &mutant.into(), seed);
        }
    }
}

/// The adversary knows nothing of an external function, so it gets the bodies that the pass did not.
#[test]
fn precise_values_stay_so_whatever_outside_functions_do() {
    let mut contracts = Contracts::new(&CompareOptions::default());
    for (path, pass, Source { module: before, .. }) in cases().filter(|case| case.1.has_adversary()) {
        let outside = || before.funcs().filter(|&func| before.symbols[before[func].name].starts_with("outside."));
        let mut after = before.clone();
        outside().for_each(|func| after[func].order.clear());
        pass.run(&mut after);
        outside().for_each(|func| after[func] = before[func].clone());
        assert_eq!(contracts.check(pass, &before, &after, 0).err(), None, "{}", path.display());
    }
}

#[test]
fn doing_nothing_breaks_the_contract_wherever_the_pass_acts() {
    for (path, pass, Source { module, .. }) in cases() {
        assert_eq!(
            pass.contract(&module, &module).is_err(),
            pass.run(&mut module.clone()).changed,
            "{}",
            path.display()
        );
    }
}

#[test]
fn any_one_operation_left_inexact_breaks_the_precise_contract() {
    let (mut contracts, mut missed) = (Contracts::new(&CompareOptions::default()), Vec::new());
    for (_, pass, Source { module: before, .. }) in cases().filter(|case| case.1.has_adversary()) {
        let mut after = before.clone();
        pass.run(&mut after);
        for (func, inst) in
            after.funcs().flat_map(|func| after[func].all_insts().map(move |inst| (func, inst))).collect::<Vec<_>>()
        {
            let name = &after.symbols[after[func][inst].name];
            if name.starts_with("strict.") && before[func][inst].flags.intersects(Flags::FAST) {
                let mut careless = after.clone();
                careless[func][inst].flags = before[func][inst].flags;
                let violation = contracts.check(pass, &before, &careless, 0).err();
                if !violation.is_some_and(|violation| violation.place.starts_with(&format!("%{name} "))) {
                    missed.push(name.to_owned());
                }
            }
        }
    }
    // What an external function does with its arguments is not known, so no run can show a difference.
    assert_eq!(missed, ["strict.out"]);
}
