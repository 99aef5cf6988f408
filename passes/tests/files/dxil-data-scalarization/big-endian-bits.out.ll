; padded global: 1
target datalayout = "E"

@nibbles.scalarized = internal constant [2 x i8] c"\01#", align 2

define i8 @f() {
  %r = load i8, ptr getelementptr (i8, ptr @nibbles.scalarized, i32 1), align 1
  ret i8 %r
}
