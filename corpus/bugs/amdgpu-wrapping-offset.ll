; An offset that wraps to zero becomes a lane number past the end, which gives poison.
; tool: opt-22 -passes=amdgpu-promote-alloca -S {in} -o {out}
target triple = "amdgcn-amd-amdhsa"

define i32 @f(i1 %c) {
  %p = alloca [2 x i32], addrspace(5)
  store <2 x i32> <i32 10, i32 20>, ptr addrspace(5) %p, align 4
  %i = select i1 %c, i32 1073741824, i32 1
  %q = getelementptr i32, ptr addrspace(5) %p, i32 %i
  %r = load i32, ptr addrspace(5) %q
  ret i32 %r
}
