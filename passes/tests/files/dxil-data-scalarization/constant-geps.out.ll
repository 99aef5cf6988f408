; constant GEP: 2
; global: 1
; GEP: 3
@grid.scalarized = global [2 x [2 x [2 x i32]]] zeroinitializer, align 8
@plain = global [2 x i32] zeroinitializer, align 4

define i32 @f(i32 %x) {
  store i32 %x, ptr getelementptr inbounds ([2 x [2 x [2 x i32]]], ptr @grid.scalarized, i32 0, i32 1, i32 1), align 4
  %1 = getelementptr inbounds [2 x i32], ptr @plain, i32 0, i32 1
  store volatile i32 %x, ptr %1, align 4
  %2 = getelementptr inbounds [2 x [2 x [2 x i32]]], ptr @grid.scalarized, i32 0, i32 1
  %3 = getelementptr inbounds [2 x [2 x i32]], ptr %2, i32 0, i32 1
  %r = load i32, ptr %3, align 4
  ret i32 %r
}
