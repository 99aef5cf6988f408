; With 32-bit addresses, an index of 2^28 + 1 wraps to the second vector, but would miss the second array.
target datalayout = "e-p:32:32"

@wraps = global [2 x <3 x i32>] zeroinitializer, align 16
@in_bounds = global [2 x <3 x i32>] zeroinitializer, align 16

define void @f(i32 %i, i32 %j) {
  %p = getelementptr <3 x i32>, ptr @wraps, i32 %i
  store i32 1, ptr %p, align 4
  %q = getelementptr inbounds <3 x i32>, ptr @in_bounds, i32 %j
  store i32 1, ptr %q, align 4
  ret void
}
