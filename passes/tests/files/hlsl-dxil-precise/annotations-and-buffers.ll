target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%dx.types.ResRet.f32 = type { float, float, float, float, i32 }

define void @parameters(float %a) {
  %slot = alloca float, align 4
  %strict.out = fadd fast float %a, 1.0
  %loose.in = fadd fast float %a, 2.0
  call void @sets(float* %slot, float %strict.out)
  call void @looks(float* %slot, float %loose.in)
  %v = load float, float* %slot, align 4
  call void @dx.attribute.precise.float(float %v)
  ret void
}

define void @buffers(float %a) {
  %u0 = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 0, i1 false)
  %u1 = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 1, i32 1, i1 false)
  %strict.same = call float @dx.op.unary.f32(i32 6, float %a)
  %loose.other = call float @dx.op.unary.f32(i32 22, float %a)
  call void @dx.op.bufferStore.f32(i32 69, %dx.types.Handle %u0, i32 0, i32 undef, float %strict.same, float undef, float undef, float undef, i8 1)
  call void @dx.op.bufferStore.f32(i32 69, %dx.types.Handle %u1, i32 0, i32 undef, float %loose.other, float undef, float undef, float undef, i8 1)
  %read = call %dx.types.ResRet.f32 @dx.op.bufferLoad.f32(i32 68, %dx.types.Handle %u0, i32 0, i32 undef)
  %v = extractvalue %dx.types.ResRet.f32 %read, 0
  call void @dx.attribute.precise.float(float %v)
  %loose.later = fmul fast float %v, %v
  call void @dx.op.bufferStore.f32(i32 69, %dx.types.Handle %u0, i32 4, i32 undef, float %loose.later, float undef, float undef, float undef, i8 1)
  ret void
}

declare void @sets(float*, float)
declare void @looks(float*, float)
declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1) readonly
declare %dx.types.ResRet.f32 @dx.op.bufferLoad.f32(i32, %dx.types.Handle, i32, i32) readonly
declare void @dx.op.bufferStore.f32(i32, %dx.types.Handle, i32, i32, float, float, float, float, i8)
declare float @dx.op.unary.f32(i32, float) readnone
declare void @dx.attribute.precise.float(float)

!dx.typeAnnotations = !{!0}
!0 = !{i32 1, void (float*, float)* @sets, !1, void (float*, float)* @looks, !2}
!1 = !{!4, !4, !3}
!2 = !{!4, !3, !3}
!3 = !{i32 0}
!4 = !{i32 1}
