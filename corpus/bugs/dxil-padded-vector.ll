; The global shrinks to 12 bytes, and the store still writes 16.
; tool: opt -passes=dxil-data-scalarization -disable-verify -S {in} -o {out}

target datalayout = "e-p:64:64:64:32-i64:32-f64:32-v128:64-n32"

@g = internal global [1 x <3 x i32>] zeroinitializer, align 16

define void @f() {
entry:
  store [1 x <3 x i32>] zeroinitializer, ptr @g, align 16
  ret void
}
