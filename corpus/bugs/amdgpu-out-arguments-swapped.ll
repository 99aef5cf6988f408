; Each of two out arguments that may alias gets the value of the other.
; tool: opt-22 -amdgpu-rewrite-out-arguments -S {in} -o {out}
target triple = "amdgcn-amd-amdhsa"

define void @f(ptr addrspace(5) %low, ptr addrspace(5) %high) {
  store i32 10, ptr addrspace(5) %low
  store i32 20, ptr addrspace(5) %high
  ret void
}
