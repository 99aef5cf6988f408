//! The flags that fix launches, constants and inputs, and the evidence that a result gives.

use serde_json::json;

use crate::sandbox::Sandbox;

const KERNEL: &str = r#"target triple = "nvptx64"
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
define ptx_kernel void @f(ptr %out) {
  %size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr i32, ptr %out, i32 %id
  store i32 %size, ptr %own
  ret void
}"#;

/// It stores a specialisation constant in the first texel of an image.
const PAINTER: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %canvas
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %canvas DescriptorSet 0
OpDecorate %canvas Binding 0
OpDecorate %shade SpecId 3
%void = OpTypeVoid
%function = OpTypeFunction %void
%float = OpTypeFloat 32
%int = OpTypeInt 32 1
%colour = OpTypeVector %float 4
%point = OpTypeVector %int 2
%image = OpTypeImage %float 2D 0 0 0 2 Rgba8
%to_image = OpTypePointer UniformConstant %image
%canvas = OpVariable %to_image UniformConstant
%origin = OpConstantNull %point
%shade = OpSpecConstant %float 0
%one = OpConstant %float 1
%main = OpFunction %void None %function
%entry = OpLabel
%texel = OpCompositeConstruct %colour %shade %shade %shade %shade
%loaded = OpLoad %image %canvas
OpImageWrite %loaded %origin %texel
OpReturn
OpFunctionEnd
"#;

#[test]
fn a_workgroup_has_any_size_unless_one_is_given() {
    let sandbox = Sandbox::with(&[("before.ll", KERNEL), ("after.ll", &KERNEL.replace("i32 %size,", "i32 4,"))]);
    let verdict = |flags| sandbox.run(&format!("check before.ll after.ll --engine test --json {flags}")).verdict().1;
    assert_eq!(
        ["", "--workgroup 4,1,1 --groups 1,1,1", "--workgroup 8,1,1"].map(verdict),
        ["differs", "tested", "differs"]
    );
}

#[test]
fn a_specialisation_constant_has_any_value_unless_one_is_given() {
    let after = PAINTER.replace("%shade %shade %shade %shade", "%shade %shade %shade %one");
    let sandbox = Sandbox::with(&[("before.spvasm", PAINTER), ("after.spvasm", &after)]);
    let verdict =
        |flags| sandbox.run(&format!("check before.spvasm after.spvasm --engine test --json {flags}")).verdict().1;
    assert_eq!(["", "--spec 3=1.0"].map(verdict), ["differs", "tested"]);
}

#[test]
fn run_saves_an_image() {
    let sandbox = Sandbox::with(&[("painter.spvasm", PAINTER)]);
    assert_eq!(sandbox.run("run painter.spvasm --spec 3=1.0 --png out.png").status, 0);
    assert!(std::fs::read(sandbox.path("out.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn a_given_input_reaches_what_no_search_does() {
    let before = "define i1 @f(i64 noundef %x) {\n  %h = mul i64 %x, 6364136223846793005\n  %r = icmp eq i64 %h, 1\n  ret i1 %r\n}";
    let after = before.replace("ret i1 %r", "ret i1 false");
    let sandbox = Sandbox::with(&[
        ("before.ll", before),
        ("after.ll", &after),
        ("key.json", r#"{"arg0": "0xc097ef87329e28a5"}"#),
    ]);
    let searched = sandbox.run("check before.ll after.ll --engine test --json");
    assert_eq!(searched.verdict(), (0, "tested".to_owned()));
    assert_eq!(
        [searched.each("results", "outputs"), searched.each("results", "blocks")],
        [[json!([1, 1])], [json!([2, 2])]]
    );
    assert_eq!(sandbox.run("check before.ll after.ll --engine test --json --input key.json").verdict().1, "differs");
}

#[test]
fn run_stops_at_the_step_limit() {
    let sandbox = Sandbox::with(&[("spin.ll", "define void @f() {\n  br label %again\nagain:\n  br label %again\n}")]);
    let ran = sandbox.run("run spin.ll --max-steps 1000");
    assert!(ran.status == 3 && ran.stdout.contains("out of fuel"), "{}", ran.stdout);
}
