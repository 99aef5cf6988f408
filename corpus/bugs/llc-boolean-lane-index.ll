; An i1 lane index stays a boolean.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv64-unknown-unknown"

define i32 @f(i1 %arg0, <2 x i32> %arg1) {
entry:
  %v1 = extractelement <2 x i32> %arg1, i1 %arg0
  ret i32 %v1
}
