//! Outputs that another tool might give, and the rule that each breaks.

use passproof_check::compare::CompareOptions;
use passproof_harness::internal::Contracts;
use passproof_passes::Pass;

use crate::parse;

fn broken_rule(pass: &str, before: &str, after: &str) -> Option<&'static str> {
    pass.parse::<Pass>().unwrap().contract(&parse(before), &parse(after)).err().map(|violation| violation.rule.text())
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
fn a_vector_may_stay_only_where_its_lanes_cannot_be_told_apart() {
    let is_excused = |init: &str| {
        let text = format!("@a = global i8 0\n@g = global {init}");
        broken_rule("dxil-data-scalarization", &text, &text).is_none()
    };
    assert!(is_excused("<2 x i32> bitcast (i64 ptrtoint (ptr @a to i64) to <2 x i32>)"));
    assert!(is_excused("<2 x i4> <i4 ptrtoint (ptr @a to i4), i4 0>"));
    assert!(!is_excused("<2 x ptr> <ptr @a, ptr null>"));
    assert!(!is_excused("<2 x i4> <i4 1, i4 0>"));
}

#[test]
fn a_violation_says_where() {
    let place = |text: &str| {
        let module = parse(text);
        "dxil-data-scalarization".parse::<Pass>().unwrap().contract(&module, &module).unwrap_err().place
    };
    assert_eq!(place("@g = global <2 x i8> undef"), "@g");
    assert_eq!(place("@0 = global <2 x i8> undef"), "an unnamed global");
    assert_eq!(place(&function("%a = alloca <2 x i8>")), "%a in @f");
    assert_eq!(place(&function("alloca i8\nalloca i8\nalloca <2 x i8>")), "instruction 3 of @f");
}

#[test]
fn zero_size_arrays() {
    let rule = |after: &str| broken_rule("spirv-legalize-zero-size-arrays", &function(""), after);
    assert_eq!(rule("@g = global { i8, [0 x i8] } undef"), Some("an empty array is left in a global"));
    assert_eq!(rule(&function("%a = alloca { i8, [0 x i8] }")), Some("an empty array is left in an alloca"));
    assert_eq!(rule(&function("%a = getelementptr [0 x i8], ptr %p, i32 %i")), Some("an empty array is left in a GEP"));
    assert_eq!(rule(&function("%a = alloca i32, i32 0")), Some("an alloca of no bytes is left"));
    assert_eq!(rule(&function("%a = load [0 x i8], ptr %p")), Some("an instruction still moves an empty array"));
    let changed = |before, after| broken_rule("spirv-legalize-zero-size-arrays", &function(before), &function(after));
    let (volatile, atomic) = ("load volatile [0 x i8], ptr %p", "load atomic i32, ptr %p monotonic, align 4");
    assert_eq!(changed(volatile, volatile), None);
    assert_eq!(changed(volatile, ""), Some("a volatile access was split or lost"));
    assert_eq!(changed(atomic, atomic), None);
    assert_eq!(
        changed(atomic, "load atomic i32, ptr %p monotonic, align 2"),
        Some("an atomic access was lost, or is no longer aligned to its size")
    );

    for triple in ["spirv-unknown-vulkan", "spirv64-amd-amdhsa"] {
        let module = |ty| format!("target triple = \"{triple}\"\n@g = external global {ty}");
        assert_eq!(
            broken_rule("spirv-legalize-zero-size-arrays", &module("[0 x i8]"), &module("ptr")),
            Some("an empty array was replaced on a target that needs it")
        );
    }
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

    // What was dead before may stay, and an operation on two constants may be folded.
    let dead = vector.replace("%a", "%c").replace("%b", "%d");
    let with_dead = |code: String| function(&(code + &dead));
    let (old, new) = (with_dead(vector.to_owned() + &broadcast("%b")), with_dead(scalar("nsw") + &broadcast("%t")));
    assert_eq!(broken_rule("ispc-scalarize", &old, &new), None);
    let after = function(&(scalar("") + &broadcast("%t")));
    assert_eq!(broken_rule("ispc-scalarize", &before.replace("poison, i32 %i", "poison, i32 7"), &after), None);

    // The functions pair up by name, though the output has another in front.
    let after = "define void @added() { ret void }\n".to_owned() + &function(&(scalar("") + &broadcast("%t")));
    assert!(broken_rule("ispc-scalarize", &before, &after).is_some());
}

#[test]
fn ispc_scalarize_is_due_only_where_one_lane_is_defined() {
    let is_due = |into: &str, len: u32, constant: &str, mask: &str| {
        let text = function(&format!(
            "%a = insertelement <{len} x i32> {into}, i32 %i, i32 0\n%b = add <{len} x i32> %a, {constant}
             %r = shufflevector <{len} x i32> %b, <{len} x i32> poison, <2 x i32> {mask}"
        )) + "\n@g = global i8 0";
        broken_rule("ispc-scalarize", &text, &text).is_some()
    };
    assert!(is_due("poison", 2, "<i32 1, i32 poison>", "<i32 0, i32 poison>"));
    assert!(!is_due("poison", 2, "<i32 1, i32 poison>", "<i32 0, i32 1>"));
    assert!(!is_due("zeroinitializer", 2, "<i32 1, i32 poison>", "zeroinitializer"));
    assert!(!is_due("poison", 2, "<i32 1, i32 2>", "zeroinitializer"));
    assert!(!is_due("poison", 2, "<i32 undef, i32 poison>", "zeroinitializer"));
    assert!(!is_due("poison", 1, "<i32 ptrtoint (ptr @g to i32)>", "zeroinitializer"));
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
    assert_eq!(rule(code("", "", "fast") + "ret void\nlater:"), Some("more than flags and markers changed"));
}

#[test]
fn the_adversary_reaches_the_last_of_many_operations() {
    let unrelated: String = (0..20).map(|n| format!("%u{n} = fadd fast float %x, %x\n")).collect();
    let code = unrelated + "%a = fmul fast float %x, %x\nstore float %a, ptr %p\n%v = load float, ptr %p";
    let before = parse(&function(&format!("{code}\ncall void @dx.attribute.precise.f(float %v)")));
    let pass = "hlsl-dxil-precise".parse().unwrap();
    let violation = Contracts::new(&CompareOptions::default()).check(pass, &before, &parse(&function(&code)), 0);
    assert_eq!(violation.unwrap_err().place, "%a in @f");
}

#[test]
fn precise_calls() {
    let rule = |before: &str, after: &str| {
        let declared = "\ndeclare float @reads(ptr readonly)\ndeclare float @sets(ptr writeonly)\n!0 = !{i32 1}";
        let before = function(&format!("{before}\ncall void @dx.attribute.precise.f(float %v)")) + declared;
        broken_rule("hlsl-dxil-precise", &before, &(function(after) + declared))
    };
    let root = "%v = call float @llvm.sqrt.f32(float %x)";
    assert_eq!(rule(root, root), Some("an operand of a precise value may still be inexact"));

    // A simpler tool may take any call to read and to write through each of its arguments.
    let code = |flags| format!("%a = fmul {flags} float %x, %x\nstore float %a, ptr %p\n%v = call float @sets(ptr %p)");
    assert_eq!(rule(&code("fast"), &code("")), None);
    let code =
        |flags| format!("%slot = alloca float\n%a = call {flags} float @reads(ptr %slot)\n%v = load float, ptr %slot");
    assert_eq!(rule(&code("fast"), &code("")), None);
}
