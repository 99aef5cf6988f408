; Lanes lie 2 bytes apart, and the new address steps by 4.
; tool: opt-22 -passes=instcombine -S {in} -o {out}

target datalayout = "e-m:e-p:32:32-i1:32-i8:8-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"

define i16 @f(i32 %arg0, ptr %arg1) {
entry:
  %v1 = getelementptr <{ float, <2 x i16> }>, ptr %arg1, i32 0, i32 1, i32 %arg0
  %v2 = load i16, ptr %v1, align 1
  ret i16 %v2
}
