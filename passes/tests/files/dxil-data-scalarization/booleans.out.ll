; global: 1
; padded global: 2
; access in parts: 2
@widened.scalarized = global [2 x i32] [i32 1, i32 0], align 4
@bits.scalarized = global [1 x i8] c"\86", align 1
@as_many_bytes.scalarized = global <{ <{ [1 x i8], [1 x i8], [6 x i8], [2 x i32] }>, i8 }> <{ <{ [1 x i8], [1 x i8], [6 x i8], [2 x i32] }> <{ [1 x i8] c"\0F", [1 x i8] zeroinitializer, [6 x i8] zeroinitializer, [2 x i32] [i32 1, i32 2] }>, i8 0 }>, align 8

define <2 x i1> @swap(<2 x i1> %new) {
  %1 = getelementptr inbounds [2 x i32], ptr @widened.scalarized, i32 0, i32 0
  %2 = load i32, ptr %1, align 4
  %3 = trunc i32 %2 to i1
  %4 = insertelement <2 x i1> poison, i1 %3, i32 0
  %5 = getelementptr inbounds [2 x i32], ptr @widened.scalarized, i32 0, i32 1
  %6 = load i32, ptr %5, align 4
  %7 = trunc i32 %6 to i1
  %old = insertelement <2 x i1> %4, i1 %7, i32 1
  %8 = getelementptr inbounds [2 x i32], ptr @widened.scalarized, i32 0, i32 0
  %9 = extractelement <2 x i1> %new, i64 0
  %10 = zext i1 %9 to i32
  store i32 %10, ptr %8, align 4
  %11 = getelementptr inbounds [2 x i32], ptr @widened.scalarized, i32 0, i32 1
  %12 = extractelement <2 x i1> %new, i64 1
  %13 = zext i1 %12 to i32
  store i32 %13, ptr %11, align 4
  ret <2 x i1> %old
}

define i8 @as_bytes(<4 x i1> %v) {
  store <4 x i1> %v, ptr @as_many_bytes.scalarized, align 1
  %unused = load i8, ptr @as_many_bytes.scalarized, align 1
  %r = load i8, ptr @bits.scalarized, align 1
  ret i8 %r
}
