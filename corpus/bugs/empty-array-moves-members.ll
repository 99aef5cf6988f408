; The empty array becomes a pointer, and the load still has the old layout.
; tool: opt -passes=spirv-legalize-zero-size-arrays -disable-verify -S {in} -o {out}

target datalayout = "e-p:64:64:64:32-i64:32-f64:32-v128:64-n32"

@g = internal global { [0 x i32], i32 } { [0 x i32] zeroinitializer, i32 9 }, align 16

define i32 @f() {
entry:
  %v1 = load { [0 x i32], i32 }, ptr @g, align 16
  %v2 = extractvalue { [0 x i32], i32 } %v1, 1
  ret i32 %v2
}
