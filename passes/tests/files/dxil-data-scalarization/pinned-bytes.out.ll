; padded global: 6
; GEP: 1
; GEP with old offsets: 3
; padded alloca: 1
@lane_past_its_vector.scalarized = global [2 x [4 x i32]] [[4 x i32] [i32 1, i32 2, i32 3, i32 0], [4 x i32] [i32 4, i32 5, i32 6, i32 0]], align 16
@read_as_four.scalarized = global [4 x i32] [i32 1, i32 2, i32 3, i32 0], align 16
@volatile.scalarized = global [2 x [4 x i32]] zeroinitializer, align 16
@atomic.scalarized = global <{ i32, [12 x i8], [2 x i64] }> zeroinitializer, align 16
@named_by_a_global.scalarized = internal global <{ i8, [7 x i8], [2 x i32] }> <{ i8 1, [7 x i8] zeroinitializer, [2 x i32] [i32 2, i32 3] }>, align 8
@pointer = internal constant ptr @named_by_a_global.scalarized
@copied.scalarized = internal constant [2 x [4 x i16]] [[4 x i16] [i16 1, i16 1, i16 1, i16 0], [4 x i16] [i16 2, i16 2, i16 2, i16 0]], align 8

define i32 @f(i32 %j, i64 %x) {
  %lane = and i32 %j, 4
  %p = getelementptr inbounds [2 x [3 x i32]], ptr @lane_past_its_vector.scalarized, i32 0, i32 0, i32 %lane
  %a = load i32, ptr %p, align 4
  %four = load <4 x i32>, ptr @read_as_four.scalarized, align 16
  %b = extractelement <4 x i32> %four, i32 2
  %second = getelementptr inbounds [2 x [4 x i32]], ptr @volatile.scalarized, i32 0, i32 1
  store volatile i32 %b, ptr %second, align 16
  %counter = getelementptr inbounds i8, ptr @atomic.scalarized, i32 16
  %old = atomicrmw add ptr %counter, i64 %x monotonic, align 8
  %base = load ptr, ptr @pointer
  %q = getelementptr i8, ptr %base, i32 12
  %c = load i32, ptr %q, align 4
  %r = add i32 %a, %c
  ret i32 %r
}

define i16 @copy() {
  %copy.scalarized = alloca [2 x [4 x i16]], align 8
  call void @llvm.memcpy.p0.p0.i32(ptr %copy.scalarized, ptr @copied.scalarized, i32 16, i1 false)
  %p = getelementptr [2 x [4 x i16]], ptr %copy.scalarized, i32 0, i32 1, i32 2
  %r = load i16, ptr %p, align 2
  ret i16 %r
}

declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)
