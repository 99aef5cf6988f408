; Lane 1 lies at byte 6, and is stored at byte 8.
; tool: opt-22 -passes=scalarizer<load-store> -S {in} -o {out}


define void @f(ptr %arg0, <2 x i48> %arg1) {
entry:
  store <2 x i48> %arg1, ptr %arg0
  ret void
}
