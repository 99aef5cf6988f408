; The oracle also runs the pass without the body of `outside.main`, which passes one object under two names.
@spare = internal global float 0.0
@holder = internal global ptr @spare

define void @outside.main(float %x) {
  %slot = alloca float
  store ptr %slot, ptr @holder
  call void @two_parameters(ptr %slot, ptr %slot, float %x)
  call void @a_parameter_and_a_loaded_pointer(ptr %slot, float %x)
  ret void
}

define void @two_parameters(ptr %p, ptr %q, float %x) {
  %strict.direct = fadd fast float %x, 1.0
  store float %strict.direct, ptr %p
  %v = load float, ptr %q
  call void @dx.attribute.precise(float %v)
  ret void
}

define void @a_parameter_and_a_loaded_pointer(ptr %p, float %x) {
  %strict.indirect = fadd fast float %x, 1.0
  store float %strict.indirect, ptr %p
  %q = load ptr, ptr @holder
  %v = load float, ptr %q
  call void @dx.attribute.precise(float %v)
  ret void
}

declare void @dx.attribute.precise(float)
