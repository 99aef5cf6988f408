; fast-math flags: 6
; call: 1
; marker: 6
; marker function: 1
@published = internal global float 0.000000e+00
@listed = internal global float 0.000000e+00
@list = internal constant ptr @listed

define void @an_atomic(float %a) {
  %slot = alloca float
  store float 0.000000e+00, ptr %slot
  %strict.exchanged = fadd float %a, 1.000000e+00
  %old = atomicrmw xchg ptr %slot, float %strict.exchanged monotonic
  %v = load float, ptr %slot
  ret void
}

define void @a_masked_load(float %a) {
  %slot = alloca float
  %strict.masked = fadd float %a, 1.000000e+00
  store float %strict.masked, ptr %slot
  %lanes = call <2 x float> @llvm.masked.load.v2f32.p0(ptr %slot, <2 x i1> <i1 true, i1 false>, <2 x float> zeroinitializer), !dx.precise !0
  %v = extractelement <2 x float> %lanes, i32 0
  ret void
}

define void @a_callee_that_sets_a_global(float %a) {
  %strict.published = fadd float %a, 1.000000e+00
  call void @publishes(float %strict.published)
  %v = load float, ptr @published
  ret void
}

define internal void @publishes(float %x) {
  store float %x, ptr @published
  ret void
}

define void @an_address_in_an_initializer(float %a) {
  %strict.listed = fadd float %a, 1.000000e+00
  store float %strict.listed, ptr @listed
  %p = load ptr, ptr @list
  %v = load float, ptr %p
  ret void
}

define void @a_wrapping_index(float %a) {
  %slot = alloca [6 x float]
  %i = or i64 3074457345618258603, 0
  %p = getelementptr [3 x float], ptr %slot, i64 %i
  %strict.wrapped = fadd float %a, 1.000000e+00
  store float %strict.wrapped, ptr %p
  %q = getelementptr float, ptr %slot, i32 1
  %v = load float, ptr %q
  ret void
}

define void @a_lane_of_some_row(float %a, i32 %i) {
  %rows = alloca [2 x <4 x float>]
  store [2 x <4 x float>] zeroinitializer, ptr %rows
  %row = and i32 %i, 1
  %p = getelementptr inbounds [4 x float], ptr %rows, i32 %row, i32 1
  %strict.lane = fadd float %a, 1.000000e+00
  store float %strict.lane, ptr %p
  %lanes = load <4 x float>, ptr %rows
  %v = extractelement <4 x float> %lanes, i32 1
  ret void
}

declare <2 x float> @llvm.masked.load.v2f32.p0(ptr, <2 x i1>, <2 x float>)

!0 = !{i32 1}
