; A store of an array through an argument casts a logical pointer.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv-unknown-vulkan-compute"

define void @f(ptr addrspace(11) %arg0, [1 x i32] %arg1) {
entry:
  store [1 x i32] %arg1, ptr addrspace(11) %arg0, align 8
  ret void
}
