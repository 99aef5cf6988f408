; A global that states no alignment has the one that the layout prefers for its old type.
target datalayout = "v128:32:128"

@g = global <4 x i32> zeroinitializer

define i32 @f() {
  %r = load i32, ptr @g, align 16
  ret i32 %r
}
