; A GEP by the element's type becomes an access chain with no index.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv-unknown-vulkan-compute"

define void @f(i32 %arg0) {
entry:
  %v1 = alloca [1 x i32], align 8
  %v2 = getelementptr i32, ptr %v1, i32 0
  store i32 %arg0, ptr %v2, align 1
  ret void
}
