; alloca: 1
; GEP: 1
; struct value: 1
target triple = "dxil-ms-dx"

%S = type { i32, [0 x i32], i32 }
%S.legalized = type { i32, i8 addrspace(4)*, i32 }
%S.padded = type { i32, <{}>, i32 }

define i32 @f(i32 %x) {
  %s = alloca %S.legalized, align 4
  %1 = bitcast %S.legalized* %s to %S*
  %bytes = bitcast %S* %1 to i8*
  call void @llvm.lifetime.start(i64 24, i8* %bytes)
  %last = getelementptr inbounds %S.legalized, %S.legalized* %s, i32 0, i32 2
  store i32 %x, i32* %last, align 4
  %r = load i32, i32* %last, align 4
  call void @llvm.lifetime.end(i64 -1, i8* %bytes)
  ret i32 %r
}

define void @copies(%S* %from, %S* %to) {
  %1 = bitcast %S* %from to %S.padded*
  %value = load %S.padded, %S.padded* %1, align 4
  %2 = bitcast %S* %to to %S.padded*
  store %S.padded %value, %S.padded* %2, align 4
  ret void
}

declare void @llvm.lifetime.start(i64, i8*)

declare void @llvm.lifetime.end(i64, i8*)
