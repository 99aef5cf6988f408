; The narrowed load claims more alignment than the global has.
; tool: opt-22 -passes=instcombine<no-verify-fixpoint> -S {in} -o {out}

@g = internal global <2 x i128> zeroinitializer, align 1

define i32 @f() {
entry:
  %v1 = load { i32, <2 x i32> }, ptr @g, align 1
  %v2 = extractvalue { i32, <2 x i32> } %v1, 0
  ret i32 %v2
}
