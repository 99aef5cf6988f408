; freeze of a nested struct crashes.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv64-unknown-unknown"

define void @f() {
entry:
  %v1 = freeze { { i32, i32 }, i32 } zeroinitializer
  ret void
}
