//! `--solver`, with real solvers and with scripts that behave as badly as one can.

use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use passproof_check::proof::Solver;

use crate::prove::RARE;
use crate::sandbox::{Ran, Sandbox};

/// Whether there is a solver. If not, it says that the calling test is skipped.
pub fn has_solver() -> bool {
    Solver::default().name().inspect_err(|missing| eprintln!("skipped: {missing}")).is_ok()
}

/// Right if no integer, converted to a float and increased by one, is `value`. Only a theory of floats can tell.
fn never_equals(value: &str) -> String {
    format!(
        "define i1 @src(i32 noundef %n) {{\n  ret i1 false\n}}\n\
         define i1 @tgt(i32 noundef %n) {{\n  %x = sitofp i32 %n to float\n  %y = fadd float %x, 1.0\n  \
         %r = fcmp oeq float %y, {value}\n  ret i1 %r\n}}\n"
    )
}

#[test]
fn each_installed_solver_proves_and_refutes() {
    let sandbox = Sandbox::with(&[
        ("rare.ll", RARE),
        ("right.ll", &never_equals("0.5")),
        ("wrong.ll", &never_equals("1234567.0")),
    ]);
    // Through `env`, Z3 is not recognised and gets standard SMT-LIB.
    for (program, command) in [("z3", "z3 -in"), ("z3", "env z3 -in"), ("cvc5", "cvc5")] {
        if let Err(missing) = program.parse::<Solver>() {
            eprintln!("skipped: {missing}");
            continue;
        }
        for (file, status, verdict) in [("rare", 1, "differs"), ("right", 0, "proved"), ("wrong", 1, "differs")] {
            let ran = sandbox.run(&format!("check {file}.ll --engine prove --timeout 5m --solver '{command}' --json"));
            assert_eq!(ran.verdict(), (status, verdict.to_owned()), "{command}: {}", ran.stdout);
        }
    }
}

#[cfg(not(any(feature = "system-z3", feature = "vendored-z3")))]
#[test]
fn without_a_solver_the_result_says_how_to_get_one() {
    let sandbox = Sandbox::with(&[("rare.ll", RARE)]);
    let output = sandbox.command("check rare.ll").env("PATH", "").env_remove("PASSPROOF_SOLVER").output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("no SMT solver was found") && printed.contains("apt install z3"), "{printed}");
}

#[test]
fn a_solver_that_does_not_exist_is_a_usage_error() {
    Sandbox::with(&[("rare.ll", RARE)]).run("check rare.ll --solver no-such-solver").assert_refused("no such program");
}

fn with_script(script: &str, timeout: &str) -> (Sandbox, Ran) {
    let sandbox = Sandbox::with(&[("rare.ll", RARE), ("solver", script)]);
    let ran = sandbox.run(&format!("check rare.ll --engine prove --timeout {timeout} --solver 'sh solver' --json"));
    (sandbox, ran)
}

#[test]
fn a_solver_that_fails_leaves_the_pair_unknown() {
    for (script, reason) in [
        ("exit 1", "ended without an answer"),
        ("echo unknown", "gave up"),
        ("echo licence expired >&2", "but said: licence expired"),
        ("echo '(error no)'; echo unsat", "refused the query"),
        ("echo sat", "model cannot be read"),
        ("ulimit -d", "but said: 2097152"),
    ] {
        let (_, ran) = with_script(script, "5m");
        assert_eq!(ran.verdict(), (3, "unknown".to_owned()), "{script}");
        assert!(ran.stdout.contains(reason), "{script}: {}", ran.stdout);
    }
}

/// Holds the pipe `alive` open in a child of its own, so that reading the pipe ends when that child does.
const HANGING: &str = "sleep 1000 > alive & wait";

#[test]
fn no_solver_outlives_a_killed_passproof() {
    let sandbox = Sandbox::with(&[("rare.ll", RARE), ("solver", HANGING)]);
    assert!(Command::new("mkfifo").arg(sandbox.path("alive")).status().unwrap().success());
    let mut command = sandbox.command("check rare.ll --timeout 1h --solver 'sh solver'");
    let mut passproof = command.stdout(Stdio::null()).spawn().unwrap();
    let alive = std::fs::File::open(sandbox.path("alive")).unwrap();
    passproof.kill().unwrap();
    passproof.wait().unwrap();
    let (ended, has_ended) = std::sync::mpsc::channel();
    thread::spawn(move || ended.send(std::io::read_to_string(alive).is_ok()));
    assert_eq!(has_ended.recv_timeout(Duration::from_secs(300)), Ok(true));
}

#[test]
fn a_solver_that_hangs_is_stopped() {
    let (_, ran) = with_script(HANGING, "200ms");
    assert!(ran.verdict() == (3, "unknown".to_owned()) && ran.stdout.contains("ran out of time"), "{}", ran.stdout);
}
