; load: 1
; extractvalue: 1
; select: 1
; store: 1
; phi: 1
; insertvalue: 1
; alloca: 1
; struct value: 1
%S = type { i32, [0 x i32] }
%S.legalized = type { i32, ptr addrspace(4) }
%S.padded = type { i32, <{}> }

define [0 x i32] @without_data(i1 %c, ptr %p, [1 x [0 x i32]] %a) {
entry:
  br i1 %c, label %then, label %join

then:
  br label %join

join:
  ret [0 x i32] poison
}

define i32 @within_the_function(i32 %x) {
  %slot = alloca %S.legalized, align 4
  %s = insertvalue %S.padded zeroinitializer, i32 %x, 0
  store %S.padded %s, ptr %slot, align 4
  %t = load %S.padded, ptr %slot, align 4
  %r = extractvalue %S.padded %t, 0
  ret i32 %r
}

define void @from_a_parameter(%S %s, ptr %p) {
  store %S %s, ptr %p, align 4
  ret void
}
