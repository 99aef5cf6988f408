; A weak `cmpxchg` through a fat pointer says neither that it succeeded nor that it failed: its flag is poison.
; tool: opt-22 -mcpu=gfx900 -passes=amdgpu-lower-buffer-fat-pointers -S {in} -o {out}
target triple = "amdgcn-amd-amdhsa"

define i1 @f(ptr addrspace(8) %buffer) {
  %place = addrspacecast ptr addrspace(8) %buffer to ptr addrspace(7)
  %pair = cmpxchg weak ptr addrspace(7) %place, i32 1, i32 2 monotonic monotonic
  %r = extractvalue { i32, i1 } %pair, 1
  ret i1 %r
}
