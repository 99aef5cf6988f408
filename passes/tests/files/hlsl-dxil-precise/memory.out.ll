; fast-math flags: 6
; marker: 6
; marker function: 2
%Pair = type { float, float }

@shared = internal addrspace(3) global [2 x <2 x float>] zeroinitializer, align 8

define void @fields_and_order(float %a, i32 %i, i32 %j) {
  %pairs = alloca [4 x %Pair], align 4
  call void @llvm.memset.p0.i32(ptr %pairs, i8 0, i32 32, i1 false)
  %x = getelementptr inbounds [4 x %Pair], ptr %pairs, i32 0, i32 %i, i32 0
  %y = getelementptr inbounds [4 x %Pair], ptr %pairs, i32 0, i32 %i, i32 1
  %strict.x = fadd float %a, 1.000000e+00
  %loose.y = fadd fast float %a, 2.000000e+00
  store float %strict.x, ptr %x, align 4
  store float %loose.y, ptr %y, align 4
  %other.x = getelementptr inbounds [4 x %Pair], ptr %pairs, i32 0, i32 %j, i32 0
  %v = load float, ptr %other.x, align 4
  %loose.later = fadd fast float %a, 3.000000e+00
  store float %loose.later, ptr %x, align 4
  ret void
}

define void @later_in_a_loop(float %a) {
entry:
  %slot = alloca float, align 4
  store float %a, ptr %slot, align 4
  br label %loop

loop:
  %first = phi i1 [ true, %entry ], [ false, %loop ]
  %v = load float, ptr %slot, align 4
  %strict.next = fmul float %a, %a
  store float %strict.next, ptr %slot, align 4
  br i1 %first, label %loop, label %exit

exit:
  %loose.after = fmul fast float %a, 2.000000e+00
  store float %loose.after, ptr %slot, align 4
  ret void
}

define void @cast_whole_store_and_memcpy(<2 x float> %a) {
  %copy = alloca <2 x float>, align 8
  %strict.first = fmul <2 x float> %a, %a
  %loose.second = fadd fast <2 x float> %a, %a
  %flat = addrspacecast ptr addrspace(3) @shared to ptr
  store <2 x float> %strict.first, ptr %flat, align 8
  store <2 x float> %loose.second, ptr addrspace(3) getelementptr (<2 x float>, ptr addrspace(3) @shared, i32 1), align 8
  call void @llvm.memcpy.p0.p0.i32(ptr %copy, ptr %flat, i32 8, i1 false)
  %lane = getelementptr inbounds float, ptr %copy, i32 1
  %v = load float, ptr %lane, align 4
  ret void
}

define void @mixed_pointers(float %a, i1 %c) {
  %x = alloca float, align 4
  %y = alloca float, align 4
  store float 0.000000e+00, ptr %x, align 4
  %either = select i1 %c, ptr %x, ptr %y
  %strict.either = fadd float %a, 1.000000e+00
  %loose.y = fadd fast float %a, 2.000000e+00
  store float %loose.y, ptr %y, align 4
  store float %strict.either, ptr %either, align 4
  %v = load float, ptr %x, align 4
  ret void
}

define void @callers_pointers(ptr %in, ptr %out, ptr noalias %own, float %a) {
  %strict.before = fadd float %a, 1.000000e+00
  %loose.own = fadd fast float %a, 2.000000e+00
  store float %strict.before, ptr %out, align 4
  store float %loose.own, ptr %own, align 4
  %v = load float, ptr %in, align 4
  %loose.after = fadd fast float %a, 3.000000e+00
  store float %loose.after, ptr %out, align 4
  ret void
}

define void @precise_variable(float %a) {
  %pair = alloca %Pair, align 4
  %second = getelementptr inbounds %Pair, ptr %pair, i32 0, i32 1
  %strict.second = fadd float %a, 1.000000e+00
  %loose.first = fadd fast float %a, 2.000000e+00
  store float %strict.second, ptr %second, align 4
  store float %loose.first, ptr %pair, align 4
  ret void
}

declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)

declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)
