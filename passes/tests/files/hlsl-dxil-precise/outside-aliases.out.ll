; fast-math flags: 2
; marker: 2
; marker function: 1
@spare = internal global float 0.000000e+00
@holder = internal global ptr @spare

define void @outside.main(float %x) {
  %slot = alloca float
  store ptr %slot, ptr @holder
  call void @two_parameters(ptr %slot, ptr %slot, float %x)
  call void @a_parameter_and_a_loaded_pointer(ptr %slot, float %x)
  ret void
}

define void @two_parameters(ptr %p, ptr %q, float %x) {
  %strict.direct = fadd float %x, 1.000000e+00
  store float %strict.direct, ptr %p
  %v = load float, ptr %q
  ret void
}

define void @a_parameter_and_a_loaded_pointer(ptr %p, float %x) {
  %strict.indirect = fadd float %x, 1.000000e+00
  store float %strict.indirect, ptr %p
  %q = load ptr, ptr @holder
  %v = load float, ptr %q
  ret void
}
