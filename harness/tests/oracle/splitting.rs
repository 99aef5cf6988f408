//! What the contract of `scalar-replacement` makes of other tools' outputs, and the pass of sizes that files cannot show.

use passproof_formats::{Format, ReadOptions, assemble, read};
use passproof_ir::Module;
use passproof_passes::Pass;

/// A function with a variable of `length` arrays of `length` integers.
fn module(length: u32, body: &str) -> Module {
    let source = format!(
        "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
         %uint = OpTypeInt 32 0   %0 = OpConstant %uint 0   %length = OpConstant %uint {length}
         %row = OpTypeArray %uint %length   %grid = OpTypeArray %row %length
         %to_uint = OpTypePointer Function %uint   %to_grid = OpTypePointer Function %grid
         %fn = OpTypeFunction %uint %uint   %f = OpFunction %uint None %fn   %x = OpFunctionParameter %uint
         %entry = OpLabel   %variable = OpVariable %to_grid Function
         {body} OpReturnValue %x OpFunctionEnd"
    );
    read(&assemble(&source).unwrap(), Format::Spirv, &ReadOptions::default()).unwrap()
}

fn broken_rule(pass: &str, before: &Module, after: &Module) -> Option<&'static str> {
    pass.parse::<Pass>().unwrap().contract(before, after).err().map(|violation| violation.rule)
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
