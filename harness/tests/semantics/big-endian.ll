target datalayout = "E"

; run first_byte {"arg0": "0x0102"} -> 1
define i8 @first_byte(i16 %x) {
  %slot = alloca i16
  store i16 %x, ptr %slot
  %r = load i8, ptr %slot
  ret i8 %r
}

; run odd_width {"arg0": 1} -> a big-endian load of part of a byte is not modelled
define void @odd_width(i12 %x) {
  %slot = alloca i12
  store i12 %x, ptr %slot
  %r = load i12, ptr %slot
  ret void
}
