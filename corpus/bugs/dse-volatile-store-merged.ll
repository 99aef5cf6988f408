; A volatile store of a byte is merged into the plain store before it.
; tool: opt-22 -passes=dse -S {in} -o {out}

define void @f(ptr %p) {
  store i32 0, ptr %p
  store volatile i8 1, ptr %p
  ret void
}
