//! `check` gives the right verdicts on three releases of spirv-opt.

use passproof_conformance::cli::{FINDINGS, check, spirv_opt};
use passproof_conformance::{suite, table};

#[test]
fn each_release_has_the_faults_that_it_is_known_for() {
    let mut wrong = Vec::new();
    for row in table("spirv-bugs/expected.tsv") {
        for (year, expected) in [2023, 2024, 2026].into_iter().zip(&row[2..]) {
            let ran = check(&suite("spirv-bugs").join(&row[0]), &["--tool", &spirv_opt(year, &row[1])]);
            if ran.verdict() != expected {
                wrong.push(format!("{} in {year}: {}, not {expected}", row[0], ran.verdict()));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_baseline_leaves_only_the_regressions() {
    for row in table("spirv-bugs/expected.tsv") {
        let (tool, baseline) = (spirv_opt(2026, &row[1]), spirv_opt(2024, &row[1]));
        let ran = check(&suite("spirv-bugs").join(&row[0]), &["--tool", &tool, "--baseline-tool", &baseline]);
        let expected = match (row[3] == "ok", row[4] == "ok") {
            (true, true) => None,
            (true, false) => Some("new"),
            (false, true) => Some("fixed"),
            (false, false) => Some("already-there"),
        };
        let standing = ran.results().iter().find_map(|result| result["standing"].as_str());
        assert_eq!((standing, ran.status), (expected, i32::from(expected == Some("new"))), "{}", row[0]);
    }
}

#[test]
fn the_optimizers_own_tests_raise_no_false_alarm() {
    // This one's array has 2^33 elements, and spirv-opt does try to split it.
    const HANGS: &str = "local_access_chain_convert.AccessChainWithLongIndex.spvasm";
    for flags in ["-O", "-Os"] {
        let ran = check(&suite("spirv-opt"), &["--tool", &spirv_opt(2026, flags), "--tool-timeout", "2s"]);
        for finding in ran.with_verdict(FINDINGS) {
            assert!(finding["verdict"] == "hang" && finding["file"].as_str().unwrap().ends_with(HANGS), "{finding}");
        }
        let cannot_run = |reason: &str| {
            reason.contains("stage is not modelled") || reason.contains("not well defined") && !reason.contains("model")
        };
        let mut unknown = ran.with_verdict(&["unknown"]);
        unknown.retain(|result| !cannot_run(result["reason"].as_str().unwrap()));
        let tested = ran.with_verdict(&["tested"]).len();
        assert!(tested > 200 && 20 * unknown.len() <= tested + unknown.len(), "{flags}: {tested}, {unknown:#?}");
    }
}

#[test]
fn real_shaders_pass_through_spirv_opt() {
    for flags in ["-O", "-Os"] {
        let ran = check(&suite("shaders-spv"), &["--tool", &spirv_opt(2026, flags)]);
        assert_eq!(ran.status, 0, "{flags}: {:#?}", ran.with_verdict(&[FINDINGS, &["unknown"]].concat()));
    }
}
