; An atomic operation on the first lane of a buffer's vector gives an intrinsic the wrong type.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv-unknown-vulkan-compute"

define void @f(target("spirv.VulkanBuffer", [0 x <3 x i32>], 12, 1) %arg0, i32 %arg1) {
entry:
  %v1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <3 x i32>], 12, 1) %arg0, i32 %arg1)
  %v2 = atomicrmw or ptr addrspace(11) %v1, i32 0 seq_cst, align 4
  ret void
}
