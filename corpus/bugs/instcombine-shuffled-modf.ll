; The shuffle is moved past a call that gives a struct.
; tool: opt-22 -passes=instcombine -S {in} -o {out}


define { <2 x float>, <2 x float> } @f(<2 x float> %arg0) {
entry:
  %v1 = shufflevector <2 x float> %arg0, <2 x float> zeroinitializer, <2 x i32> zeroinitializer
  %v2 = call { <2 x float>, <2 x float> } @llvm.modf.v2f32(<2 x float> %v1)
  ret { <2 x float>, <2 x float> } %v2
}

declare { <2 x float>, <2 x float> } @llvm.modf.v2f32(<2 x float>)
