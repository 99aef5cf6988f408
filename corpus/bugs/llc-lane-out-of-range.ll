; A constant lane index past the end, which only gives poison, is passed on.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv64-unknown-unknown"

define <2 x float> @f() {
entry:
  %v1 = insertelement <2 x float> zeroinitializer, float 0.000000e+00, i32 2
  ret <2 x float> %v1
}
