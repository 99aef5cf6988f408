; Padding goes, so offsets and alignments change.
%Light = type { i8, <3 x float>, [2 x <3 x float>], i32 }
@rows = global [3 x <3 x i32>] zeroinitializer, align 16

define <3 x i32> @by_index_and_by_bytes(i32 %i, i32 %j, i32 %x) {
  %lane = and i32 %j, 1
  %p = getelementptr inbounds [3 x <3 x i32>], ptr @rows, i32 0, i32 %i, i32 %lane
  store i32 %x, ptr %p, align 4
  %last = getelementptr inbounds i8, ptr @rows, i32 32
  %before = getelementptr inbounds <3 x i32>, ptr %last, i32 -1
  store i32 7, ptr getelementptr (i8, ptr @rows, i32 24), align 8
  %r = load <3 x i32>, ptr %before, align 16
  ret <3 x i32> %r
}

define %Light @whole_struct(%Light %in, i1 %c, <3 x float> %v) {
  %light = alloca %Light, align 16
  call void @llvm.lifetime.start.p0(ptr %light)
  store %Light %in, ptr %light, align 16
  %i = zext i1 %c to i32
  %p = getelementptr inbounds %Light, ptr %light, i32 0, i32 2, i32 %i
  store <3 x float> %v, ptr %p
  %r = load %Light, ptr %light, align 16
  call void @llvm.lifetime.end.p0(ptr %light)
  ret %Light %r
}

define i32 @callers_buffer(ptr %buffer, i32 %i) {
  %p = getelementptr %Light, ptr %buffer, i32 %i, i32 3
  %r = load i32, ptr %p, align 4
  ret i32 %r
}

define i32 @unreachable_cycle() {
entry:
  ret i32 0
dead:
  %early = load <3 x i32>, ptr %late, align 16
  %late = getelementptr inbounds <3 x i32>, ptr @rows, i32 1
  %self = getelementptr <3 x i32>, ptr %self, i32 1
  ret i32 1
}

declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
