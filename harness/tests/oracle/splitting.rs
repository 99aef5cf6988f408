//! What the contract of `scalar-replacement` makes of other tools' outputs, and the pass of sizes that files cannot show.

use passproof_formats::{Format, ReadOptions, assemble, read};
use passproof_ir::{Module, validate};
use passproof_passes::Pass;

/// A function with a variable of `length` arrays of `length` integers.
fn module(length: u32, body: &str) -> Module {
    annotated("", length, body)
}

fn annotated(annotations: &str, length: u32, body: &str) -> Module {
    let source = format!(
        "OpCapability Shader OpCapability Linkage OpCapability Int8 OpExtension \"SPV_KHR_non_semantic_info\"
         %debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"
         %other = OpExtInstImport \"NonSemantic.Other\"
         OpMemoryModel Logical GLSL450 {annotations}
         %uint = OpTypeInt 32 0   %0 = OpConstant %uint 0   %length = OpConstant %uint {length}
         %row = OpTypeArray %uint %length   %grid = OpTypeArray %row %length
         %to_uint = OpTypePointer Function %uint   %to_grid = OpTypePointer Function %grid
         %char = OpTypeInt 8 1   %minus_128 = OpConstant %char -128   %void = OpTypeVoid
         %none = OpExtInst %void %debug DebugInfoNone   %plain = OpExtInst %void %debug DebugExpression
         %fn = OpTypeFunction %uint %uint   %f = OpFunction %uint None %fn   %x = OpFunctionParameter %uint
         %entry = OpLabel   %variable = OpVariable %to_grid Function
         {body} OpReturnValue %x OpFunctionEnd"
    );
    read(&assemble(&source).unwrap(), Format::Spirv, &ReadOptions::default()).unwrap()
}

fn broken_rule(pass: &str, before: &Module, after: &Module) -> Option<&'static str> {
    pass.parse::<Pass>().unwrap().contract(before, after).err().map(|violation| violation.rule.text())
}

#[test]
fn only_the_first_index_and_the_limit_excuse_a_variable() {
    let unchanged = |pass, module: Module| broken_rule(pass, &module, &module);
    let not_split = Some("a struct or array variable was not split");
    assert_eq!(unchanged("scalar-replacement", module(2, "%p = OpAccessChain %to_uint %variable %x %0")), None);
    assert_eq!(unchanged("scalar-replacement", module(2, "%p = OpAccessChain %to_uint %variable %0 %x")), not_split);
    assert_eq!(unchanged("scalar-replacement", module(100, "")), not_split);
    assert_eq!(unchanged("scalar-replacement", module(101, "")), None);
    assert_eq!(unchanged("scalar-replacement=0", module(1 << 30, "")), not_split);
}

/// The contract must excuse just the variables that the pass leaves whole.
#[test]
fn what_keeps_a_variable_whole() {
    let part = "%p = OpAccessChain %to_uint %variable %0 %0";
    let debug = |rest: &str| format!("{part} %d = OpExtInst %void {rest}");
    let cases = [
        ("", debug("%debug DebugDeclare %none %variable %plain"), false),
        ("", debug("%debug DebugValue %none %variable %plain"), false),
        ("", debug("%debug DebugValue %none %variable %plain %0"), false),
        ("", debug("%debug DebugDeclare %none %p %plain"), false),
        ("", debug("%debug DebugValue %none %p %plain"), true),
        ("", debug("%debug DebugValue %none %x %plain %variable"), true),
        ("", debug("%other 28 %none %variable %plain"), true),
        ("", format!("{part} %texel = OpImageTexelPointer %to_uint %p %0 %0"), false),
        ("", format!("{part} %texel = OpImageTexelPointer %to_uint %x %p %0"), true),
        ("", "%texel = OpImageTexelPointer %to_uint %variable %0 %0".to_owned(), true),
        ("", format!("{part} %same = OpPtrCastToGeneric %to_uint %p"), true),
        ("OpName %p \"p\"", part.to_owned(), true),
        ("OpDecorate %p NonUniform", part.to_owned(), true),
        ("OpDecorate %p RelaxedPrecision", part.to_owned(), true),
        ("OpDecorate %grid ArrayStride 800", part.to_owned(), false),
        ("OpDecorate %grid UserSemantic \"grid\"", part.to_owned(), true),
        ("", "%p = OpAccessChain %to_uint %variable %minus_128 %0".to_owned(), true),
    ];
    let pass: Pass = "scalar-replacement=200".parse().unwrap();
    for (annotations, body, stays_whole) in cases {
        let before = annotated(annotations, if body.contains("minus") { 200 } else { 2 }, &body);
        assert_eq!(pass.contract(&before, &before).is_ok(), stays_whole, "{annotations} {body}");
        let mut after = before.clone();
        assert_eq!(pass.run(&mut after).changed, !stays_whole, "{annotations} {body}");
        validate(&after).unwrap_or_else(|problems| panic!("{annotations} {body}: {}", problems[0]));
        assert_eq!(pass.contract(&before, &after), Ok(()), "{annotations} {body}");
    }
}

#[test]
fn only_real_growth_excuses_a_variable() {
    let is_excused = |length, body: &str| {
        let module = module(length, body);
        broken_rule("scalar-replacement=0", &module, &module).is_none()
    };
    let loads = |count| (0..count).map(|n| format!("%all{n} = OpLoad %grid %variable ")).collect::<String>();
    assert!(!is_excused(65_532, &loads(1)) && is_excused(65_533, &loads(1)));
    assert!(!is_excused(60_000, &loads(7)) && is_excused(60_000, &loads(8)));
    let stores = "%any = OpUndef %grid ".to_owned() + &"OpStore %variable %any ".repeat(8);
    assert!(!is_excused(60_000, &stores) && is_excused(60_000, &(stores + &loads(1))));
}

#[test]
fn volatile_accesses_must_stay() {
    let before = module(200, "%all = OpLoad %grid %variable Volatile");
    let after = module(200, "%all = OpLoad %grid %variable");
    assert_eq!(broken_rule("scalar-replacement", &before, &after), Some("a volatile access was split or lost"));
}

#[test]
fn growth_is_bounded_without_a_limit() {
    let before = module(60_000, "%all = OpLoad %grid %variable %used = OpCopyObject %grid %all");
    let mut after = before.clone();
    let outcome = "scalar-replacement=0".parse::<Pass>().unwrap().run(&mut after);
    assert!(outcome.changed && after.inst_count() < 1 << 22);
    assert!(outcome.skipped.iter().any(|skipped| skipped.reason.contains("too large")));
    assert_eq!(broken_rule("scalar-replacement=0", &before, &after), None);
}
