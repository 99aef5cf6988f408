; Each invocation gets a slot of 4 bytes in shared memory, and the store keeps `align 16`.
; tool: opt-22 -passes=amdgpu-promote-alloca -S {in} -o {out}
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @f(i32 %x) {
  %p = alloca i32, align 16, addrspace(5)
  store i32 %x, ptr addrspace(5) %p, align 16
  ret void
}
