; A lane that is only copied joins a fast multiplication, so a NaN becomes poison.
; tool: opt-22 -passes=default<O3> -S {in} -o {out}

target triple = "x86_64-unknown-linux-gnu"

define void @f(<2 x float> %arg0, ptr %arg1) {
entry:
  %v1 = extractelement <2 x float> %arg0, i32 1
  %v2 = getelementptr i8, ptr %arg1, i32 24
  store float %v1, ptr %v2, align 4
  %v3 = fadd fast <2 x float> %arg0, %arg0
  %v4 = extractelement <2 x float> %v3, i32 0
  %v5 = getelementptr i8, ptr %arg1, i32 20
  store float %v4, ptr %v5, align 4
  ret void
}
