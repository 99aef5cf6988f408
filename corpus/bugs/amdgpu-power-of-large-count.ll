; The exponent is converted back to a signed integer, which is poison from 2^31 on.
; tool: opt-22 -passes=amdgpu-simplifylib -amdgpu-prelink -S {in} -o {out}
target triple = "amdgcn-amd-amdhsa"

declare float @_Z3powff(float, float)

define float @f(float %x, i32 %count) {
  %exponent = uitofp i32 %count to float
  %r = call float @_Z3powff(float %x, float %exponent)
  ret float %r
}
