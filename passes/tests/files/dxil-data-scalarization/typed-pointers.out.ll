; global: 3
; alloca: 1
; access in parts: 1
; GEP: 3
; alignment: 1
; lane by selects: 2
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

@rows.scalarized = global [2 x [3 x float]] zeroinitializer, align 16
@halves.scalarized = global [2 x half] zeroinitializer, align 4
@passed.scalarized = internal global [2 x float] [float 1.000000e+00, float 2.000000e+00], align 8

define internal float @first(<2 x float>* %p) {
  %v = load <2 x float>, <2 x float>* %p, align 8
  %r = extractelement <2 x float> %v, i32 0
  ret float %r
}

define float @f(i32 %i, <2 x half> %h) {
  %local.scalarized = alloca [2 x float], align 8
  %one = call float @first(<2 x float>* bitcast ([2 x float]* @passed.scalarized to <2 x float>*))
  %lane = getelementptr inbounds [2 x float], [2 x float]* %local.scalarized, i32 0, i32 1
  store float %one, float* %lane, align 4
  %1 = getelementptr inbounds [2 x half], [2 x half]* @halves.scalarized, i32 0, i32 0
  %2 = extractelement <2 x half> %h, i64 0
  store half %2, half* %1, align 4
  %3 = getelementptr inbounds [2 x half], [2 x half]* @halves.scalarized, i32 0, i32 1
  %4 = extractelement <2 x half> %h, i64 1
  store half %4, half* %3, align 4
  store float %one, float* getelementptr inbounds ([2 x [3 x float]], [2 x [3 x float]]* @rows.scalarized, i32 0, i32 1, i32 2), align 4
  %row = getelementptr inbounds [2 x [3 x float]], [2 x [3 x float]]* @rows.scalarized, i32 0, i32 1
  %5 = bitcast [3 x float]* %row to <3 x float>*
  %v = load <3 x float>, <3 x float>* %5, align 4
  %6 = extractelement <3 x float> %v, i64 0
  %7 = icmp eq i32 %i, 0
  %8 = select i1 %7, float 5.000000e+00, float %6
  %9 = insertelement <3 x float> %v, float %8, i32 0
  %10 = extractelement <3 x float> %v, i64 1
  %11 = icmp eq i32 %i, 1
  %12 = select i1 %11, float 5.000000e+00, float %10
  %13 = insertelement <3 x float> %9, float %12, i32 1
  %14 = extractelement <3 x float> %v, i64 2
  %15 = icmp eq i32 %i, 2
  %16 = select i1 %15, float 5.000000e+00, float %14
  %w = insertelement <3 x float> %13, float %16, i32 2
  %17 = extractelement <3 x float> %w, i64 0
  %18 = extractelement <3 x float> %w, i64 1
  %19 = icmp eq i32 %i, 1
  %20 = select i1 %19, float %18, float %17
  %21 = extractelement <3 x float> %w, i64 2
  %22 = icmp eq i32 %i, 2
  %r = select i1 %22, float %21, float %20
  ret float %r
}

!llvm.ident = !{!0}

!0 = !{[2 x <3 x float>]* bitcast ([2 x [3 x float]]* @rows.scalarized to [2 x <3 x float>]*)}
