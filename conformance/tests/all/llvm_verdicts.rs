//! `check` and `fuzz` give the right verdicts on real LLVM passes.

use passproof_conformance::cli::{FINDINGS, check, opt, original, passproof};
use passproof_conformance::{scaled, suite, table};

const SOUND_PASSES: [&str; 4] = ["scalarizer<load-store>", "sroa", "instcombine<no-verify-fixpoint>", "default<O2>"];

#[test]
fn real_shaders_pass_through_opt() {
    for passes in SOUND_PASSES {
        let ran = check(&suite("shaders-ll"), &["--tool", &opt(passes)]);
        assert_eq!(ran.status, 0, "{passes}: {:#?}", ran.with_verdict(&[FINDINGS, &["unknown"]].concat()));
    }
}

#[test]
fn the_originals_show_their_faults_and_ours_do_not() {
    let mut wrong = Vec::new();
    for row in table("upstream-faults/expected.tsv") {
        let (file, pass, expected) = (suite("upstream-faults").join(&row[0]), &row[1], &row[2]);
        let (theirs, ours) =
            (check(&file, &["--tool", &original(pass), "--contract", pass]), check(&file, &["--pass", pass]));
        // What a use after free does changes from run to run.
        let as_expected = theirs.verdict() == expected || row[4].contains("use after free") && theirs.status == 1;
        if !as_expected || ours.status != 0 {
            wrong.push(format!(
                "{}: theirs is {}, not {expected}; ours is {}",
                row[0],
                theirs.verdict(),
                ours.verdict()
            ));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn fuzzing_finds_a_fault_of_the_original_at_once() {
    let pass = "dxil-data-scalarization";
    let ran = passproof([
        "fuzz",
        "--tool",
        &original(pass),
        "--contract",
        pass,
        "--cases",
        "256",
        "--max-findings",
        "1",
        "--no-reduce",
    ]);
    assert_eq!(ran.status, 1, "{}", ran.json);
}

#[test]
fn testing_refutes_most_wrong_alive2_pairs_and_no_right_one() {
    let ran = check(&suite("alive2"), &["--undef-inputs"]);
    let refuted = |file: &str| {
        ran.with_verdict(FINDINGS).iter().any(|it| it["file"] == *suite("alive2").join(file).to_string_lossy())
    };
    let rows = table("alive2/expected.tsv");
    let (wrong, right): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row[1] == "differs");
    let false_alarms: Vec<_> = right.iter().map(|row| &row[0]).filter(|file| refuted(file)).collect();
    let missed: Vec<_> = wrong.iter().map(|row| &row[0]).filter(|file| !refuted(file)).collect();
    assert!(false_alarms.is_empty(), "{false_alarms:?}");
    assert!(missed.len() * 10 <= wrong.len() * 3, "{} of {} were missed: {missed:?}", missed.len(), wrong.len());
}

#[test]
fn fuzzing_the_built_in_passes_finds_nothing_and_tests_much() {
    let ran = passproof(["fuzz", "--cases", &scaled(30_000).to_string()]);
    assert_eq!(ran.status, 0, "{:#?}", ran.findings());
    for subject in ran.json["subjects"].as_array().unwrap() {
        let share = |field: &str| subject[field].as_f64().unwrap() / subject["cases"].as_f64().unwrap();
        assert!(share("changed") >= 0.6 && share("compared") >= 0.95, "{subject}");
    }
}
