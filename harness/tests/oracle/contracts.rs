//! Outputs that another tool might give, and the rule that each breaks.

use passproof_passes::Pass;

use crate::parse;

fn broken_rule(pass: &str, before: &str, after: &str) -> Option<&'static str> {
    pass.parse::<Pass>().unwrap().contract(&parse(before), &parse(after)).err().map(|violation| violation.rule)
}

fn function(body: &str) -> String {
    format!(
        "define void @f(i32 %i, float %x, ptr %p) {{\n{body}\nret void\n}}\ndeclare void @dx.attribute.precise.f(float)"
    )
}

#[test]
fn data_scalarization() {
    let rule = |after: &str| broken_rule("dxil-data-scalarization", &function("%a = alloca <2 x i1>"), after);
    assert_eq!(rule("@g = global { i8, [1 x <2 x i8>] } undef"), Some("a vector is left in a global"));
    assert_eq!(rule(&function("%a = alloca <2 x i1>")), Some("a vector is left in an alloca"));
    assert_eq!(rule(&function("%a = alloca [2 x i1]")), Some("boolean lanes in an alloca are not widened to i32"));
    assert_eq!(
        rule(&function("%a = extractelement <2 x i8> undef, i32 %i")),
        Some("a lane is still chosen at run time")
    );
    assert_eq!(rule(&function("%a = alloca [2 x i32]\n%b = alloca i1")), None);
}

#[test]
fn zero_size_arrays() {
    let rule = |after: &str| broken_rule("spirv-legalize-zero-size-arrays", &function(""), after);
    assert_eq!(rule("@g = global { i8, [0 x i8] } undef"), Some("an empty array is left in a global"));
    assert_eq!(rule(&function("%a = alloca { i8, [0 x i8] }")), Some("an empty array is left in an alloca"));
    assert_eq!(rule(&function("%a = getelementptr [0 x i8], ptr %p, i32 %i")), Some("an empty array is left in a GEP"));
    assert_eq!(rule(&function("%a = alloca i32, i32 0")), Some("an alloca of no bytes is left"));
    assert_eq!(rule(&function("%a = load [0 x i8], ptr %p")), Some("an instruction still moves an empty array"));
    assert_eq!(rule(&function("%a = load volatile [0 x i8], ptr %p")), None);

    let shader = |ty| format!("target triple = \"spirv-unknown-vulkan\"\n@g = external global {ty}");
    assert_eq!(
        broken_rule("spirv-legalize-zero-size-arrays", &shader("[0 x i8]"), &shader("ptr")),
        Some("an empty array was replaced on a target that needs it")
    );
}

#[test]
fn ispc_scalarize() {
    let vector = "%a = insertelement <2 x i32> poison, i32 %i, i32 0\n%b = add nsw <2 x i32> %a, <i32 1, i32 poison>\n";
    let scalar = |flags| format!("%s = add {flags} i32 %i, 1\n%t = insertelement <2 x i32> poison, i32 %s, i32 0\n");
    let broadcast = |of| format!("%r = shufflevector <2 x i32> {of}, <2 x i32> poison, <2 x i32> zeroinitializer");
    let before = function(&(vector.to_owned() + &broadcast("%b")));
    let rule = |code: String| broken_rule("ispc-scalarize", &before, &function(&(code + &broadcast("%t"))));
    assert_eq!(rule(scalar("nsw")), None);
    assert_eq!(rule(scalar("")), Some("the scalar operation lost the flags of the vector operation"));
    assert_eq!(rule(scalar("nsw") + vector), Some("the vector operation is left behind with no user"));
}

#[test]
fn precise() {
    let code = |used: &str, stored: &str, unrelated: &str| {
        format!(
            "%a = fmul {used} float %x, %x\n%b = fneg float %a\n%c = fadd {unrelated} float %x, %x
             %slot = alloca float\n%d = fsub {stored} float %x, %x\nstore float %d, ptr %slot\n%e = load float, ptr %slot\n"
        )
    };
    let markers = "call void @dx.attribute.precise.f(float %b)\ncall void @dx.attribute.precise.f(float %e)";
    let before = function(&(code("fast", "fast", "fast") + markers));
    let rule = |after: String| broken_rule("hlsl-dxil-precise", &before, &function(&after));
    assert_eq!(rule(code("", "", "fast")), None);
    assert_eq!(rule(code("", "", "fast") + markers), Some("a marker call is left"));
    assert_eq!(rule(code("nsz", "", "fast")), Some("an operand of a precise value may still be inexact"));
    assert_eq!(rule(code("", "", "nnan")), Some("an operation that cannot reach a precise value was made precise"));
    assert_eq!(rule(code("", "", "fast") + "%z = fneg float %x"), Some("more than flags and markers changed"));
}
