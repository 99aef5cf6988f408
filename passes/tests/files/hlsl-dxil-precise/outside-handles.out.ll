; call: 1
; fast-math flags: 2
; marker: 1
; marker function: 1
%dx.types.Handle = type { ptr }

@buffer = internal global [2 x float] zeroinitializer
@kept = internal global %dx.types.Handle zeroinitializer

define void @f(float %a) {
  %made = call %dx.types.Handle @outside.open(i32 0, i1 false)
  store %dx.types.Handle %made, ptr @kept
  %loaded = load %dx.types.Handle, ptr @kept
  %returned = call %dx.types.Handle @opens(i32 0, i1 false)
  %strict.0 = fadd float %a, 1.000000e+00
  %strict.1 = fadd float %a, 2.000000e+00
  call void @outside.put(%dx.types.Handle %loaded, i32 0, float %strict.0) #0
  call void @outside.put(%dx.types.Handle %returned, i32 1, float %strict.1) #0
  %v = call <2 x float> @outside.fetch(%dx.types.Handle %made), !dx.precise !0
  ret void
}

define internal %dx.types.Handle @opens(i32 %index, i1 %is_divergent) {
  %handle = call %dx.types.Handle @outside.open(i32 %index, i1 %is_divergent)
  ret %dx.types.Handle %handle
}

define internal %dx.types.Handle @outside.open(i32 %index, i1 %is_divergent) {
  ret %dx.types.Handle { ptr @buffer }
}

define internal void @outside.put(%dx.types.Handle %handle, i32 %i, float %x) {
  %start = extractvalue %dx.types.Handle %handle, 0
  %p = getelementptr float, ptr %start, i32 %i
  store float %x, ptr %p
  ret void
}

define internal <2 x float> @outside.fetch(%dx.types.Handle %handle) {
  %p = extractvalue %dx.types.Handle %handle, 0
  %r = load <2 x float>, ptr %p, align 4
  ret <2 x float> %r
}

attributes #0 = { memory(write) }

!0 = !{i32 1}
