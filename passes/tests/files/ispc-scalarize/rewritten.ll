define <2 x i32> @flags_and_order(i32 %x) {
  %one = insertelement <4 x i32> poison, i32 %x, i32 0
  %all = sub nsw <4 x i32> <i32 5, i32 poison, i32 undef, i32 poison>, %one
  %r = shufflevector <4 x i32> %all, <4 x i32> poison, <2 x i32> <i32 0, i32 poison>
  ret <2 x i32> %r
}

define <2 x float> @still_used(float %x, ptr %out) {
  %one = insertelement <2 x float> undef, float %x, i64 0
  %kept = fmul nnan <2 x float> %one, <float 2.0, float poison>
  %gone = fadd <2 x float> %one, <float 1.0, float poison>
  %a = shufflevector <2 x float> %kept, <2 x float> undef, <2 x i32> zeroinitializer
  %b = shufflevector <2 x float> %gone, <2 x float> undef, <2 x i32> zeroinitializer
  store <2 x float> %kept, ptr %out, align 8
  %r = fsub <2 x float> %a, %b
  ret <2 x float> %r
}

define <2 x i8> @used_before_it_is_defined(i8 %x) {
entry:
  ret <2 x i8> zeroinitializer
dead:
  %r = shufflevector <2 x i8> %all, <2 x i8> poison, <2 x i32> zeroinitializer
  %all = xor <2 x i8> %one, <i8 1, i8 poison>
  %one = insertelement <2 x i8> poison, i8 %x, i32 0
  ret <2 x i8> %r
}
