; Without the store of undef, the load gives poison.
; tool: opt-22 -passes=instcombine<no-verify-fixpoint> -S {in} -o {out}

@g = internal global i32 poison, align 4

define i32 @f() {
entry:
  store i32 undef, ptr @g, align 4
  %v1 = load i32, ptr @g, align 4
  ret i32 %v1
}
