//! Each `files/PASS/NAME.ll` must become `NAME.out.ll`, and likewise `.spvasm`. To refresh those, run with `PASSPROOF_REFRESH=1`.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use passproof_formats::Format;
use passproof_ir::{Flags, Module};
use passproof_passes::{Outcome, Pass};

use crate::parse_as;

struct Case {
    path: PathBuf,
    pass: Pass,
    before: Module,
    after: Module,
    outcome: Outcome,
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path())
}

fn cases() -> Vec<Case> {
    let is_input = |path: &PathBuf| !path.file_stem().unwrap().to_string_lossy().ends_with(".out");
    let case = |path: PathBuf| {
        let pass: Pass = path.parent().and_then(Path::file_name).unwrap().to_string_lossy().parse().unwrap();
        let before = parse_as(Format::of(pass.dialects()[0]), &fs::read_to_string(&path).unwrap());
        let mut after = before.clone();
        let outcome = pass.run(&mut after);
        Case { path, pass, before, after, outcome }
    };
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    entries(&root).flat_map(|folder| entries(&folder)).filter(is_input).map(case).collect()
}

#[test]
fn outputs_are_as_expected() {
    for Case { path, after, outcome, .. } in cases() {
        let mut actual = String::new();
        outcome.rewrites.iter().for_each(|(rewrite, count)| writeln!(actual, "; {rewrite}: {count}").unwrap());
        outcome.skipped.iter().for_each(|skipped| writeln!(actual, "; {skipped}").unwrap());
        actual += &passproof_formats::text(&after);
        let expected = path.with_extension(format!("out.{}", path.extension().unwrap().display()));
        if std::env::var_os("PASSPROOF_REFRESH").is_some() {
            fs::write(&expected, &actual).unwrap();
        }
        let is_same = fs::read_to_string(&expected).is_ok_and(|expected| expected.lines().eq(actual.lines()));
        assert!(is_same, "{} should be as follows; PASSPROOF_REFRESH=1 writes it\n{actual}", expected.display());
    }
}

#[test]
fn precise_operations_are_those_named_so() {
    for Case { path, before, after, .. } in cases().iter().filter(|case| case.pass.name() == "hlsl-dxil-precise") {
        for (func, inst) in after.funcs().flat_map(|func| after[func].all_insts().map(move |inst| (func, inst))) {
            let (name, flags) = (&after.symbols[after[func][inst].name], after[func][inst].flags);
            if name.starts_with("strict.") || name.starts_with("loose.") {
                let is_strict = flags != before[func][inst].flags && !flags.intersects(Flags::FAST);
                assert_eq!(is_strict, name.starts_with("strict."), "%{name} in {}", path.display());
            }
        }
    }
}
