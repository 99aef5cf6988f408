//! A driver that miscompiles is caught, and one that is killed from outside loses nothing.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};

use passproof_conformance::cli::{Ran, passproof_with};
use passproof_conformance::faulty_driver::{KILLED, VARIABLE};
use passproof_conformance::lavapipe::DRIVER_FILES;
use passproof_conformance::planted::SPIRV;
use passproof_conformance::{scaled, suite};
use serde_json::json;

fn on_faulty_driver(fault: &str, words: &[&str]) -> Ran {
    let library =
        std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}passproof_conformance{DLL_SUFFIX}"));
    let manifest = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
    let driver = json!({"file_format_version": "1.0.0", "ICD": {"library_path": library, "api_version": "1.3.0"}});
    std::fs::write(&manifest, driver.to_string()).unwrap();
    let variables = [(DRIVER_FILES, manifest.path().as_os_str()), (VARIABLE, fault.as_ref())];
    passproof_with(&variables, [words, &["--driver", "llvmpipe", "--jobs", "1"]].concat())
}

/// The driver has faults of its own, so a finding counts only if its reduced case passes without the planted one.
#[test]
fn planted_faults_are_caught() {
    for &(fault, ..) in SPIRV.iter().take(scaled(3) as usize) {
        let is_caught = |seed: &str| {
            let out = tempfile::tempdir().unwrap();
            let limits = ["--cases", "400", "--max-findings", "1", "--out", out.path().to_str().unwrap()];
            let ran = on_faulty_driver(fault, &[&["fuzz", "--seed", seed, "--stage", "compute"], &limits[..]].concat());
            let [finding] = ran.findings() else { panic!("{fault} is missed") };
            if finding["verdict"] != "differs" {
                return false;
            }
            let folder = std::path::Path::new(finding["module"].as_str().unwrap()).parent().unwrap();
            assert!(std::fs::read_to_string(folder.join("finding.amber")).unwrap().contains("EXPECT"));
            let replay = ["replay", folder.to_str().unwrap()];
            let [with, without] = [fault, "none"].map(|fault| on_faulty_driver(fault, &replay).status);
            assert!(with == 1 && without <= 1, "{fault}: statuses {with} and {without}");
            without == 0
        };
        assert!(["1", "2", "3"].into_iter().any(is_caught), "{fault}");
    }
}

#[test]
fn killing_the_worker_loses_nothing() {
    let shaders = ["bit_packing", "inout_calls", "material", "skinning"];
    let files = shaders.map(|name| suite(&format!("shaders-spv/{name}.comp.spv")).display().to_string());
    let words = [&["check", "--inputs", "16", "--timeout", "5m"][..], &files.each_ref().map(String::as_str)].concat();
    assert_eq!(on_faulty_driver(KILLED, &words).with_verdict(&["tested"]).len(), shaders.len());
}
