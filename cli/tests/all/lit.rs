//! `check --lit`, with a script in the place of `opt`.

use crate::sandbox::{SUBTRACT, Sandbox};

const OPT: &str = "#!/bin/sh
case $1 in
  -passes=good) cp $3 $5 ;;
  -passes=bad) sed s/sub/add/ $3 > $5 ;;
  -passes=gpu) grep -q amdgcn $3 && cp $3 $5 ;;
  *) echo \"unknown flag $1\" >&2; exit 1 ;;
esac";

#[test]
fn each_opt_line_is_checked_or_listed() {
    let lines = ["opt -S -passes=good < %s", "opt %s -passes=bad | FileCheck %s", "opt -gone %s", "llc %s"];
    let test = lines.map(|line| format!("; RUN: {line}\n")).concat() + SUBTRACT;
    let broken = "; RUN: opt -passes=good %s\nthis is no module";
    let sandbox = Sandbox::with(&[("tests/a.ll", &test), ("tests/b.ll", broken), ("build/bin/opt", OPT)]);
    sandbox.make_executable("build/bin/opt");

    let ran = sandbox.run("check --lit tests --bin build --json --out run");
    assert_eq!(ran.verdict(), (1, "differs".into()), "{}", ran.stderr);
    assert_eq!(ran.each("results", "function").iter().filter(|function| **function == "f").count(), 2);
    let skipped: Vec<String> = serde_json::from_value(ran.json()["skipped"].clone()).unwrap();
    assert!(skipped[0].starts_with("tests/a.ll:3: ") && skipped[0].contains("unknown flag -gone"), "{skipped:?}");
    assert_eq!((skipped[1].as_str(), skipped.len()), ("tests/a.ll:4: it does not run opt", 3));
    assert!(sandbox.run("report run").stdout.contains("tests/b.ll:1: "));

    sandbox.run("check --lit tests/b.ll --bin build/bin").assert_refused("no RUN line that can be checked");
    sandbox.run("check --lit tests --bin tests").assert_refused("there is no `opt`");
}

fn with_test(flags: &[&str], module: &str) -> Sandbox {
    let test = String::from_iter(flags.iter().map(|flag| format!("; RUN: opt {flag} %s\n"))) + module;
    let sandbox = Sandbox::with(&[("tests/a.ll", &test), ("build/bin/opt", OPT)]);
    sandbox.make_executable("build/bin/opt");
    sandbox
}

#[test]
fn it_is_no_pass_if_most_lines_are_declined() {
    let sandbox = with_test(&["-passes=good", "-gone", "-lost", "-remarks=%t"], SUBTRACT);
    sandbox.run_expecting("check --lit tests --bin build --allow-unknown", 3);
}

#[test]
fn the_tool_is_tried_with_the_files_own_target() {
    let sandbox = with_test(&["-passes=gpu"], &format!("target triple = \"amdgcn-amd-amdhsa\"\n{SUBTRACT}"));
    sandbox.run_expecting("check --lit tests --bin build", 0);
    sandbox.run_expecting("check tests --tool 'build/bin/opt -passes=gpu -S {in} -o {out}' --baseline-tool cat", 0);
}

#[test]
fn a_finding_names_its_run_line_and_is_reduced() {
    let long = SUBTRACT.replace("  ret i32 %r", "  %s = mul i32 %r, 3\n  %t = xor i32 %s, %y\n  ret i32 %t");
    let sandbox = with_test(&["-passes=good", "-passes=bad"], &long);
    assert_eq!(sandbox.run_expecting("check --lit tests --bin build", 1).each("results", "line"), [1, 2]);
    let [markdown, html, junit, _] = sandbox.assert_reports("run", 1);
    assert!([&markdown, &html, &junit].iter().all(|page| page.contains("tests/a.ll:2: f")));
    assert!(markdown.contains("reduced to 2 instructions"), "{markdown}");
}
