//! The classes of what LangRef and the GPU targets' guides define.

use std::sync::LazyLock;

use passproof_ir::Linkage;
use rustc_hash::FxHashMap;

use super::Class;

type Table = LazyLock<FxHashMap<&'static str, Class>>;

fn table(rows: &[(Class, &'static str)]) -> FxHashMap<&'static str, Class> {
    rows.iter().flat_map(|&(class, names)| names.split_whitespace().map(move |name| (name, class))).collect()
}

/// String attributes are listed without their quotes.
static ATTRIBUTES: Table = LazyLock::new(|| {
    table(&[
        // They guide optimisation, code generation or instrumentation.
        (
            Class::Inert,
            "alwaysinline builtin cold hot immarg inlinehint jumptable minsize noinline nomerge nonlazybind noprofile \
             skipprofile noredzone noimplicitfloat optdebug optforfuzzing optnone optsize uwtable elementtype nocf_check \
             ssp sspreq sspstrong safestack shadowcallstack speculative_load_hardening fn_ret_thunk_extern \
             disable_sanitizer_instrumentation nosanitize_bounds nosanitize_coverage sanitize_address sanitize_memory \
             sanitize_thread sanitize_hwaddress sanitize_memtag sanitize_type sanitize_numerical_stability \
             sanitize_alloc_token target-cpu target-features tune-cpu frame-pointer no-frame-pointer-elim \
             no-frame-pointer-elim-non-leaf no-jump-tables no-inline-line-tables min-legal-vector-width \
             prefer-vector-width stack-protector-buffer-size no-trapping-math less-precise-fpmad use-soft-float \
             disable-tail-calls no-realign-stack stackrealign probe-stack stack-probe-size no-stack-arg-probe \
             warn-stack-size nooutline patchable-function indirect-tls-seg-refs profile-sample-accurate \
             use-sample-profile instcombine-no-verify-fixpoint vector-function-abi-variant dontcall-warn \
             amdgpu-waves-per-eu amdgpu-num-sgpr amdgpu-num-vgpr amdgpu-agpr-alloc amdgpu-memory-bound \
             amdgpu-wave-limiter amdgpu-unroll-threshold amdgpu-lds-size amdgpu-gds-size amdgpu-nsa-threshold \
             amdgpu-wave-priority-threshold amdgpu-promote-alloca-to-vector-max-regs amdgpu-implicitarg-num-bytes \
             amdgpu-promote-alloca-to-vector-vgpr-ratio amdgpu-post-ra-direction amdgpu-dynamic-vgpr-block-size \
             amdgpu-hidden-argument nvvm.minctasm nvvm.maxnreg hlsl.export dx.hls dx.precise",
        ),
        (
            Class::Modelled,
            "noundef nonnull align dereferenceable dereferenceable_or_null range nofpclass dead_on_return \
             null_pointer_is_valid denormal-fp-math denormal-fp-math-f32 denormal_fpenv fp32-denorm-mode unsafe-fp-math \
             approx-func-fp-math no-nans-fp-math no-infs-fp-math no-signed-zeros-fp-math mustprogress \
             amdgpu-flat-work-group-size amdgpu-max-num-workgroups nvvm.reqntid nvvm.maxntid hlsl.numthreads \
             hlsl.wavesize",
        ),
        (
            Class::Promise,
            "memory readnone readonly writeonly argmemonly inaccessiblememonly inaccessiblemem_or_argmemonly captures \
             nocapture noalias returned initializes writable dead_on_unwind nounwind willreturn noreturn nofree nosync \
             nocallback norecurse speculatable nodivergencesource nocreateundeforpoison allocsize allockind allocalign \
             allocptr alloc-family alloc-variant-zeroed vscale_range uniform-work-group-size nvvm.grid_constant",
        ),
        (Class::Demand, "convergent noduplicate nobuiltin no-builtins strictfp returns_twice naked dontcall-error"),
        (
            Class::Interface,
            "zeroext signext noext inreg byval byref sret inalloca preallocated nest swiftself swiftasync swifterror \
             alignstack hlsl.shader amdgpu-ieee amdgpu-dx10-clamp",
        ),
    ])
});

static METADATA: Table = LazyLock::new(|| {
    table(&[
        (
            Class::Inert,
            "dbg DIAssignID prof annotation srcloc unpredictable nontemporal make.implicit irr_loop llvm.access.group \
             pcsections memprof callsite nosanitize func_sanitize kcfi_type alloc_token stack-protector section_prefix \
             heapallocsite dx.controlflow.hints hlsl.controlflow.hint dx.temp dx.dbg.varlayout amdgpu.last.use \
             kernel_arg_addr_space kernel_arg_access_qual kernel_arg_type kernel_arg_base_type kernel_arg_type_qual \
             kernel_arg_name work_group_size_hint vec_type_hint structurizecfg.uniform llvm.amdgcn.lds.kernel.id",
        ),
        (
            Class::Modelled,
            "range nonnull align noundef nofpclass dereferenceable dereferenceable_or_null fpmath dx.precise llvm.loop \
             reqd_work_group_size intel_reqd_sub_group_size",
        ),
        (
            Class::Promise,
            "tbaa tbaa.struct alias.scope noalias noalias.addrspace invariant.load invariant.group captures nofree \
             callees callee_type callback absolute_symbol mmra llvm.mem.parallel_loop_access amdgpu.uniform \
             amdgpu.noclobber amdgpu.no.fine.grained.memory amdgpu.no.remote.memory amdgpu.ignore.denormal.mode",
        ),
        (Class::Demand, "dx.nonuniform"),
    ])
});

/// The words around a global, a function, a call or an atomic instruction.
static KEYWORDS: Table = LazyLock::new(|| {
    table(&[
        // The first only says that nothing in its own module compares the address.
        (
            Class::Inert,
            "local_unnamed_addr default dso_preemptable ccc notail align inline code_model no_sanitize_address \
             no_sanitize_hwaddress sanitize_address_dyninit sanitize_memtag",
        ),
        (Class::Modelled, "syncscope"),
        (Class::Promise, "unnamed_addr dso_local tail"),
        (Class::Interface, "hidden protected dllimport dllexport thread_local section"),
    ])
});

/// `name` is without quotes and arguments.
pub fn attribute(name: &str) -> Class {
    let family = || match name {
        _ if name.starts_with("amdgpu-no-") => Class::Promise,
        _ if name.starts_with("no-builtin-") => Class::Demand,
        _ => Class::Unlisted,
    };
    ATTRIBUTES.get(name).copied().unwrap_or_else(family)
}

pub fn metadata(kind: &str) -> Class {
    METADATA.get(kind).copied().unwrap_or(Class::Unlisted)
}

/// One entry of an `!llvm.loop` node.
pub fn loop_property(name: &str) -> Class {
    const HINTS: [&str; 10] = [
        "unroll",
        "vectorize",
        "interleave",
        "distribute",
        "licm",
        "isvectorized",
        "isdistributed",
        "peeled",
        "estimated",
        "unswitch",
    ];
    match name.strip_prefix("llvm.loop.") {
        Some("mustprogress") => Class::Modelled,
        Some("parallel_accesses") => Class::Promise,
        Some(rest) if rest == "disable_nonforced" || HINTS.iter().any(|hint| rest.starts_with(hint)) => Class::Inert,
        None if name == "llvm.licm.disable" || name == "amdgpu.loop.unroll.threshold" => Class::Inert,
        _ => Class::Unlisted,
    }
}

pub fn is_calling_convention(word: &str) -> bool {
    const TARGETS: [&str; 9] = ["amdgpu_", "spir_", "ptx_", "x86_", "arm_", "aarch64_", "riscv_", "intel_", "avr_"];
    word.ends_with("cc")
        || word.strip_prefix("cc").is_some_and(|number| number.parse::<u32>().is_ok())
        || TARGETS.iter().any(|target| word.starts_with(target))
}

pub fn keyword(word: &str) -> Class {
    KEYWORDS.get(word).copied().unwrap_or(if is_calling_convention(word) { Class::Interface } else { Class::Unlisted })
}

/// The class of a change in the linkage of a definition, which `after` has if it is left.
pub fn linkage(before: Linkage, after: Linkage) -> Class {
    use Linkage::*;
    match (before, after) {
        // Other modules cannot rely on a definition that this one may drop.
        _ if before == after || matches!(before, Internal | Private | LinkOnce | LinkOnceOdr | AvailableExternally) => {
            Class::Inert
        }
        (_, Internal | Private | LinkOnce | LinkOnceOdr | AvailableExternally) => Class::Interface,
        _ => Class::Unlisted,
    }
}
