; zext of a trunc to i1 masks an operand of another width.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv64-unknown-unknown"

define i8 @f(i32 %arg0) {
entry:
  %v1 = trunc i32 %arg0 to i1
  %v2 = zext i1 %v1 to i8
  ret i8 %v2
}
