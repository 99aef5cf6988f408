//! `check --lit`, with a script in the place of `opt`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::sandbox::{SUBTRACT, Sandbox};

const OPT: &str = "#!/bin/sh
case $1 in
  -passes=good) cp $3 $5 ;;
  -passes=bad) sed s/sub/add/ $3 > $5 ;;
  *) echo \"unknown flag $1\" >&2; exit 1 ;;
esac";

#[test]
fn each_opt_line_is_checked_or_listed() {
    let lines = ["opt -S -passes=good < %s", "opt %s -passes=bad | FileCheck %s", "opt -gone %s", "llc %s"];
    let test = lines.map(|line| format!("; RUN: {line}\n")).concat() + SUBTRACT;
    let broken = "; RUN: opt -passes=good %s\nthis is no module";
    let sandbox = Sandbox::with(&[("tests/a.ll", &test), ("tests/b.ll", broken), ("build/bin/opt", OPT)]);
    fs::set_permissions(sandbox.path("build/bin/opt"), Permissions::from_mode(0o755)).unwrap();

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
