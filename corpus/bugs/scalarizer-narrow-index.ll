; Lane 2 is compared with the index as an i1, and so is taken for lane 0.
; tool: opt-22 -passes=scalarizer<load-store> -S {in} -o {out}

define float @f(i1 %arg0) {
entry:
  %v1 = extractelement <3 x float> <float 7.000000e+00, float 0.000000e+00, float 0.000000e+00>, i1 %arg0
  ret float %v1
}
