; DXC's high-level subscripts and operations, against themselves and against the `dx.op` calls that they become.
;
; A store to one channel of a texel keeps the others.
; run channel {"arg0": 2.0, "set 0 u0": [0, 0, 0, 0, 1.0, 1.0], "images": {"set 0 u0": {"size": [2, 1, 1]}}} -> 3.0; set 0 u0 = [0.0, 0.0, 0.0, 0.0, 1.0, 2.0, 0.0, 0.0]
; check channel: %texel, i32 0, i32 1 => %texel, i32 0, i32 0 -> differs: a wrong value
; check whole: store <2 x float> <float 1.5, float 0.25>, <2 x float>* %texel => call void @dx.op.textureStore.f32(i32 67, %dx.types.Handle %view, i32 %x, i32 0, i32 undef, float 1.5, float 0.25, float 1.5, float 1.5, i8 15) -> tested
; check whole: store <2 x float> <float 1.5, float 0.25>, <2 x float>* %texel => call void @dx.op.textureStore.f32(i32 67, %dx.types.Handle %view, i32 0, i32 %x, i32 undef, float 1.5, float 0.25, float 1.5, float 1.5, i8 15) -> differs: a wrong value
;
; A row of a matrix is elements that lie apart.
; run row {"arg0": 1, "*arg1": [1, 2, 3, 4.0]} -> *arg1 = [1, 1091567616, 3, 1082130432]; 4.0
; check row: add i32 %which, 2 => add i32 %which, 1 -> differs: a wrong value
;
; What such an operation becomes is not known unless it has a model.
; check effect: call void @dx.hl.op..add(i32 29, i32* %count, i32 1) => atomicrmw add i32* %count, i32 1 seq_cst -> unknown: operation not modelled
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%Properties = type { i32, i32 }
%View = type { <2 x float> }
%Matrix = type { [2 x <2 x float>] }

@view = external global %View

define float @channel(float %value) {
  %symbol = load %View, %View* @view
  %bare = call %dx.types.Handle @dx.hl.createhandle..(i32 0, %View %symbol)
  %view = call %dx.types.Handle @dx.hl.annotatehandle..(i32 14, %dx.types.Handle %bare, %Properties { i32 4098, i32 521 }, %View undef)
  %texel = call <2 x float>* @"dx.hl.subscript.[].rn"(i32 0, %dx.types.Handle %view, <2 x i32> <i32 1, i32 0>)
  %green = getelementptr <2 x float>, <2 x float>* %texel, i32 0, i32 1
  store float %value, float* %green
  %both = call <2 x float> @dx.hl.op.ro.load(i32 231, %dx.types.Handle %view, <2 x i32> <i32 1, i32 0>)
  %first = extractelement <2 x float> %both, i32 0
  %second = extractelement <2 x float> %both, i32 1
  %sum = fadd float %first, %second
  ret float %sum
}

define void @whole(i32 %x) {
  %symbol = load %View, %View* @view
  %view = call %dx.types.Handle @dx.hl.createhandle..(i32 0, %View %symbol)
  %place = insertelement <2 x i32> zeroinitializer, i32 %x, i32 0
  %texel = call <2 x float>* @"dx.hl.subscript.[].rn"(i32 0, %dx.types.Handle %view, <2 x i32> %place)
  store <2 x float> <float 1.5, float 0.25>, <2 x float>* %texel
  ret void
}

define float @row(i32 %which, %Matrix* %matrix) {
  %later = add i32 %which, 2
  %row = call <2 x float>* @"dx.hl.subscript.colMajor[].rn"(i32 1, %Matrix* %matrix, i32 %which, i32 %later)
  %first = getelementptr <2 x float>, <2 x float>* %row, i32 0, i32 0
  store float 9.0, float* %first
  %both = load <2 x float>, <2 x float>* %row
  %second = extractelement <2 x float> %both, i32 1
  ret float %second
}

define void @effect(i32* %count) {
  call void @dx.hl.op..add(i32 29, i32* %count, i32 1)
  ret void
}

declare %dx.types.Handle @dx.hl.createhandle..(i32, %View)
declare %dx.types.Handle @dx.hl.annotatehandle..(i32, %dx.types.Handle, %Properties, %View)
declare <2 x float>* @"dx.hl.subscript.[].rn"(i32, %dx.types.Handle, <2 x i32>)
declare <2 x float>* @"dx.hl.subscript.colMajor[].rn"(i32, %Matrix*, i32, i32)
declare <2 x float> @dx.hl.op.ro.load(i32, %dx.types.Handle, <2 x i32>)
declare void @dx.hl.op..add(i32, i32*, i32)
declare void @dx.op.textureStore.f32(i32, %dx.types.Handle, i32, i32, i32, float, float, float, float, i8)

!dx.resources = !{!0}
!0 = !{null, !{!1}, null, null}
!1 = !{i32 0, %View* @view, !"view", i32 0, i32 0, i32 1, i32 2, i1 false, i1 false, i1 false, !{i32 0, i32 9}}
