; A GEP with a vector of indices gives an intrinsic the wrong type.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv64-unknown-unknown"

@g = internal constant i32 0, align 4

define void @f() {
entry:
  %v1 = getelementptr i32, ptr @g, <2 x i32> zeroinitializer
  ret void
}
