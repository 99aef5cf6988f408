; Lane 0 is the most significant here, so the bytes are 0x01 and 0x23.
target datalayout = "E"

@nibbles = internal constant <3 x i4> <i4 1, i4 2, i4 3>, align 2

define i8 @f() {
  %r = load i8, ptr getelementptr (i8, ptr @nibbles, i32 1), align 1
  ret i8 %r
}
