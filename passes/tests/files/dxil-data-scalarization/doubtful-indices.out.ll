; dynamic extract: 6
define i8 @shifted_too_far(<4 x i8> %v, i32 noundef %x) {
  %1 = alloca [4 x i8], align 1
  %2 = extractelement <4 x i8> %v, i64 0
  %3 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 0
  store i8 %2, ptr %3, align 1
  %4 = extractelement <4 x i8> %v, i64 1
  %5 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 1
  store i8 %4, ptr %5, align 1
  %6 = extractelement <4 x i8> %v, i64 2
  %7 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 2
  store i8 %6, ptr %7, align 1
  %8 = extractelement <4 x i8> %v, i64 3
  %9 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 3
  store i8 %8, ptr %9, align 1
  %by_the_width = shl i32 %x, 32
  %by_more = lshr i32 %x, 33
  %i = and i32 %by_the_width, 3
  %j = and i32 %by_more, 3
  %10 = freeze i32 %i
  %11 = and i32 %10, 3
  %12 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 %11
  %a = load i8, ptr %12, align 1
  %13 = freeze i32 %j
  %14 = and i32 %13, 3
  %15 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 %14
  %b = load i8, ptr %15, align 1
  ret i8 0
}

define i8 @another_attribute(<4 x i8> %v, i32 signext %x) {
  %1 = alloca [4 x i8], align 1
  %2 = extractelement <4 x i8> %v, i64 0
  %3 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 0
  store i8 %2, ptr %3, align 1
  %4 = extractelement <4 x i8> %v, i64 1
  %5 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 1
  store i8 %4, ptr %5, align 1
  %6 = extractelement <4 x i8> %v, i64 2
  %7 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 2
  store i8 %6, ptr %7, align 1
  %8 = extractelement <4 x i8> %v, i64 3
  %9 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 3
  store i8 %8, ptr %9, align 1
  %i = and i32 %x, 3
  %10 = freeze i32 %i
  %11 = and i32 %10, 3
  %12 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 %11
  %r = load i8, ptr %12, align 1
  ret i8 %r
}

define i8 @high_bits(<4 x i8> %v, i128 noundef %x) {
  %1 = alloca [4 x i8], align 1
  %2 = extractelement <4 x i8> %v, i64 0
  %3 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 0
  store i8 %2, ptr %3, align 1
  %4 = extractelement <4 x i8> %v, i64 1
  %5 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 1
  store i8 %4, ptr %5, align 1
  %6 = extractelement <4 x i8> %v, i64 2
  %7 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 2
  store i8 %6, ptr %7, align 1
  %8 = extractelement <4 x i8> %v, i64 3
  %9 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 3
  store i8 %8, ptr %9, align 1
  %high = and i128 %x, -16
  %i = lshr i128 %high, 124
  %10 = and i128 %i, 3
  %11 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i128 %10
  %r = load i8, ptr %11, align 1
  ret i8 %r
}

define i8 @defined_by_itself(<4 x i8> %v) {
  %1 = alloca [4 x i8], align 1
  %2 = extractelement <4 x i8> %v, i64 0
  %3 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 0
  store i8 %2, ptr %3, align 1
  %4 = extractelement <4 x i8> %v, i64 1
  %5 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 1
  store i8 %4, ptr %5, align 1
  %6 = extractelement <4 x i8> %v, i64 2
  %7 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 2
  store i8 %6, ptr %7, align 1
  %8 = extractelement <4 x i8> %v, i64 3
  %9 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 3
  store i8 %8, ptr %9, align 1
  ret i8 0

nowhere:
  %i = and i32 %j, 3
  %j = and i32 %i, 3
  %10 = freeze i32 %i
  %11 = and i32 %10, 3
  %12 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 %11
  %r = load i8, ptr %12, align 1
  %wide = sext i8 %narrow to i32
  %narrow = trunc i32 %wide to i8
  %13 = freeze i32 %wide
  %14 = and i32 %13, 3
  %15 = getelementptr inbounds [4 x i8], ptr %1, i32 0, i32 %14
  %s = load i8, ptr %15, align 1
  br label %nowhere
}
