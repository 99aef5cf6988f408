; A struct is copied as one integer, so a poison member spoils the others.
; tool: opt-22 -passes=default<O3> -S {in} -o {out}

@g = internal global { float, { float, i16 } } zeroinitializer, align 4

define void @f(ptr %arg0, { float, { float, i16 } } %arg1) {
entry:
  store { float, { float, i16 } } %arg1, ptr @g, align 4
  %v1 = load { float, i16 }, ptr @g, align 4
  store { float, i16 } %v1, ptr %arg0, align 4
  ret void
}
