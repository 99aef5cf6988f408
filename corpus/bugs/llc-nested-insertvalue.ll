; insertvalue of an extracted aggregate aborts.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv64-unknown-unknown"

define void @f([1 x [5 x i32]] %arg0) {
entry:
  %v1 = extractvalue [1 x [5 x i32]] %arg0, 0
  %v2 = insertvalue [1 x [5 x i32]] zeroinitializer, [5 x i32] %v1, 0
  ret void
}
