; Integer instructions at the edges of their flags.

; run wrapping {"arg0": 100, "arg1": 27} -> [127, 127, 73, 73, poison, poison]
; run wrapping {"arg0": 100, "arg1": 28} -> [poison, 128, 72, 72, poison, poison]
; run wrapping {"arg0": -128, "arg1": 1} -> [129, 129, poison, 127, 128, 128]
; run wrapping {"arg0": -1, "arg1": 2} -> [1, poison, 253, 253, 254, poison]
; run wrapping {"arg0": -64, "arg1": 2} -> [194, 194, 190, 190, 128, poison]
; run wrapping {"arg0": 64, "arg1": 2} -> [66, 66, 62, 62, poison, 128]
; run wrapping {"arg0": 1, "arg1": 2} -> [3, 3, 255, poison, 2, 2]
; check wrapping: add nsw => add -> tested
; check wrapping: add nsw => add nsw nuw -> differs: poison
define [6 x i8] @wrapping(i8 %a, i8 %b) {
  %r0 = add nsw i8 %a, %b
  %r1 = add nuw i8 %a, %b
  %r2 = sub nsw i8 %a, %b
  %r3 = sub nuw i8 %a, %b
  %r4 = mul nsw i8 %a, %b
  %r5 = mul nuw i8 %a, %b
  %v0 = insertvalue [6 x i8] poison, i8 %r0, 0
  %v1 = insertvalue [6 x i8] %v0, i8 %r1, 1
  %v2 = insertvalue [6 x i8] %v1, i8 %r2, 2
  %v3 = insertvalue [6 x i8] %v2, i8 %r3, 3
  %v4 = insertvalue [6 x i8] %v3, i8 %r4, 4
  %v5 = insertvalue [6 x i8] %v4, i8 %r5, 5
  ret [6 x i8] %v5
}

; run divide {"arg0": -7, "arg1": 2} -> -3
; run divide {"arg0": 7, "arg1": 0} -> stopped: undefined behaviour: division by zero
; run divide {"arg0": 7, "arg1": "poison"} -> stopped: undefined behaviour: division by zero
; run divide {"arg0": -2147483648, "arg1": -1} -> stopped: undefined behaviour: signed division overflows
; run divide {"arg0": "poison", "arg1": -1} -> stopped: undefined behaviour: signed division overflows
; run divide {"arg0": "poison", "arg1": 2} -> poison
; check divide: sdiv i32 => udiv i32 -> differs: a wrong value
; check divide: sdiv i32 => sdiv exact i32 -> differs: poison
define i32 @divide(i32 %a, i32 %b) {
  %r = sdiv i32 %a, %b
  ret i32 %r
}

; run shifts {"arg0": [1, 64, 128, 1], "arg1": [6, 1, 0, 8]} -> [64, poison, 128, poison]
define <4 x i8> @shifts(<4 x i8> %a, <4 x i8> %by) {
  %r = shl nsw <4 x i8> %a, %by
  ret <4 x i8> %r
}

; run exact {"arg0": [-8, -7], "arg1": [2, 1]} -> [-2, poison]
define <2 x i16> @exact(<2 x i16> %a, <2 x i16> %by) {
  %r = ashr exact <2 x i16> %a, %by
  ret <2 x i16> %r
}

; run wide {"arg0": -1, "arg1": -1} -> 1
; run wide {"arg0": -1, "arg1": 0} -> 0
; check wide: lshr i65 %sum, 64 => lshr i65 %sum, 63 -> differs: a wrong value
define i8 @wide(i64 %a, i64 %b) {
  %x = zext i64 %a to i65
  %y = zext i64 %b to i65
  %sum = add i65 %x, %y
  %carry = lshr i65 %sum, 64
  %r = trunc i65 %carry to i8
  ret i8 %r
}

; run saturate {"arg0": [100, -100, 5], "arg1": [100, -100, -6]} -> [127, 128, 255]
define <3 x i8> @saturate(<3 x i8> %a, <3 x i8> %b) {
  %r = call <3 x i8> @llvm.sadd.sat.v3i8(<3 x i8> %a, <3 x i8> %b)
  ret <3 x i8> %r
}

; run funnel {"arg0": "0x12", "arg1": "0x34", "arg2": 4} -> 35
; run funnel {"arg0": "0x12", "arg1": "0x34", "arg2": 8} -> 18
define i8 @funnel(i8 %high, i8 %low, i8 %by) {
  %r = call i8 @llvm.fshl.i8(i8 %high, i8 %low, i8 %by)
  ret i8 %r
}

; run count {"arg0": [0, 1, 16]} -> [poison, 6, 2]
define <3 x i7> @count(<3 x i7> %a) {
  %r = call <3 x i7> @llvm.ctlz.v3i7(<3 x i7> %a, i1 true)
  ret <3 x i7> %r
}

; run recut {"arg0": ["0x1122", "0x3344", "poison"]} -> [4460834, poison]
define <2 x i24> @recut(<3 x i16> %a) {
  %r = bitcast <3 x i16> %a to <2 x i24>
  ret <2 x i24> %r
}

; run lane {"arg0": [10, 11, 12], "arg1": 1} -> 11
; run lane {"arg0": [10, 11, 12], "arg1": 3} -> poison
; run lane {"arg0": [10, "poison", 12], "arg1": 2} -> 12
define i32 @lane(<3 x i32> %v, i2 %i) {
  %r = extractelement <3 x i32> %v, i2 %i
  ret i32 %r
}

; run narrow_index {"arg0": [10, 11, 12], "arg1": 1} -> [10, 7, 12]
define <3 x i32> @narrow_index(<3 x i32> %v, i1 %i) {
  %r = insertelement <3 x i32> %v, i32 7, i1 %i
  ret <3 x i32> %r
}

; Only the bits that survive the masks are specified.
; run partly {"arg0": 5} -> 0x??05
; check partly: and i16 undef, -256 => and i16 4660, -256 -> tested
; check partly: and i16 undef, -256 => and i16 undef, -128 -> differs: a wrong value
; check partly: and i16 undef, -256 => and i16 poison, -256 -> differs: poison
define i16 @partly(i8 noundef %x) {
  %high = and i16 undef, -256
  %low = zext i8 %x to i16
  %r = or i16 %high, %low
  ret i16 %r
}

; run chosen {"arg0": 1, "arg1": "poison"} -> 1
; check chosen: select i1 %a, i1 true, i1 %b => or i1 %a, %b -> differs: poison
define i1 @chosen(i1 %a, i1 %b) {
  %r = select i1 %a, i1 true, i1 %b
  ret i1 %r
}

; run frozen {"arg0": "poison"} -> undef
; check frozen: freeze i32 %x => add i32 %x, 0 -> differs: poison
define i32 @frozen(i32 %x) {
  %r = freeze i32 %x
  ret i32 %r
}

; run ranged {"arg0": 254} -> 254
; run ranged {"arg0": 3} -> poison
; check ranged: range(i8 -2, 3) i8 => noundef range(i8 -2, 3) i8 -> differs: undefined behaviour: poison or undef where the value must be defined
define range(i8 -2, 3) i8 @ranged(i8 %x) {
  ret i8 %x
}
