//! LLVM IR against what `llc` makes of it, and against that with a planted fault.

use std::process::Command;

use passproof_conformance::cli::passproof;
use passproof_conformance::planted::plant;

const KERNEL: &str = r#"target triple = "spirv64-unknown-unknown"
declare spir_func i64 @_Z13get_global_idj(i32)
define spir_kernel void @main(ptr addrspace(1) noalias align 4 %data, i32 %bias) {
  %id = call spir_func i64 @_Z13get_global_idj(i32 0)
  %own = getelementptr inbounds i32, ptr addrspace(1) %data, i64 %id
  %old = load i32, ptr addrspace(1) %own, align 4
  %new = add i32 %old, %bias
  store i32 %new, ptr addrspace(1) %own, align 4
  ret void
}
"#;

const SHADER: &str = r#"target triple = "spirv-unknown-vulkan-compute"
@name = private constant [2 x i8] c"b\00"
define void @main() "hlsl.numthreads"="4,1,1" "hlsl.shader"="compute" {
  %buffer = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @name)
  %id = call i32 @llvm.spv.thread.id.in.group.i32(i32 0)
  %own = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %buffer, i32 %id)
  %old = load i32, ptr addrspace(11) %own, align 4
  %new = add i32 %old, 7
  store i32 %new, ptr addrspace(11) %own, align 4
  ret void
}
"#;

/// The verdict on `source` against the translation of `translated`, with the rewrite `planted` if there is one of that name.
fn verdict(source: &str, translated: &str, planted: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let [before, input, after] = ["before.ll", "input.ll", "after.spv"].map(|name| folder.path().join(name));
    std::fs::write(&before, source).unwrap();
    std::fs::write(&input, translated).unwrap();
    let made = Command::new("llc-22").args(["-O0", "-filetype=obj", "-o", "-"]).arg(input).output().unwrap();
    assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
    std::fs::write(&after, plant(planted, &made.stdout).unwrap_or(made.stdout)).unwrap();
    let ran = passproof(["check", "--timeout", "2m", before.to_str().unwrap(), after.to_str().unwrap()]);
    ran.results()[0]["verdict"].as_str().unwrap().to_owned()
}

#[test]
fn a_right_translation_is_proved_and_a_wrong_one_differs() {
    for source in [KERNEL, SHADER] {
        assert_eq!(["none", "subtraction"].map(|planted| verdict(source, source, planted)), ["proved", "differs"]);
    }
}

#[test]
fn a_translation_may_not_add_a_promise() {
    assert_eq!(verdict(&KERNEL.replace("noalias ", ""), KERNEL, "none"), "unknown");
}

#[test]
fn an_endless_loop_is_not_the_translators_fault() {
    let endless = "target triple = \"spirv64\"\ndefine spir_kernel void @main() {\n  br label %spin\nspin:\n  br label %spin\n}\n";
    assert_eq!(verdict(endless, endless, "none"), "unknown");
}
