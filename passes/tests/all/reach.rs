//! Whether `%x` can reach the precise `%v`. Each pair differs in the one thing that decides it.

use passproof_ir::Flags;
use passproof_passes::Pass;

use crate::parse;

const DECLARATIONS: &str = r#"
    @private = internal global [64 x float] zeroinitializer
    @visible = global float 0.0
    @listed = internal global float 0.0
    @list = internal constant ptr @listed
    @first = external global target("dx.RawBuffer", float, 1, 0)
    @second = external global target("dx.RawBuffer", float, 1, 0)
    declare void @dx.attribute.precise(float)
    declare void @writes(ptr, float)
    declare void @reads(ptr, float) memory(argmem: read, inaccessiblemem: write)
    declare void @copies(ptr byval(float), float)
    declare float @sums(ptr) memory(argmem: read)
    declare float @clears(ptr writeonly)
    declare ptr @element(target("dx.RawBuffer", float, 1, 0), i32) memory(none)
    declare void @put(target("dx.RawBuffer", float, 1, 0), float) memory(inaccessiblemem: write)
    declare void @peek(target("dx.RawBuffer", float, 1, 0), float) memory(inaccessiblemem: read)
    define internal void @sets(ptr %p, float %x) { store float %x, ptr %p  ret void }
    define internal void @forwards(ptr %p, float %x) { call void @sets(ptr %p, float %x)  ret void }
    define internal void @ignores(ptr %p, float %x) { %y = load float, ptr %p  ret void }
    define internal void @publishes(float %x) { store float %x, ptr @private  ret void }
    define internal void @puts(target("dx.RawBuffer", float, 1, 0) %h, float %x) {
      call void @put(target("dx.RawBuffer", float, 1, 0) %h, float %x)
      ret void
    }
    define internal float @gets_visible() { %y = load float, ptr @visible  ret float %y }
    define internal float @gets(ptr %p) { %y = load float, ptr %p  ret float %y }
"#;

fn reaches(code: &str) -> bool {
    let before = parse(&format!(
        r#"{DECLARATIONS}
        define void @f(float %a, i32 %i, i1 %c, ptr %unknown) {{
          %x = fmul fast float %a, %a
          %slot = alloca [8 x float]
          %other = alloca float
          %h1 = load target("dx.RawBuffer", float, 1, 0), ptr @first
          %h2 = load target("dx.RawBuffer", float, 1, 0), ptr @second
          {}
          call void @dx.attribute.precise(float %v)
          ret void
        }}"#,
        code.replace("; ", "\n").replace("handle", r#"target("dx.RawBuffer", float, 1, 0)"#)
    ));
    let (pass, mut after) = ("hlsl-dxil-precise".parse::<Pass>().unwrap(), before.clone());
    pass.run(&mut after);
    assert_eq!(pass.contract(&before, &after), Ok(()), "{code}");
    let function = &after[after.find_func("f").unwrap()];
    !function[function.all_insts().next().unwrap()].flags.intersects(Flags::FAST)
}

/// `code` is a frame around a `{}`, which is filled with each side of each pair.
fn check(code: &str, pairs: &[(&str, &str)]) {
    for (does, does_not) in pairs {
        assert!(reaches(&code.replace("{}", does)), "{does}");
        assert!(!reaches(&code.replace("{}", does_not)), "{does_not}");
    }
}

#[test]
fn through_calls() {
    let pairs = [
        ("@writes(ptr %slot, float %x)", "@reads(ptr %slot, float %x)"),
        ("@sets(ptr %slot, float %x)", "@copies(ptr byval(float) %slot, float %x)"),
        ("@forwards(ptr %slot, float %x)", "@ignores(ptr %slot, float %x)"),
        ("@sets(ptr %slot, float %x)", "@sets(ptr %other, float %x)"),
    ];
    check("call void {}; %v = load float, ptr %slot", &pairs);
    let pairs = [("@sums(ptr %slot)", "@clears(ptr %slot)"), ("@gets(ptr %slot)", "@gets(ptr %other)")];
    check("store float %x, ptr %slot; %v = call float {}", &pairs);
    check("call void @publishes(float %x); %v = load float, ptr {}", &[("@private", "@listed")]);
}

#[test]
fn through_pointers_of_unknown_origin() {
    let pairs = [
        ("@listed", "@private"),
        ("@visible", "%slot"),
        ("%unknown", "%other"),
        ("@private; %n = ptrtoint ptr @private to i64", "@private; %n = icmp eq ptr @private, null"),
        ("@private; %n = add i64 1, ptrtoint (ptr @private to i64)", "@private"),
    ];
    check("%p = load ptr, ptr @list; store float %x, ptr %p; %v = load float, ptr {}", &pairs);
    check(
        "store float %x, ptr {}; %p = select i1 %c, ptr %slot, ptr null; %v = load float, ptr %p",
        &[("%slot", "%other")],
    );
}

#[test]
fn between_a_callers_pointer_and_a_visible_global() {
    let globals = [("@visible", "@private")];
    check("store float %x, ptr %unknown; %v = load float, ptr {}", &globals);
    check("store float %x, ptr {}; %v = load float, ptr %unknown", &globals);
    check("store float %x, ptr %unknown; %v = call float {}", &[("@gets_visible()", "@gets(ptr %other)")]);
    assert!(!reaches("%v = load float, ptr @visible; store float %x, ptr %unknown"));
    assert!(!reaches("%v = load float, ptr %unknown; store float %x, ptr @visible"));
}

#[test]
fn through_parts_of_an_object() {
    let pairs = [
        ("getelementptr i8, ptr %slot, i32 13", "getelementptr i8, ptr %slot, i32 12"),
        ("getelementptr i8, ptr %slot, i32 19", "getelementptr i8, ptr %slot, i32 20"),
        ("getelementptr [2 x float], ptr %slot, i32 %i", "getelementptr [2 x float], ptr %slot, i32 %i, i32 1"),
        ("getelementptr [3 x float], ptr %slot, i32 %i", "getelementptr inbounds [3 x float], ptr %slot, i32 %i"),
        ("getelementptr float, ptr %slot, i32 %four", "getelementptr float, ptr %slot, i32 %three"),
        ("getelementptr [4 x float], ptr %slot, i32 %three", "getelementptr [3 x float], ptr %slot, i32 %three"),
    ];
    let frame = "%three = and i32 %i, 3; %four = and i32 %i, 4; %p = {}; store float %x, ptr %p";
    check(&format!("{frame}; %q = getelementptr float, ptr %slot, i32 4; %v = load float, ptr %q"), &pairs);
}

#[test]
fn through_resources() {
    let pairs = [
        (
            "%q = call ptr @element(handle %h1, i32 0); store float %x, ptr %q",
            "%q = call ptr @element(handle %h2, i32 0); store float %x, ptr %q",
        ),
        ("call void @put(handle %h1, float %x)", "call void @peek(handle %h1, float %x)"),
        ("%h = load handle, ptr @first; call void @put(handle %h, float %x)", "call void @put(handle %h2, float %x)"),
        ("call void @puts(handle %h1, float %x)", "call void @puts(handle %h1, float %a)"),
        (
            "store handle %h1, ptr %slot; %h = load handle, ptr %slot; call void @put(handle %h, float %x)",
            "store handle %h1, ptr %slot; call void @put(handle %h2, float %x)",
        ),
    ];
    check("{}; %p = call ptr @element(handle %h1, i32 %i); %v = load float, ptr %p", &pairs);
}

#[test]
fn past_a_million_comparisons_every_write_counts() {
    let code = |count: usize| {
        let access = |n| {
            format!(
                "store float %a, ptr %slot; %v{n} = load float, ptr %slot; call void @dx.attribute.precise(float %v{n}); "
            )
        };
        (0..count).map(access).collect::<String>() + "%v = load float, ptr %slot; store float %x, ptr %slot"
    };
    assert!(!reaches(&code(1000)));
    assert!(reaches(&code(1100)));
}
