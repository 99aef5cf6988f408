//! Which uses let an object's bytes move. Each pair differs in the one thing that decides it.

use passproof_passes::Pass;

use crate::parse;

/// `T` in `code` stands for the type of `@g`.
fn is_padded(pass: &str, ty: &str, code: &str) -> bool {
    let mut module = parse(&format!(
        "@g = global {ty} zeroinitializer, align 16
         declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)
         define void @f(i32 %i, i64 %wide, i1 %c) {{
           %bit = and i32 %i, 1
           %two = and i32 %i, 2
           {}
           ret void
         }}",
        code.replace("T,", &format!("{ty},"))
    ));
    let outcome = pass.parse::<Pass>().unwrap().run(&mut module);
    crate::assert_valid(&module);
    outcome.rewrites.iter().any(|fired| fired.0 == "padded global")
}

fn check(pass: &str, ty: &str, pairs: &[(&str, &str)]) {
    for (moves, pins) in pairs {
        assert!(!is_padded(pass, ty, moves), "{ty}: {moves}");
        assert!(is_padded(pass, ty, pins), "{ty}: {pins}");
    }
}

#[test]
fn an_array_of_padded_vectors() {
    let volatile_at = |offset| format!("%p = getelementptr i8, ptr @g, i32 {offset}\nstore volatile i8 0, ptr %p");
    let memset = |len| format!("call void @llvm.memset.p0.i32(ptr @g, i8 0, i32 {len}, i1 false)");
    let pairs: &[(&str, &str)] = &[
        ("%p = getelementptr i8, ptr @g, i32 27", "%p = getelementptr i8, ptr @g, i32 28"),
        ("%p = getelementptr i8, ptr @g, i32 64", "%p = getelementptr i8, ptr @g, i32 %i"),
        ("%p = getelementptr T, ptr @g, i32 0, i32 %i, i32 %two", "%p = getelementptr T, ptr @g, i32 0, i32 0, i32 %i"),
        (
            "%q = getelementptr i32, ptr @g, i32 1\n%p = getelementptr i32, ptr %q, i32 %bit",
            "%q = getelementptr i32, ptr @g, i32 1\n%p = getelementptr i32, ptr %q, i32 %two",
        ),
        ("%p = getelementptr [2 x i32], ptr @g, i32 %bit", "%p = getelementptr [2 x i32], ptr @g, i32 %two"),
        ("%p = getelementptr [2 x <3 x i32>], ptr @g, i32 %i", "%p = getelementptr <4 x i32>, ptr @g, i32 %i"),
        ("%p = getelementptr inbounds <3 x i32>, ptr @g, i64 %wide", "%p = getelementptr <3 x i32>, ptr @g, i64 %wide"),
        ("%p = getelementptr i32, ptr @g, i32 0", "%p = getelementptr i32, ptr @g, <2 x i32> zeroinitializer"),
        ("%v = load i96, ptr @g", "%v = load i128, ptr @g"),
        ("%v = load T, ptr @g", "%v = load volatile T, ptr @g"),
        ("%p = addrspacecast ptr @g to ptr addrspace(1)", "%n = ptrtoint ptr @g to i64"),
        ("store ptr null, ptr @g", "%slot = alloca ptr\nstore ptr @g, ptr %slot"),
        ("%n = add i64 %wide, 1", "%n = add i64 %wide, ptrtoint (ptr @g to i64)"),
        (&volatile_at(11), &volatile_at(16)),
        (&memset("12"), &memset("13")),
        (&memset("0"), &memset("%bit")),
    ];
    check("dxil-data-scalarization", "[4 x <3 x i32>]", pairs);
}

#[test]
fn vectors_in_a_struct() {
    let pairs = [
        (
            "%p = getelementptr T, ptr @g, i32 0, i32 2, i32 %bit",
            "%p = getelementptr T, ptr @g, i32 0, i32 2, i32 %two",
        ),
        ("%v = load i64, ptr @g", "%v = load i72, ptr @g"),
        ("%p = getelementptr i8, ptr @g, i32 31", "%p = getelementptr i8, ptr @g, i32 32"),
        (
            "%p = getelementptr i8, ptr @g, i32 16\n%v = load atomic i32, ptr %p unordered, align 16",
            "%p = getelementptr i8, ptr @g, i32 16\n%v = load atomic i128, ptr %p unordered, align 16",
        ),
    ];
    check("dxil-data-scalarization", "{ i32, i32, <2 x i64> }", &pairs);
}

#[test]
fn packed_lanes() {
    let pairs = [
        ("%v = load <8 x i1>, ptr @g", "%v = load <4 x i1>, ptr @g"),
        ("%p = getelementptr T, ptr @g, i32 0, i32 1", "%p = getelementptr T, ptr @g, i32 0, i32 1, i32 %bit"),
    ];
    check("dxil-data-scalarization", "[2 x <8 x i1>]", &pairs);
    assert!(is_padded("dxil-data-scalarization", "[64 x <8 x i1>]", "%v = load T, ptr @g"));
}

#[test]
fn an_empty_member() {
    let pairs = [
        ("%v = load i32, ptr @g", "%v = load i64, ptr @g"),
        ("%p = getelementptr T, ptr @g, i32 0, i32 1, i32 1", "%p = getelementptr T, ptr @g, i32 0, i32 1, i32 %bit"),
    ];
    check("spirv-legalize-zero-size-arrays", "{ i32, [0 x i32], [2 x i32] }", &pairs);
    assert!(!is_padded("spirv-legalize-zero-size-arrays", "{ i32, i32, [0 x i32] }", "%n = ptrtoint ptr @g to i64"));
}
