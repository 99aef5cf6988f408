@published = internal global float 0.0
@listed = internal global float 0.0
@list = internal constant ptr @listed

define void @an_atomic(float %a) {
  %slot = alloca float
  store float 0.0, ptr %slot
  %strict.exchanged = fadd fast float %a, 1.0
  %old = atomicrmw xchg ptr %slot, float %strict.exchanged monotonic
  %v = load float, ptr %slot
  call void @dx.attribute.precise(float %v)
  ret void
}

define void @a_masked_load(float %a) {
  %slot = alloca float
  %strict.masked = fadd fast float %a, 1.0
  store float %strict.masked, ptr %slot
  %lanes = call <2 x float> @llvm.masked.load.v2f32.p0(ptr %slot, <2 x i1> <i1 true, i1 false>, <2 x float> zeroinitializer)
  %v = extractelement <2 x float> %lanes, i32 0
  call void @dx.attribute.precise(float %v)
  ret void
}

define void @a_callee_that_sets_a_global(float %a) {
  %strict.published = fadd fast float %a, 1.0
  call void @publishes(float %strict.published)
  %v = load float, ptr @published
  call void @dx.attribute.precise(float %v)
  ret void
}

define internal void @publishes(float %x) {
  store float %x, ptr @published
  ret void
}

define void @an_address_in_an_initializer(float %a) {
  %strict.listed = fadd fast float %a, 1.0
  store float %strict.listed, ptr @listed
  %p = load ptr, ptr @list
  %v = load float, ptr %p
  call void @dx.attribute.precise(float %v)
  ret void
}

; Twelve times this index wraps around to 4.
define void @a_wrapping_index(float %a) {
  %slot = alloca [6 x float]
  %i = or i64 3074457345618258603, 0
  %p = getelementptr [3 x float], ptr %slot, i64 %i
  %strict.wrapped = fadd fast float %a, 1.0
  store float %strict.wrapped, ptr %p
  %q = getelementptr float, ptr %slot, i32 1
  %v = load float, ptr %q
  call void @dx.attribute.precise(float %v)
  ret void
}

define void @a_lane_of_some_row(float %a, i32 %i) {
  %rows = alloca [2 x <4 x float>]
  store [2 x <4 x float>] zeroinitializer, ptr %rows
  %row = and i32 %i, 1
  %p = getelementptr inbounds [4 x float], ptr %rows, i32 %row, i32 1
  %strict.lane = fadd fast float %a, 1.0
  store float %strict.lane, ptr %p
  %lanes = load <4 x float>, ptr %rows
  %v = extractelement <4 x float> %lanes, i32 1
  call void @dx.attribute.precise(float %v)
  ret void
}

declare void @dx.attribute.precise(float)
