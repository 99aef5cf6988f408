; A switch becomes a branch on undef; the pass expects lower-switch first, and does not check.
; tool: opt-22 -passes=structurizecfg -S {in} -o {out}

define void @f(ptr %arg0, i32 %arg1, i32 %arg2) {
entry:
  switch i32 %arg1, label %b2 [
    i32 0, label %b1
  ]

b1:
  store i32 %arg2, ptr %arg0, align 4
  br label %b2

b2:
  ret void
}
