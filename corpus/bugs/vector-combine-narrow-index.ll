; Lane 2 has the index -2 in two bits, which the new GEP reads as signed.
; tool: opt-22 -passes=vector-combine -S {in} -o {out}

define i32 @f(ptr %arg0) {
entry:
  %v1 = load <3 x i32>, ptr %arg0, align 16
  %v2 = extractelement <3 x i32> %v1, i2 -2
  ret i32 %v2
}
