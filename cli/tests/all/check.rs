//! The three forms of `check`.

use std::process::Command;

use crate::sandbox::{SUBTRACT, Sandbox, VECTOR_GLOBAL};

fn against(after: &str) -> Sandbox {
    Sandbox::with(&[("before.ll", SUBTRACT), ("after.ll", after)])
}

#[test]
fn a_pair_gets_its_verdict_and_exit_status() {
    let cases = [
        (SUBTRACT.replace("%r", "%renamed"), 0, "tested"),
        (SUBTRACT.replace("sub", "sub nsw"), 1, "differs"),
        (SUBTRACT.replace("ret i32 %r", "ret i32 %missing"), 1, "invalid"),
        (SUBTRACT.replace("%x, %y", "%r, %y"), 1, "invalid"),
    ];
    for (after, status, verdict) in cases {
        let ran = against(&after).run("check before.ll after.ll --engine test --json");
        assert_eq!(ran.verdict(), (status, verdict.to_owned()), "{after}");
    }
}

#[test]
fn a_counterexample_replays_with_run() {
    let sandbox = against(&SUBTRACT.replace("sub", "add"));
    assert_eq!(sandbox.run("check before.ll after.ll --engine test --out run").status, 1);
    let finding = sandbox.path("run/findings").read_dir().unwrap().next().unwrap().unwrap().path();
    let run = |file: &str| sandbox.run(&format!("run {file} --input '{}'", finding.join("input.json").display()));
    assert_eq!((run("before.ll").status, run("after.ll").status), (0, 0));
    assert_ne!(run("before.ll").stdout, run("after.ll").stdout);
    assert_eq!(sandbox.run("replay run --json").verdict(), (1, "differs".to_owned()));
}

#[test]
fn one_file_holds_src_and_tgt() {
    let pair = |target: &str| {
        SUBTRACT.replace("@f", "@src").replace("sub", "sub nsw")
            + &SUBTRACT.replace("@f", "@tgt").replace("sub", target)
    };
    let sandbox = Sandbox::with(&[("right.ll", &pair("sub")), ("wrong.ll", &pair("sub nuw")), ("none.ll", SUBTRACT)]);
    assert_eq!(sandbox.run("check right.ll --engine test --json").verdict(), (0, "tested".to_owned()));
    assert_eq!(sandbox.run("check wrong.ll --engine test --json").each("results", "verdict"), ["differs"]);
    sandbox.run("check none.ll").assert_refused("no @src and @tgt");
}

#[test]
fn an_invalid_input_is_not_the_subjects_fault() {
    let sandbox = Sandbox::with(&[("bad.ll", &SUBTRACT.replace("%x, %y", "%r, %y"))]);
    sandbox.run("check bad.ll --tool cat").assert_refused("bad.ll: the module is invalid");
}

#[test]
fn a_syntax_error_shows_its_line() {
    against("define i32 @f( {\n").run("check before.ll after.ll").assert_refused("define i32 @f( {");
}

#[test]
fn unknown_has_its_own_status_unless_allowed() {
    let sandbox = Sandbox::with(&[("a.ll", SUBTRACT), ("picky", "! grep -q sub $1 && cat $1")]);
    assert_eq!(sandbox.run("check a.ll --tool 'sh picky {in}' --json").verdict(), (3, "unknown".to_owned()));
    assert_eq!(sandbox.run("check a.ll --tool 'sh picky {in}' --allow-unknown").status, 0);
}

#[test]
fn a_contract_tells_doing_nothing_from_doing_the_job() {
    let sandbox = Sandbox::with(&[("a.ll", VECTOR_GLOBAL)]);
    assert_eq!(sandbox.run("check a.ll --pass dxil-data-scalarization").status, 0);
    let idle = sandbox.run("check a.ll --tool cat --contract dxil-data-scalarization --json");
    assert_eq!(idle.verdict(), (1, "contract".to_owned()));
}

#[test]
fn wrong_usage_is_named() {
    let sandbox = against(SUBTRACT);
    sandbox.run("check before.ll after.ll --function g").assert_refused("no function or entry point `g`");
    sandbox.run("check before.ll --pass dxil-scalarize").assert_refused("there is no pass");
    sandbox.run("check before.ll --pass scalar-replacement").assert_refused("does not run on LLVM IR");
    sandbox.run("check before.ll --tool cat --steps a").assert_refused("{steps}");
}

#[test]
fn the_regression_corpus_passes() {
    let ran = Sandbox::with(&[]).run(&format!("replay '{}/../corpus/passes'", env!("CARGO_MANIFEST_DIR")));
    assert_eq!(ran.status, 0, "{}{}", ran.stdout, ran.stderr);
}

#[test]
fn memory_past_the_limit_is_refused_within_a_gigabyte() {
    let bytes = "@g = global [16000000 x i8] zeroinitializer";
    let shader = "OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\" %buffer   OpExecutionMode %main LocalSize 64 1 1
        OpDecorate %words ArrayStride 4   OpDecorate %block Block   OpMemberDecorate %block 0 Offset 0
        OpDecorate %buffer DescriptorSet 0   OpDecorate %buffer Binding 0
        %void = OpTypeVoid   %fn = OpTypeFunction %void   %uint = OpTypeInt 32 0
        %0 = OpConstant %uint 0   %length = OpConstant %uint 3000000
        %words = OpTypeArray %uint %length   %block = OpTypeStruct %words
        %to_block = OpTypePointer StorageBuffer %block   %to_uint = OpTypePointer StorageBuffer %uint
        %buffer = OpVariable %to_block StorageBuffer
        %main = OpFunction %void None %fn   %entry = OpLabel
        %p = OpAccessChain %to_uint %buffer %0 %0   %word = OpLoad %uint %p   OpReturn OpFunctionEnd";
    let sandbox = Sandbox::with(&[("bytes.ll", bytes), ("shader.spvasm", shader)]);
    for file in ["bytes.ll", "shader.spvasm"] {
        let script = format!("ulimit -v 1000000; exec \"$0\" check {file} {file} --engine test --jobs 1");
        let mut limited = Command::new("sh");
        limited.args(["-c", &script, env!("CARGO_BIN_EXE_passproof")]).current_dir(sandbox.path(""));
        let output = limited.output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("more than 512 MiB"), "{file}: {output:?}");
    }
}

#[test]
fn a_global_that_after_does_not_use_keeps_its_initializer() {
    let module = |body: &str| format!("@g = global i32 7\ndefine void @f() {{\n  {body}\n  ret void\n}}\n");
    let sandbox = Sandbox::with(&[
        ("reads.ll", &module("%unused = load i32, ptr @g")),
        ("writes.ll", &module("store i32 8, ptr @g")),
        ("empty.ll", &module("")),
        ("input.json", "{}"),
    ]);
    let status = |before| sandbox.run(&format!("check {before} empty.ll --engine test --input input.json")).status;
    assert_eq!(["reads.ll", "writes.ll"].map(status), [0, 1]);
}
