target triple = "spirv-unknown-vulkan1.3-compute"

@runtime = external global [0 x i32]
