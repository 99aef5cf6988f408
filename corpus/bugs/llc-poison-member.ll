; A poison struct inside a constant becomes an undefined integer.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}
target triple = "spirv64-unknown-unknown"

define i32 @f() {
  %r = extractvalue { { i32 }, { i32 } } { { i32 } { i32 15 }, { i32 } poison }, 0, 0
  ret i32 %r
}
