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

; run remainders {"arg0": [7, -7, 7, -7], "arg1": [3, 3, -3, -3]} -> [1, -1, 1, -1]
define <4 x i32> @remainders(<4 x i32> %a, <4 x i32> %b) {
  %r = srem <4 x i32> %a, %b
  ret <4 x i32> %r
}

; run divide {"arg0": -7, "arg1": -2} -> 3
; run shifts {"arg0": [0, 0, 0, 0], "arg1": [7, 8, 9, 255]} -> [0, poison, poison, poison]
; run wrapping {"arg0": 5, "arg1": 0} -> [5, 5, 5, 5, 0, 0]
; run wrapping {"arg0": -128, "arg1": -128} -> [poison, poison, 0, 0, poison, poison]
; run wrapping {"arg0": -16, "arg1": -8} -> [232, poison, 248, poison, poison, poison]

; run ordered {"arg0": [-1, 1, 1, -2], "arg1": [1, -1, 1, -1]} -> [1, 0, 0, 1, 1, 0, 1, 1]
define <8 x i1> @ordered(<4 x i8> %a, <4 x i8> %b) {
  %below = icmp slt <4 x i8> %a, %b
  %up_to = icmp sle <4 x i8> %a, %b
  %r = shufflevector <4 x i1> %below, <4 x i1> %up_to, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  ret <8 x i1> %r
}

; run same_sign {"arg0": [1, -1, -1], "arg1": [2, 2, -2]} -> [1, poison, 0]
define <3 x i1> @same_sign(<3 x i8> %a, <3 x i8> %b) {
  %r = icmp samesign ult <3 x i8> %a, %b
  ret <3 x i1> %r
}

; run wide_product {"arg0": ["0x100000000", "0xffffffff", "0x100000000"], "arg1": ["0x100000000", "0x100000001", "0x100000001"]} -> [poison, -1, poison]
define <3 x i64> @wide_product(<3 x i64> %a, <3 x i64> %b) {
  %r = mul nuw <3 x i64> %a, %b
  ret <3 x i64> %r
}

; run swapped {"arg0": "0x0102"} -> 513
define i16 @swapped(i16 %a) {
  %r = call i16 @llvm.bswap.i16(i16 %a)
  ret i16 %r
}

; Known bounds remove a test only if it can never hold. Each of these holds at the very bound.
; run bounded {"arg0": 63} -> [poison, poison, poison, poison, 255]
; run bounded {"arg0": 62} -> [127, 0, 62, 96, 0]
define [5 x i8] @bounded(i8 %x) {
  %low = and i8 %x, 63
  %r0 = add nsw i8 %low, 65
  %bit = and i8 %x, 1
  %two = mul i8 %bit, 2
  %r1 = mul nsw i8 %two, 64
  %eighth = lshr i8 %x, 3
  %eight = add i8 %eighth, %bit
  %gone = lshr i8 %x, %eight
  %r2 = or i8 %gone, %x
  %high = mul nuw i8 %bit, 128
  %r3 = add nuw i8 %high, 128
  %r3.low = sub i8 %r3, 32
  %sign = shl i8 %bit, 7
  %spread = sext i8 %sign to i16
  %upper = lshr i16 %spread, 8
  %r4 = trunc i16 %upper to i8
  %v0 = insertvalue [5 x i8] poison, i8 %r0, 0
  %v1 = insertvalue [5 x i8] %v0, i8 %r1, 1
  %v2 = insertvalue [5 x i8] %v1, i8 %r2, 2
  %v3 = insertvalue [5 x i8] %v2, i8 %r3.low, 3
  %v4 = insertvalue [5 x i8] %v3, i8 %r4, 4
  ret [5 x i8] %v4
}

; run bounded_remainder {"arg0": 8} -> poison
; run bounded_remainder {"arg0": 7} -> 128
define i8 @bounded_remainder(i8 %x) {
  %by = urem i8 %x, 9
  %r = shl i8 1, %by
  ret i8 %r
}

; The flag of one user does not poison the operand for another.
; run shared {"arg0": -1} -> 255
define i8 @shared(i8 %x) {
  %y = xor i8 %x, 0
  %z = add i8 %y, 1
  %w = sub i8 %z, 1
  %unused = or disjoint i8 %w, 0
  %negative = zext nneg i8 %w to i16
  %kept = shl nuw i8 %w, 0
  ret i8 %w
}
