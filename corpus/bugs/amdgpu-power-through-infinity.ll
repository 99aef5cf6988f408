; `powr(0, y)` is 0 for a positive `y`, and its expansion has `ninf` on the logarithm of 0.
; tool: opt-22 -passes=amdgpu-simplifylib -S {in} -o {out}
target triple = "amdgcn-amd-amdhsa"

declare float @_Z4powrff(float, float)

define float @f(float %x) {
  %r = call nnan ninf afn float @_Z4powrff(float %x, float 2.5)
  ret float %r
}
