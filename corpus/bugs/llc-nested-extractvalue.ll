; extractvalue of an extractvalue crashes.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv64-unknown-unknown"

define i32 @f() {
entry:
  %v1 = extractvalue [1 x [2 x i32]] zeroinitializer, 0
  %v2 = extractvalue [2 x i32] %v1, 1
  ret i32 %v2
}
