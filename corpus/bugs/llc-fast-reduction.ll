; A fast sum of three lanes crashes.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv-unknown-vulkan-compute"

define void @f(<3 x float> %arg0, float %arg1) {
entry:
  %v1 = call fast float @llvm.vector.reduce.fadd.v3f32(float %arg1, <3 x float> %arg0)
  ret void
}

declare float @llvm.vector.reduce.fadd.v3f32(float, <3 x float>)
