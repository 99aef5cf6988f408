; A store of i17 writes four bytes, not three.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv64-unknown-unknown"

define void @f(ptr %arg0) {
entry:
  store i17 0, ptr %arg0
  ret void
}
