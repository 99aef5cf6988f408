; A callee is shown memory word by word, and an object may end in the middle of one. Poison there is still poison.
;
; check half: fneg fast half => fneg half -> tested
; check half: store half %negated => store half %x -> differs: a changed call or volatile access
; check byte: add nuw i8 => add i8 -> tested
; check byte: add nuw i8 => add nuw nsw i8 -> differs: a changed call or volatile access

declare void @reads(ptr nocapture readonly)

define void @half(half %x) {
  %object = alloca half
  %negated = fneg fast half %x
  store half %negated, ptr %object
  call void @reads(ptr %object)
  ret void
}

define void @byte(i8 %x) {
  %object = alloca i8
  %sum = add nuw i8 %x, 100
  store i8 %sum, ptr %object
  call void @reads(ptr %object)
  ret void
}
