; Copies the row of input 1 that input 0 chooses to the output, through a temporary register. Negative values discard.
target triple = "dxil-ms-dx"

define void @main() {
  %row = call i32 @dx.op.loadInput.i32(i32 4, i32 0, i32 0, i8 0, i32 undef)
  %value = call float @dx.op.loadInput.f32(i32 4, i32 1, i32 %row, i8 2, i32 undef)
  call void @dx.op.tempRegStore.f32(i32 1, i32 7, float %value)
  %negative = fcmp olt float %value, 0.0
  call void @dx.op.discard(i32 82, i1 %negative)
  %kept = call float @dx.op.tempRegLoad.f32(i32 0, i32 7)
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 3, float %kept)
  ret void
}

declare i32 @dx.op.loadInput.i32(i32, i32, i32, i8, i32)
declare float @dx.op.loadInput.f32(i32, i32, i32, i8, i32)
declare void @dx.op.storeOutput.f32(i32, i32, i32, i8, float)
declare void @dx.op.tempRegStore.f32(i32, i32, float)
declare float @dx.op.tempRegLoad.f32(i32, i32)
declare void @dx.op.discard(i32, i1)

!dx.entryPoints = !{!0}
!0 = !{void ()* @main, !"main", !{!{!1}, null, null}, null, null}
!1 = !{i32 1, !"ROWS", i8 9, i8 0, null, i8 2, i32 2, i8 4, i32 1, i8 0, null}
