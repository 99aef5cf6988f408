; What Direct3D's stages take from the pipeline and ask of it, and the operations that have no model.
;
; A signature's semantics and interpolation are part of the interface. A flat input is the same all over its primitive.
; check pixel: !{i32 0}, i8 2, => !{i32 0}, i8 4, -> differs: a changed interface
; check pixel: !"COLOR", i8 9, i8 0, !{i32 0} => !"COLOR", i8 9, i8 0, !{i32 1} -> differs: a changed interface
; check pixel: fadd float %slope, => fadd float 0.0, -> tested
; check pixel: (i32 85, float %flat) => (i32 85, float %colour) -> differs: a wrong value
; check pixel: %slope, %moved => %slope, %colour -> differs: a wrong value
;
; run domain {"input TessCoord": [0.25, 0.5, 0.25], "patch constant 0.1": 4.0} -> output 0 = 2.0
; check domain: (i32 105, i8 1) => (i32 105, i8 2) -> differs: a wrong value
; check domain: (i32 104, i32 0, i32 0, i8 1) => (i32 104, i32 0, i32 0, i8 0) -> differs: a wrong value
;
; A mesh's vertices are memory, so the order in which they are written is free.
; check mesh: float 1.0, i32 %id) => float 2.0, i32 %id) -> differs: a wrong value
; check mesh: i32 0, i32 1, i32 2) => i32 0, i32 2, i32 1) -> differs: a wrong value
; check mesh: (i32 168, i32 3, => (i32 168, i32 2, -> differs: a changed call or volatile access
;
; A callable shader sees its parameter and may change it.
; check callable: store i32 %x, => store i32 0, -> differs: a changed call or volatile access
; check callable: ret i32 %answer => ret i32 %x -> differs: a wrong value
;
; A ray query answers from all that was done to it. One that is never used may go.
; check query: 0.0, float %reach) => 0.0, float 1.0) -> differs: a wrong value
; check query: call i1 @dx.op.rayQuery_Proceed.i1(i32 180, i32 %query) => -> differs: a wrong value
; check query: %unused = call i32 @dx.op.allocateRayQuery(i32 178, i32 0) => -> tested
;
; What has no model may depend on its company, and on any operand that is not written as undef.
; check unknown: i32 0, i32 undef) => i32 undef, i32 undef) -> unknown: difference rests on an unmodelled operation
; check unknown: ;sunk => %late = call i32 @dx.op.future(i32 9999, i32 %x, i32 0, i32 undef) & ret i32 %early => ret i32 %late -> unknown: difference rests on an unmodelled operation
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%Binding = type { i32, i32, i32, i8 }

define void @pixel() {
  %colour = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 0, i8 0, i32 undef)
  %flat = call float @dx.op.loadInput.f32(i32 4, i32 1, i32 0, i8 0, i32 undef)
  %moved = call float @dx.op.evalSnapped.f32(i32 87, i32 0, i32 0, i8 0, i32 1, i32 1)
  %change = call float @dx.op.unary.f32(i32 85, float %flat)
  %changes = fcmp one float %change, 0.0
  %slope = uitofp i1 %changes to float
  %sum = fadd float %slope, %moved
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 0, float %sum)
  ret void
}

define void @domain() {
  %v = call float @dx.op.domainLocation.f32(i32 105, i8 1)
  %factor = call float @dx.op.loadPatchConstant.f32(i32 104, i32 0, i32 0, i8 1)
  %product = fmul float %v, %factor
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 0, float %product)
  ret void
}

define void @mesh() {
entry:
  %id = call i32 @dx.op.flattenedThreadIdInGroup.i32(i32 96)
  call void @dx.op.setMeshOutputCounts(i32 168, i32 3, i32 3)
  call void @dx.op.storeVertexOutput.f32(i32 171, i32 0, i32 0, i8 0, float 1.0, i32 %id)
  call void @dx.op.emitIndices(i32 169, i32 %id, i32 0, i32 1, i32 2)
  ret void
}

define i32 @callable(i32 %x) {
  %parameter = alloca i32
  store i32 %x, i32* %parameter
  call void @dx.op.callShader.i32(i32 159, i32 0, i32* %parameter)
  %answer = load i32, i32* %parameter
  ret i32 %answer
}

define i32 @query(float %reach) {
  %scene = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %Binding zeroinitializer, i32 0, i1 false)
  %unused = call i32 @dx.op.allocateRayQuery(i32 178, i32 0)
  %query = call i32 @dx.op.allocateRayQuery(i32 178, i32 0)
  call void @dx.op.rayQuery_TraceRayInline(i32 179, i32 %query, %dx.types.Handle %scene, i32 0, i32 255, float 0.0, float 0.0, float 0.0, float 0.0, float 1.0, float 0.0, float 0.0, float %reach)
  call i1 @dx.op.rayQuery_Proceed.i1(i32 180, i32 %query)
  %status = call i32 @dx.op.rayQuery_StateScalar.i32(i32 184, i32 %query)
  ret i32 %status
}

define i32 @unknown(i32 %x) {
  %early = call i32 @dx.op.future(i32 9999, i32 %x, i32 0, i32 undef)
  %is_odd = trunc i32 %x to i1
  br i1 %is_odd, label %odd, label %even
odd:
  ;sunk
  ret i32 %early
even:
  ret i32 0
}

declare float @dx.op.loadInput.f32(i32, i32, i32, i8, i32)
declare void @dx.op.storeOutput.f32(i32, i32, i32, i8, float)
declare float @dx.op.evalSnapped.f32(i32, i32, i32, i8, i32, i32)
declare float @dx.op.unary.f32(i32, float)
declare float @dx.op.domainLocation.f32(i32, i8)
declare float @dx.op.loadPatchConstant.f32(i32, i32, i32, i8)
declare i32 @dx.op.flattenedThreadIdInGroup.i32(i32)
declare void @dx.op.setMeshOutputCounts(i32, i32, i32)
declare void @dx.op.storeVertexOutput.f32(i32, i32, i32, i8, float, i32)
declare void @dx.op.emitIndices(i32, i32, i32, i32, i32)
declare void @dx.op.callShader.i32(i32, i32, i32*)
declare %dx.types.Handle @dx.op.createHandleFromBinding(i32, %Binding, i32, i1)
declare i32 @dx.op.allocateRayQuery(i32, i32)
declare void @dx.op.rayQuery_TraceRayInline(i32, i32, %dx.types.Handle, i32, i32, float, float, float, float, float, float, float, float)
declare i1 @dx.op.rayQuery_Proceed.i1(i32, i32)
declare i32 @dx.op.rayQuery_StateScalar.i32(i32, i32)
declare i32 @dx.op.future(i32, i32, i32, i32) nounwind readnone

!dx.entryPoints = !{!0, !3}

!0 = !{void ()* @pixel, !"pixel", !{!{!1, !2}, null, null}, null, !{i32 8, i32 0}}
!1 = !{i32 0, !"COLOR", i8 9, i8 0, !{i32 0}, i8 2, i32 1, i8 1, i32 0, i8 0, null}
!2 = !{i32 1, !"FACE", i8 9, i8 0, !{i32 0}, i8 1, i32 1, i8 1, i32 1, i8 0, null}
!3 = !{void ()* @mesh, !"mesh", null, null, !{i32 9, !{!{i32 3, i32 1, i32 1}, i32 3, i32 3, i32 2, i32 0}}}

; The last bits of a computed ray are open, and its answer is not.
; check shadow: i32 %status, i32 7 => i32 %status, i32 6 -> differs: a wrong value
; check shadow: fdiv fast float %x, 3.0 => fmul fast float %x, 0x3FD5555560000000 -> tested
; check shadow: fdiv fast float %x, 3.0 => fdiv fast float %x, 3.125 -> differs: a wrong value
define i32 @shadow(float %x) {
  %scene = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %Binding zeroinitializer, i32 0, i1 false)
  %query = call i32 @dx.op.allocateRayQuery(i32 178, i32 0)
  %third = fdiv fast float %x, 3.0
  %along = fadd fast float %third, 0x3FD3333340000000
  call void @dx.op.rayQuery_TraceRayInline(i32 179, i32 %query, %dx.types.Handle %scene, i32 0, i32 255, float 0.0, float 0.0, float 0.0, float 0.0, float %along, float 0.0, float 0.0, float 9.0)
  call i1 @dx.op.rayQuery_Proceed.i1(i32 180, i32 %query)
  %status = call i32 @dx.op.rayQuery_StateScalar.i32(i32 184, i32 %query)
  %is_hit = icmp eq i32 %status, 1
  %shade = select i1 %is_hit, i32 %status, i32 7
  ret i32 %shade
}
