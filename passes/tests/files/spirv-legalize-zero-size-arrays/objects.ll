%Tail = type { [2 x i32], [0 x i32] }
%Middle = type { i32, [0 x i32], i32 }
@empty = global [2 x [0 x i32]] undef
@llvm.global_ctors = appending global [0 x { i32, ptr, ptr }] zeroinitializer
@tail = global %Tail { [2 x i32] [i32 1, i32 2], [0 x i32] zeroinitializer }, align 4
@undefined = internal global %Middle undef, align 4
@poisoned = internal global %Middle poison, align 4
@middle = global [2 x %Middle] zeroinitializer, align 4
@head = global { [0 x i64], i8 } { [0 x i64] poison, i8 7 }, align 8

define i32 @moved(i1 %c, i32 %x) {
  %nothing = alloca [0 x i32], align 4
  %none = alloca i32, i32 0, align 4
  %i = zext i1 %c to i32
  %last = getelementptr inbounds [2 x %Middle], ptr @middle, i32 0, i32 %i, i32 2
  store i32 %x, ptr %last, align 4
  %through_the_empty_one = getelementptr inbounds [2 x %Middle], ptr @middle, i32 0, i32 1, i32 1, i32 0
  %r = load i32, ptr %through_the_empty_one, align 4
  ret i32 %r
}

define i8 @pinned() {
  %r = load i8, ptr @head, align 8
  ret i8 %r
}

define i32 @callers_buffer(ptr %buffer, i32 %i) {
  %p = getelementptr inbounds %Tail, ptr %buffer, i32 1, i32 1, i32 %i
  %r = load i32, ptr %p, align 4
  ret i32 %r
}
