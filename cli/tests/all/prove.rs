//! The prover's flags.

use crate::sandbox::Sandbox;
use crate::solver::has_solver;

/// `@tgt` is wrong on one input in four billion.
pub const RARE: &str = "define i1 @src(i32 noundef %x) {\n  ret i1 false\n}\n\
    define i1 @tgt(i32 noundef %x) {\n  %y = mul i32 %x, %x\n  %z = add i32 %y, %x\n  %r = icmp eq i32 %z, 123456790\n  ret i1 %r\n}\n";

/// Right, since the number is prime, but beyond any solver.
pub const FACTORING: &str = "define i1 @src(i64 noundef %x, i64 noundef %y) {\n  ret i1 false\n}\n\
    define i1 @tgt(i64 noundef %x, i64 noundef %y) {\n  %a = zext i64 %x to i128\n  %b = zext i64 %y to i128\n  \
    %p = mul i128 %a, %b\n  %r = icmp eq i128 %p, 170141183460469231731687303715884105727\n  ret i1 %r\n}\n";

#[test]
fn the_prover_finds_what_testing_misses_and_its_input_replays() {
    if !has_solver() {
        return;
    }
    let sandbox = Sandbox::with(&[("rare.ll", RARE)]);
    assert_eq!(sandbox.run("check rare.ll --engine test --json").verdict(), (0, "tested".to_owned()));
    let ran = sandbox.run("check rare.ll --emit-smt queries --json");
    assert_eq!(ran.verdict(), (1, "differs".to_owned()));
    assert!(sandbox.read("queries/1-src.1.smt2").ends_with("(check-sat)\n"));
    std::fs::write(sandbox.path("input.json"), ran.json()["results"][0]["counterexample"]["input"].to_string())
        .unwrap();
    let [before, after] =
        ["src", "tgt"].map(|entry| sandbox.run(&format!("run rare.ll --entry {entry} --input input.json")));
    assert_eq!((before.status, after.status), (0, 0));
    assert_ne!(before.stdout.replace("src", "tgt"), after.stdout);
}

#[test]
fn a_proof_that_runs_out_of_time_says_so() {
    if !has_solver() {
        return;
    }
    let sandbox = Sandbox::with(&[("hard.ll", FACTORING)]);
    for (engine, status, verdict) in [("auto", 0, "tested"), ("prove", 3, "unknown")] {
        let ran = sandbox.run(&format!("check hard.ll --engine {engine} --timeout 100ms --json"));
        assert_eq!(ran.verdict(), (status, verdict.to_owned()));
        assert!(ran.stdout.contains("ran out of time"), "{}", ran.stdout);
    }
}

#[test]
fn prove_prints_a_table_by_rewrite() {
    let ran = Sandbox::with(&[]).run("prove --pass spirv-legalize-zero-size-arrays");
    assert_eq!(ran.status, 0, "{}", ran.stdout);
    assert!(ran.stdout.contains("rewrite") && ran.stdout.contains("obligations proved"), "{}", ran.stdout);
}
