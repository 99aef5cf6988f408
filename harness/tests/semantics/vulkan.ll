; HLSL as clang compiles it for Vulkan. Its resources and stage variables have the names that they have in SPIR-V.
;
; run compute {"set 0 binding 0": [0, 0, 0, 0, 10], "push constants": [100], "set 1 binding 2": [1, 2], "set 0 binding 3": [0, 0], "set 0 binding 4": [5]} -> set 0 binding 3 = [1113, 1113]; set 0 binding 4 = [7]
; check compute: @llvm.spv.wave.reduce.sum => @llvm.spv.wave.reduce.umax -> differs: a wrong value
; check compute: ptr addrspace(12) @second, align 4 => ptr addrspace(12) @first, align 4 -> differs: a wrong value
; check compute: (i32 1, i32 2, i32 1, i32 0, ptr null) => (i32 1, i32 5, i32 1, i32 0, ptr null) -> differs: a wrong value
; check compute: (i32 7, i32 1000) => (i32 7, i32 1001) -> differs: a changed interface
; check compute: %counter, i8 1) => %counter, i8 -1) -> differs: a wrong value
;
; The back end gives a resource that names no binding the lowest that is free, which here is 1.
; check implicit: handlefromimplicitbinding(i32 9, i32 0, => handlefrombinding(i32 0, i32 1, -> tested
;
; run pixel {"input 1": [1.0, 3.0, 1.0, 3.0]} -> output 0 = [2.0, 2.0, 2.0, 2.0]
; check pixel: @llvm.spv.ddx.fine => @llvm.spv.ddy.fine -> differs: a wrong value
; check pixel: !{i32 30, i32 1} => !{i32 30, i32 2} -> differs: a wrong value
;
; SPIR-V counts the highest bit from the bottom.
; run highest {"arg0": 16} -> 4
; run highest {"arg0": 0} -> -1
target triple = "spirv1.6-unknown-vulkan1.3-library"

%Constants = type <{ i32, target("spirv.Padding", 12), i32 }>

@constants = global target("spirv.VulkanBuffer", %Constants, 2, 0) poison
@first = external hidden addrspace(12) global i32
@second = external hidden addrspace(12) global i32
@pushed = external hidden addrspace(13) externally_initialized global i32
@colour = external hidden thread_local addrspace(7) externally_initialized constant float, !spirv.Decorations !{!{i32 30, i32 1}}
@target = external hidden thread_local addrspace(8) global float, !spirv.Decorations !{!{i32 30, i32 0}}

define void @compute() "hlsl.numthreads"="2,1,1" "hlsl.shader"="compute" {
  %block = call target("spirv.VulkanBuffer", %Constants, 2, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  store target("spirv.VulkanBuffer", %Constants, 2, 0) %block, ptr @constants
  %id = call i32 @llvm.spv.thread.id.in.group.i32(i32 0)

  %words = call target("spirv.VulkanBuffer", [0 x i32], 12, 0) @llvm.spv.resource.handlefrombinding(i32 1, i32 2, i32 1, i32 0, ptr null)
  %own = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %words, i32 %id)
  %word = load i32, ptr addrspace(11) %own
  %total = call i32 @llvm.spv.wave.reduce.sum(i32 %word)

  %ten = load i32, ptr addrspace(12) @second, align 4
  %hundred = load i32, ptr addrspace(13) @pushed
  %thousand = call i32 @_Z20__spirv_SpecConstantii(i32 7, i32 1000)
  %a = add i32 %total, %ten
  %b = add i32 %a, %hundred
  %c = add i32 %b, %thousand

  %texels = call target("spirv.SignedImage", i32, 5, 2, 0, 0, 2, 24) @llvm.spv.resource.handlefrombinding(i32 0, i32 3, i32 1, i32 0, ptr null)
  %texel = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.SignedImage", i32, 5, 2, 0, 0, 2, 24) %texels, i32 %id)
  store i32 %c, ptr addrspace(11) %texel

  %counter = call target("spirv.VulkanBuffer", i32, 12, 1) @llvm.spv.resource.counterhandlefrombinding(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %words, i32 4, i32 0)
  call i32 @llvm.spv.resource.updatecounter(target("spirv.VulkanBuffer", i32, 12, 1) %counter, i8 1)
  ret void
}

define i32 @implicit() {
  %unbound = call target("spirv.VulkanBuffer", [0 x i32], 12, 0) @llvm.spv.resource.handlefromimplicitbinding(i32 9, i32 0, i32 1, i32 0, ptr null)
  %start = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %unbound, i32 0)
  %word = load i32, ptr addrspace(11) %start
  ret i32 %word
}

define void @pixel() "hlsl.shader"="pixel" {
  %value = load float, ptr addrspace(7) @colour
  %slope = call float @llvm.spv.ddx.fine(float %value)
  store float %slope, ptr addrspace(8) @target
  ret void
}

define i32 @highest(i32 %x) {
  %position = call i32 @llvm.spv.firstbituhigh(i32 %x)
  ret i32 %position
}

declare i32 @_Z20__spirv_SpecConstantii(i32, i32)

!hlsl.cbs = !{!0}
!0 = !{ptr @constants, ptr addrspace(12) @first, ptr addrspace(12) @second}
