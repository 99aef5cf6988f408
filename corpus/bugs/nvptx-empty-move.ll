; A `memmove` of no bytes may take a poison pointer, and its expansion branches on it.
; tool: opt-22 -nvptx-lower-aggr-copies -S {in} -o {out}
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %p, i64 %n) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr poison, i64 %n, i1 false)
  ret void
}
