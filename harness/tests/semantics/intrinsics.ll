; LLVM's intrinsics. The results are shown as the operands of an external call.
declare void @four(i8, i8, i8, i8)
declare void @floats(float, float, float, float)

; run bits {"arg0": -8} -> event @four(8, 3, 255, 1)
; run bits {"arg0": -128} -> event @four(poison, 7, 255, 1)
; run bits {"arg0": 0} -> event @four(0, poison, 255, 255)
define void @bits(i8 %a) {
  %r0 = call i8 @llvm.abs.i8(i8 %a, i1 true)
  %r1 = call i8 @llvm.cttz.i8(i8 %a, i1 true)
  %r2 = call i8 @llvm.scmp.i8.i8(i8 %a, i8 1)
  %r3 = call i8 @llvm.ucmp.i8.i8(i8 %a, i8 1)
  call void @four(i8 %r0, i8 %r1, i8 %r2, i8 %r3)
  ret void
}

; run saturating {"arg0": -127, "arg1": 127} -> event @four(128, 255, 2, 1)
; run saturating {"arg0": 64, "arg1": -64} -> event @four(127, 255, 0, 1)
; run saturating {"arg0": -16, "arg1": 8} -> event @four(232, 248, 232, 0)
define void @saturating(i8 %a, i8 %b) {
  %r0 = call i8 @llvm.ssub.sat.i8(i8 %a, i8 %b)
  %r1 = call i8 @llvm.uadd.sat.i8(i8 %a, i8 %b)
  %r2 = call i8 @llvm.usub.sat.i8(i8 %a, i8 %b)
  %product = call { i8, i1 } @llvm.smul.with.overflow.i8(i8 %a, i8 %b)
  %overflows = extractvalue { i8, i1 } %product, 1
  %r3 = zext i1 %overflows to i8
  call void @four(i8 %r0, i8 %r1, i8 %r2, i8 %r3)
  ret void
}

; run shifting {"arg0": -1, "arg1": 7} -> [128, 255]
; run shifting {"arg0": 1, "arg1": 7} -> [127, 128]
; run shifting {"arg0": 0, "arg1": 8} -> [poison, poison]
define [2 x i8] @shifting(i8 %a, i8 %by) {
  %signed = call i8 @llvm.sshl.sat.i8(i8 %a, i8 %by)
  %unsigned = call i8 @llvm.ushl.sat.i8(i8 %a, i8 %by)
  %v0 = insertvalue [2 x i8] poison, i8 %signed, 0
  %v1 = insertvalue [2 x i8] %v0, i8 %unsigned, 1
  ret [2 x i8] %v1
}

; run reductions {"arg0": [3, -2, 6]} -> event @four(7, 220, 2, 251); event @four(254, 6, 3, 254)
define void @reductions(<3 x i8> %v) {
  %r0 = call i8 @llvm.vector.reduce.add.v3i8(<3 x i8> %v)
  %r1 = call i8 @llvm.vector.reduce.mul.v3i8(<3 x i8> %v)
  %r2 = call i8 @llvm.vector.reduce.and.v3i8(<3 x i8> %v)
  %r3 = call i8 @llvm.vector.reduce.xor.v3i8(<3 x i8> %v)
  call void @four(i8 %r0, i8 %r1, i8 %r2, i8 %r3)
  %r4 = call i8 @llvm.vector.reduce.smin.v3i8(<3 x i8> %v)
  %r5 = call i8 @llvm.vector.reduce.smax.v3i8(<3 x i8> %v)
  %r6 = call i8 @llvm.vector.reduce.umin.v3i8(<3 x i8> %v)
  %r7 = call i8 @llvm.vector.reduce.umax.v3i8(<3 x i8> %v)
  call void @four(i8 %r4, i8 %r5, i8 %r6, i8 %r7)
  ret void
}

; run float_reductions {"arg0": [3.0, -2.0, 6.0]} -> event @floats(9.0, -72.0, -2.0, 6.0); -2.0
define float @float_reductions(<3 x float> %v) {
  %r0 = call float @llvm.vector.reduce.fadd.v3f32(float 2.0, <3 x float> %v)
  %r1 = call float @llvm.vector.reduce.fmul.v3f32(float 2.0, <3 x float> %v)
  %r2 = call float @llvm.vector.reduce.fmin.v3f32(<3 x float> %v)
  %r3 = call float @llvm.vector.reduce.fmax.v3f32(<3 x float> %v)
  call void @floats(float %r0, float %r1, float %r2, float %r3)
  %r = call float @llvm.vector.reduce.fminimum.v3f32(<3 x float> %v)
  ret float %r
}

; run reversed {"arg0": [1, 2, 3]} -> [3, 2, 1]
define <3 x i8> @reversed(<3 x i8> %v) {
  %r = call <3 x i8> @llvm.vector.reverse.v3i8(<3 x i8> %v)
  ret <3 x i8> %r
}

; run expected {"arg0": 3} -> 3
; run expected {"arg0": 9} -> poison
define i8 @expected(i8 %a) {
  %r = call i8 @llvm.expect.i8(i8 range(i8 0, 9) %a, i8 1)
  ret i8 %r
}

; run two_floats {"arg0": 3.0, "arg1": -2.0} -> event @floats(-3.0, -3.0, -2.0, 3.0); 0
; run two_floats {"arg0": -0.5, "arg1": 4.0} -> event @floats(0.5, -2.5, -0.5, 4.0); 1
define i1 @two_floats(float %a, float %b) {
  %r0 = call float @llvm.copysign.f32(float %a, float %b)
  %r1 = call float @llvm.fmuladd.f32(float %a, float %b, float %a)
  %r2 = call float @llvm.minimumnum.f32(float %a, float %b)
  %r3 = call float @llvm.maximumnum.f32(float %a, float %b)
  call void @floats(float %r0, float %r1, float %r2, float %r3)
  %is_negative_normal = call i1 @llvm.is.fpclass.f32(float %a, i32 8)
  ret i1 %is_negative_normal
}

; check may_fuse: call float @llvm.fmuladd.f32(float %a, float %a, float %b) => fadd float %square, %b -> tested
define float @may_fuse(float %a, float %b) {
  %square = fmul float %a, %a
  %r = call float @llvm.fmuladd.f32(float %a, float %a, float %b)
  ret float %r
}

; run taken_apart {"arg0": -6.5} -> event @floats(-0.8125, -0.5, -6.0, -26.0); 3
; run taken_apart {"arg0": "inf"} -> event @floats(inf, 0.0, inf, inf); undef
define i32 @taken_apart(float %a) {
  %binary = call { float, i32 } @llvm.frexp.f32.i32(float %a)
  %decimal = call { float, float } @llvm.modf.f32(float %a)
  %r0 = extractvalue { float, i32 } %binary, 0
  %r1 = extractvalue { float, float } %decimal, 0
  %r2 = extractvalue { float, float } %decimal, 1
  %r3 = call float @llvm.ldexp.f32.i32(float %a, i32 2)
  call void @floats(float %r0, float %r1, float %r2, float %r3)
  %exponent = extractvalue { float, i32 } %binary, 1
  ret i32 %exponent
}
