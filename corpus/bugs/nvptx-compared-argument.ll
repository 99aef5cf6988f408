; One operand of a comparison moves to the address space of parameters, and the other does not.
; tool: opt-22 -passes=nvptx-lower-args -S {in} -o {out}
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @f(ptr byval([4 x float]) %p) {
  %first = getelementptr float, ptr %p, i32 0
  %x = load float, ptr %first
  %q = getelementptr float, ptr %p, i32 0
  %c = icmp ult ptr %p, %q
  ret void
}
