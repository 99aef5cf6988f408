; The index 0 of an `extractvalue` comes out as any number, if the function also has the constant 0.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}
target triple = "spirv64-unknown-unknown"

define float @f() {
  %r = extractvalue { float } zeroinitializer, 0
  %unused = and i32 0, 1
  ret float %r
}
