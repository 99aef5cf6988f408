; words[to] = words[from] + 1, with both indices from a constant buffer, as clang writes it.
target triple = "dxil-pc-shadermodel6.6-compute"

%Constants = type <{ i32, target("dx.Padding", 12), i32 }>

@constants = global target("dx.CBuffer", %Constants) poison
@from = external addrspace(2) global i32
@to = external addrspace(2) global i32
@step = internal global i32 0

define void @main() "hlsl.numthreads"="1,1,1" "hlsl.shader"="compute" {
  store i32 1, ptr @step
  call ptr @llvm.invariant.start.p0(i64 4, ptr @step)
  %block = call target("dx.CBuffer", %Constants) @llvm.dx.resource.handlefrombinding(i32 0, i32 3, i32 1, i32 0, ptr null)
  store target("dx.CBuffer", %Constants) %block, ptr @constants
  %from = load i32, ptr addrspace(2) @from
  %to = load i32, ptr addrspace(2) @to
  %words = call target("dx.RawBuffer", i32, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %source = call dereferenceable(4) ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 1, 0) %words, i32 %from)
  %target = call dereferenceable(4) ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 1, 0) %words, i32 %to)
  %word = load i32, ptr %source
  %step = load i32, ptr @step
  %next = add i32 %word, %step
  store i32 %next, ptr %target
  ret void
}

declare ptr @llvm.invariant.start.p0(i64, ptr captures(none)) nounwind willreturn memory(argmem: readwrite)

!hlsl.cbs = !{!0}
!0 = !{ptr @constants, ptr addrspace(2) @from, ptr addrspace(2) @to}
