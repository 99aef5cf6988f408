; A store of a phi of arrays crashes.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}
target triple = "spirv64-unknown-unknown"

define void @f(ptr %p, i1 %c) {
entry:
  br i1 %c, label %then, label %end
then:
  br label %end
end:
  %a = phi [1 x i32] [ zeroinitializer, %entry ], [ [i32 1], %then ]
  store [1 x i32] %a, ptr %p
  ret void
}
