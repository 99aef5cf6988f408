; select of aggregates crashes.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv64-unknown-unknown"

%T = type { i1 }

define void @f(ptr %arg0) {
entry:
  %v1 = select i1 false, %T zeroinitializer, %T zeroinitializer
  store %T %v1, ptr %arg0
  ret void
}
