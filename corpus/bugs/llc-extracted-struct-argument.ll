; An extracted struct is passed to a function whose signature was rewritten.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv64-unknown-unknown"

define void @f() {
entry:
  %v1 = extractvalue { { i1 } } zeroinitializer, 0
  call void @f1({ i1 } %v1)
  ret void
}

define internal void @f1({ i1 } %arg0) {
entry:
  ret void
}
