//! SPIR-V's rules, each on a module that breaks only that one. They are tested here, where text can be assembled.

use crate::spirv_binary::read;

const DECLARATIONS: &str = "
    %void = OpTypeVoid   %bool = OpTypeBool   %uint = OpTypeInt 32 0   %int = OpTypeInt 32 1   %float = OpTypeFloat 32
    %v2 = OpTypeVector %float 2   %v3 = OpTypeVector %float 3   %m2x3 = OpTypeMatrix %v3 2
    %yes = OpConstantTrue %bool   %u = OpConstant %uint 1   %i = OpConstant %int 2   %x = OpConstant %float 1.0
    %xy = OpConstantNull %v2   %xyz = OpConstantNull %v3   %matrix = OpConstantNull %m2x3
    %box = OpTypeStruct %uint   %twin = OpTypeStruct %uint   %boxed = OpConstantNull %box
    %to_box = OpTypePointer Function %box   %to_uint = OpTypePointer Function %uint
    %private = OpTypePointer Private %uint   %unlisted = OpVariable %private Private
    %fn = OpTypeFunction %void";

/// Checks each row's body, which is valid if the row expects no words in a problem.
#[track_caller]
fn check(rows: &[(&str, &str)]) {
    for (body, expected) in rows {
        let source = format!(
            "OpCapability Shader OpMemoryModel Logical GLSL450 %glsl = OpExtInstImport \"GLSL.std.450\"
             OpEntryPoint GLCompute %main \"main\" {DECLARATIONS}
             %main = OpFunction %void None %fn %entry = OpLabel %var = OpVariable %to_box Function
             {body} OpReturn OpFunctionEnd"
        );
        let module = read(&passproof_formats::assemble(&source).unwrap()).unwrap();
        let found = passproof_ir::validate(&module).err().map_or(String::new(), |problems| problems[0].to_string());
        assert!(found.contains(expected) && found.is_empty() == expected.is_empty(), "{body}\ngave `{found}`");
    }
}

#[test]
fn an_entry_point_needs_a_body() {
    let source = "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main \"main\"
        %void = OpTypeVoid   %fn = OpTypeFunction %void   %main = OpFunction %void None %fn OpFunctionEnd";
    let problems = passproof_ir::validate(&read(&passproof_formats::assemble(source).unwrap()).unwrap()).unwrap_err();
    assert!(problems[0].to_string().contains("an entry point has no body"));
}

#[test]
fn types() {
    check(&[
        ("%r = OpIAdd %uint %i %u", ""),
        ("%r = OpUDiv %uint %u %i", "operand 1 must be of the result's type"),
        ("%r = OpFAdd %float %x %u", "operand 1 must be of the result's type"),
        ("%r = OpSConvert %int %u", "another width"),
        ("%r = OpBitcast %uint %xy", "as many bits"),
        ("%r = OpSelect %v2 %yes %xy %xy", ""),
        ("%r = OpCopyObject %twin %boxed", "of the result's type"),
        ("%r = OpCopyLogical %twin %boxed", ""),
        ("%r = OpCompositeConstruct %v3 %xy %x", ""),
        ("%r = OpCompositeConstruct %v3 %xy %xy", "as many lanes"),
        ("%r = OpCompositeExtract %float %matrix 2 1", "operand 1 must be the index of a part"),
        ("%r = OpVectorShuffle %v2 %xy %xyz 4 0xffffffff", ""),
        ("%r = OpVectorShuffle %v2 %xy %xyz 5 0", "operand 2 must be a lane"),
        ("%r = OpMatrixTimesVector %v3 %matrix %xy", ""),
        ("%r = OpVectorTimesMatrix %v3 %xy %matrix", "shapes do not fit"),
        ("%r = OpExtInst %v2 %glsl Cross %xy %xy", "three floats"),
        ("%r = OpExtInst %float %glsl Pow %x", "cannot have 1 operands"),
    ]);
}

#[test]
fn memory() {
    check(&[
        ("OpStore %var %boxed", ""),
        ("%r = OpLoad %twin %var", "the type that is accessed"),
        ("%r = OpAccessChain %to_uint %var %u", "the index of a part"),
        ("OpStore %var %boxed %late = OpVariable %to_uint Function", "does not open the entry block"),
        ("%r = OpVariable %to_uint Function %i", "a constant of the variable's type"),
        ("%r = OpSelect %to_box %yes %var %var", "variable pointers"),
        ("OpStore %unlisted %u", "its interface does not list"),
    ]);
}

#[test]
fn selections() {
    let switch = |targets: &str, a: &str, b: &str| {
        format!(
            "OpSelectionMerge %end None OpSwitch %u {targets} %a = OpLabel OpBranch {a} %b = OpLabel OpBranch {b} %end = OpLabel"
        )
    };
    check(&[
        ("OpSelectionMerge %b None OpBranchConditional %yes %a %b %a = OpLabel OpBranch %b %b = OpLabel", ""),
        ("OpBranchConditional %yes %a %b %a = OpLabel OpBranch %b %b = OpLabel", "needs a selection merge"),
        ("OpSelectionMerge %a None OpBranch %a %a = OpLabel", "does not suit its terminator"),
        ("OpBranch %b %a = OpLabel OpReturn %b = OpLabel OpBranch %a %c = OpLabel", "before its dominator"),
        (&switch("%end 0 %a 1 %b", "%b", "%end"), ""),
        (&switch("%end 0 %b 1 %a", "%b", "%end"), "not the next"),
        (
            "OpSelectionMerge %end None OpBranchConditional %yes %a %end
             %a = OpLabel OpSelectionMerge %c None OpBranchConditional %yes %b %c
             %b = OpLabel OpBranch %end %c = OpLabel OpBranch %end %end = OpLabel",
            "not structured",
        ),
    ]);
}

#[test]
fn loops() {
    let with = |body: &str, next: &str| {
        format!(
            "OpBranch %head %head = OpLabel OpLoopMerge %end %next None OpBranch %body
             %body = OpLabel {body} %next = OpLabel {next} %end = OpLabel"
        )
    };
    check(&[
        (&with("OpBranchConditional %yes %end %next", "OpBranchConditional %yes %head %end"), ""),
        (&with("OpReturn", "OpBranch %head"), ""),
        (&with("OpBranchConditional %yes %head %next", "OpBranch %head"), "outside that loop's continue construct"),
        (&with("OpBranch %next", "OpReturn"), "no back edge"),
        (
            &with("OpBranch %next", "OpBranchConditional %yes %end %last %last = OpLabel OpBranch %head"),
            "not structured",
        ),
        ("OpBranch %a %a = OpLabel OpBranch %a %b = OpLabel", "not a loop header"),
    ]);
}
