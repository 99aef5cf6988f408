; The barrier's semantics name no storage class, so it does not order the accesses to shared memory.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}
target triple = "spirv-unknown-vulkan-compute"

@g = internal addrspace(3) global [2 x i32] poison

define void @f() #0 {
  %i = call i32 @llvm.spv.thread.id.in.group.i32(i32 0)
  %j = xor i32 %i, 1
  %mine = getelementptr [2 x i32], ptr addrspace(3) @g, i32 0, i32 %i
  %other = getelementptr [2 x i32], ptr addrspace(3) @g, i32 0, i32 %j
  store i32 %i, ptr addrspace(3) %mine
  call void @llvm.spv.group.memory.barrier.with.group.sync()
  store i32 %i, ptr addrspace(3) %other
  ret void
}

attributes #0 = { "hlsl.shader"="compute" "hlsl.numthreads"="2,1,1" }
