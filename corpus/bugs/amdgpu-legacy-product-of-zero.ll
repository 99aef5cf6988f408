; A legacy product with a zero is +0, and the plain one that replaces it can be -0.
; tool: opt-22 -passes=instcombine -S {in} -o {out}
target triple = "amdgcn-amd-amdhsa"

define float @f(float %x) {
  %r = call float @llvm.amdgcn.fmul.legacy(float %x, float -1.5)
  ret float %r
}
