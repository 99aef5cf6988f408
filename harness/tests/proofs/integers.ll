;; proved: a factor that is taken out of a sum
define i32 @src(i32 noundef %x, i32 noundef %y) {
  %m = mul i32 %x, %y
  %r = add i32 %m, %y
  ret i32 %r
}
define i32 @tgt(i32 noundef %x, i32 noundef %y) {
  %s = add i32 %x, 1
  %r = mul i32 %s, %y
  ret i32 %r
}

;; differs: the wrong factor
define i32 @src(i32 noundef %x, i32 noundef %y) {
  %m = mul i32 %x, %y
  %r = add i32 %m, %y
  ret i32 %r
}
define i32 @tgt(i32 noundef %x, i32 noundef %y) {
  %s = add i32 %x, 1
  %r = mul i32 %s, %x
  ret i32 %r
}

;; proved: two quotients as one
define i32 @src(i32 noundef %x, i32 noundef %y) {
  %a = udiv i32 %x, 3
  %r = udiv i32 %a, 3
  ret i32 %r
}
define i32 @tgt(i32 noundef %x, i32 noundef %y) {
  %r = udiv i32 %x, 9
  ret i32 %r
}

;; differs: divisors whose product wraps
define i32 @src(i32 noundef %x, i32 noundef %y) {
  %a = udiv i32 %x, 3
  %r = udiv i32 %a, 1431655768
  ret i32 %r
}
define i32 @tgt(i32 noundef %x, i32 noundef %y) {
  %r = udiv i32 %x, 8
  ret i32 %r
}

;; proved: a negation moves into a divisor
define i32 @src(i32 noundef %x, i32 noundef %y) {
  %a = sdiv i32 %x, 7
  %r = sub i32 0, %a
  ret i32 %r
}
define i32 @tgt(i32 noundef %x, i32 noundef %y) {
  %r = sdiv i32 %x, -7
  ret i32 %r
}

;; differs: but not into that of a remainder
define i32 @src(i32 noundef %x, i32 noundef %y) {
  %a = srem i32 %x, 7
  %r = sub i32 0, %a
  ret i32 %r
}
define i32 @tgt(i32 noundef %x, i32 noundef %y) {
  %r = srem i32 %x, -7
  ret i32 %r
}
