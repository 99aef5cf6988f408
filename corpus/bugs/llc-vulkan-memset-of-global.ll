; memset of a vector becomes OpCopyMemory between two types, and aborts.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv-unknown-vulkan-compute"

@g = internal global <2 x float> zeroinitializer, align 8

define void @f() {
entry:
  call void @llvm.memset.p0.i32(ptr @g, i8 0, i32 0, i1 false)
  ret void
}

declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)
