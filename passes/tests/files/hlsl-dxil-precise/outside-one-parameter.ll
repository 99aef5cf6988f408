; As in outside-callers.ll, but no other function's read makes these stores precise by the way.
@a = global float 0.0
@b = global float 0.0
@x = external constant float

define void @outside.main() {
  call void @reads_the_parameter(ptr @a)
  call void @calls_the_reader(ptr @b)
  ret void
}

define void @reads_the_parameter(ptr %p) {
  %x = load float, ptr @x
  %strict.a = fadd fast float %x, 1.0
  store float %strict.a, ptr @a
  %v = load float, ptr %p
  call void @dx.attribute.precise(float %v)
  ret void
}

define void @calls_the_reader(ptr %p) {
  %x = load float, ptr @x
  %strict.b = fadd fast float %x, 1.0
  store float %strict.b, ptr %p
  call void @reads_b()
  ret void
}

define internal void @reads_b() {
  %v = load float, ptr @b
  call void @dx.attribute.precise(float %v)
  ret void
}

declare void @dx.attribute.precise(float)
