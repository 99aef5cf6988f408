//! Tools that misbehave, have steps, or have a baseline.

use crate::sandbox::{Ran, SUBTRACT, Sandbox};

/// Checks a tool that copies the trivial module, and does `action` on a real one.
fn tool_that(action: &str, flags: &str) -> (Sandbox, Ran) {
    let script = format!("if grep -q sub \"$1\"; then\n{action}\nfi\ncp \"$1\" \"$2\"");
    let sandbox = Sandbox::with(&[("a.ll", SUBTRACT), ("tool", &script)]);
    let ran = sandbox.run(&format!("check a.ll --engine test --json --tool 'sh tool {{in}} {{out}}' {flags}"));
    (sandbox, ran)
}

#[test]
fn each_way_of_failing_has_its_verdict() {
    let cases = [
        ("kill -SEGV $$", 1, "crash"),
        ("sleep 60", 1, "hang"),
        ("exec yes", 1, "hang"),
        ("exec yes > \"$2\"", 1, "hang"),
        ("echo unsupported >&2; exit 1", 3, "unknown"),
        ("exit 0", 3, "unknown"),
        ("echo 'new syntax' > \"$2\"; exit", 3, "unknown"),
        ("echo chatter; echo more >&2", 0, "tested"),
    ];
    for (action, status, verdict) in cases {
        let timeout = if action == "sleep 60" { "--tool-timeout 1s" } else { "" };
        assert_eq!(tool_that(action, timeout).1.verdict(), (status, verdict.to_owned()), "{action}");
    }
}

#[test]
fn children_left_behind_are_killed() {
    // The child holds the pipe open for as long as it lives, and reading waits for that.
    let (sandbox, _) = tool_that("if [ -p pipe ]; then exec 3> pipe; (sleep 60; echo alive >&3) & fi", "");
    assert!(std::process::Command::new("mkfifo").arg(sandbox.path("pipe")).status().unwrap().success());
    let mut run = sandbox
        .command("check a.ll --tool 'sh tool {in} {out}' --out run")
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    assert_eq!(sandbox.read("pipe"), "");
    assert!(run.wait().unwrap().success());
}

#[test]
fn a_tool_that_cannot_work_is_wrong_usage() {
    let sandbox = Sandbox::with(&[("a.ll", SUBTRACT)]);
    for command in ["check a.ll", "fuzz --cases 1"] {
        sandbox.run(&format!("{command} --tool 'cat --misspelt'")).assert_refused("fails on a trivial module");
        sandbox.run(&format!("{command} --tool no-such-program")).assert_refused("cannot start `no-such-program`");
        sandbox.run(&format!("{command} --tool 'echo hello'")).assert_refused("its output is no module");
    }
}

#[test]
fn a_finding_names_the_step_and_keeps_its_input() {
    let sandbox = Sandbox::with(&[("a.ll", SUBTRACT)]);
    let steps = "-es/%x/%first/g,-es/%y/%second/g,-es/sub/add/,-es/%first/%third/g";
    let ran = sandbox.run(&format!("check a.ll --tool 'sed {{steps}}' --steps {steps} --json --out run"));
    assert!(ran.each("results", "step").contains(&"-es/sub/add/".into()), "{}", ran.stdout);
    let finding = sandbox.path("run/findings").read_dir().unwrap().next().unwrap().unwrap().path();
    assert!(std::fs::read_to_string(finding.join("before.ll")).unwrap().contains("sub i32 %first, %second"));
}

#[test]
fn only_what_the_baseline_lacks_fails() {
    let sandbox = Sandbox::with(&[("a.ll", SUBTRACT)]);
    let (right, wrong) = ("cat", "'sed s/sub/add/'");
    for (tool, baseline, status, standing) in
        [(wrong, right, 1, "new"), (wrong, wrong, 0, "already-there"), (right, wrong, 0, "fixed")]
    {
        let ran = sandbox.run(&format!("check a.ll --tool {tool} --baseline-tool {baseline} --json"));
        assert!(ran.status == status && ran.each("results", "standing").contains(&standing.into()), "{}", ran.stdout);
    }
}

#[test]
fn a_validator_judges_the_output_only_if_it_accepts_the_input() {
    let sandbox = Sandbox::with(&[("a.ll", SUBTRACT)]);
    let with = |word: &str| {
        sandbox.run(&format!("check a.ll --tool 'sed s/%r/%s/' --validator 'grep -q {word}' --json")).verdict()
    };
    assert_eq!(with("%r"), (1, "invalid".to_owned()));
    assert_eq!(with("absent"), (3, "unknown".to_owned()));
}

#[test]
fn a_refusal_shows_its_cause_and_may_quote_any_words() {
    let message = "reading a.ll\nerror: cannot lower the module:\n  \"Assertion failed\" is no known name";
    let (sandbox, ran) = tool_that(&format!("echo '{message}' >&2; exit 1"), "--out run");
    assert_eq!(ran.verdict(), (3, "unknown".to_owned()));
    assert!(ran.stdout.contains("is no known name"), "{}", ran.stdout);
    assert!(sandbox.assert_reports("run", 3).iter().all(|page| page.contains("is no known name")));
}

#[test]
fn bitcode_is_read_by_an_llvm_dis_with_a_version_in_its_name() {
    let newest = format!("#!/bin/sh\necho '{SUBTRACT}' > $3");
    let sandbox = Sandbox::with(&[("a.bc", ""), ("bin/llvm-dis-9", "#!/bin/sh\nexit 1"), ("bin/llvm-dis-22", &newest)]);
    ["bin/llvm-dis-9", "bin/llvm-dis-22"].iter().for_each(|name| sandbox.make_executable(name));
    let output = sandbox.command("check a.bc a.bc --engine test --out run").env("PATH", sandbox.path("bin")).output();
    assert!(output.unwrap().status.success());
    sandbox.assert_reports("run", 0);
}

/// Stands for `opt`, with a pipeline whose third pass is wrong. With `together`, only in the pipeline itself.
fn opt_script(together: bool) -> String {
    format!(
        r#"limit=9; passes=$1
        for word; do case $word in
          -print-pipeline-passes) echo 'first,function<eager>(second,third<x=1>),fourth'; exit ;;
          -opt-bisect-limit=*) limit=${{word#*=}} ;;
        esac; done
        n=0; for pass in first second third fourth; do
          n=$((n + 1)); [ $n -le $limit ] && echo "BISECT: running pass ($n) $pass on f" >&2
        done
        case $passes,{together} in -O3,*|*third*,false) [ $limit -ge 3 ] && exec sed s/sub/add/ ;; esac
        cat"#
    )
}

#[test]
fn a_tool_that_can_list_or_limit_its_steps_needs_none_named() {
    for together in [false, true] {
        let sandbox = Sandbox::with(&[("a.ll", SUBTRACT), ("opt", &opt_script(together))]);
        let ran = sandbox.run_expecting("check a.ll --tool 'sh opt -O3'", 1);
        assert_eq!(ran.each("results", "signature"), ["miscompile | third | sub -> add | a.ll: f"]);
        assert_eq!(sandbox.run("report run").stdout.contains("sh opt '-passes=function(third<x=1>)'"), !together);
    }
}
