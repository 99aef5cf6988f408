; The oracle also runs the pass without the body of `outside.main`. Any visible global may then be behind a parameter.
@a = global float 0.0
@b = global float 0.0
@c = global float 0.0
@d = global float 0.0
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
  %strict.a = fadd fast float %x, 1.0
  store float %strict.a, ptr %p
  %v = load float, ptr @a
  call void @dx.attribute.precise(float %v)
  ret void
}

define void @reads_it_in_a_callee(ptr %p, float %x) {
  %strict.b = fadd fast float %x, 1.0
  store float %strict.b, ptr %p
  %v = call float @gets_b()
  call void @dx.attribute.precise(float %v)
  ret void
}

define internal float @gets_b() {
  %v = load float, ptr @b
  ret float %v
}

define void @reads_the_parameter(ptr %p, float %x) {
  %strict.c = fadd fast float %x, 1.0
  store float %strict.c, ptr @c
  %v = load float, ptr %p
  call void @dx.attribute.precise(float %v)
  ret void
}

define void @reads_what_a_callee_wrote(ptr %p, float %x) {
  call void @sets_d(float %x)
  %v = load float, ptr %p
  call void @dx.attribute.precise(float %v)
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
  %strict.d = fadd fast float %x8, 1.0
  store float %strict.d, ptr @d
  ret void
}

define void @reads_twice(ptr %p, ptr %q, float %x) {
  %strict.early = fadd fast float %x, 1.0
  store float %strict.early, ptr @e
  %v = load float, ptr %p
  call void @dx.attribute.precise(float %v)
  %strict.late = fadd fast float %x, 2.0
  store float %strict.late, ptr getelementptr (float, ptr @e, i32 1)
  %w = load float, ptr %q
  call void @dx.attribute.precise(float %w)
  ret void
}

declare void @dx.attribute.precise(float)
