; fast-math flags: 6
; call: 1
; marker: 6
; marker function: 1
@a = global float 0.000000e+00
@b = global float 0.000000e+00
@c = global float 0.000000e+00
@d = global float 0.000000e+00
@e = global [2 x float] zeroinitializer

define void @outside.main(float %x) {
  call void @reads_the_global(ptr @a, float %x)
  call void @reads_it_in_a_callee(ptr @b, float %x)
  call void @reads_the_parameter(ptr @c, float %x)
  call void @reads_what_a_callee_wrote(ptr @d, float %x)
  call void @reads_twice(ptr @e, ptr getelementptr (float, ptr @e, i32 1), float %x)
  ret void
}

define void @reads_the_global(ptr %p, float %x) {
  %strict.a = fadd float %x, 1.000000e+00
  store float %strict.a, ptr %p
  %v = load float, ptr @a
  ret void
}

define void @reads_it_in_a_callee(ptr %p, float %x) {
  %strict.b = fadd float %x, 1.000000e+00
  store float %strict.b, ptr %p
  %v = call float @gets_b(), !dx.precise !0
  ret void
}

define internal float @gets_b() {
  %v = load float, ptr @b
  ret float %v
}

define void @reads_the_parameter(ptr %p, float %x) {
  %strict.c = fadd float %x, 1.000000e+00
  store float %strict.c, ptr @c
  %v = load float, ptr %p
  ret void
}

define void @reads_what_a_callee_wrote(ptr %p, float %x) {
  call void @sets_d(float %x)
  %v = load float, ptr %p
  ret void
}

define internal void @sets_d(float %x) {
  %x1 = fneg float %x
  %x2 = fneg float %x1
  %x3 = fneg float %x2
  %x4 = fneg float %x3
  %x5 = fneg float %x4
  %x6 = fneg float %x5
  %x7 = fneg float %x6
  %x8 = fneg float %x7
  %strict.d = fadd float %x8, 1.000000e+00
  store float %strict.d, ptr @d
  ret void
}

define void @reads_twice(ptr %p, ptr %q, float %x) {
  %strict.early = fadd float %x, 1.000000e+00
  store float %strict.early, ptr @e
  %v = load float, ptr %p
  %strict.late = fadd float %x, 2.000000e+00
  store float %strict.late, ptr getelementptr (float, ptr @e, i32 1)
  %w = load float, ptr %q
  ret void
}

!0 = !{i32 1}
