; Every instruction and kind of constant, spelt as the writer spells them.
target datalayout = "e-p3:32:32-i64:64-A5"

%pair = type { i32, <2 x float> }
%tight = type <{ i8, %pair }>
%hidden = type opaque

@ints = global [3 x i65] [i65 -1, i65 18446744073709551615, i65 0], align 16
@floats = internal constant { half, float, float, double } { half 0xH3C00, float 1.500000e+00, float 0x7FF4000000000000, double 0x3FD5555555555555 }
@text = private unnamed_addr constant [4 x i8] c"a\22\FF\00"
@lanes = addrspace(3) externally_initialized global <4 x i16> splat (i16 7)
@nested = weak global %tight <{ i8 1, %pair { i32 undef, <2 x float> <float poison, float -0.000000e+00> } }>
@address = global ptr getelementptr inbounds nuw (i8, ptr @ints, i64 16)
@distance = global i64 sub (i64 ptrtoint (ptr @ints to i64), i64 ptrtoint (ptr @later to i64))
@outside = external global %hidden
@0 = internal global ptr addrspace(3) addrspacecast (ptr @later to ptr addrspace(3))

define i32 @arithmetic(i32 %a, float %x, <4 x i32> %v) {
  %1 = add nuw nsw i32 %a, 1
  %2 = ashr exact i32 %1, 2
  %3 = or disjoint i32 %2, -8
  %4 = fmul nnan nsz float %x, 2.500000e-01
  %5 = fneg fast float %4
  %6 = fcmp ninf ult float %5, %x
  %7 = icmp samesign ult <4 x i32> %v, zeroinitializer
  %8 = select <4 x i1> %7, <4 x i32> %v, <4 x i32> <i32 1, i32 2, i32 3, i32 4>
  %9 = shufflevector <4 x i32> %8, <4 x i32> poison, <3 x i32> <i32 7, i32 poison, i32 0>
  %10 = insertelement <3 x i32> %9, i32 %3, i8 1
  %11 = extractelement <3 x i32> %10, i32 %a
  %12 = trunc nuw i32 %11 to i8
  %13 = zext nneg i8 %12 to i32
  %14 = insertvalue %tight poison, i32 %13, 1, 0
  %15 = extractvalue %tight %14, 1, 0
  %16 = freeze i32 %15
  %17 = bitcast <4 x i1> %7 to i4
  %18 = fptosi float %x to i16
  ret i32 %16
}

define void @memory(ptr %p, <2 x i64> %offsets, i32 %count) {
entry:
  %slot = alloca [4 x float], align 16, addrspace(5)
  %many = alloca i8, i32 %count, addrspace(5)
  %member = getelementptr inbounds %pair, ptr %p, i64 1, i32 1, i32 0
  %each = getelementptr nusw %pair, ptr %p, <2 x i64> %offsets, <2 x i32> splat (i32 1)
  %plain = load float, ptr %member
  store volatile float %plain, ptr addrspace(5) %slot, align 4
  %seen = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4
  store atomic i32 %seen, ptr %p release, align 4
  %old = atomicrmw umax ptr %p, i32 3 monotonic, align 4
  %swap = cmpxchg weak ptr %p, i32 %old, i32 0 acq_rel monotonic, align 4
  fence syncscope("workgroup") seq_cst
  ret void
}

define i32 @flow(i32 %0, i1 %"a flag") {
  br i1 %"a flag", label %loop, label %2

2:
  switch i32 %0, label %never [
    i32 0, label %loop
    i32 -1, label %loop
  ]

loop:
  %i = phi i32 [ 0, %1 ], [ 1, %2 ], [ 1, %2 ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 9
  br i1 %more, label %loop, label %"\C3\A9nd"

"\C3\A9nd":
  ret i32 %next

never:
  unreachable

dead:
  %own = add i32 %own, 1
  br label %dead
}

define float @calls(ptr %p, ptr %callee, <2 x i1> %mask) {
  %1 = tail call fast float @llvm.fma.f32(float 1.000000e+00, float 2.000000e+00, float 3.000000e+00), !dx.precise !0
  %2 = call { i8, i1 } @llvm.sadd.with.overflow.i8(i8 1, i8 2)
  %3 = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 4 %p, <2 x i1> %mask, <2 x i32> poison)
  call void @llvm.memcpy.inline.p0.p0.i32(ptr align 4 %p, ptr @text, i32 4, i1 false)
  %4 = call i32 (ptr, ...) @later(ptr @text, double 1.000000e+00)
  call fastcc void %callee(target("spirv.Image", <2 x float>, 1, 0) poison)
  ret float %1
}

declare i32 @later(ptr, ...)

declare float @llvm.fma.f32(float, float, float)

declare { i8, i1 } @llvm.sadd.with.overflow.i8(i8, i8)

declare <2 x i32> @llvm.masked.load.v2i32.p0(ptr, <2 x i1>, <2 x i32>)

declare void @llvm.memcpy.inline.p0.p0.i32(ptr, ptr, i32, i1)

!0 = !{i32 1}
