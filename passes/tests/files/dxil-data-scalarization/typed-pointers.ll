; DXC's dialect has no freeze, and its layout spreads an array of half over twice the bytes of a vector.
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

@rows = global [2 x <3 x float>] zeroinitializer, align 16
@halves = global <2 x half> zeroinitializer, align 4
@passed = internal global <2 x float> <float 1.0, float 2.0>, align 8

define internal float @first(<2 x float>* %p) {
  %v = load <2 x float>, <2 x float>* %p, align 8
  %r = extractelement <2 x float> %v, i32 0
  ret float %r
}

define float @f(i32 %i, <2 x half> %h) {
  %local = alloca <2 x float>, align 8
  %one = call float @first(<2 x float>* @passed)
  %lane = getelementptr inbounds <2 x float>, <2 x float>* %local, i32 0, i32 1
  store float %one, float* %lane, align 4
  store <2 x half> %h, <2 x half>* @halves, align 4
  store float %one, float* getelementptr inbounds ([2 x <3 x float>], [2 x <3 x float>]* @rows, i32 0, i32 1, i32 2), align 4
  %row = getelementptr inbounds [2 x <3 x float>], [2 x <3 x float>]* @rows, i32 0, i32 1
  %v = load <3 x float>, <3 x float>* %row, align 16
  %w = insertelement <3 x float> %v, float 5.0, i32 %i
  %r = extractelement <3 x float> %w, i32 %i
  ret float %r
}

!llvm.ident = !{!0}
!0 = !{[2 x <3 x float>]* @rows}
