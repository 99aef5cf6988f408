; Direct3D's wave and quad operations. Each of four threads reads its word of u0 and writes its result there.
;
; run sum {"set 0 u0": [1, 2, 3, 4]} -> set 0 u0 = [4, 2, 4, 4]
; check sum: i32 %x, i8 0, i8 0) => i32 %x, i8 1, i8 0) -> differs: a wrong value
; check sum: ;hoisted => %early = call i32 @dx.op.waveActiveOp.i32(i32 119, i32 %x, i8 0, i8 0) & [ %sum, %odd ] => [ %early, %odd ] -> differs: a wrong value
; run maximum {"set 0 u0": [1, -2, 3, 0]} -> set 0 u0 = [3, 3, 3, 3]
; check maximum: i8 3, i8 0) => i8 3, i8 1) -> differs: a wrong value
; run prefix {"set 0 u0": [2, 3, 4, 5]} -> set 0 u0 = [1, 2, 6, 24]
; check prefix: i32 121, => i32 119, -> differs: a wrong value
; run count {"set 0 u0": [1, 0, 1, 1]} -> set 0 u0 = [0, 1, 1, 2]
; check count: i32 136, => i32 135, -> differs: a wrong value
; run match {"set 0 u0": [7, 9, 7, 7]} -> set 0 u0 = [13, 2, 13, 13]
; run partial {"set 0 u0": [1, 2, 3, 5]} -> set 0 u0 = [0, 0, 1, 4]
; check partial: i32 0, i32 0, i8 0, i8 0) => i32 0, i32 0, i8 3, i8 0) -> differs: a wrong value
; run across {"set 0 u0": [1, 2, 3, 4]} -> set 0 u0 = [3, 4, 1, 2]
; check across: (i32 123, i32 %x, i8 1) => (i32 123, i32 %x, i8 2) -> differs: a wrong value
;
; In a workgroup of several rows a quad is a square.
; run square {"set 0 u0": [0, 1, 2, 3, 4, 5, 6, 7]} -> set 0 u0 = [4, 5, 6, 7, 0, 1, 2, 3]
;
; A wave that is stated to have one size may be taken to have it.
; check lanes: add i32 %lanes, 0 => add i32 32, 0 -> tested
; check lanes: add i32 %lanes, 0 => add i32 64, 0 -> differs: a wrong value
;
; A discarded pixel no longer takes part in its wave.
; check pixel: ;counted => %early = call i32 @dx.op.waveAllOp(i32 135, i1 true) & i8 0, i32 %late) => i8 0, i32 %early) -> differs: a wrong value
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%Ballot = type { i32, i32, i32, i32 }
%Loaded = type { i32, i32, i32, i32, i32 }

define internal i32 @read() {
  %id = call i32 @dx.op.flattenedThreadIdInGroup.i32(i32 96)
  %words = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 0, i1 false)
  %loaded = call %Loaded @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %words, i32 %id, i32 0)
  %word = extractvalue %Loaded %loaded, 0
  ret i32 %word
}

define internal void @write(i32 %word) {
  %id = call i32 @dx.op.flattenedThreadIdInGroup.i32(i32 96)
  %words = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 0, i1 false)
  call void @dx.op.bufferStore.i32(i32 69, %dx.types.Handle %words, i32 %id, i32 0, i32 %word, i32 undef, i32 undef, i32 undef, i8 1)
  ret void
}

define void @sum() {
entry:
  %x = call i32 @read()
  ;hoisted
  %is_odd = trunc i32 %x to i1
  br i1 %is_odd, label %odd, label %join
odd:
  %sum = call i32 @dx.op.waveActiveOp.i32(i32 119, i32 %x, i8 0, i8 0)
  br label %join
join:
  %result = phi i32 [ %sum, %odd ], [ %x, %entry ]
  call void @write(i32 %result)
  ret void
}

define void @maximum() {
  %x = call i32 @read()
  %most = call i32 @dx.op.waveActiveOp.i32(i32 119, i32 %x, i8 3, i8 0)
  call void @write(i32 %most)
  ret void
}

define void @prefix() {
  %x = call i32 @read()
  %product = call i32 @dx.op.waveActiveOp.i32(i32 121, i32 %x, i8 1, i8 0)
  call void @write(i32 %product)
  ret void
}

define void @count() {
  %x = call i32 @read()
  %vote = trunc i32 %x to i1
  %earlier = call i32 @dx.op.waveAllOp(i32 136, i1 %vote)
  call void @write(i32 %earlier)
  ret void
}

define void @match() {
  %x = call i32 @read()
  %equal = call %Ballot @dx.op.waveMatch.i32(i32 165, i32 %x)
  %low = extractvalue %Ballot %equal, 0
  call void @write(i32 %low)
  ret void
}

; The sum of the earlier words that are as odd or even.
define void @partial() {
  %x = call i32 @read()
  %parity = and i32 %x, 1
  %equal = call %Ballot @dx.op.waveMatch.i32(i32 165, i32 %parity)
  %low = extractvalue %Ballot %equal, 0
  %sum = call i32 @dx.op.waveMultiPrefixOp.i32(i32 166, i32 %x, i32 %low, i32 0, i32 0, i32 0, i8 0, i8 0)
  call void @write(i32 %sum)
  ret void
}

define void @across() {
  %x = call i32 @read()
  %below = call i32 @dx.op.quadOp.i32(i32 123, i32 %x, i8 1)
  call void @write(i32 %below)
  ret void
}

define void @square() {
  call void @across()
  ret void
}

define void @lanes() {
  %lanes = call i32 @dx.op.waveGetLaneCount(i32 112)
  %result = add i32 %lanes, 0
  call void @write(i32 %result)
  ret void
}

define void @pixel() {
  %x = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 0, i8 0, i32 undef)
  %is_negative = fcmp olt float %x, 0.0
  ;counted
  call void @dx.op.discard(i32 82, i1 %is_negative)
  %late = call i32 @dx.op.waveAllOp(i32 135, i1 true)
  call void @dx.op.storeOutput.i32(i32 5, i32 0, i32 0, i8 0, i32 %late)
  ret void
}

declare i32 @dx.op.flattenedThreadIdInGroup.i32(i32)
declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1)
declare %Loaded @dx.op.bufferLoad.i32(i32, %dx.types.Handle, i32, i32)
declare void @dx.op.bufferStore.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i8)
declare i32 @dx.op.waveActiveOp.i32(i32, i32, i8, i8)
declare i32 @dx.op.waveAllOp(i32, i1)
declare i32 @dx.op.waveGetLaneCount(i32)
declare %Ballot @dx.op.waveMatch.i32(i32, i32)
declare i32 @dx.op.waveMultiPrefixOp.i32(i32, i32, i32, i32, i32, i32, i8, i8)
declare i32 @dx.op.quadOp.i32(i32, i32, i8)
declare float @dx.op.loadInput.f32(i32, i32, i32, i8, i32)
declare void @dx.op.storeOutput.i32(i32, i32, i32, i8, i32)
declare void @dx.op.discard(i32, i1)

!dx.resources = !{!0}
!dx.entryPoints = !{!2, !3, !4, !5, !6, !7, !8, !9, !10, !11}

!0 = !{null, !{!{i32 0, i32* undef, !"words", i32 0, i32 0, i32 1, i32 12, i1 false, i1 false, i1 false, !{i32 1, i32 4}}}, null, null}
!1 = !{i32 4, !{i32 4, i32 1, i32 1}}
!2 = !{void ()* @sum, !"sum", null, null, !1}
!3 = !{void ()* @maximum, !"maximum", null, null, !1}
!4 = !{void ()* @prefix, !"prefix", null, null, !1}
!5 = !{void ()* @count, !"count", null, null, !1}
!6 = !{void ()* @match, !"match", null, null, !1}
!7 = !{void ()* @partial, !"partial", null, null, !1}
!8 = !{void ()* @across, !"across", null, null, !1}
!9 = !{void ()* @square, !"square", null, null, !{i32 4, !{i32 4, i32 2, i32 1}}}
!10 = !{void ()* @lanes, !"lanes", null, null, !{i32 4, !{i32 4, i32 1, i32 1}, i32 11, !{i32 32}}}
!11 = !{void ()* @pixel, !"pixel", null, null, !{i32 8, i32 0}}
