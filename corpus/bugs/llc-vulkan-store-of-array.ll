; A store of an array through a GEP crashes.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv-unknown-vulkan-compute"

define void @f(ptr %arg0) {
entry:
  %v1 = getelementptr [1 x i32], ptr %arg0, i32 0
  store [1 x i32] zeroinitializer, ptr %v1, align 8
  ret void
}
