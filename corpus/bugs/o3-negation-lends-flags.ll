; Fast on a negation moves to the strict division under it, so an infinite divisor gives poison.
; tool: opt-22 -passes=default<O3> -S {in} -o {out}

define float @f(float %arg0, float %arg1) {
entry:
  %v1 = fdiv float %arg1, %arg0
  %v2 = fneg fast float %v1
  ret float %v2
}
