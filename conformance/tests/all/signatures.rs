//! A fault of a real compiler has one signature, however its wrong value comes to show.

use std::path::Path;

use passproof_conformance::cli::{check, spirv_opt};

/// spirv-opt folds this signed maximum of unsigned integers as an unsigned one.
const START: &str = r#"
OpCapability Shader
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %buffer
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%function = OpTypeFunction %void
%uint = OpTypeInt 32 0
%int = OpTypeInt 32 1
%pair = OpTypeVector %uint 2
%Block = OpTypeStruct %pair
%to_block = OpTypePointer StorageBuffer %Block
%to_uint = OpTypePointer StorageBuffer %uint
%buffer = OpVariable %to_block StorageBuffer
%zero = OpConstant %uint 0
%minus_seven = OpConstant %uint 4294967289
%main = OpFunction %void None %function
%entry = OpLabel
%most = OpExtInst %uint %glsl SMax %zero %minus_seven
"#;

fn signature(pass: &str, code: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("shader.spvasm");
    std::fs::write(&file, format!("; Version: 1.5{START}{code}\nOpReturn\nOpFunctionEnd\n")).unwrap();
    let ran = check(&file, &["--tool", &spirv_opt(2026, pass)]);
    let signature = ran.with_verdict(&["differs", "invalid"])[0]["signature"].as_str().unwrap();
    signature.replace(file.to_str().unwrap(), "")
}

#[test]
fn every_rule_that_folds_to_an_operand_of_another_type_is_one_cause() {
    let [sum, shift] = ["OpIAdd", "OpShiftLeftLogical"].map(|operation| {
        let load = "%word = OpAccessChain %to_uint %buffer %zero %zero\n%old = OpLoad %uint %word";
        let code = format!(
            "{load}\n%signed = OpBitcast %int %old\n%new = {operation} %uint %signed %zero\nOpStore %word %new"
        );
        signature("--simplify-instructions", &code)
    });
    assert!(sum.contains("any fold | mixed signedness"), "{sum}");
    assert_eq!(shift, sum);
}

#[test]
fn a_wrong_constant_is_named_where_it_is_folded() {
    let uses = [
        "%word = OpAccessChain %to_uint %buffer %zero %zero\nOpStore %word %most",
        "%word = OpAccessChain %to_uint %buffer %zero %most\n%unused = OpLoad %uint %word",
    ];
    let [stored, as_index] = uses.map(|code| signature("--ccp", code));
    assert!(stored.contains("min, max or clamp -> nothing"), "{stored}");
    assert_eq!(as_index, stored);
}

#[test]
fn a_pass_that_is_not_named_as_its_flag_is_blamed() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus/bugs/initialised-output-dropped.spvasm");
    let ran = check(&file, &["--tool", &spirv_opt(2026, "--legalize-hlsl")]);
    let signature = ran.with_verdict(&["differs"])[0]["signature"].as_str().unwrap();
    assert!(signature.starts_with("miscompile | --remove-unused-interface-variables |"), "{signature}");
}

#[test]
fn a_translators_own_blocks_do_not_give_its_faults_one_signature() {
    let [conversion, contraction] = ["naga-conversion-by-type", "naga-no-contraction-dropped"].map(|name| {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../corpus/bugs/{name}.spvasm"));
        let ran = check(&file, &["--tool", "naga --keep-coordinate-space {in} {out}"]);
        ran.with_verdict(&["differs"])[0]["signature"].as_str().unwrap().to_owned()
    });
    assert!(conversion.starts_with("miscompile | conversion to float | opposite signedness"), "{conversion}");
    assert!(contraction.starts_with("miscompile | OpFMul NoContraction"), "{contraction}");
}
