; left the module alone: in a Vulkan shader an empty array is a runtime array
target triple = "spirv-unknown-vulkan1.3-compute"

@runtime = external global [0 x i32]
