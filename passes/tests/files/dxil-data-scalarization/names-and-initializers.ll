target datalayout = "v2:16"

%row = type { <2 x i32> }

@taken = global <2 x i32> <i32 1, i32 2>
@taken.scalarized = internal global i32 3
@0 = internal global <2 x i32> zeroinitializer
@1 = internal global <2 x i32> zeroinitializer
@named = global %row zeroinitializer

; These three keep their bytes in place, and then have as many scalars as before.
@packed = global <2 x i1> <i1 false, i1 true>
@packed_rows = global [1 x <2 x i1>] [<2 x i1> <i1 false, i1 true>]
@packed_member = global { <2 x i1> } { <2 x i1> <i1 false, i1 true> }

@addresses = internal global <3 x ptr> <ptr @taken, ptr @named, ptr getelementptr (i32, ptr @taken, i32 1)>

define i32 @f(%row %row, i32 %i) {
  store %row %row, ptr @named
  store i8 3, ptr @packed
  store i8 3, ptr @packed_rows
  store i8 3, ptr @packed_member
  %lane = urem i32 %i, 3
  %bytes = mul i32 %lane, 8
  %p = getelementptr i8, ptr @addresses, i32 %bytes
  %same = select i1 true, ptr %p, ptr @addresses
  %q = load ptr, ptr %same
  %r = load i32, ptr %q
  ret i32 %r
}
