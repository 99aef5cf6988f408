; An index is frozen only if it may be poison, and clamped only if it may be too large.
define float @known_good(<2 x float> %v, i32 noundef %i) {
  %m = and i32 %i, 1
  %r = extractelement <2 x float> %v, i32 %m
  ret float %r
}

define <3 x i1> @anything(<3 x i1> %v, i1 %x, i64 %i) {
  %r = insertelement <3 x i1> %v, i1 %x, i64 %i
  ret <3 x i1> %r
}

define i8 @narrow_index_into_a_constant(i1 noundef %i) {
  %r = extractelement <2 x i8> <i8 11, i8 22>, i1 %i
  ret i8 %r
}

define i32 @one_temp_after_the_phis(i1 %c, <2 x i32> %a, i32 %i) {
entry:
  br i1 %c, label %left, label %join
left:
  br label %join
join:
  %v = phi <2 x i32> [ %a, %entry ], [ zeroinitializer, %left ]
  %k = phi i32 [ 1, %entry ], [ 0, %left ]
  %first = extractelement <2 x i32> %v, i32 %i
  %second = extractelement <2 x i32> %v, i32 %k
  %r = sub i32 %first, %second
  ret i32 %r
}
