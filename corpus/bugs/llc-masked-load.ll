; The expansion of llvm.masked.load has a cast of the mask, which aborts.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv64-unknown-unknown"

define void @f(<2 x i32> %arg0, ptr %arg1, <2 x i1> %arg2) {
entry:
  %v1 = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr %arg1, <2 x i1> %arg2, <2 x i32> %arg0)
  ret void
}

declare <2 x i32> @llvm.masked.load.v2i32.p0(ptr, <2 x i1>, <2 x i32>)
