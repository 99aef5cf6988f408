//! What the prover decides of the public suites, and of the passes' templates and generated cases.

use std::path::Path;

use passproof_conformance::cli::{Ran, opt, original, passproof, spirv_opt};
use passproof_conformance::{scaled, suite, table};
use passproof_passes::Pass;

fn prove(path: &Path, flags: &[&str]) -> Ran {
    passproof([&["check", &path.to_string_lossy()], flags].concat())
}

/// How many of the results on functions have one of these verdicts, and how many there are.
fn count(ran: &Ran, verdicts: &[&str]) -> (usize, usize) {
    let on_code = || ran.results().iter().filter(|result| result["function"] != passproof_check::compare::GLOBALS);
    (on_code().filter(|result| verdicts.iter().any(|verdict| result["verdict"] == *verdict)).count(), on_code().count())
}

#[test]
fn alive2s_pairs_get_their_verdicts() {
    let mut undecided = Vec::new();
    for row in table("alive2/expected.tsv") {
        let ran = prove(&suite("alive2").join(&row[0]), &["--undef-inputs"]);
        match ran.results()[0]["verdict"].as_str().unwrap() {
            "differs" => assert_eq!(row[1], "differs", "{}", row[0]),
            "proved" => assert_eq!(row[1], "refines", "{}", row[0]),
            "bounded" if row[4] != "0" => assert_eq!(row[1], "refines", "{}", row[0]),
            _ => undecided.push(row[0].clone()),
        }
    }
    let expected = [
        // AFTER ends on an input on which BEFORE loops for ever.
        "loops-critical-edges.ll",
        "loops-ctlz.ll",
        // An alloca of variable size.
        "memory-alloca-array.ll",
        // A copy becomes a load and a store of an integer, which differs only for bytes that no input can spell.
        "memory-memcpy-2-loadstore.ll",
        "memory-memcpy-3-loadstore.ll",
    ];
    assert_eq!(undecided, expected);
}

#[test]
fn llvm_shaders_are_proved() {
    for (passes, percent) in [("scalarizer<load-store>", 100), ("sroa", 100), ("instcombine<no-verify-fixpoint>", 80)] {
        let ran = prove(&suite("shaders-ll"), &["--tool", &opt(passes)]);
        let (decided, all) = count(&ran, &["proved", "differs"]);
        assert!(decided * 100 >= all * percent, "{passes}: {:#?}", ran.with_verdict(&["bounded", "tested", "unknown"]));
    }
}

#[test]
fn spirv_shaders_are_proved() {
    let through = |flags| prove(&suite("shaders-spv"), &["--timeout", "3s", "--tool", &spirv_opt(2026, flags)]);
    let (proved, all) = count(&through("--scalar-replacement"), &["proved"]);
    assert_eq!(proved, all);
    let (proved, all) = count(&through("-O"), &["proved", "bounded"]);
    assert!(proved * 2 >= all, "{proved} of {all}");
}

#[test]
fn the_prover_alone_finds_known_faults() {
    let mut faults = Vec::new();
    for row in table("spirv-bugs/expected.tsv") {
        let release = [2023, 2024, 2026].into_iter().zip(&row[2..]).rfind(|(_, verdict)| *verdict == "differs");
        faults.extend(release.map(|(year, _)| (suite("spirv-bugs").join(&row[0]), spirv_opt(year, &row[1]))));
    }
    for row in table("upstream-faults/expected.tsv").iter().filter(|row| row[2] == "differs") {
        faults.push((suite("upstream-faults").join(&row[0]), original(&row[1])));
    }
    let is_missed = |(file, tool): &&(std::path::PathBuf, String)| {
        let ran = prove(file, &["--engine", "prove", "--tool", tool]);
        let (proved, all) = count(&ran, &["proved"]);
        assert!(ran.verdict() == "differs" || proved < all, "{} is proved", file.display());
        ran.verdict() != "differs"
    };
    let missed: Vec<_> = faults.iter().filter(is_missed).collect();
    assert!(missed.len() * 5 <= faults.len(), "{missed:#?}");
}

#[test]
fn every_rewrite_is_proved() {
    let ran = passproof(["prove"]);
    assert_eq!(ran.with_verdict(&["proved"]).len(), ran.results().len());
    assert!(ran.results().len() >= 2000);
}

#[test]
fn generated_cases_are_proved() {
    for pass in Pass::ALL {
        let cases = scaled(300);
        let flags = ["--prove", "--timeout", "1s", "--size", "100", "--no-feedback"];
        let ran = passproof([&["fuzz", "--pass", pass.name(), "--cases", &cases.to_string()], &flags[..]].concat());
        assert!(ran.findings().is_empty(), "{pass}: {:#?}", ran.findings());
        assert!(ran.json["proved"].as_u64().unwrap() * 100 >= cases * 95, "{pass}: {} of {cases}", ran.json["proved"]);
    }
}
