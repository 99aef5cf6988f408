//! Fuzzing catches each planted rewrite soon. The limit is in cases, which do not depend on the machine.

use passproof_conformance::cli::passproof;
use passproof_conformance::planted::{LLVM, SPIRV};

/// About what one core tests in a second through a tool that does little.
const CASES: &str = "4096";

fn assert_all_caught<'a>(format: &str, rewrites: impl Iterator<Item = &'a str>) {
    let caught = |rewrite: &&str| {
        let tool = format!("'{}' {rewrite}", env!("CARGO_BIN_EXE_plant"));
        let limits = ["--cases", CASES, "--max-findings", "1", "--no-reduce", "--jobs", "1"];
        let ran = passproof([&["fuzz", "--format", format, "--tool", &tool], &limits[..]].concat());
        ran.findings()
            .first()
            .inspect(|finding| println!("{rewrite}: case {}", finding["first_case"]))
            .is_some_and(|it| it["verdict"] == "differs")
    };
    let missed: Vec<_> = rewrites.filter(|rewrite| !caught(rewrite)).collect();
    assert!(missed.is_empty(), "{missed:?}");
}

#[test]
fn in_llvm_ir() {
    assert_all_caught("ll", LLVM.iter().map(|row| row.0));
}

#[test]
fn in_spirv() {
    assert_all_caught("spv", SPIRV.iter().map(|row| row.0));
}
