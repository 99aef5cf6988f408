//! Everyday kernels, compiled by clang for CUDA, HIP, OpenCL and HLSL, and taken through `default<O3>`.

use std::fs;
use std::path::Path;

use passproof_conformance::cli::{FINDINGS, Ran, passproof};
use passproof_conformance::llvm::{compile, tool};

/// The flags for each language, and the name of its barrier in LLVM IR.
const LANGUAGES: [(&str, &str); 4] = [
    (
        "-x cuda --cuda-device-only -nocudainc -nocudalib --cuda-gpu-arch=sm_80 --cuda-feature=+ptx70",
        "@llvm.nvvm.barrier",
    ),
    ("-x hip --cuda-device-only -nogpuinc -nogpulib --offload-arch=gfx90a", "@llvm.amdgcn.s.barrier"),
    ("-x cl -cl-std=CL2.0 --target=spirv64", "@_Z7barrierj"),
    ("-x hlsl --target=dxil-pc-shadermodel6.6-library -nostdinc", "@llvm.dx.group.memory.barrier"),
];

/// The kernels as clang leaves them for the optimiser, and as that leaves them.
fn modules(language: &str) -> [String; 2] {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("programs/kernels");
    let source = fs::read_to_string(folder.join("kernels.c")).unwrap();
    let others = ["-O2", "-Xclang", "-disable-llvm-passes", "-I", folder.to_str().unwrap()];
    let before = compile(&language.split(' ').chain(others).collect::<Vec<_>>(), &source);
    let after = tool("opt", &["-passes=default<O3>", "-S"], &before).unwrap();
    [before, after]
}

fn check(modules: [&str; 2], flags: &str) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["before.ll", "after.ll"].map(|name| folder.path().join(name).to_string_lossy().into_owned());
    paths.iter().zip(modules).for_each(|(path, text)| fs::write(path, text).unwrap());
    passproof(["check", &paths[0], &paths[1], "--no-reduce", "--timeout", "300s"].into_iter().chain(flags.split(' ')))
}

#[test]
fn none_is_unknown_or_a_false_alarm() {
    for (language, _) in LANGUAGES {
        let [before, after] = modules(language);
        let ran = check([&before, &after], "--engine test --inputs 16");
        assert!(ran.with_verdict(&["tested"]).len() >= 20, "{language}");
        assert_eq!(ran.status, 0, "{language}: {:#?}", ran.with_verdict(&[FINDINGS, &["unknown"]].concat()));
    }
}

#[test]
fn a_reduction_holds_up_to_a_bound_and_races_without_its_barriers() {
    for (language, barrier) in LANGUAGES {
        let [before, after] = modules(language);
        let ran = check([&before, &after], "--function dot_product --engine prove --unroll 2");
        assert_eq!(ran.results()[0]["verdict"], "bounded", "{language}: {}", ran.json);

        let is_barrier = |line: &str| line.contains("call ") && line.contains(barrier);
        let racing: String = after.split_inclusive('\n').filter(|line| !is_barrier(line)).collect();
        assert_eq!(
            check([&before, &racing], "--function dot_product --engine test").verdict(),
            "differs",
            "{language}"
        );
    }
}
