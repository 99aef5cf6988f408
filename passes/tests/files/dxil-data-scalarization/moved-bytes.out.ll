; global: 1
; GEP: 4
; byte offset: 2
; alignment: 4
; alloca: 1
; access in parts: 2
; GEP with old offsets: 2
%Light = type { i8, <3 x float>, [2 x <3 x float>], i32 }
%Light.scalarized = type { i8, [3 x float], [2 x [3 x float]], i32 }
%Light.padded = type <{ i8, [15 x i8], [4 x float], [2 x [4 x float]], i32, [12 x i8] }>

@rows.scalarized = global [3 x [3 x i32]] zeroinitializer, align 16

define <3 x i32> @by_index_and_by_bytes(i32 %i, i32 %j, i32 %x) {
  %lane = and i32 %j, 1
  %p = getelementptr inbounds [3 x [3 x i32]], ptr @rows.scalarized, i32 0, i32 %i, i32 %lane
  store i32 %x, ptr %p, align 4
  %last = getelementptr inbounds i8, ptr @rows.scalarized, i32 24
  %before = getelementptr inbounds [3 x i32], ptr %last, i32 -1
  store i32 7, ptr getelementptr (i8, ptr @rows.scalarized, i32 20), align 4
  %r = load <3 x i32>, ptr %before, align 4
  ret <3 x i32> %r
}

define %Light @whole_struct(%Light %in, i1 %c, <3 x float> %v) {
  %light.scalarized = alloca %Light.scalarized, align 16
  call void @llvm.lifetime.start.p0(ptr %light.scalarized)
  %1 = getelementptr inbounds %Light.scalarized, ptr %light.scalarized, i32 0, i32 0
  %2 = extractvalue %Light %in, 0
  store i8 %2, ptr %1, align 16
  %3 = getelementptr inbounds %Light.scalarized, ptr %light.scalarized, i32 0, i32 1
  %4 = extractvalue %Light %in, 1
  store <3 x float> %4, ptr %3, align 4
  %5 = getelementptr inbounds %Light.scalarized, ptr %light.scalarized, i32 0, i32 2
  %6 = extractvalue %Light %in, 2
  %7 = getelementptr inbounds [2 x [3 x float]], ptr %5, i32 0, i32 0
  %8 = extractvalue [2 x <3 x float>] %6, 0
  store <3 x float> %8, ptr %7, align 16
  %9 = getelementptr inbounds [2 x [3 x float]], ptr %5, i32 0, i32 1
  %10 = extractvalue [2 x <3 x float>] %6, 1
  store <3 x float> %10, ptr %9, align 4
  %11 = getelementptr inbounds %Light.scalarized, ptr %light.scalarized, i32 0, i32 3
  %12 = extractvalue %Light %in, 3
  store i32 %12, ptr %11, align 8
  %i = zext i1 %c to i32
  %p = getelementptr inbounds %Light.scalarized, ptr %light.scalarized, i32 0, i32 2, i32 %i
  store <3 x float> %v, ptr %p, align 4
  %13 = getelementptr inbounds %Light.scalarized, ptr %light.scalarized, i32 0, i32 0
  %14 = load i8, ptr %13, align 16
  %15 = insertvalue %Light poison, i8 %14, 0
  %16 = getelementptr inbounds %Light.scalarized, ptr %light.scalarized, i32 0, i32 1
  %17 = load <3 x float>, ptr %16, align 4
  %18 = insertvalue %Light %15, <3 x float> %17, 1
  %19 = getelementptr inbounds %Light.scalarized, ptr %light.scalarized, i32 0, i32 2
  %20 = getelementptr inbounds [2 x [3 x float]], ptr %19, i32 0, i32 0
  %21 = load <3 x float>, ptr %20, align 16
  %22 = insertvalue [2 x <3 x float>] poison, <3 x float> %21, 0
  %23 = getelementptr inbounds [2 x [3 x float]], ptr %19, i32 0, i32 1
  %24 = load <3 x float>, ptr %23, align 4
  %25 = insertvalue [2 x <3 x float>] %22, <3 x float> %24, 1
  %26 = insertvalue %Light %18, [2 x <3 x float>] %25, 2
  %27 = getelementptr inbounds %Light.scalarized, ptr %light.scalarized, i32 0, i32 3
  %28 = load i32, ptr %27, align 8
  %r = insertvalue %Light %26, i32 %28, 3
  call void @llvm.lifetime.end.p0(ptr %light.scalarized)
  ret %Light %r
}

define i32 @callers_buffer(ptr %buffer, i32 %i) {
  %1 = getelementptr %Light.padded, ptr %buffer, i32 %i
  %p = getelementptr i8, ptr %1, i32 64
  %r = load i32, ptr %p, align 4
  ret i32 %r
}

define i32 @unreachable_cycle() {
entry:
  ret i32 0

dead:
  %early = load <3 x i32>, ptr %late, align 4
  %late = getelementptr inbounds [3 x i32], ptr @rows.scalarized, i32 1
  %self = getelementptr [4 x i32], ptr %self, i32 1
  ret i32 1
}

declare void @llvm.lifetime.start.p0(ptr)

declare void @llvm.lifetime.end.p0(ptr)
