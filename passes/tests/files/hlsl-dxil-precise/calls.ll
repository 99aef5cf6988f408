define internal float @square(float %x, float %unused) {
  %strict.square = fmul fast float %x, %x
  ret float %strict.square
}

define internal void @scale(ptr %inout, ptr %in) {
  %x = load float, ptr %inout, align 4
  %k = load float, ptr %in, align 4
  %strict.scaled = fmul fast float %x, %k
  store float %strict.scaled, ptr %inout, align 4
  ret void
}

define internal void @marks_its_parameter(float %x) {
  call void @dx.attribute.precise.float(float %x)
  ret void
}

define float @f(float %a, float %b) {
entry:
  %slot = alloca float, align 4
  %factor = alloca float, align 4
  %strict.argument = fadd fast float %a, %b
  %loose.unused = fsub fast float %a, %b
  %loose.other_call = fdiv fast float %a, %b
  %strict.result = call float @square(float %strict.argument, float %loose.unused)
  %loose.result = call float @square(float %loose.other_call, float 0.0)
  %strict.factor = fadd fast float %b, 1.0
  store float %strict.result, ptr %slot, align 4
  store float %strict.factor, ptr %factor, align 4
  call void @scale(ptr %slot, ptr %factor)
  %v = load float, ptr %slot, align 4
  %strict.called = fcmp fast ogt float %a, 0.0
  br i1 %strict.called, label %then, label %exit
then:
  call void @marks_its_parameter(float %v)
  br label %exit
exit:
  ret float %loose.result
}

declare void @dx.attribute.precise.float(float)
