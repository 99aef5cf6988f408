//! A run that did not do its work is never green, by its exit status or in any report.

use std::process::Command;

use crate::sandbox::{SOUND, SUBTRACT, Sandbox, signal};

const FUZZ: &str = "fuzz --tool 'sh tool {in}' --size 20 --cases 256";
const CHECK: &str = "check a.ll --tool 'sh tool {in}'";
/// A test for the modules that have a subtraction, which the trivial one has not.
const HAS_SUB: &str = "grep -q '= sub ' $1";

/// With a sound tool, and a passed run in `run`.
fn after_a_pass() -> Sandbox {
    let sandbox = Sandbox::with(&[("tool", SOUND), ("old", SOUND), ("a.ll", SUBTRACT)]);
    sandbox.run_expecting(FUZZ, 0);
    sandbox
}

fn with_tool(start: &str) -> Sandbox {
    let sandbox = after_a_pass();
    sandbox.write("tool", &format!("{start}\n{SOUND}"));
    sandbox
}

/// Runs `line` until its tool makes the file `now`, and then sends a signal. Gives the exit status.
fn stopped_by(name: &str, sandbox: &Sandbox, line: &str) -> Option<i32> {
    let child = sandbox.start(&format!("{line} --out run --tool-timeout 1h"));
    sandbox.wait_for("now");
    signal(&child, name);
    child.wait_with_output().unwrap().status.code()
}

#[test]
fn a_run_that_is_killed_with_a_pending_finding_has_failed() {
    for line in [FUZZ, CHECK] {
        let waits =
            "if ls run/pending/*/finding.json && grep -q '\"verdict\"' run/run.json; then touch now; sleep 60; fi >&2";
        let sandbox = with_tool(&format!("{waits}; sed -i 's/= sub /= add /' $1"));
        assert_eq!(stopped_by("TERM", &sandbox, line), Some(1));
        sandbox.assert_reports("run", 1);
        ["now", "run/run.json"].iter().for_each(|name| std::fs::remove_file(sandbox.path(name)).unwrap());
        assert_eq!(stopped_by("KILL", &sandbox, line), None);
        sandbox.assert_reports("run", 1);
        // It may as well have died before it could list the finding, or write any record.
        sandbox.write("run/run.json", r#"{"format_version": 1, "complete": false}"#);
        sandbox.assert_reports("run", 1);
        std::fs::remove_file(sandbox.path("run/run.json")).unwrap();
        sandbox.assert_reports("run", 1);
    }
}

#[test]
fn a_run_that_is_cut_short_does_not_show_the_last_ones_pass() {
    for line in [FUZZ, CHECK, "fuzz --tool 'sh tool {in}' --time 1h"] {
        for (name, status) in [("KILL", None), ("TERM", Some(3)), ("INT", Some(3))] {
            let sandbox = with_tool(&format!("{HAS_SUB} && touch now && sleep 60"));
            assert_eq!(stopped_by(name, &sandbox, line), status, "{line}: {name}");
            assert!(sandbox.assert_reports("run", 3)[3].contains("\"complete\": false"));
        }
    }
}

#[test]
fn a_run_that_cannot_write_does_not_show_the_last_ones_pass() {
    let sandbox = after_a_pass();
    // No file may have any contents, as on a full disk.
    let script = "trap '' XFSZ; ulimit -f 0; exec \"$0\" fuzz --cases 64 --out run";
    let mut limited = Command::new("sh");
    let output = limited.args(["-c", script, env!("CARGO_BIN_EXE_passproof")]).current_dir(sandbox.path("")).output();
    assert_eq!(output.unwrap().status.code(), Some(2));
    sandbox.assert_reports("run", 3);
}

#[test]
fn a_tool_that_is_deleted_ends_the_run_with_an_error() {
    let sandbox = Sandbox::with(&[("tool", &format!("#!/bin/sh\ngrep -q 'main.200(' $1 && rm tool\n{SOUND}"))]);
    sandbox.make_executable("tool");
    sandbox.run_expecting("fuzz --tool './tool {in}' --size 20 --cases 1024", 2).assert_refused("cannot start");
}

/// By then most of the cases were compared.
#[test]
fn a_tool_that_breaks_near_the_end_is_no_pass() {
    for breaks in ["exit 127", "exit 0", "echo garbage; exit 0"] {
        let sandbox = with_tool(&format!("grep -q 'main.224(' $1 && touch broken; [ -e broken ] && {{ {breaks}; }}"));
        let ran = sandbox.run_expecting(&format!("{FUZZ} --jobs 1"), 3);
        assert!(
            ran.stderr.contains("stopped working") && ran.json()["compared"].as_u64() > Some(128),
            "{}",
            ran.stderr
        );
        std::fs::remove_file(sandbox.path("broken")).unwrap();
        sandbox.write("passproof.toml", "[[subject]]\ntool = 'sh tool {in}'\nsize = 20");
        sandbox.run_expecting("soak --cases 256 --jobs 1", 3);
    }
}

#[test]
fn a_tool_that_refuses_most_cases_is_no_pass() {
    let sandbox = with_tool("grep -Eq 'main.[0-9]*[1-7][(]' $1 && exit 1");
    assert!(sandbox.run_expecting(FUZZ, 3).stderr.contains("fewer than half"));
}

#[test]
fn a_known_crash_on_every_case_is_no_pass() {
    let sandbox = with_tool("grep -q 'main[.]' $1 && echo \"Assertion \\`x' failed.\" >&2 && kill -ABRT $$");
    let line = "fuzz --tool 'sh tool {in}' --size 20 --cases 16";
    sandbox.list_as_known(&sandbox.run_expecting(line, 1).each("findings", "signature"));
    assert_eq!(sandbox.run_expecting(&format!("{line} --known known.toml"), 3).each("findings", "standing"), ["known"]);
}

/// A tool's first lines, each of which goes wrong on a few modules without crashing.
const REGRESSIONS: [&str; 3] = [
    "grep -q '= sub ' $1 && { echo 'LLVM ERROR: cannot select %7' >&2; exit 1; }",
    "grep -q '= sub ' $1 && { echo garbage; exit; }",
    r"sed -Ei 's/^( *%[a-z0-9]* = sub .*)/br label %spin\nspin:\nbr label %spin\nrest:\n\1/' $1",
];

#[test]
fn what_the_baseline_handled_and_this_build_does_not_is_a_finding() {
    for regression in REGRESSIONS {
        let sandbox = with_tool(regression);
        sandbox.run_expecting(&format!("{CHECK} --allow-unknown --baseline-tool 'sh old {{in}}'"), 1);
        assert_eq!(sandbox.run("replay run").status, 1);

        sandbox.run("check a.ll --tool 'sh old {in}' --out base");
        sandbox.run(&format!("{CHECK} --out new"));
        sandbox.assert_reports("new --baseline base --allow-unknown", 1);
    }
}

#[test]
fn so_it_is_in_fuzzing_and_without_a_baseline_a_sample_is_kept() {
    let sandbox = with_tool(REGRESSIONS[0]);
    let ran = sandbox.run_expecting(&format!("{FUZZ} --baseline-tool 'sh old {{in}}'"), 1);
    assert_eq!(ran.each("findings", "signature"), ["crash | refused: LLVM ERROR: cannot select _"]);
    assert_eq!(ran.each("findings", "instructions"), [2]);
    sandbox.run_expecting(&format!("{FUZZ} --baseline-tool 'sh tool {{in}}'"), 0);

    let ran = sandbox.run_expecting(FUZZ, 0);
    assert!(sandbox.read(ran.each("samples", "module")[0].as_str().unwrap()).contains("= sub "));
    assert!(sandbox.assert_reports("run", 0).iter().all(|page| page.contains("LLVM ERROR: cannot select %7")));
    sandbox.run("fuzz --tool 'sh old {in}' --size 20 --cases 256 --out base");
    sandbox.assert_reports("run --baseline base", 1);
    sandbox.assert_reports("run --baseline run", 0);
}

#[test]
fn a_validator_that_gives_no_answer_accepts_nothing() {
    let sandbox = after_a_pass();
    sandbox.write("validator", &format!("{HAS_SUB} && sleep 60"));
    sandbox.run_expecting(&format!("{CHECK} --validator 'sh validator' --tool-timeout 1s --allow-unknown"), 3);
    sandbox.write("validator", "! grep -q 'main.7(' $1 || exit 127");
    sandbox.run_expecting(&format!("{FUZZ} --validator 'sh validator'"), 3);
}

#[test]
fn a_fault_in_passproof_is_no_pass_in_any_report() {
    let sandbox = after_a_pass();
    sandbox.write("run/run.json", &sandbox.read("run/run.json").replace("\"malfunctions\": 0", "\"malfunctions\": 1"));
    sandbox.assert_reports("run --allow-unknown", 3);
}

#[test]
fn a_contract_whose_adversary_is_unknown_is_not_met() {
    let module = "declare void @dx.attribute.precise.f(float)
        define void @f(float %x, i32 %n) {
          %a = fmul fast float %x, %x
          %b = fmul fast float %x, 2.0
          call void @dx.attribute.precise.f(float %a)
          %q = udiv i32 %n, 0
          ret void
        }";
    let ran = Sandbox::with(&[("a.ll", module)]).run_expecting("check a.ll --pass hlsl-dxil-precise", 3);
    assert!(ran.stdout.contains("adversary could not be judged"), "{}", ran.stdout);
}

/// Counts up to its argument.
const COUNT: &str = "define i64 @main(i64 %last) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %done = icmp uge i64 %next, %last
  br i1 %done, label %end, label %loop
end:
  ret i64 %next
}";

#[test]
fn the_timeout_bounds_the_interpreter() {
    let sandbox = Sandbox::with(&[("a.ll", COUNT), ("b.ll", &COUNT.replace("%i, 1", "1, %i"))]);
    sandbox.run_expecting("check a.ll b.ll --engine test", 0);
    let ran = sandbox.run_expecting("check a.ll b.ll --engine test --timeout 1ns", 3);
    assert!(ran.stdout.contains("out of time"), "{}", ran.stdout);
}

#[test]
fn a_run_stops_at_its_step_limit() {
    let sandbox = Sandbox::with(&[("a.ll", COUNT), ("input.json", r#"{"arg0": 1000}"#)]);
    assert_eq!(sandbox.run("run a.ll --input input.json").status, 0);
    let ran = sandbox.run("run a.ll --input input.json --max-steps 100");
    assert!(ran.status == 3 && ran.stdout.contains("out of fuel"), "{}", ran.stdout);
}
