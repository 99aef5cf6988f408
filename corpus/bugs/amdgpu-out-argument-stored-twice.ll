; The first of two stores stays in the body, which is given poison for the pointer.
; tool: opt-22 -amdgpu-rewrite-out-arguments -S {in} -o {out}
target triple = "amdgcn-amd-amdhsa"

define void @f(ptr addrspace(5) %out) {
  store i32 10, ptr addrspace(5) %out
  store i32 20, ptr addrspace(5) %out
  ret void
}
