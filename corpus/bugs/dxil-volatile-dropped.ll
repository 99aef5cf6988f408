; The store must stay volatile.
; tool: opt -passes=dxil-data-scalarization -disable-verify -S {in} -o {out}

target datalayout = "e-p:64:64:64:32-i64:32-f64:32-v128:64-n32"

@g = internal global { i1, float, i1 } zeroinitializer, align 8

define void @f(i1 %arg0) {
entry:
  store volatile i1 %arg0, ptr getelementptr inbounds ({ i1, float, i1 }, ptr @g, i32 0, i32 2), align 8
  ret void
}
