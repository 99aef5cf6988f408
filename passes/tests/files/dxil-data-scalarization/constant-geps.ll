@grid = global [2 x [2 x <2 x i32>]] zeroinitializer, align 8
@plain = global [2 x i32] zeroinitializer, align 4

define i32 @f(i32 %x) {
  store i32 %x, ptr getelementptr inbounds ([2 x [2 x <2 x i32>]], ptr @grid, i32 0, i32 1, i32 1), align 4
  store volatile i32 %x, ptr getelementptr inbounds ([2 x i32], ptr @plain, i32 0, i32 1), align 4
  %r = load i32, ptr getelementptr inbounds ([2 x <2 x i32>], ptr getelementptr inbounds ([2 x [2 x <2 x i32>]], ptr @grid, i32 0, i32 1), i32 0, i32 1), align 4
  ret i32 %r
}
