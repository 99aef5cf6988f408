; Lanes, members, and casts between shapes.

; run shuffled {"arg0": [1, 2, 3], "arg1": [4, 5, 6]} -> [3, 4, 6, poison, 1, 5]
define <6 x i8> @shuffled(<3 x i8> %a, <3 x i8> %b) {
  %r = shufflevector <3 x i8> %a, <3 x i8> %b, <6 x i32> <i32 2, i32 3, i32 5, i32 poison, i32 0, i32 4>
  ret <6 x i8> %r
}

; run inserted {"arg0": [1, 2, 3], "arg1": 2} -> [1, 2, 9]
; run inserted {"arg0": [1, 2, 3], "arg1": 3} -> [poison, poison, poison]
define <3 x i8> @inserted(<3 x i8> %v, i32 %i) {
  %r = insertelement <3 x i8> %v, i8 9, i32 %i
  ret <3 x i8> %r
}

; An index is unsigned, however narrow.
; run narrow_index {"arg0": [1, 2, 3, 4, 5], "arg1": 1} -> [1, 2, 3, 4, 5]
; run narrow_index {"arg0": [7, 2, 3, 4, 5], "arg1": 0} -> [7, 2, 3, 4, 5]
define <5 x i8> @narrow_index(<5 x i8> %v, i1 %i) {
  %lane = extractelement <5 x i8> %v, i1 %i
  %r = insertelement <5 x i8> %v, i8 %lane, i1 %i
  ret <5 x i8> %r
}

; run past_the_end {"arg0": [1, 2]} -> poison
define i8 @past_the_end(<2 x i8> %v) {
  %r = extractelement <2 x i8> %v, i32 2
  ret i8 %r
}

; run middle_member {"arg0": [1, 2, 3]} -> [1, 9, 3]
define { i8, i8, i8 } @middle_member({ i8, i8, i8 } %s) {
  %r = insertvalue { i8, i8, i8 } %s, i8 9, 1
  ret { i8, i8, i8 } %r
}

; run regrouped {"arg0": ["0x030201", "0x060504"]} -> [513, 1027, 1541]
define <3 x i16> @regrouped(<2 x i24> %v) {
  %r = bitcast <2 x i24> %v to <3 x i16>
  ret <3 x i16> %r
}

; run null_from_zero -> 1
; run from_a_number {"arg0": 4} -> device memory+4
define i1 @null_from_zero() {
  %p = inttoptr i64 0 to ptr
  %r = icmp eq ptr %p, null
  ret i1 %r
}
define ptr @from_a_number(i64 %n) {
  %p = inttoptr i64 %n to ptr
  ret ptr %p
}
