; AMDGPU's intrinsics, its packets and its address spaces.
target datalayout = "e-p:64:64-p1:64:64-p3:32:32-p4:64:64-p5:32:32-i64:64-A5-G1"
target triple = "amdgcn-amd-amdhsa"

; run low_bits {"arg0": "0x01ffffff", "arg1": 3} -> -3
; check low_bits: mul.i24 => mul.u24 -> differs: a wrong value
define i32 @low_bits(i32 %a, i32 %b) {
  %r = call i32 @llvm.amdgcn.mul.i24.i32(i32 %a, i32 %b)
  ret i32 %r
}

; run field {"arg0": "0x12345678"} -> 86
; check field: call i32 @llvm.amdgcn.ubfe.i32(i32 %word, i32 8, i32 8) => and i32 %moved, 255 -> tested
; check field: call i32 @llvm.amdgcn.ubfe.i32(i32 %word, i32 8, i32 8) => and i32 %moved, 127 -> differs: a wrong value
define i32 @field(i32 %word) {
  %moved = lshr i32 %word, 8
  %r = call i32 @llvm.amdgcn.ubfe.i32(i32 %word, i32 8, i32 8)
  ret i32 %r
}

; run median {"arg0": 5.0, "arg1": 1.0, "arg2": 3.0} -> 3.0
; run median {"arg0": 5.0, "arg1": "nan", "arg2": 3.0} -> 3.0
; check median: (float %a, float %b, float %c) nounwind => (float %a, float %b, float %b) -> differs: a wrong value
define float @median(float %a, float %b, float %c) {
  %r = call float @llvm.amdgcn.fmed3.f32(float %a, float %b, float %c) nounwind
  ret float %r
}

; Each lane takes the number of the one before it, and the first keeps what it had.
; run shifted {"*arg0": [0, 0, 0, 0]} -> *arg0 = [9, 0, 1, 2]
; check shifted: i32 273 => i32 274 -> differs: a wrong value
; check shifted: i32 15, i1 false => i32 15, i1 true -> differs: a wrong value
define amdgpu_kernel void @shifted(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="4,4" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 9, i32 %id, i32 273, i32 15, i32 15, i1 false)
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %moved, ptr addrspace(1) %place
  ret void
}

; Each lane counts the odd ones below it.
; run rank {"*arg0": [7, 7, 7, 7]} -> *arg0 = [0, 0, 1, 1]
; check rank: mbcnt.lo(i32 %mask => mbcnt.lo(i32 -1 -> differs: a wrong value
define amdgpu_kernel void @rank(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is_odd = trunc i32 %id to i1
  %mask = call i32 @llvm.amdgcn.ballot.i32(i1 %is_odd)
  %below = call i32 @llvm.amdgcn.mbcnt.lo(i32 %mask, i32 0)
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %below, ptr addrspace(1) %place
  ret void
}

; run packet {"*arg0": [0], "workgroup": [3, 5, 1]} -> *arg0 = [5]
; check packet: %dispatch, i64 6 => %implicit, i64 14 -> tested
; check packet: %dispatch, i64 6 => %implicit, i64 12 -> differs: a wrong value
define amdgpu_kernel void @packet(ptr addrspace(1) %out) {
  %dispatch = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %implicit = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %place = getelementptr i8, ptr addrspace(4) %dispatch, i64 6
  %height = load i16, ptr addrspace(4) %place
  %wide = zext i16 %height to i32
  store i32 %wide, ptr addrspace(1) %out
  ret void
}

; check argument: store i32 %second => store i32 %loaded -> tested
; check argument: store i32 %second => store i32 %loaded & %segment, i64 12 => %segment, i64 8 -> differs: a wrong value
define amdgpu_kernel void @argument(ptr addrspace(1) %out, i32 %first, i32 %second) {
  %segment = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
  %place = getelementptr i8, ptr addrspace(4) %segment, i64 12
  %loaded = load i32, ptr addrspace(4) %place
  store i32 %second, ptr addrspace(1) %out
  ret void
}

; run segment -> 1
; check segment: is.private(ptr %flat) => is.shared(ptr %flat) -> differs: a wrong value
define i1 @segment() {
  %slot = alloca i32, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %slot to ptr
  %r = call i1 @llvm.amdgcn.is.private(ptr %flat)
  ret i1 %r
}

; Reading memory that nobody writes counts as no access.
; check constant: %table) nounwind => %table) nounwind memory(none) -> tested
; check constant: (ptr addrspace(4) %table) nounwind => (ptr addrspace(4) %table) memory(none) & %entry = load i32, ptr addrspace(4) %table => %entry = load i32, ptr addrspace(1) @counter -> differs: undefined behaviour: a memory access that the function's attributes forbid
@counter = addrspace(1) global i32 0
define i32 @constant(ptr addrspace(4) %table) nounwind {
  %entry = load i32, ptr addrspace(4) %table
  ret i32 %entry
}

; check bytes: store volatile <4 x i8> %bytes => store volatile i32 %word -> tested
; check bytes: store volatile <4 x i8> %bytes => store <4 x i8> %bytes -> differs: a changed call or volatile access
define void @bytes(ptr addrspace(1) %out, <4 x i8> noundef %bytes) {
  %word = bitcast <4 x i8> %bytes to i32
  store volatile <4 x i8> %bytes, ptr addrspace(1) %out
  ret void
}

; The metadata of an access stays when its address space is inferred.
; check count: add ptr %generic => add ptr addrspace(3) @bin -> tested
@bin = internal addrspace(3) global i32 poison
define amdgpu_kernel void @count() {
  %generic = addrspacecast ptr addrspace(3) @bin to ptr
  %old = atomicrmw add ptr %generic, i32 1 monotonic, !amdgpu.no.remote.memory !0
  ret void
}

; check spaces: store i32 1, ptr %somewhere => store i32 1, ptr %somewhere, !noalias.addrspace !1 -> tested
; check spaces: store i32 1, ptr %somewhere => store i32 1, ptr %somewhere, !noalias.addrspace !2 -> differs: undefined behaviour: an attribute or decoration promises what the code does not keep
define amdgpu_kernel void @spaces(ptr addrspace(1) %out) {
  %somewhere = addrspacecast ptr addrspace(1) %out to ptr
  store i32 1, ptr %somewhere
  ret void
}

; check preloaded: %heights) { => %heights) "amdgpu-no-workitem-id-z" { -> tested
; check preloaded: %heights) { => %heights) "amdgpu-no-workitem-id-y" { -> unknown: a new promise is not shown to hold
define amdgpu_kernel void @preloaded(ptr addrspace(1) %heights) {
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %old = atomicrmw umax ptr addrspace(1) %heights, i32 %y monotonic
  ret void
}

; check root: afn float @llvm.sqrt.f32 => float @llvm.amdgcn.sqrt.f32 -> tested
; check root: afn float @llvm.sqrt.f32 => float @llvm.amdgcn.rsq.f32 -> differs: a wrong value
define float @root(float %x) {
  %r = call afn float @llvm.sqrt.f32(float %x)
  ret float %r
}

; Only a workgroup that fills the array gives a defined result.
; check tile: add i32 %last => sub i32 %last -> differs: a wrong value
@tile.words = internal addrspace(3) global [64 x i32] poison
define amdgpu_kernel void @tile(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @tile.words, i32 %id
  store i32 %id, ptr addrspace(3) %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %last = load i32, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @tile.words, i32 63)
  %r = add i32 %last, %id
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %place
  ret void
}

!0 = !{}
!1 = !{i32 5, i32 6}
!2 = !{i32 1, i32 2}

; check unclobbered: %first = load i32, ptr addrspace(1) %p => %first = load i32, ptr addrspace(1) %p, !amdgpu.noclobber !0 -> tested
; check unclobbered: %again = load i32, ptr addrspace(1) %p => %again = load i32, ptr addrspace(1) %p, !amdgpu.noclobber !0 -> differs: undefined behaviour: two accesses overlap although they are marked not to alias
define amdgpu_kernel void @unclobbered(ptr addrspace(1) %p, ptr addrspace(1) noalias %copy) {
  %first = load i32, ptr addrspace(1) %p
  %next = add i32 %first, 1
  store i32 %next, ptr addrspace(1) %p
  %again = load i32, ptr addrspace(1) %p
  store i32 %again, ptr addrspace(1) %copy
  ret void
}

; A wave may add up its terms first, but one lane alone has nothing to regroup.
; check lone_sum: store float %before_sum => %none = fmul float %term, 0.0\n%same = fadd float %before_sum, %none\nstore float %same -> differs: a wrong value
define amdgpu_kernel void @lone_sum(ptr addrspace(1) noalias %sum, ptr addrspace(1) noalias %seen, float %term) {
  %before_sum = atomicrmw fadd ptr addrspace(1) %sum, float %term monotonic
  store float %before_sum, ptr addrspace(1) %seen
  ret void
}

; check whole_groups: %groups = load i32, ptr addrspace(4) %implicit => %groups = load i32, ptr addrspace(4) %implicit, !range !{i32 1, i32 0} -> tested
define i32 @whole_groups() {
  %implicit = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %groups = load i32, ptr addrspace(4) %implicit
  ret i32 %groups
}

; The bare instructions for a power flush denormals as that for a root does.
; check half_power: @llvm.pow.f32(float %x, float 0.5) => @llvm.sqrt.f32(float %x) -> tested
define float @half_power(float %x) {
  %r = call afn nnan ninf nsz float @llvm.pow.f32(float %x, float 0.5)
  ret float %r
}
