//! All that LangRef lists. In the lists, `a|b` gives two spellings, and a semicolon ends an item.

use passproof_harness::formats::{Format, read};
use passproof_harness::ir::{Linkage, Module};
use passproof_interp::vocabulary::{Class, llvm};

use super::Audit;

const MODULE: &str = "
declare <callee's convention> <callee's result> ptr @callee(ptr <callee's pointer>, i32 <callee's integer>) <callee>
declare void @other()
define <linkage> <convention> <result> ptr @f(ptr <pointer> %p, i32 <integer> %n, float <float> %x, ptr %q, i1 %skip) <function> {
  br i1 %skip, label %early, label %body
early:
  ret ptr %p
body:
  %old = load i32, ptr %p<integer load>
  %far = load ptr, ptr %q
  %kept = load ptr, ptr %far<pointer load>
  %third = fdiv float %x, 3.0<division>
  store float %third, ptr %q
  
  %null = icmp eq ptr %p, null
  %flag = zext i1 %null to i32
  %sum = add i32 %old, %flag
  store i32 %sum, ptr %far
  %r = call <callee's convention> <call's result> ptr @callee(ptr <call's pointer> %far, i32 <call's integer> %n) <call>
  call void @other() convergent
  store ptr %p, ptr %r
  store ptr %kept, ptr %q
  store i32 %n, ptr %p, !tbaa !7, !alias.scope !11, !noalias !13
  ret ptr %r
}
!0 = !{i32 0, i32 8}
!1 = !{i32 8, i32 16}
!2 = !{i64 32}
!3 = !{i64 64}
!4 = !{float 2.5}
!5 = !{}
!6 = !{!\"int\", !14, i64 0}
!7 = !{!6, !6, i64 0}
!8 = !{!\"float\", !14, i64 0}
!9 = !{!8, !8, i64 0}
!10 = !{!\"one scope\", !15}
!11 = !{!10}
!12 = !{!\"another\", !15}
!13 = !{!12}
!14 = !{!\"root\"}
!15 = !{!\"domain\"}
";

const POINTER_ATTRIBUTES: &str = "inreg; byval(i64)|byval(i128); byref(i64)|byref(i128); preallocated(i64); inalloca(i64); sret(i64);
    align 32|align 64; noalias; captures(address)|captures(none); nofree; nest; returned; nonnull; swiftself; swiftasync; swifterror;
    dereferenceable(32)|dereferenceable(64); dereferenceable_or_null(32); noundef; alignstack(8)|alignstack(16); allocptr; readnone;
    readonly; writeonly; writable; initializes((0, 4))|initializes((0, 8)); dead_on_unwind; dead_on_return; elementtype(i32)";
const INTEGER_ATTRIBUTES: &str =
    "zeroext; signext; noext; inreg; immarg; noundef; allocalign; range(i32 0, 8)|range(i32 8, 16)";
const RESULT_ATTRIBUTES: &str =
    "inreg; align 32|align 64; noalias; nonnull; noundef; dereferenceable(32); dereferenceable_or_null(32)";
const FUNCTION_ATTRIBUTES: &str = r#"alignstack(8)|alignstack(16); "alloc-family"="a"|"alloc-family"="b"; allockind("alloc")|allockind("free");
    "alloc-variant-zeroed"="a"; allocsize(1); alwaysinline; builtin; cold; convergent; disable_sanitizer_instrumentation; "dontcall-error";
    "dontcall-warn"; fn_ret_thunk_extern; "frame-pointer"="all"|"frame-pointer"="none"; hot; inlinehint; jumptable; memory(readwrite, inaccessiblemem: read)|memory(readwrite, inaccessiblemem: none);
    minsize; naked; "no-inline-line-tables"; "no-jump-tables"="true"; nobuiltin; nocallback; nodivergencesource; noduplicate; nofree;
    noimplicitfloat; noinline; nomerge; nonlazybind; noprofile; skipprofile; noredzone; "indirect-tls-seg-refs"; noreturn; norecurse;
    willreturn; nosync; nounwind; nosanitize_bounds; nosanitize_coverage; null_pointer_is_valid; optdebug; optforfuzzing; optnone; optsize;
    "patchable-function"="a"; "probe-stack"="a"; "stack-probe-size"="8"; "no-stack-arg-probe"; returns_twice; safestack; sanitize_address;
    sanitize_memory; sanitize_thread; sanitize_hwaddress; sanitize_memtag; sanitize_realtime; sanitize_realtime_blocking;
    sanitize_alloc_token; speculative_load_hardening; speculatable; ssp; sspstrong; sspreq; strictfp; "thunk"; uwtable; nocf_check;
    "denormal-fp-math"="preserve-sign"|"denormal-fp-math"="dynamic"; "denormal-fp-math-f32"="preserve-sign"; shadowcallstack; mustprogress;
    "warn-stack-size"="8"; vscale_range(1,2)|vscale_range(4,8); "nooutline"; nocreateundeforpoison; "modular-format"="a"|"modular-format"="b";
    "vector-function-abi-variant"="a"; "made-up"="a"|"made-up"="b""#;
const METADATA: &str = "prof tbaa.struct invariant.load nontemporal llvm.mem.parallel_loop_access make.implicit
    unpredictable invariant.group type section_prefix absolute_symbol associated callees irr_loop llvm.access.group callback
    llvm.preserve.access.index vcall_visibility annotation nosanitize func_sanitize exclude memprof callsite kcfi_type pcsections
    coro.outside.frame mmra noalias.addrspace callee_type nofree captures alloc_token implicit.ref made.up";
const CONVENTIONS: &str =
    "ccc; fastcc|coldcc; ghccc; cc 11|cc 12; anyregcc; preserve_mostcc; preserve_allcc; preserve_nonecc;
    cxx_fast_tlscc; tailcc; swiftcc; swifttailcc; cfguard_checkcc; amdgpu_gfx; spir_func; ptx_device";

fn module(place: &str, text: &str) -> Module {
    let filled = MODULE.replace(&format!("<{place}>"), text);
    let code: String = filled.split(['<', '>']).step_by(2).collect();
    read(code.as_bytes(), Format::Llvm, &Default::default())
        .unwrap_or_else(|error| panic!("{text} on {place}: {error}"))
}

fn audit(places: &[&str], items: &str, class_of: fn(&str) -> Class, ignored: &[&str]) {
    let (mut audit, without) = (Audit::new("f"), module("", ""));
    for item in items.split(';').map(str::trim) {
        let name = item.trim_start_matches([',', ' ', '!', '"']).split(['(', ' ', '"', '|']).next().unwrap();
        let mut is_noticed = ignored.contains(&name);
        for place in places {
            let with: Vec<_> = item.split('|').map(|text| module(place, text)).collect();
            is_noticed |= audit.check(&format!("{item} on {place}"), class_of(name), &without, &with);
        }
        audit.expect_effect(item, class_of(name), is_noticed);
    }
    audit.finish();
}

#[test]
fn parameter_attributes() {
    audit(&["pointer", "callee's pointer", "call's pointer"], POINTER_ATTRIBUTES, llvm::attribute, &[]);
    audit(&["integer", "callee's integer", "call's integer"], INTEGER_ATTRIBUTES, llvm::attribute, &[]);
    audit(&["float"], "nofpclass(nan)|nofpclass(inf)", llvm::attribute, &[]);
}

#[test]
fn result_attributes() {
    audit(&["result", "callee's result", "call's result"], RESULT_ATTRIBUTES, llvm::attribute, &[]);
}

#[test]
fn function_attributes() {
    // The module has no loop.
    audit(&["function", "callee", "call"], FUNCTION_ATTRIBUTES, llvm::attribute, &["mustprogress"]);
}

#[test]
fn metadata_kinds() {
    let items: Vec<_> = METADATA.split_whitespace().map(|kind| format!(", !{kind} !0|, !{kind} !1")).collect();
    audit(&["integer load"], &items.join(";"), llvm::metadata, &[]);
    audit(&["integer load"], ", !range !0|, !range !1; , !noundef !5", llvm::metadata, &[]);
    audit(&["integer load"], ", !tbaa !9; , !alias.scope !13; , !noalias !11", llvm::metadata, &[]);
    let of_pointers = ", !nonnull !5; , !align !2|, !align !3; , !dereferenceable !2; , !dereferenceable_or_null !2";
    audit(&["pointer load"], of_pointers, llvm::metadata, &[]);
    audit(&["division"], ", !fpmath !4", llvm::metadata, &[]);
}

#[test]
fn calling_conventions() {
    let class_of = |name: &str| llvm::keyword(if name == "cc" { "cc11" } else { name });
    audit(&["convention", "callee's convention"], CONVENTIONS, class_of, &[]);
}

#[test]
fn linkages() {
    use Linkage::*;
    let all = [External, Private, Internal, AvailableExternally, LinkOnce, LinkOnceOdr, Weak, WeakOdr];
    let mut audit = Audit::new("f");
    for (before, after) in all.into_iter().flat_map(|before| all.map(|after| (before, after))) {
        let is_proved = audit.is_proved(&module("linkage", before.name()), &module("linkage", after.name()));
        assert_eq!(is_proved, llvm::linkage(before, after) == Class::Inert, "{before:?} to {after:?}");
    }
}
