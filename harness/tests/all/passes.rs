//! The readable cases of the passes keep their behaviour, and the adversary sees each flag that `precise` must clear.

use std::path::{Path, PathBuf};

use passproof_formats::ReadOptions;
use passproof_harness::compare::{Comparer, Options, Outcome};
use passproof_harness::contract::Contracts;
use passproof_harness::source::{Source, find_modules};
use passproof_ir::{Flags, Module};
use passproof_passes::Pass;

/// Each LLVM case of `pass`, before and after it.
fn cases(pass: Pass) -> impl Iterator<Item = (PathBuf, Module, Module)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../passes/tests/files").join(pass.name());
    let is_input =
        |path: &PathBuf| path.extension().is_some_and(|it| it == "ll") && path.with_extension("").extension().is_none();
    find_modules(&[folder]).into_iter().map(Result::unwrap).filter(is_input).map(move |path| {
        let before = Source::load(&path, &ReadOptions::default()).unwrap().into_module();
        let mut after = before.clone();
        pass.run(&mut after);
        (path, before, after)
    })
}

#[test]
fn each_case_keeps_its_behaviour_and_meets_the_contract() {
    let (mut comparer, mut contracts) = (Comparer::new(Options::default()), Contracts::new(&Options::default()));
    for &pass in Pass::ALL {
        for (path, before, after) in cases(pass) {
            assert_eq!(contracts.check(pass, &before, &after, 0), Ok(()), "{}", path.display());
            for comparison in comparer.compare(&before, &after, 0) {
                assert!(matches!(comparison.outcome, Outcome::Tested { .. }), "{}: {comparison:?}", path.display());
            }
        }
    }
}

#[test]
fn any_one_operation_left_inexact_breaks_the_precise_contract() {
    let (pass, mut contracts) = ("hlsl-dxil-precise".parse().unwrap(), Contracts::new(&Options::default()));
    let mut missed = Vec::new();
    for (_, before, after) in cases(pass) {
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
