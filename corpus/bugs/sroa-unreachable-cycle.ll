; A store of a value that a later load of the same alloca gives, in unreachable code, makes the pass loop for ever.
; tool: opt-22 -passes=sroa -S {in} -o {out}

define void @f(i32 %arg0) {
entry:
  %v1 = alloca <2 x float>, align 16
  %v2 = getelementptr <2 x float>, ptr %v1, i32 0, i32 %arg0
  %v3 = load float, ptr %v2, align 4
  ret void

b1:
  store <2 x float> %v4, ptr %v1, align 8
  %v4 = load <2 x float>, ptr %v1, align 8
  unreachable
}
