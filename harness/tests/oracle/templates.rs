//! What `passproof prove` does: each rewrite is made, and proved, on each of its templates.

use std::collections::HashSet;

use passproof_check::proof;
use passproof_formats::ReadOptions;
use passproof_harness::Verdict;
use passproof_harness::internal::{Check, Settings, prove_rewrite};
use passproof_ir::validate;
use passproof_record::Known;

fn prove(name: &str, templates: usize) {
    let proof =
        proof::ProofOptions { test_first: false, timeout: std::time::Duration::from_secs(300), ..Default::default() };
    // A few templates need one.
    let lacks_solver = proof.solver.name().is_err();
    let settings = &Settings { proof: Some(proof), ..Settings::default() };
    let (read, known) = (&ReadOptions::default(), &Known::default());
    let check = Check { settings, read, seed: 0, reduce: false, known, folder: None, watcher: &() };
    let (pass, mut names) = (name.parse().unwrap(), HashSet::new());
    for template in passproof_passes::Pass::templates(pass) {
        let name = format!("{}: {}", template.rewrite, template.instance);
        validate(&template.module).unwrap_or_else(|problems| panic!("{name}: {}", problems[0]));
        let results = prove_rewrite(&check, pass, &template).unwrap().results;
        let worst = results.iter().map(|result| result.verdict).max();
        assert!(worst == Some(Verdict::Proved) || lacks_solver && worst == Some(Verdict::Unknown), "{results:#?}");
        assert!(names.insert(name.clone()), "{name} is listed twice");
    }
    assert_eq!(names.len(), templates);
}

#[test]
fn data_scalarization() {
    prove("dxil-data-scalarization", 1304);
}

#[test]
fn ispc_scalarize() {
    prove("ispc-scalarize", 1080);
}

#[test]
fn zero_size_arrays() {
    prove("spirv-legalize-zero-size-arrays", 544);
}

#[test]
fn precise() {
    prove("hlsl-dxil-precise", 300);
}

#[test]
fn scalar_replacement() {
    prove("scalar-replacement", 594);
}
