; Vector-combine crashes on an intrinsic that gives a struct, when its operand is a splat.
; tool: opt-22 -passes=default<O3> -S {in} -o {out}

target triple = "x86_64-unknown-linux-gnu"

define { <2 x float>, <2 x float> } @f(float %arg0) {
entry:
  %v1 = insertelement <2 x float> zeroinitializer, float %arg0, i32 0
  %v2 = insertelement <2 x float> %v1, float %arg0, i32 1
  %v3 = call { <2 x float>, <2 x float> } @llvm.modf.v2f32(<2 x float> %v2)
  ret { <2 x float>, <2 x float> } %v3
}

declare { <2 x float>, <2 x float> } @llvm.modf.v2f32(<2 x float>)
