; The copy of the first phi is placed before the second.
; tool: opt -passes=dxil-data-scalarization -disable-verify -S {in} -o {out}

target datalayout = "e-p:64:64:64:32-i64:32-f64:32-v128:64-n32"

define void @main.3(i1 %0, float %1, i1 %2, i32 %3, float %4, <2 x i1> %5) {
  br label %7

7:
  %8 = phi <2 x i1> [ %5, %6 ], [ %11, %10 ]
  %9 = phi float [ %4, %6 ], [ %1, %10 ]
  br i1 %2, label %10, label %12

10:
  %11 = insertelement <2 x i1> %8, i1 %0, i32 %3
  br label %7

12:
  ret void
}
