; The result is only poison.
; tool: opt-22 -passes=scalarizer<load-store> -S {in} -o {out}


define void @f() {
entry:
  %v1 = extractelement <4 x i32> zeroinitializer, i32 1530653324
  ret void
}
