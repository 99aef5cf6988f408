; The new alloca is in address space 0.
; tool: opt -passes=dxil-data-scalarization -disable-verify -S {in} -o {out}

target datalayout = "e-p:64:64:64:32-i64:32-f64:32-v128:64-n32"

define void @f(<2 x i1> %arg0) {
entry:
  %v1 = alloca <2 x i32>, align 16, addrspace(5)
  call void @llvm.masked.store.v2i32.p5(<2 x i32> zeroinitializer, ptr addrspace(5) %v1, <2 x i1> %arg0)
  ret void
}

declare void @llvm.masked.store.v2i32.p5(<2 x i32>, ptr addrspace(5), <2 x i1>)
