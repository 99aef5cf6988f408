; fast-math flags: 7
; call: 3
; marker: 4
; marker function: 2
%dx.types.Handle = type { ptr }

@visible = global float 0.000000e+00
@buffers = internal global [2 x [4 x float]] zeroinitializer

define void @through_a_result(float %a) {
  %strict.operand = fadd float %a, 1.000000e+00
  %v = call float @outside.negates(float %strict.operand), !dx.precise !0
  ret void
}

define void @through_arguments(float %a) {
  %slot = alloca float
  %strict.written = fadd float %a, 1.000000e+00
  call void @outside.sets(ptr %slot, float %strict.written)
  %v = call float @outside.gets(ptr %slot), !dx.precise !0
  ret void
}

define void @through_a_resource(float %a, i32 %i) {
  %is_odd = trunc i32 %i to i1
  %first = and i32 %i, 0
  %fixed = call %dx.types.Handle @outside.open(i32 0, i32 0, i1 false)
  %chosen = call %dx.types.Handle @outside.open(i32 0, i32 %first, i1 %is_odd)
  %strict.0 = fadd float %a, 1.000000e+00
  %strict.1 = fadd float %a, 2.000000e+00
  %strict.2 = fadd float %a, 3.000000e+00
  %strict.3 = fadd float %a, 4.000000e+00
  call void @outside.put(%dx.types.Handle %chosen, i32 0, float %strict.0) #0
  call void @outside.put(%dx.types.Handle %chosen, i32 1, float %strict.1) #1
  call void @outside.put(%dx.types.Handle %chosen, i32 2, float %strict.2) #2
  %last = call ptr @outside.element(%dx.types.Handle %chosen, i32 3)
  store float %strict.3, ptr %last
  %v = call <4 x float> @outside.fetch(%dx.types.Handle %fixed), !dx.precise !0
  ret void
}

define void @through_a_returned_pointer(float %a) {
  %strict.pointed_to = fadd float %a, 1.000000e+00
  store float %strict.pointed_to, ptr @visible
  %p = call ptr @outside.finds(i32 0, i32 0)
  %v = load float, ptr %p
  ret void
}

define internal ptr @outside.finds(i32 %row, i32 %column) {
  ret ptr @visible
}

define internal float @outside.negates(float %x) #3 {
  %r = fneg float %x
  ret float %r
}

define internal void @outside.sets(ptr %p, float %x) {
  store float %x, ptr %p
  ret void
}

define internal float @outside.gets(ptr readonly %p) {
  %r = load float, ptr %p
  ret float %r
}

define internal %dx.types.Handle @outside.open(i32 %range, i32 %index, i1 %is_divergent) {
  %p = getelementptr [4 x float], ptr @buffers, i32 %range
  %handle = insertvalue %dx.types.Handle poison, ptr %p, 0
  ret %dx.types.Handle %handle
}

define internal ptr @outside.element(%dx.types.Handle %handle, i32 %i) {
  %start = extractvalue %dx.types.Handle %handle, 0
  %p = getelementptr float, ptr %start, i32 %i
  ret ptr %p
}

define internal void @outside.put(%dx.types.Handle %handle, i32 %i, float %x) {
  %p = call ptr @outside.element(%dx.types.Handle %handle, i32 %i)
  store float %x, ptr %p
  ret void
}

define internal <4 x float> @outside.fetch(%dx.types.Handle %handle) {
  %p = call ptr @outside.element(%dx.types.Handle %handle, i32 0)
  %r = load <4 x float>, ptr %p, align 4
  ret <4 x float> %r
}

attributes #0 = { memory(inaccessiblemem: write) }
attributes #1 = { memory(write, argmem: none) }
attributes #2 = { memory(argmem: write, inaccessiblemem: write) }
attributes #3 = { memory(none) }

!0 = !{i32 1}
