//! Fuzzing catches each planted rewrite soon. The limit is in cases, which do not depend on the machine.

use std::collections::BTreeSet;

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

/// Close kin are among them: a minimum and a maximum, two faults in switches, and two in divisions.
const TWENTY: &str = "unsigned-division unsigned-remainder logical-shift zero-extension unsigned-comparison \
    unsigned-conversion maximum-for-minimum minimum-for-maximum ordered-comparison added-nsw added-exact \
    wrong-lane-read wrong-shuffle-mask dropped-volatile dropped-switch-case swapped-switch-targets \
    swapped-subtraction swapped-select swapped-branch float-subtraction";

/// The signatures of the new findings of a tool with all twenty.
fn new_among_twenty(flags: &[&str]) -> BTreeSet<String> {
    let tool = format!("'{}' {TWENTY}", env!("CARGO_BIN_EXE_plant"));
    let ran = passproof([&["fuzz", "--format", "ll", "--tool", &tool], flags].concat());
    let new = ran.findings().iter().filter(|finding| finding["standing"] == "new");
    new.map(|finding| finding["signature"].to_string()).collect()
}

fn signatures_of_five_seeds() -> BTreeSet<String> {
    ["1", "2", "3", "4", "5"]
        .into_iter()
        .flat_map(|seed| new_among_twenty(&["--seed", seed, "--cases", CASES]))
        .collect()
}

/// A reduced case may need two faults at once, such as a wrong comparison that carries another's poison to a branch. Its
/// signature then lists both instructions, or both changes to one, and is rightly that of neither fault.
fn names_two_faults(signature: &str) -> bool {
    signature.contains(" and ") || signature.split_once(" -> ").is_some_and(|(before, _)| before.contains(", "))
}

#[test]
fn twenty_faults_have_twenty_signatures() {
    let (joint, single): (Vec<_>, Vec<_>) = signatures_of_five_seeds().into_iter().partition(|it| names_two_faults(it));
    assert_eq!(single.len(), 20, "{single:#?}");
    assert!(joint.len() <= 2, "{joint:#?}");
}

#[test]
#[ignore = "it takes a quarter of an hour"]
fn nineteen_known_faults_do_not_hide_the_twentieth() {
    let (signatures, list) = (signatures_of_five_seeds(), tempfile::NamedTempFile::new().unwrap());
    for twentieth in signatures.iter().filter(|it| !names_two_faults(it)) {
        let others = signatures.iter().filter(|&it| it != twentieth).map(|it| format!("[[known]]\nsignature = {it}\n"));
        std::fs::write(&list, String::from_iter(others)).unwrap();
        let flags =
            ["--seed", "6", "--cases", "100000", "--max-findings", "1", "--known", list.path().to_str().unwrap()];
        assert_eq!(Vec::from_iter(&new_among_twenty(&flags)), [twentieth]);
    }
}

#[test]
fn in_llvm_ir() {
    assert_all_caught("ll", LLVM.iter().map(|row| row.0));
}

#[test]
fn in_spirv() {
    assert_all_caught("spv", SPIRV.iter().map(|row| row.0));
}
