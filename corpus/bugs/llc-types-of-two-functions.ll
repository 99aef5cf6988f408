; The pointer argument of the second function takes its lane type from a struct of the first.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}
target triple = "spirv64-unknown-unknown"

define void @f(ptr %from, ptr %to) {
  %x = load { float }, ptr %from
  store { float } %x, ptr %to
  ret void
}

define void @g(ptr %p) {
  %v = sext <2 x i1> zeroinitializer to <2 x i32>
  store <2 x i32> %v, ptr %p
  ret void
}
