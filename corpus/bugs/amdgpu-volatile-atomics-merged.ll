; One lane does the volatile atomic operations of the whole wave.
; tool: opt-22 -mcpu=gfx900 -passes=amdgpu-atomic-optimizer -S {in} -o {out}
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @f(ptr addrspace(1) %register) {
  %old = atomicrmw volatile add ptr addrspace(1) %register, i32 1 monotonic
  ret void
}
