; What replaces the empty array has a size, so the member after it moves.

%record = type { i16, [0 x i64], [3 x i16] }

@record = internal global %record { i16 1, [0 x i64] zeroinitializer, [3 x i16] [i16 2, i16 3, i16 4] }

define i16 @member(i1 noundef %last) {
  %index = select i1 %last, i32 2, i32 0
  %address = getelementptr %record, ptr @record, i32 0, i32 2, i32 %index
  %result = load i16, ptr %address
  ret i16 %result
}
