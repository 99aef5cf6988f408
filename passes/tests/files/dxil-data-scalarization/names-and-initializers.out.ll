; global: 4
; padded global: 4
target datalayout = "v2:16"

%row = type { <2 x i32> }
%row.scalarized = type { [2 x i32] }

@taken = global [2 x i32] [i32 1, i32 2], align 8
@taken.scalarized = internal global i32 3
@0 = internal global [2 x i32] zeroinitializer, align 8
@1 = internal global [2 x i32] zeroinitializer, align 8
@named.scalarized = global %row.scalarized zeroinitializer, align 8
@packed.scalarized = global <{ [2 x i8], i8 }> <{ [2 x i8] c"\02\00", i8 0 }>, align 2
@packed_rows.scalarized = global <{ [1 x [2 x i8]], i8 }> <{ [1 x [2 x i8]] [[2 x i8] c"\02\00"], i8 0 }>, align 2
@packed_member.scalarized = global <{ { [2 x i8] }, i8 }> <{ { [2 x i8] } { [2 x i8] c"\02\00" }, i8 0 }>, align 8
@addresses.scalarized = internal global [4 x ptr] [ptr @taken, ptr @named.scalarized, ptr getelementptr (i32, ptr @taken, i32 1), ptr null], align 32

define i32 @f(%row %row, i32 %i) {
  store %row %row, ptr @named.scalarized
  store i8 3, ptr @packed.scalarized
  store i8 3, ptr @packed_rows.scalarized
  store i8 3, ptr @packed_member.scalarized
  %lane = urem i32 %i, 3
  %bytes = mul i32 %lane, 8
  %p = getelementptr i8, ptr @addresses.scalarized, i32 %bytes
  %same = select i1 true, ptr %p, ptr @addresses.scalarized
  %q = load ptr, ptr %same
  %r = load i32, ptr %q
  ret i32 %r
}
