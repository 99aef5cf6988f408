; smul.with.overflow takes every negative product for an overflow.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv64-unknown-unknown"

define i1 @f(i32 %a, i32 %b) {
  %both = call { i32, i1 } @llvm.smul.with.overflow.i32(i32 %a, i32 %b)
  %overflows = extractvalue { i32, i1 } %both, 1
  ret i1 %overflows
}
