; fast-math flags: 2
; marker: 2
; marker function: 1
@a = global float 0.000000e+00
@b = global float 0.000000e+00
@x = external constant float

define void @outside.main() {
  call void @reads_the_parameter(ptr @a)
  call void @calls_the_reader(ptr @b)
  ret void
}

define void @reads_the_parameter(ptr %p) {
  %x = load float, ptr @x
  %strict.a = fadd float %x, 1.000000e+00
  store float %strict.a, ptr @a
  %v = load float, ptr %p
  ret void
}

define void @calls_the_reader(ptr %p) {
  %x = load float, ptr @x
  %strict.b = fadd float %x, 1.000000e+00
  store float %strict.b, ptr %p
  call void @reads_b()
  ret void
}

define internal void @reads_b() {
  %v = load float, ptr @b
  ret void
}
