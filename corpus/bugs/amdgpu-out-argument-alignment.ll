; A store with `align 1` through an out argument gets `align 4`.
; tool: opt-22 -amdgpu-rewrite-out-arguments -S {in} -o {out}
target triple = "amdgcn-amd-amdhsa"

define void @f(ptr addrspace(5) %p) {
  store i32 7, ptr addrspace(5) %p, align 1
  ret void
}
