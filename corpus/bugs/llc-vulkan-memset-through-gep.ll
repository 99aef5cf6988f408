; memset through a GEP crashes.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv-unknown-vulkan-compute"

@g = internal global <3 x i32> zeroinitializer, align 8

define void @f(i8 %arg0) {
entry:
  %v1 = getelementptr <3 x i32>, ptr @g, i32 0
  call void @llvm.memset.p0.i32(ptr %v1, i8 %arg0, i32 0, i1 false)
  ret void
}

declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)
