; DXC's dialect, spelt as the writer spells it.
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%"class.List<float>" = type { float, %"class.List<float>"* }

@"\01?shared@@3PAMA" = external addrspace(3) global [4 x float], align 4
@llvm.used = appending global [1 x i8*] [i8* bitcast (void (%"class.List<float>"*, i32)* @main to i8*)], section "llvm.metadata"

define void @main(%"class.List<float>"* byval, i32) {
  %3 = alloca <2 x float>, align 4, !dx.precise !0
  call void @llvm.dbg.declare(metadata <2 x float>* %3, metadata !2, metadata !3), !dbg !4
  %4 = bitcast <2 x float>* %3 to i8*
  call void @llvm.lifetime.start(i64 8, i8* %4)
  call void @llvm.memset.p0i8.i32(i8* %4, i8 0, i32 8, i32 4, i1 false)
  %5 = getelementptr [4 x float], [4 x float] addrspace(3)* @"\01?shared@@3PAMA", i32 0, i32 %1
  %6 = load float, float addrspace(3)* %5, align 4
  br label %7

; <label>:7
  %8 = call float @dx.op.unary.f32(i32 6, float %6), !dx.precise !0
  %9 = shufflevector <2 x float> undef, <2 x float> undef, <2 x i32> <i32 1, i32 undef>
  ret void
}

declare float @dx.op.unary.f32(i32, float) #0

declare void @llvm.dbg.declare(metadata, metadata, metadata) #0

declare void @llvm.lifetime.start(i64, i8* nocapture)

declare void @llvm.memset.p0i8.i32(i8* nocapture, i8, i32, i32, i1)

attributes #0 = { nounwind readnone }

!0 = !{i32 1}
!1 = !DISubprogram(name: "main", function: void (%"class.List<float>"*, i32)* @main)
!2 = !DILocalVariable(tag: DW_TAG_auto_variable, name: "v", scope: !1)
!3 = !DIExpression()
!4 = !DILocation(line: 1, scope: !1)
