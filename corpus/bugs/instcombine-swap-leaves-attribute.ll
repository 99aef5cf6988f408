; The operands are swapped, and the attribute of the constant passes to the argument.
; tool: opt-22 -passes=instcombine -S {in} -o {out}

define i32 @f(i32 %arg0) {
entry:
  %v1 = call i32 @llvm.smax.i32(i32 range(i32 0, -2147483647) 0, i32 %arg0)
  ret i32 %v1
}

declare i32 @llvm.smax.i32(i32, i32)
