;; proved: what two volatile loads give can be rearranged
define i32 @src(ptr %p) {
  %a = load volatile i32, ptr %p
  %b = load volatile i32, ptr %p
  %c = add i32 %a, %b
  ret i32 %c
}
define i32 @tgt(ptr %p) {
  %a = load volatile i32, ptr %p
  %b = load volatile i32, ptr %p
  %c = add i32 %b, %a
  ret i32 %c
}

;; unproved: but they may give different values
define i32 @src(ptr %p) {
  %a = load volatile i32, ptr %p
  %b = load volatile i32, ptr %p
  %c = sub i32 %a, %b
  ret i32 %c
}
define i32 @tgt(ptr %p) {
  %a = load volatile i32, ptr %p
  %b = load volatile i32, ptr %p
  ret i32 0
}

;; unproved: a volatile store may leave another value
define i32 @src(ptr %p) {
  store volatile i32 7, ptr %p
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt(ptr %p) {
  store volatile i32 7, ptr %p
  ret i32 7
}

;; unproved: it does not show that the address is memory
define void @src(ptr %p) {
  store volatile i32 0, ptr %p
  ret void
}
define void @tgt(ptr %p) {
  store volatile i32 0, ptr %p
  %v = load i32, ptr %p
  ret void
}

;; unproved: it may go to null
define void @src() {
  store volatile i32 0, ptr null
  ret void
}
define void @tgt() {
  ret void
}

;; proved: other memory is left alone
@register = external global i32
@own = internal constant i32 5
define i32 @src() {
  store volatile i32 7, ptr @register
  %v = load i32, ptr @own
  ret i32 %v
}
define i32 @tgt() {
  store volatile i32 7, ptr @register
  ret i32 5
}
