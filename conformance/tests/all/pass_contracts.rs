//! The contracts tell a tool that does a pass's job from one that does not.

use passproof_conformance::cli::{check, original, passproof};
use passproof_conformance::suite_files;
use passproof_passes::Pass;

#[test]
fn doing_nothing_breaks_each_contract_at_once() {
    for pass in Pass::ALL.iter().map(|pass| pass.name()) {
        let ran = passproof(["fuzz", "--tool", "cat", "--contract", pass, "--cases", "64", "--no-reduce"]);
        let verdicts: Vec<_> = ran.findings().iter().map(|finding| &finding["verdict"]).collect();
        assert!(!verdicts.is_empty() && verdicts.iter().all(|&verdict| verdict == "contract"), "{pass}: {verdicts:?}");
    }
}

#[test]
fn the_originals_meet_the_contracts_on_their_own_tests() {
    let suites = [
        ("dxil-data-scalarization", "dxil-data-scalarization"),
        ("spirv-zero-size-arrays", "spirv-legalize-zero-size-arrays"),
        ("ispc-scalarize", "ispc-scalarize"),
        ("dxil-precise", "hlsl-dxil-precise"),
    ];
    let mut broken = Vec::new();
    for (suite, pass) in suites {
        for output in suite_files(suite, ".upstream.ll") {
            let input = output.with_extension("").with_extension("ll");
            let ran = check(&input, &["--tool", &original(pass), "--contract", pass]);
            assert_ne!(ran.status, 2, "{}", input.display());
            if !ran.with_verdict(&["contract"]).is_empty() {
                broken.extend(input.file_stem().map(|name| name.to_string_lossy().into_owned()));
            }
        }
    }
    // There the original leaves the operations of a callee inexact.
    assert_eq!(broken, ["recursive"]);
}
