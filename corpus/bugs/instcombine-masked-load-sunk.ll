; The load must see what memory held before the store.
; tool: opt-22 -passes=instcombine<no-verify-fixpoint> -S {in} -o {out}

define <2 x float> @f(ptr %arg0, <2 x i1> %arg1, <2 x float> %arg2) {
entry:
  %v1 = call <2 x float> @llvm.masked.load.v2f32.p0(ptr %arg0, <2 x i1> %arg1, <2 x float> zeroinitializer)
  call void @llvm.masked.store.v2f32.p0(<2 x float> %arg2, ptr %arg0, <2 x i1> %arg1)
  %v2 = select <2 x i1> %arg1, <2 x float> %v1, <2 x float> <float 1.000000e+00, float 1.000000e+00>
  ret <2 x float> %v2
}

declare <2 x float> @llvm.masked.load.v2f32.p0(ptr, <2 x i1>, <2 x float>)

declare void @llvm.masked.store.v2f32.p0(<2 x float>, ptr, <2 x i1>)
