; fshl by zero shifts by the whole width.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv-unknown-vulkan-compute"

define i32 @f(i32 %arg0) {
entry:
  %v1 = call i32 @llvm.fshl.i32(i32 %arg0, i32 0, i32 %arg0)
  ret i32 %v1
}

declare i32 @llvm.fshl.i32(i32, i32, i32)
