; The minimum hides the NaN of `inf - inf`, and `amdgcn.fract` returns it.
; tool: opt-22 -mcpu=gfx900 -passes=amdgpu-codegenprepare -S {in} -o {out}
target triple = "amdgcn-amd-amdhsa"

define float @f(float nofpclass(nan) %x) {
  %whole = call float @llvm.floor.f32(float %x)
  %part = fsub float %x, %whole
  %r = call float @llvm.minnum.f32(float %part, float 0x3FEFFFFFE0000000)
  ret float %r
}
