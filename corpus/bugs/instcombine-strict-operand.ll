; The flag fast on a - (a + b) regroups a strict addition.
; tool: opt-22 -passes=instcombine<no-verify-fixpoint> -S {in} -o {out}

define float @f(float %arg0, float %arg1) {
entry:
  %v1 = fadd float %arg1, %arg0
  %v2 = fsub fast float %arg1, %v1
  ret float %v2
}
