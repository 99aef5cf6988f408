//! `reduce`, with a subject and with a test.

use crate::sandbox::Sandbox;

const LONG: &str = "define i32 @f(i32 %x, i32 %y) {\n  %a = mul i32 %x, 3\n  %b = sub i32 %a, %y\n  \
    %c = xor i32 %b, 9 ; keep\n  ret i32 %c\n}\n";

#[test]
fn the_result_of_a_subject_still_fails() {
    let sandbox = Sandbox::with(&[("long.ll", LONG)]);
    let ran = sandbox.run("reduce long.ll --tool 'sed s/sub/add/' -o short.ll");
    assert!(ran.status == 0 && ran.stderr.contains("4 instructions reduced to 2"), "{}", ran.stderr);
    assert_eq!(sandbox.run("check short.ll --tool 'sed s/sub/add/' --json").verdict(), (1, "differs".into()));
    assert_eq!(sandbox.read("long.ll"), LONG);
}

#[test]
fn a_test_gets_the_file_as_its_last_word() {
    let ran = Sandbox::with(&[("long.ll", LONG)]).run("reduce long.ll --test 'grep -q xor'");
    assert!(ran.stdout.contains("xor") && !ran.stdout.contains("mul"), "{}", ran.stdout);
}

#[test]
fn a_module_that_does_not_fail_is_refused_and_nothing_is_written() {
    let sandbox = Sandbox::with(&[("long.ll", LONG), ("short.ll", "older work")]);
    sandbox.run("reduce long.ll --tool cat -o short.ll").assert_refused("nothing to reduce");
    sandbox.run("reduce long.ll --test false -o short.ll").assert_refused("the module as it is");
    sandbox.run("reduce long.ll --test 'grep -q keep' -o short.ll").assert_refused("loses comments");
    sandbox.run("reduce long.ll -o short.ll").assert_refused("--test");
    assert_eq!(sandbox.read("short.ll"), "older work");
}

#[test]
fn a_test_that_accepts_anything_draws_a_warning() {
    let ran = Sandbox::with(&[("long.ll", LONG)]).run("reduce long.ll --test true");
    assert!(ran.stderr.contains("accepts an empty module"), "{}", ran.stderr);
}
