define i32 @f(i32 %x) {
  %r = ashr i32 %x, 3
  ret i32 %r
}
