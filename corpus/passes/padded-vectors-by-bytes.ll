; Three lanes take sixteen bytes, and an array of three takes twelve.

define i32 @second_row(<3 x i32> %first, <3 x i32> %second) {
  %rows = alloca [2 x <3 x i32>], align 16
  store <3 x i32> %first, ptr %rows, align 16
  %row = getelementptr [2 x <3 x i32>], ptr %rows, i32 0, i32 1
  store <3 x i32> %second, ptr %row, align 16
  %lane = getelementptr i8, ptr %rows, i32 20
  %result = load i32, ptr %lane, align 4
  ret i32 %result
}
