//! `report` and `check --lit` with real compilers.

use std::fs;
use std::path::Path;

use passproof_conformance::cli::{check, passproof, spirv_opt};
use passproof_conformance::{suite, suite_files, table};

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

#[test]
fn both_kinds_of_baseline_label_the_faults_of_spirv_opt() {
    let (runs, rows) = (tempfile::tempdir().unwrap(), table("spirv-bugs/expected.tsv"));
    let [old, new, both] = ["old", "new", "both"].map(|name| runs.path().join(name));
    for row in &rows {
        let (tool, baseline) = (spirv_opt(2026, &row[1]), spirv_opt(2024, &row[1]));
        for (folder, flags) in [
            (&old, vec!["--tool", &baseline]),
            (&new, vec!["--tool", &tool]),
            (&both, vec!["--tool", &tool, "--baseline-tool", &baseline]),
        ] {
            check(&suite("spirv-bugs").join(&row[0]), &[flags, vec!["--out", text(&folder.join(&row[0]))]].concat());
        }
    }
    for ran in [passproof(["report", text(&both)]), passproof(["report", text(&new), "--baseline", text(&old)])] {
        assert_eq!(ran.status, 1);
        for row in &rows {
            let expected = match (row[3] == "ok", row[4] == "ok") {
                (true, true) => vec![],
                (true, false) => vec!["new"],
                (false, true) => vec!["fixed"],
                (false, false) => vec!["already-there"],
            };
            let of_the_file = ran.findings().iter().filter(|finding| finding["places"].to_string().contains(&row[0]));
            assert_eq!(of_the_file.map(|finding| &finding["standing"]).collect::<Vec<_>>(), expected, "{}", row[0]);
        }
    }
}

#[test]
fn run_lines_are_checked_with_a_real_opt() {
    let tests = tempfile::tempdir().unwrap();
    let lines = "; RUN: opt < %s -S \\\n; RUN:   -passes='function(scalarizer<load-store>,dce)' | FileCheck %s\n\
        ; RUN: opt %s -passes=no-such-pass\n";
    let files = &suite_files("shaders-ll", ".ll")[..4];
    for file in files {
        let test = lines.to_owned() + &fs::read_to_string(file).unwrap();
        fs::write(tests.path().join(file.file_name().unwrap()), test).unwrap();
    }
    let ran = passproof(["check", "--engine", "test", "--lit", text(tests.path()), "--bin", "/usr/lib/llvm-22"]);
    assert_eq!((ran.status, ran.json["skipped"].as_array().unwrap().len()), (0, files.len()), "{}", ran.json);
    assert!(ran.with_verdict(&["tested"]).len() >= files.len());
}

#[test]
fn real_tools_name_the_guilty_step_and_the_frames_of_a_crash() {
    let (llvm, spirv) = ("opt-22 -O3 -S {in} -o {out}".to_owned(), spirv_opt(2026, "-O"));
    let ccp = spirv_opt(2026, "--ccp");
    let cases = [
        ("o3-negation-lends-flags.ll", &llvm, "miscompile | instcombine | "),
        ("signed-to-float-of-unsigned.spvasm", &spirv, "miscompile | --ccp | "),
        ("insert-into-null-array.spvasm", &ccp, "crash | SIGSEGV in spvtools::opt::FoldInsertWithConstants from "),
    ];
    for (file, tool, start) in cases {
        let ran = check(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus/bugs").join(file), &["--tool", tool]);
        assert!(
            ran.results().iter().any(|it| it["signature"].as_str().is_some_and(|it| it.starts_with(start))),
            "{}",
            ran.json
        );
    }
}

#[test]
fn a_fault_reached_by_a_detour_has_its_usual_signature() {
    let cases = [
        ("null-lane-from-a-difference", "--ccp", "miscompile | any fold | null part of a constant"),
        ("null-lane-in-a-divisor", "--ccp", "miscompile | any fold | null part of a constant"),
        ("long-switch-seen-through-a-select", "--ccp", "miscompile | --ccp | OpPhi -> nothing"),
        (
            "dead-insert-over-undef",
            "--eliminate-dead-inserts",
            "miscompile | --eliminate-dead-inserts | OpCompositeInsert -> nothing",
        ),
        (
            "unsigned-to-float-of-signed",
            "--ccp",
            "miscompile | --ccp | conversion to float -> nothing | opposite signedness",
        ),
        ("unroll-with-a-bystander", "--loop-unroll", "invalid | --loop-unroll | dominance | control flow"),
    ];
    for (name, step, signature) in cases {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/detours/{name}.spvasm"));
        let ran = check(&file, &["--tool", &spirv_opt(2026, step)]);
        let found = ran.results()[0]["signature"].as_str().unwrap_or_default();
        assert!(found.starts_with(&format!("{signature} | {}", text(&file))), "{}", ran.json);
    }
}
