; global: 1
target datalayout = "v128:32:128"

@g.scalarized = global [4 x i32] zeroinitializer, align 16

define i32 @f() {
  %r = load i32, ptr @g.scalarized, align 16
  ret i32 %r
}
