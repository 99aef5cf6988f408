//! What version 0.1.0 stored in format version 1. It wrote `tests/version-1` with these commands:
//!
//! ```sh
//! passproof fuzz --tool 'sh tool {in}' --size 20 --cases 512 --out fuzz
//! passproof check shaders --tool 'sh tool {in}' --out check
//! passproof soak --time 3s --out soak
//! ```

use std::process::Command;

use serde_json::Value;

use crate::sandbox::{SOUND, Sandbox};

const FUZZ: &str = "fuzz --tool 'sh tool {in}' --size 20 --cases 128 --seed 5";
const CHECK: &str = "check shaders --tool 'sh tool {in}'";

fn stored() -> Sandbox {
    let (sandbox, files) = (Sandbox::with(&[]), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/version-1/."));
    assert!(Command::new("cp").args(["-R", files]).arg(sandbox.path("")).status().unwrap().success());
    sandbox
}

fn add_a_fault(sandbox: &Sandbox) {
    sandbox.write("tool", &format!("sed -i 's/= xor /= or /' $1\n{}", sandbox.read("tool")));
}

#[test]
fn runs_open_whole_and_their_findings_replay() {
    let sandbox = stored();
    for (run, findings) in [("fuzz", 2), ("check", 1), ("soak", 2)] {
        let [markdown, .., json] = sandbox.assert_reports(run, 1);
        assert!(markdown.contains("= lshr ") && !markdown.contains("cannot be read"), "{markdown}");
        assert_eq!(serde_json::from_str::<Value>(&json).unwrap()["findings"].as_array().unwrap().len(), findings);
        assert_eq!(sandbox.run(&format!("replay {run} --json")).each("results", "standing"), vec!["new"; findings]);
    }
}

#[test]
fn known_entries_and_baselines_excuse_the_same_faults_and_no_other() {
    for (run, line) in [("fuzz", FUZZ), ("check", CHECK)] {
        for has_reproducers in [false, true] {
            let sandbox = stored();
            let old = sandbox.run(&format!("report {run} --json"));
            let entry = |(signature, module): (Value, Value)| {
                let reproducer = if has_reproducers { format!("reproducer = {module}\n") } else { String::new() };
                format!("[[known]]\nsignature = {signature}\n{reproducer}")
            };
            let entries = old.each("findings", "signature").into_iter().zip(old.each("findings", "module"));
            sandbox.write("known.toml", &format!("format-version = 1\n{}", String::from_iter(entries.map(entry))));
            for status in [0, 1] {
                sandbox.run_expecting(&format!("{line} --known known.toml"), status);
                sandbox.run_expecting(line, 1);
                sandbox.assert_reports(&format!("run --baseline {run}"), status);
                add_a_fault(&sandbox);
                sandbox.write("shaders/other.ll", &sandbox.read("shaders/shift.ll"));
            }
        }
    }
}

#[test]
fn a_soak_goes_on_with_its_findings_and_its_corpus() {
    let sandbox = stored();
    let corpus = |key: &str| {
        let state: Value = serde_json::from_str(&sandbox.read("soak/soak.json")).unwrap();
        state["campaigns"][0]["checkpoint"][key]["kept"].as_array().unwrap().clone()
    };
    // A recipe has gained fields since, and spells its features by name.
    let cases = |key: &str| -> Vec<_> {
        let case = |recipe: &Value| {
            [&recipe["origin"]["Generated"]["seed"], &recipe["origin"]["Generated"]["size"], &recipe["mutations"]]
                .map(Value::clone)
        };
        corpus(key).iter().map(case).collect()
    };
    let old_corpus = cases("guide");
    let night = sandbox.run("soak --time 1ms --out soak --json");
    let signatures = night.each("findings", "signature");
    assert!(
        ["miscompile | ashr -> lshr", "crash | Assertion `!isRem(op)' failed."]
            .iter()
            .all(|it| signatures.contains(&(*it).into()))
    );
    assert!(old_corpus[0][0].is_u64() && cases("feedback").starts_with(&old_corpus));

    let sandbox = stored();
    sandbox.write("tool", SOUND);
    assert_eq!(sandbox.run("soak --cases 64 --out soak --json").each("findings", "standing"), ["fixed", "fixed"]);
}
