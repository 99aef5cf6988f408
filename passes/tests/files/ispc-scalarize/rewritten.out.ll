; constant on the left: 1
; constant on the right: 3
define <2 x i32> @flags_and_order(i32 %x) {
  %1 = sub nsw i32 5, %x
  %2 = insertelement <4 x i32> undef, i32 %1, i64 0
  %r = shufflevector <4 x i32> %2, <4 x i32> undef, <2 x i32> <i32 0, i32 poison>
  ret <2 x i32> %r
}

define <2 x float> @still_used(float %x, ptr %out) {
  %one = insertelement <2 x float> undef, float %x, i64 0
  %kept = fmul nnan <2 x float> %one, <float 2.000000e+00, float poison>
  %1 = fmul nnan float %x, 2.000000e+00
  %2 = insertelement <2 x float> undef, float %1, i64 0
  %a = shufflevector <2 x float> %2, <2 x float> undef, <2 x i32> zeroinitializer
  %3 = fadd float %x, 1.000000e+00
  %4 = insertelement <2 x float> undef, float %3, i64 0
  %b = shufflevector <2 x float> %4, <2 x float> undef, <2 x i32> zeroinitializer
  store <2 x float> %kept, ptr %out, align 8
  %r = fsub <2 x float> %a, %b
  ret <2 x float> %r
}

define <2 x i8> @used_before_it_is_defined(i8 %x) {
entry:
  ret <2 x i8> zeroinitializer

dead:
  %0 = xor i8 %x, 1
  %1 = insertelement <2 x i8> undef, i8 %0, i64 0
  %r = shufflevector <2 x i8> %1, <2 x i8> undef, <2 x i32> zeroinitializer
  ret <2 x i8> %r
}
