; global: 3
; alloca: 1
; GEP: 1
@table.scalarized = constant [2 x [4 x i16]] [[4 x i16] [i16 1, i16 2, i16 3, i16 4], [4 x i16] [i16 9, i16 9, i16 9, i16 9]], align 8
@shared.scalarized = internal addrspace(3) global [4 x i32] undef, align 16
@taken = global [2 x float] zeroinitializer, align 8
@taken.scalarized = global i32 0, align 4

define i16 @f(i1 %c, i32 %x) {
  %many.scalarized = alloca [4 x i16], i32 2, align 8, addrspace(5)
  call void @llvm.memcpy.p5.p0.i32(ptr addrspace(5) %many.scalarized, ptr @table.scalarized, i32 16, i1 false)
  %i = zext i1 %c to i32
  %p = getelementptr [4 x i16], ptr addrspace(5) %many.scalarized, i32 %i, i32 2
  store i32 0, ptr addrspace(3) @shared.scalarized, align 4
  %old = atomicrmw add ptr addrspace(3) @shared.scalarized, i32 %x monotonic, align 4
  %r = load i16, ptr addrspace(5) %p, align 2
  ret i16 %r
}

declare void @llvm.memcpy.p5.p0.i32(ptr addrspace(5), ptr, i32, i1)
