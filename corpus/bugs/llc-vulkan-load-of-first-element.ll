; A load of the first struct of a global array crashes.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv-unknown-vulkan-compute"

@g = internal addrspace(10) global [1 x { i32 }] zeroinitializer, align 16

define void @f(ptr %arg0) {
entry:
  %v1 = load { i32 }, ptr addrspace(10) @g, align 16
  store { i32 } %v1, ptr %arg0
  ret void
}
