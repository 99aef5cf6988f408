; A loop with two entries loses its back edge; the pass expects fix-irreducible first, and does not check.
; tool: opt-22 -passes=structurizecfg -S {in} -o {out}

define void @f(ptr %arg0, i1 %arg1, i1 %arg2, i32 %arg3) {
entry:
  br i1 %arg2, label %b1, label %b2

b1:
  store i32 %arg3, ptr %arg0, align 4
  br i1 %arg1, label %b3, label %b2

b2:
  br label %b1

b3:
  ret void
}
