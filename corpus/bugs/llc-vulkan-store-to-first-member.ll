; A store to the first member of a buffer's struct, with no GEP, crashes.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv-unknown-vulkan-compute"

define void @f(target("spirv.VulkanBuffer", [0 x <{ i64, i64, i32, i32 }>], 12, 1) %arg0, i32 %arg1, i32 %arg2) {
entry:
  %v1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <{ i64, i64, i32, i32 }>], 12, 1) %arg0, i32 %arg2)
  store i32 %arg1, ptr addrspace(11) %v1, align 1
  ret void
}
