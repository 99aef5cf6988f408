//! `fuzz`, and the findings that it leaves.

use passproof_record::RunFolder;

use crate::sandbox::Sandbox;

const WRONG_TOOL: &str = "--tool 'sed s/ashr/lshr/'";

#[test]
fn the_built_in_passes_pass() {
    let ran = Sandbox::with(&[]).run("fuzz --cases 601 --json");
    assert_eq!((ran.status, &ran.json()["cases"]), (0, &601.into()), "{}", ran.stderr);
    assert_eq!(ran.each("subjects", "name").len(), 6);
}

#[test]
fn each_pass_of_a_format_gets_every_module() {
    let run =
        |flags: &str| Sandbox::with(&[]).run_expecting(&format!("fuzz --format ll --no-feedback {flags}"), 0).json();
    let shared = run("--each-pass --cases 256");
    assert_eq!((shared["cases"].as_u64(), shared["subjects"].as_array().map(Vec::len)), (Some(256), Some(1)));
    assert!((32..256).contains(&shared["changed"].as_u64().unwrap()), "{shared}");
    assert!(shared["compared"].as_u64().unwrap() > 240, "{shared}");
}

#[test]
fn a_subject_that_changes_nothing_is_not_tested() {
    for format in ["ll", "spv"] {
        let ran = Sandbox::with(&[]).run(&format!("fuzz --tool cat --format {format} --cases 256 --json"));
        assert_eq!((ran.status, &ran.json()["changed"]), (3, &0.into()), "{}", ran.stderr);
    }
}

#[test]
fn doing_nothing_breaks_every_contract() {
    for pass in passproof_harness::passes::Pass::ALL {
        let ran = Sandbox::with(&[]).run(&format!("fuzz --tool cat --contract {pass} --cases 16 --no-reduce --json"));
        assert!(
            ran.status == 1 && ran.each("findings", "verdict").iter().all(|verdict| verdict == "contract"),
            "{pass}"
        );
    }
}

#[test]
fn a_finding_replays_and_can_become_known_and_fixed() {
    let sandbox = Sandbox::with(&[("tool", "sed s/ashr/lshr/")]);
    let fuzz = |flags: &str| sandbox.run(&format!("fuzz --tool 'sh tool' --cases 256 --no-reduce --json {flags}"));
    let first = fuzz("--out first");
    assert_eq!(first.status, 1);
    assert_eq!(sandbox.run("replay first").status, 1);
    assert_eq!(sandbox.run("replay first --tool cat").status, 0);

    let entries = first.each("findings", "signature").into_iter().zip(first.each("findings", "module"));
    let list: String = entries
        .map(|(signature, module)| format!("[[known]]\nsignature = {signature}\nreproducer = {module}\n"))
        .collect();
    std::fs::write(sandbox.path("known.toml"), list).unwrap();
    let known = fuzz("--known known.toml");
    assert_eq!((known.status, known.each("fixed", "signature")), (0, vec![]));
    assert_eq!(known.each("findings", "count"), first.each("findings", "count"));

    std::fs::write(sandbox.path("tool"), "cat").unwrap();
    assert_eq!(fuzz("--known known.toml").each("fixed", "signature"), first.each("findings", "signature"));
}

#[test]
fn a_crash_in_a_group_is_pinned_on_its_cases() {
    let sandbox = Sandbox::with(&[("tool", "grep -q 'main.37(' $1 && kill -SEGV $$; cat $1")]);
    let ran = sandbox.run("fuzz --tool 'sh tool {in}' --cases 256 --no-reduce --no-feedback --json");
    assert_eq!((ran.each("findings", "first_case"), ran.each("findings", "count")), (vec![37.into()], vec![1.into()]));
    assert_eq!(ran.json()["cases"], 256);
}

#[test]
fn a_failure_that_does_not_repeat_is_kept_as_flaky() {
    let sandbox = Sandbox::with(&[("tool", "grep -q 'main.5(' $1 && mkdir crashed && kill -SEGV $$; cat $1")]);
    let ran = sandbox.run("fuzz --tool 'sh tool {in}' --cases 64 --json");
    assert_eq!((ran.status, ran.each("findings", "flaky")), (1, vec![true.into()]));
    assert!(sandbox.path(ran.each("findings", "module")[0].as_str().unwrap()).is_file());
}

#[test]
fn two_runs_cannot_share_a_folder() {
    let sandbox = Sandbox::with(&[]);
    let _first_run = RunFolder::open(&sandbox.path(RunFolder::DEFAULT)).unwrap();
    sandbox.run("fuzz --cases 1 --out passproof-out").assert_refused("another run is using this folder");
    assert_eq!(sandbox.run(&format!("fuzz {WRONG_TOOL} --cases 256 --max-findings 1 --no-reduce")).status, 1);
    assert!(sandbox.path("passproof-out-2/findings").is_dir());
}

#[test]
fn a_tool_that_takes_only_its_target_gets_kernels_for_that() {
    let sandbox = Sandbox::with(&[("tool", "grep -q amdgcn $1 && sed s/workitem.id.x/workitem.id.y/ $1")]);
    sandbox.run_expecting("fuzz --tool 'sh tool {in}' --cases 16 --no-reduce", 2);
    sandbox.run_expecting("fuzz --tool 'sh tool {in}' --cases 16 --no-reduce --triple amdgcn-amd-amdhsa", 1);
    assert_eq!(sandbox.run("gen --triple amdgcn-amd-amdhsa --format spv").status, 2);
    assert_eq!(sandbox.run("gen --triple x86_64-unknown-linux-gnu").status, 2);
}
