; `powr(x, 0)` becomes 1, where OpenCL gives a NaN for an `x` that is zero, negative or infinite.
; tool: opt-22 -passes=amdgpu-simplifylib -S {in} -o {out}
target triple = "amdgcn-amd-amdhsa"

declare float @_Z4powrff(float, float)

define float @f(float %x) {
  %r = call float @_Z4powrff(float %x, float 0.0)
  ret float %r
}
