target triple = "dxil-ms-dx"

%S = type { i32, [0 x i32], i32 }

define i32 @f(i32 %x) {
  %s = alloca %S, align 4
  %bytes = bitcast %S* %s to i8*
  call void @llvm.lifetime.start(i64 8, i8* %bytes)
  %last = getelementptr inbounds %S, %S* %s, i32 0, i32 2
  store i32 %x, i32* %last, align 4
  %r = load i32, i32* %last, align 4
  call void @llvm.lifetime.end(i64 -1, i8* %bytes)
  ret i32 %r
}

define void @copies(%S* %from, %S* %to) {
  %value = load %S, %S* %from, align 4
  store %S %value, %S* %to, align 4
  ret void
}

declare void @llvm.lifetime.start(i64, i8*)
declare void @llvm.lifetime.end(i64, i8*)
