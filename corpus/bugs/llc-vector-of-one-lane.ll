; <1 x float> becomes a vector type of one lane.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv64-unknown-unknown"

define void @f(ptr %arg0) {
entry:
  %v1 = load <1 x float>, ptr %arg0, align 1
  ret void
}
