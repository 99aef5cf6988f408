; sitofp of i1 gives 1, not -1.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv-unknown-vulkan-compute"

define float @f(i1 %arg0) {
entry:
  %v1 = sitofp i1 %arg0 to float
  ret float %v1
}
