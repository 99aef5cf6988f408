; padded global: 1
; global: 1
; GEP: 1
; GEP with old offsets: 1
target datalayout = "e-p:32:32"

@wraps.scalarized = global [2 x [4 x i32]] zeroinitializer, align 16
@in_bounds.scalarized = global [2 x [3 x i32]] zeroinitializer, align 16

define void @f(i32 %i, i32 %j) {
  %p = getelementptr [4 x i32], ptr @wraps.scalarized, i32 %i
  store i32 1, ptr %p, align 4
  %q = getelementptr inbounds [3 x i32], ptr @in_bounds.scalarized, i32 %j
  store i32 1, ptr %q, align 4
  ret void
}
