target triple = "spirv64-amd-amdhsa"

@dynamic = external addrspace(3) global [0 x i32]
