; Each of these objects has one use that depends on where its bytes are.
@lane_past_its_vector = global [2 x <3 x i32>] [<3 x i32> <i32 1, i32 2, i32 3>, <3 x i32> <i32 4, i32 5, i32 6>], align 16
@read_as_four = global <3 x i32> <i32 1, i32 2, i32 3>, align 16
@volatile = global [2 x <3 x i32>] zeroinitializer, align 16
@atomic = global { i32, <2 x i64> } zeroinitializer, align 16
@named_by_a_global = internal global { i8, <2 x i32> } { i8 1, <2 x i32> <i32 2, i32 3> }, align 8
@pointer = internal constant ptr @named_by_a_global
@copied = internal constant [2 x <3 x i16>] [<3 x i16> splat (i16 1), <3 x i16> splat (i16 2)], align 8

define i32 @f(i32 %j, i64 %x) {
  %lane = and i32 %j, 4
  %p = getelementptr inbounds [2 x <3 x i32>], ptr @lane_past_its_vector, i32 0, i32 0, i32 %lane
  %a = load i32, ptr %p, align 4
  %four = load <4 x i32>, ptr @read_as_four, align 16
  %b = extractelement <4 x i32> %four, i32 2
  %second = getelementptr inbounds [2 x <3 x i32>], ptr @volatile, i32 0, i32 1
  store volatile i32 %b, ptr %second, align 16
  %counter = getelementptr inbounds { i32, <2 x i64> }, ptr @atomic, i32 0, i32 1
  %old = atomicrmw add ptr %counter, i64 %x monotonic, align 8
  %base = load ptr, ptr @pointer
  %q = getelementptr i8, ptr %base, i32 12
  %c = load i32, ptr %q, align 4
  %r = add i32 %a, %c
  ret i32 %r
}

define i16 @copy() {
  %copy = alloca [2 x <3 x i16>], align 8
  call void @llvm.memcpy.p0.p0.i32(ptr %copy, ptr @copied, i32 16, i1 false)
  %p = getelementptr [2 x <3 x i16>], ptr %copy, i32 0, i32 1, i32 2
  %r = load i16, ptr %p, align 2
  ret i16 %r
}

declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)
