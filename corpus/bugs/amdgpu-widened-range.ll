; The range of a 16-bit load stays on the 32-bit load that replaces it, so a valid value becomes poison.
; tool: opt-22 -passes=amdgpu-codegenprepare -amdgpu-codegenprepare-widen-constant-loads -S {in} -o {out}
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @f(ptr addrspace(1) %out, ptr addrspace(4) align 4 dereferenceable(4) %in) {
  %short = load i16, ptr addrspace(4) %in, align 4, !range !0
  store i16 %short, ptr addrspace(1) %out
  ret void
}

!0 = !{i16 -8, i16 8}
