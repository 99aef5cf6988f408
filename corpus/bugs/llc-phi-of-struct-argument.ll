; A phi of a struct argument gets an operand of another type.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv64-unknown-unknown"

%T = type { i1 }

define void @f(%T %arg0) {
entry:
  br label %b1

b1:
  %v1 = phi %T [ %arg0, %entry ]
  ret void
}
