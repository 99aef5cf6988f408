; A product with one folds to its operand, which then gets the flags of the product.
; tool: opt-22 -passes=vector-combine -S {in} -o {out}

define float @f(float %arg0) {
entry:
  %v1 = call float @llvm.canonicalize.f32(float %arg0)
  %v2 = insertelement <2 x float> zeroinitializer, float %v1, i32 0
  %v3 = fmul fast <2 x float> %v2, <float 1.000000e+00, float 1.000000e+00>
  ret float %v1
}

declare float @llvm.canonicalize.f32(float)
