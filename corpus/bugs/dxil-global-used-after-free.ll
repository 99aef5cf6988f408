; The global is erased while the comparison still uses it.
; tool: opt -passes=dxil-data-scalarization -disable-verify -S {in} -o {out}

target datalayout = "e-p:64:64:64:32-i64:32-f64:32-v128:64-n32"

@g = internal global <2 x i32> zeroinitializer, align 8

define void @f() {
entry:
  %v1 = icmp slt ptr @g, @g
  ret void
}
