; extractelement of a vector of one lane aborts in instruction selection.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv-unknown-vulkan-compute"

define void @f(<1 x i32> %arg0, ptr %arg1) {
entry:
  %v1 = extractelement <1 x i32> %arg0, i32 0
  store i32 %v1, ptr %arg1
  ret void
}
