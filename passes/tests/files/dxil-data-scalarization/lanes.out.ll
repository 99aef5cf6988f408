; dynamic extract: 4
; dynamic insert: 1
define float @known_good(<2 x float> %v, i32 noundef %i) {
  %1 = alloca [2 x float], align 4
  %2 = extractelement <2 x float> %v, i64 0
  %3 = getelementptr inbounds [2 x float], ptr %1, i32 0, i32 0
  store float %2, ptr %3, align 4
  %4 = extractelement <2 x float> %v, i64 1
  %5 = getelementptr inbounds [2 x float], ptr %1, i32 0, i32 1
  store float %4, ptr %5, align 4
  %m = and i32 %i, 1
  %6 = getelementptr inbounds [2 x float], ptr %1, i32 0, i32 %m
  %r = load float, ptr %6, align 4
  ret float %r
}

define <3 x i1> @anything(<3 x i1> %v, i1 %x, i64 %i) {
  %1 = alloca [3 x i32], align 4
  %2 = extractelement <3 x i1> %v, i64 0
  %3 = zext i1 %2 to i32
  %4 = getelementptr inbounds [3 x i32], ptr %1, i32 0, i32 0
  store i32 %3, ptr %4, align 4
  %5 = extractelement <3 x i1> %v, i64 1
  %6 = zext i1 %5 to i32
  %7 = getelementptr inbounds [3 x i32], ptr %1, i32 0, i32 1
  store i32 %6, ptr %7, align 4
  %8 = extractelement <3 x i1> %v, i64 2
  %9 = zext i1 %8 to i32
  %10 = getelementptr inbounds [3 x i32], ptr %1, i32 0, i32 2
  store i32 %9, ptr %10, align 4
  %11 = freeze i64 %i
  %12 = icmp ult i64 %11, 2
  %13 = select i1 %12, i64 %11, i64 2
  %14 = getelementptr inbounds [3 x i32], ptr %1, i32 0, i64 %13
  %15 = load i32, ptr %14, align 4
  %16 = zext i1 %x to i32
  store i32 %16, ptr %14, align 4
  %17 = load i32, ptr %4, align 4
  %18 = trunc i32 %17 to i1
  %19 = insertelement <3 x i1> poison, i1 %18, i32 0
  %20 = load i32, ptr %7, align 4
  %21 = trunc i32 %20 to i1
  %22 = insertelement <3 x i1> %19, i1 %21, i32 1
  %23 = load i32, ptr %10, align 4
  %24 = trunc i32 %23 to i1
  %r = insertelement <3 x i1> %22, i1 %24, i32 2
  store i32 %15, ptr %14, align 4
  ret <3 x i1> %r
}

define i8 @narrow_index_into_a_constant(i1 noundef %i) {
  %1 = alloca [2 x i8], align 1
  %2 = getelementptr inbounds [2 x i8], ptr %1, i32 0, i32 0
  store i8 11, ptr %2, align 1
  %3 = getelementptr inbounds [2 x i8], ptr %1, i32 0, i32 1
  store i8 22, ptr %3, align 1
  %4 = zext i1 %i to i32
  %5 = getelementptr inbounds [2 x i8], ptr %1, i32 0, i32 %4
  %r = load i8, ptr %5, align 1
  ret i8 %r
}

define i32 @one_temp_after_the_phis(i1 %c, <2 x i32> %a, i32 %i) {
entry:
  %0 = alloca [2 x i32], align 4
  br i1 %c, label %left, label %join

left:
  br label %join

join:
  %v = phi <2 x i32> [ %a, %entry ], [ zeroinitializer, %left ]
  %k = phi i32 [ 1, %entry ], [ 0, %left ]
  %1 = extractelement <2 x i32> %v, i64 0
  %2 = getelementptr inbounds [2 x i32], ptr %0, i32 0, i32 0
  store i32 %1, ptr %2, align 4
  %3 = extractelement <2 x i32> %v, i64 1
  %4 = getelementptr inbounds [2 x i32], ptr %0, i32 0, i32 1
  store i32 %3, ptr %4, align 4
  %5 = freeze i32 %i
  %6 = and i32 %5, 1
  %7 = getelementptr inbounds [2 x i32], ptr %0, i32 0, i32 %6
  %first = load i32, ptr %7, align 4
  %8 = freeze i32 %k
  %9 = and i32 %8, 1
  %10 = getelementptr inbounds [2 x i32], ptr %0, i32 0, i32 %9
  %second = load i32, ptr %10, align 4
  %r = sub i32 %first, %second
  ret i32 %r
}
