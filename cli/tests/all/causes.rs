//! One cause has one signature, and no fault is excused by another.

use serde_json::Value;

use crate::sandbox::{SOUND, SUBTRACT, Sandbox};

const TWO_OPERATIONS: &str =
    "define i32 @f(i32 %x, i32 %y) {\n  %a = xor i32 %x, %y\n  %r = sub i32 %a, %y\n  ret i32 %r\n}\n";
const CHECK: &str = "check a.ll --tool 'sh tool {in}'";

fn assertion(text: &str) -> String {
    format!("grep -q sub $1 && echo \"t: a.cpp:1: f(): Assertion \\`{text}' failed.\" >&2 && kill -ABRT $$; cat $1")
}

fn signature_of(sandbox: &Sandbox, line: &str) -> Value {
    sandbox.run_expecting(line, 1).each("results", "signature").into_iter().find(Value::is_string).unwrap()
}

#[test]
fn a_baseline_or_a_known_entry_excuses_only_its_own_fault() {
    let wrong_xor = "sed s/xor/or/ $1".to_owned();
    let pairs = [
        (assertion("n < 4"), assertion("n < 8")),
        (wrong_xor.clone(), "sed s/sub/add/ $1".to_owned()),
        (wrong_xor.clone(), "sed s/xor/and/ $1".to_owned()),
        (wrong_xor, "sed 's/xor/or/;s/sub/add/' $1".to_owned()),
    ];
    for (old, new) in pairs {
        let sandbox = Sandbox::with(&[("a.ll", TWO_OPERATIONS), ("old", &old), ("tool", &old)]);
        sandbox.list_as_known([&signature_of(&sandbox, CHECK)]);
        sandbox.run(&format!("{CHECK} --out base"));
        // The same fault stays excused when the output changes in other ways.
        for (tool, status) in [(format!("sed -i s/%r/%renamed/ $1; {old}"), 0), (new, 1)] {
            sandbox.write("tool", &tool);
            sandbox.run_expecting(&format!("{CHECK} --baseline-tool 'sh old {{in}}'"), status);
            sandbox.run_expecting(&format!("{CHECK} --known known.toml"), status);
            sandbox.run_expecting(CHECK, 1);
            sandbox.assert_reports("run --baseline base", status);
        }
    }
}

#[test]
fn an_entry_for_one_file_does_not_excuse_its_namesake() {
    let sandbox = Sandbox::with(&[("sky/main.ll", SUBTRACT), ("water/main.ll", SUBTRACT)]);
    let check = |paths: &str| format!("check {paths} --tool 'sed s/sub/add/'");
    sandbox.list_as_known([&signature_of(&sandbox, &check("sky"))]);
    sandbox.run_expecting(&check("./sky/main.ll --known known.toml"), 0);
    let both = sandbox.run_expecting(&check("sky water --known known.toml"), 1);
    assert_eq!(both.each("results", "standing"), ["known", "new"]);
}

#[test]
fn close_kin_have_their_own_signatures() {
    let module = |code: &str| format!("define i32 @f(i32 %x, i32 %y) {{\n{code}\n}}\n");
    let call = |name: &str| module(&format!("  %r = call i32 @llvm.{name}.i32(i32 %x, i32 %y)\n  ret i32 %r"));
    let switch =
        module("  switch i32 %x, label %other [\n    i32 1, label %one\n  ]\none:\n  ret i32 %y\nother:\n  ret i32 7");
    let faults = [
        (call("smin"), "s/smin/smax/", "smin -> smax"),
        (call("umax"), "s/umax/umin/", "umax -> umin"),
        (switch.clone(), "s/i32 [01], label/i32 2, label/", "switch: constant"),
        (switch, "/i32 [01], label/d", "switch: fewer operands"),
    ];
    for (module, script, rewrite) in faults {
        let signature =
            signature_of(&Sandbox::with(&[("a.ll", &module), ("tool", &format!("sed '{script}' $1"))]), CHECK);
        assert_eq!(signature, format!("miscompile | {rewrite} | a.ll: f"));
    }
}

#[test]
fn seeds_agree_on_a_signature_and_no_reproducer_is_discarded() {
    let sandbox = Sandbox::with(&[]);
    let fuzz = |flags: &str| format!("fuzz --tool 'sed s/ashr/lshr/' --size 30 --cases 256 --no-feedback {flags}");
    sandbox.list_as_known(&sandbox.run_expecting(&fuzz("--seed 1"), 1).each("findings", "signature"));
    let later = sandbox.run_expecting(&fuzz("--seed 2 --known known.toml"), 0);
    assert_eq!(later.each("findings", "signature"), ["miscompile | ashr -> lshr"]);
    let duplicates = later.each("findings", "duplicates")[0].as_array().unwrap().clone();
    assert!(
        !duplicates.is_empty()
            && duplicates.iter().all(|it| sandbox.path(it.as_str().unwrap()).join("before.ll").exists())
    );
}

#[test]
fn a_finding_that_was_left_unreduced_is_not_new_if_it_may_be_known() {
    // It hangs on the first module that a reduction asks about, which has lost its target.
    let tool = format!(
        "grep -q 'main[.]' $1 && ls run/pending/*/finding.json >&2 && touch now && sleep 60; sed -i s/ashr/lshr/ $1; {SOUND}"
    );
    for (listed, status, standing) in [("miscompile | mul -> add", 3, "unreduced"), ("crash | SIGSEGV | mul", 1, "new")]
    {
        let sandbox = Sandbox::with(&[("tool", &tool)]);
        sandbox.list_as_known([&listed.into()]);
        let child = sandbox.start("fuzz --tool 'sh tool {in}' --known known.toml --out run --tool-timeout 1h");
        sandbox.wait_for("now");
        crate::sandbox::signal(&child, "TERM");
        assert_eq!(child.wait_with_output().unwrap().status.code(), Some(status));
        assert!(sandbox.assert_reports("run", status)[3].contains(&format!("\"standing\": \"{standing}\"")));
    }
}

/// A program that prints nothing as it dies in one of two places, or panics.
const CRASHING: &str = r#"
#[inline(never)] fn fold() { unsafe { std::ptr::write_volatile(8 as *mut u8, 1) } }
#[inline(never)] fn sink() { unsafe { std::ptr::write_volatile(16 as *mut u8, 2) } }
#[inline(never)] fn visit(text: &str) {
    if text.contains("= sub ") || text.contains("= mul ") { fold() }
    if text.contains("= xor ") { sink() }
    assert!(!text.contains("= or "), "no `or` in {} bytes", text.len());
}
fn main() { let text = std::io::read_to_string(std::io::stdin()).unwrap(); visit(&text); print!("{text}") }"#;

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn a_crash_is_known_by_its_own_frames_and_a_panic_by_its_message() {
    let files = ["mul", "or", "sub", "xor"].map(|op| (format!("in/{op}.ll"), SUBTRACT.replace("sub", op)));
    let files: Vec<_> =
        files.iter().map(|(name, text)| (&**name, &**text)).chain([("src/tool.rs", CRASHING)]).collect();
    let sandbox = Sandbox::with(&files);
    let built = std::process::Command::new("rustc")
        .arg(sandbox.path("src/tool.rs"))
        .arg("-o")
        .arg(sandbox.path("tool"))
        .status();
    assert!(built.unwrap().success());
    let expected = [
        "crash | SIGSEGV in tool::fold from tool::visit",
        "crash | no `or` in _ bytes in tool::visit from tool::main",
        "crash | SIGSEGV in tool::fold from tool::visit",
        "crash | SIGSEGV in tool::sink from tool::visit",
    ];
    for tool in ["./tool", "'sh -c \"./tool; exit $?\"'"] {
        assert_eq!(sandbox.run_expecting(&format!("check in --tool {tool}"), 1).each("results", "signature"), expected);
    }
}

#[test]
fn a_file_with_many_faults_has_each_held_against_the_baseline() {
    let module = String::from_iter((0..20).map(|number| SUBTRACT.replace("@f", &format!("@f{number}"))));
    let sandbox = Sandbox::with(&[
        ("a.ll", &module),
        ("old", "sed s/sub/add/ $1"),
        ("tool", "sed '/@f19/,$s/sub/or/;s/sub/add/' $1"),
    ]);
    let standings = sandbox
        .run_expecting(&format!("{CHECK} --engine test --baseline-tool 'sh old {{in}}'"), 1)
        .each("results", "standing");
    assert_eq!(standings, [vec!["already-there"; 19], vec!["new"]].concat());
}
