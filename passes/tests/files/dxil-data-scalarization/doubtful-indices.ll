; Each index looks safe, and is not.
define i8 @shifted_too_far(<4 x i8> %v, i32 noundef %x) {
  %by_the_width = shl i32 %x, 32
  %by_more = lshr i32 %x, 33
  %i = and i32 %by_the_width, 3
  %j = and i32 %by_more, 3
  %a = extractelement <4 x i8> %v, i32 %i
  %b = extractelement <4 x i8> %v, i32 %j
  ret i8 0
}

define i8 @another_attribute(<4 x i8> %v, i32 signext %x) {
  %i = and i32 %x, 3
  %r = extractelement <4 x i8> %v, i32 %i
  ret i8 %r
}

define i8 @high_bits(<4 x i8> %v, i128 noundef %x) {
  %high = and i128 %x, -16
  %i = lshr i128 %high, 124
  %r = extractelement <4 x i8> %v, i128 %i
  ret i8 %r
}

define i8 @defined_by_itself(<4 x i8> %v) {
  ret i8 0

nowhere:
  %i = and i32 %j, 3
  %j = and i32 %i, 3
  %r = extractelement <4 x i8> %v, i32 %i
  %wide = sext i8 %narrow to i32
  %narrow = trunc i32 %wide to i8
  %s = extractelement <4 x i8> %v, i32 %wide
  br label %nowhere
}
