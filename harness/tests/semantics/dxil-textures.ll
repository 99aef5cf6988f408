; Direct3D's textures, samplers and typed buffers. A texel is four words, and an image that names no shape has 4 x 4 texels.
;
; check level: float %u, float 0.125, float undef => float 0.125, float %u, float undef -> differs: a wrong value
; check level: float %u, float 0.125, float undef => float %u, float undef, float undef -> differs: a wrong value
; check level: float 0.125, float undef, float undef => float 0.125, float 1.0, float %u -> tested
; check level: i32 0, i32 0, i32 undef, float 0.0) => i32 1, i32 0, i32 undef, float 0.0) -> differs: a wrong value
; check level: i32 0, i32 0, i32 undef, float 0.0) => i32 undef, i32 undef, i32 undef, float 0.0) -> tested
; check level: i32 undef, float 0.0) => i32 undef, float 1.0) -> differs: a wrong value
; check level: { i32 2, i32 1033 } => { i32 7, i32 1033 } -> differs: a changed interface
;
; A level that comes from derivatives needs the whole quad.
; check implicit: ;sunk => %late = call %Floats @dx.op.sample.f32(i32 60, %dx.types.Handle %t, %dx.types.Handle %s, float %u, float %u, float undef, float undef, i32 0, i32 0, i32 undef, float undef) & %Floats %early, 0 => %Floats %late, 0 -> differs: a wrong value
;
; check gather: i32 0, i32 0, i32 1) => i32 0, i32 0, i32 2) -> differs: a wrong value
;
; Outside a texture a load gives zero.
; run load {"arg0": 1, "set 0 t0": [1.0, 0, 0, 0, 3.0]} -> 3.0
; run load {"arg0": 4, "set 0 t0": [1.0, 0, 0, 0, 3.0]} -> 0.0
; check load: %t, i32 0, i32 %x => %t, i32 1, i32 %x -> differs: a wrong value
;
; The width of the second level, and the number of levels.
; run size {} -> [2, 3]
; check size: %dx.types.Handle %t, i32 1) => %dx.types.Handle %t, i32 0) -> differs: a wrong value
;
; DXIL states no format, so what is stored may come back with less precision.
; check stored: ret float %back => ret float %value -> differs: a wrong value
; check stored: %dx.types.Handle %view, i32 1, i32 0, i32 undef, float %value => %dx.types.Handle %view, i32 0, i32 1, i32 undef, float %value -> differs: a wrong value
;
; A typed buffer of single words is a list of them. The handle may come through memory.
; run counted {"arg0": 1, "set 0 u1": [5, 6]} -> 6; set 0 u1 = [5, 9]
; check counted: %again, i32 0, => %again, i32 7, -> differs: a wrong value
; check counted: %dx.types.Handle %again, i32 0, => %dx.types.Handle %counts, i32 0, -> tested
;
; An index that differs between invocations must say so, in an array and in the heap.
; check chosen: i32 %index, i1 true) => i32 %index, i1 false) -> differs: a wrong value
; check chosen: i32 %index, i1 true) => i32 4, i1 true) -> differs: a wrong value
; check heap: i1 false, i1 true) => i1 false, i1 false) -> differs: a wrong value
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%Binding = type { i32, i32, i32, i8 }
%Properties = type { i32, i32 }
%Floats = type { float, float, float, float, i32 }
%Size = type { i32, i32, i32, i32 }

define float @level(float %u) {
  %t0 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %Binding zeroinitializer, i32 0, i1 false)
  %t = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %t0, %Properties { i32 2, i32 1033 })
  %s = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %Binding { i32 0, i32 0, i32 0, i8 3 }, i32 0, i1 false)
  %texel = call %Floats @dx.op.sampleLevel.f32(i32 62, %dx.types.Handle %t, %dx.types.Handle %s, float %u, float 0.125, float undef, float undef, i32 0, i32 0, i32 undef, float 0.0)
  %red = extractvalue %Floats %texel, 0
  ret float %red
}

define float @implicit(float %u) {
  %t0 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %Binding zeroinitializer, i32 0, i1 false)
  %t = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %t0, %Properties { i32 2, i32 1033 })
  %s = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %Binding { i32 0, i32 0, i32 0, i8 3 }, i32 0, i1 false)
  %early = call %Floats @dx.op.sample.f32(i32 60, %dx.types.Handle %t, %dx.types.Handle %s, float %u, float %u, float undef, float undef, i32 0, i32 0, i32 undef, float undef)
  %is_negative = fcmp olt float %u, 0.0
  br i1 %is_negative, label %shade, label %skip
shade:
  ;sunk
  %red = extractvalue %Floats %early, 0
  ret float %red
skip:
  ret float 0.0
}

define float @gather() {
  %t0 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %Binding zeroinitializer, i32 0, i1 false)
  %t = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %t0, %Properties { i32 2, i32 1033 })
  %s = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %Binding { i32 0, i32 0, i32 0, i8 3 }, i32 0, i1 false)
  %greens = call %Floats @dx.op.textureGather.f32(i32 73, %dx.types.Handle %t, %dx.types.Handle %s, float 0.25, float 0.25, float undef, float undef, i32 0, i32 0, i32 1)
  %top_right = extractvalue %Floats %greens, 2
  ret float %top_right
}

define float @load(i32 %x) {
  %t0 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %Binding zeroinitializer, i32 0, i1 false)
  %t = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %t0, %Properties { i32 2, i32 1033 })
  %texel = call %Floats @dx.op.textureLoad.f32(i32 66, %dx.types.Handle %t, i32 0, i32 %x, i32 0, i32 undef, i32 undef, i32 undef, i32 undef)
  %red = extractvalue %Floats %texel, 0
  ret float %red
}

define <2 x i32> @size() {
  %t0 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %Binding zeroinitializer, i32 0, i1 false)
  %t = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %t0, %Properties { i32 2, i32 1033 })
  %size = call %Size @dx.op.getDimensions(i32 72, %dx.types.Handle %t, i32 1)
  %width = extractvalue %Size %size, 0
  %levels = extractvalue %Size %size, 3
  %first = insertelement <2 x i32> undef, i32 %width, i32 0
  %both = insertelement <2 x i32> %first, i32 %levels, i32 1
  ret <2 x i32> %both
}

define float @stored(float %value) {
  %u0 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %Binding { i32 0, i32 0, i32 0, i8 1 }, i32 0, i1 false)
  %view = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %u0, %Properties { i32 4098, i32 265 })
  call void @dx.op.textureStore.f32(i32 67, %dx.types.Handle %view, i32 1, i32 0, i32 undef, float %value, float undef, float undef, float undef, i8 15)
  %texel = call %Floats @dx.op.textureLoad.f32(i32 66, %dx.types.Handle %view, i32 undef, i32 1, i32 0, i32 undef, i32 undef, i32 undef, i32 undef)
  %back = extractvalue %Floats %texel, 0
  ret float %back
}

define i32 @counted(i32 %x) {
  %slot = alloca %dx.types.Handle
  %u1 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %Binding { i32 1, i32 1, i32 0, i8 1 }, i32 1, i1 false)
  %counts = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %u1, %Properties { i32 4106, i32 261 })
  store %dx.types.Handle %counts, %dx.types.Handle* %slot
  %again = load %dx.types.Handle, %dx.types.Handle* %slot
  %old = call i32 @dx.op.atomicBinOp.i32(i32 78, %dx.types.Handle %again, i32 0, i32 %x, i32 undef, i32 undef, i32 3)
  ret i32 %old
}

define float @chosen(i32 %which) {
  %element = and i32 %which, 3
  %index = add i32 %element, 4
  %t4 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %Binding { i32 4, i32 -1, i32 0, i8 0 }, i32 %index, i1 true)
  %array = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %t4, %Properties { i32 2, i32 1033 })
  %texel = call %Floats @dx.op.textureLoad.f32(i32 66, %dx.types.Handle %array, i32 0, i32 0, i32 0, i32 undef, i32 undef, i32 undef, i32 undef)
  %red = extractvalue %Floats %texel, 0
  ret float %red
}

define float @heap(i32 %which) {
  %descriptor = call %dx.types.Handle @dx.op.createHandleFromHeap(i32 218, i32 %which, i1 false, i1 true)
  %any = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %descriptor, %Properties { i32 2, i32 1033 })
  %texel = call %Floats @dx.op.textureLoad.f32(i32 66, %dx.types.Handle %any, i32 0, i32 0, i32 0, i32 undef, i32 undef, i32 undef, i32 undef)
  %red = extractvalue %Floats %texel, 0
  ret float %red
}

declare %dx.types.Handle @dx.op.createHandleFromBinding(i32, %Binding, i32, i1)
declare %dx.types.Handle @dx.op.createHandleFromHeap(i32, i32, i1, i1)
declare %dx.types.Handle @dx.op.annotateHandle(i32, %dx.types.Handle, %Properties)
declare %Floats @dx.op.sample.f32(i32, %dx.types.Handle, %dx.types.Handle, float, float, float, float, i32, i32, i32, float)
declare %Floats @dx.op.sampleLevel.f32(i32, %dx.types.Handle, %dx.types.Handle, float, float, float, float, i32, i32, i32, float)
declare %Floats @dx.op.textureGather.f32(i32, %dx.types.Handle, %dx.types.Handle, float, float, float, float, i32, i32, i32)
declare %Floats @dx.op.textureLoad.f32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i32)
declare void @dx.op.textureStore.f32(i32, %dx.types.Handle, i32, i32, i32, float, float, float, float, i8)
declare %Size @dx.op.getDimensions(i32, %dx.types.Handle, i32)
declare i32 @dx.op.atomicBinOp.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32)

; A denormal reference may be flushed, and then it is not less than a texel of zero.
; run shadow {"arg0": -1.0, "set 0 t0": [0.0]} -> 1.0
; run shadow {"arg0": -1e-40, "set 0 t0": [0.0]} -> between 0.0000000e0 and 1.0000000e0
define float @shadow(float %reference) {
  %t0 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %Binding zeroinitializer, i32 0, i1 false)
  %t = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %t0, %Properties { i32 2, i32 1033 })
  %s = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %Binding { i32 0, i32 0, i32 0, i8 3 }, i32 0, i1 false)
  %texel = call %Floats @dx.op.textureGatherCmp.f32(i32 74, %dx.types.Handle %t, %dx.types.Handle %s, float 0.25, float 0.25, float undef, float undef, i32 0, i32 0, i32 0, float %reference)
  %passes = extractvalue %Floats %texel, 0
  ret float %passes
}

declare %Floats @dx.op.textureGatherCmp.f32(i32, %dx.types.Handle, %dx.types.Handle, float, float, float, float, i32, i32, i32, float)
