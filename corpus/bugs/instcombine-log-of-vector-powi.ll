; The scalar exponent of a vector `powi` is converted straight to a vector.
; tool: opt-22 -passes=instcombine -S {in} -o {out}

define <2 x float> @f(i32 %arg0, <2 x float> %arg1) {
entry:
  %v1 = call fast <2 x float> @llvm.powi.v2f32.i32(<2 x float> %arg1, i32 %arg0)
  %v2 = call fast <2 x float> @llvm.log10.v2f32(<2 x float> %v1)
  ret <2 x float> %v2
}

declare <2 x float> @llvm.powi.v2f32.i32(<2 x float>, i32)
declare <2 x float> @llvm.log10.v2f32(<2 x float>)
