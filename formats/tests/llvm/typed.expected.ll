target datalayout = "e"

%outer = type { [1 x %inner] }
%inner = type { float, half }

@g = global %outer { [1 x %inner] [%inner { float 1.500000e+00, half 0xH4000 }] }

define i32 @first(i32 %0, ptr nocapture readonly %bytes) #0 {
  %2 = call i32 @llvm.smax.i32(i32 %0, i32 16) #1
  %3 = add i32 %2, -16
  %"gr\C3\B6\C3\9Fe" = load i32, ptr @g, !range !0
  br label %4

4:
  %v = insertelement <4 x i8> undef, i8 44, i32 %3
  br label %last

last:
  call void @llvm.memset.p0.i32(ptr align 2 %bytes, i8 0, i32 4, i1 false)
  ret i32 %"gr\C3\B6\C3\9Fe"
}

declare i32 @llvm.smax.i32(i32, i32)

declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)

attributes #0 = { nounwind readnone }
attributes #1 = { nounwind }

!0 = !{i32 0, i32 5}
