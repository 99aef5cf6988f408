; Four threads use each kind of buffer that DXC's handles name, and each way of making one.
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%Row = type { i32, i32, i32, i32 }
%Loaded = type { i32, i32, i32, i32, i32 }
%Binding = type { i32, i32, i32, i8 }
%Properties = type { i32, i32 }
%Bytes = type { i32 }

@totals = external constant %Bytes
@shared = addrspace(3) global [4 x i32] undef

define void @main() {
  %id = call i32 @dx.op.threadIdInGroup.i32(i32 95, i32 0)

  ; The second word of the second row of b0.
  %constants = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 2, i32 0, i32 0, i1 false)
  %row = call %Row @dx.op.cbufferLoadLegacy.i32(i32 59, %dx.types.Handle %constants, i32 1)
  %addend = extractvalue %Row %row, 1

  ; The second word of element `id` of t3 or t4, whose elements take 8 bytes.
  %odd = and i32 %id, 1
  %register = add i32 %odd, 3
  %pairs = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 0, i32 0, i32 %register, i1 true)
  %pair = call %Loaded @dx.op.rawBufferLoad.i32(i32 139, %dx.types.Handle %pairs, i32 %id, i32 4, i8 1, i32 4)
  %second = extractvalue %Loaded %pair, 0

  ; Each thread passes its word to the one opposite.
  %own = getelementptr [4 x i32], [4 x i32] addrspace(3)* @shared, i32 0, i32 %id
  store i32 %second, i32 addrspace(3)* %own
  call void @dx.op.barrier(i32 80, i32 9)
  %opposite = sub i32 3, %id
  %other = getelementptr [4 x i32], [4 x i32] addrspace(3)* @shared, i32 0, i32 %opposite
  %passed = load i32, i32 addrspace(3)* %other

  ; Two words at byte 8 * id of u1 in space 2.
  %bound = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %Binding { i32 1, i32 1, i32 2, i8 1 }, i32 1, i1 false)
  %out = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %bound, %Properties { i32 4107, i32 0 })
  %offset = mul i32 %id, 8
  call void @dx.op.bufferStore.i32(i32 69, %dx.types.Handle %out, i32 %offset, i32 undef, i32 %passed, i32 %addend, i32 undef, i32 undef, i8 3)

  ; The sum and the signed maximum in u0, and a count in its counter.
  %symbol = load %Bytes, %Bytes* @totals
  %totals = call %dx.types.Handle @dx.op.createHandleForLib.Bytes(i32 160, %Bytes %symbol)
  call i32 @dx.op.atomicBinOp.i32(i32 78, %dx.types.Handle %totals, i32 0, i32 0, i32 undef, i32 undef, i32 %second)
  call i32 @dx.op.atomicBinOp.i32(i32 78, %dx.types.Handle %totals, i32 5, i32 4, i32 undef, i32 undef, i32 %second)
  call i32 @dx.op.bufferUpdateCounter(i32 70, %dx.types.Handle %totals, i8 1)
  ret void
}

declare i32 @dx.op.threadIdInGroup.i32(i32, i32)
declare void @dx.op.barrier(i32, i32)
declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1)
declare %dx.types.Handle @dx.op.createHandleFromBinding(i32, %Binding, i32, i1)
declare %dx.types.Handle @dx.op.createHandleForLib.Bytes(i32, %Bytes)
declare %dx.types.Handle @dx.op.annotateHandle(i32, %dx.types.Handle, %Properties)
declare %Row @dx.op.cbufferLoadLegacy.i32(i32, %dx.types.Handle, i32)
declare %Loaded @dx.op.rawBufferLoad.i32(i32, %dx.types.Handle, i32, i32, i8, i32)
declare void @dx.op.bufferStore.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i8)
declare i32 @dx.op.atomicBinOp.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32)
declare i32 @dx.op.bufferUpdateCounter(i32, %dx.types.Handle, i8)

!dx.resources = !{!0}
!dx.entryPoints = !{!4}

!0 = !{!{!1}, !{!2}, !{!3}, null}
!1 = !{i32 0, [2 x %Bytes]* undef, !"pairs", i32 0, i32 3, i32 2, i32 12, i32 0, !{i32 1, i32 8}}
!2 = !{i32 0, %Bytes* @totals, !"totals", i32 0, i32 0, i32 1, i32 11, i1 false, i1 true, i1 false, null}
!3 = !{i32 0, %Bytes* undef, !"constants", i32 0, i32 0, i32 1, i32 32, null}
!4 = !{void ()* @main, !"main", null, !0, !{i32 0, i64 16, i32 4, !{i32 4, i32 1, i32 1}}}
