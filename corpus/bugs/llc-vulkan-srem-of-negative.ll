; srem becomes OpSRem for Vulkan.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv-unknown-vulkan-compute"

define i32 @f(i32 %arg0, i32 %arg1) {
entry:
  %v1 = srem i32 %arg1, %arg0
  ret i32 %v1
}
