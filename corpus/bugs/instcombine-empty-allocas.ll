; Empty allocas of two address spaces are merged.
; tool: opt-22 -passes=instcombine<no-verify-fixpoint> -S {in} -o {out}

define [0 x [0 x i32]] @f() {
entry:
  %v1 = alloca [0 x [0 x i32]], align 4, addrspace(5)
  %v2 = alloca [0 x [0 x i32]], align 4
  store [0 x [0 x i32]] zeroinitializer, ptr addrspace(5) %v1, align 4
  call void @f1(ptr %v2)
  %v3 = addrspacecast ptr addrspace(5) %v1 to ptr
  %v4 = load [0 x [0 x i32]], ptr %v3, align 4
  ret [0 x [0 x i32]] %v4
}

define internal void @f1(ptr %arg0) {
entry:
  ret void
}
