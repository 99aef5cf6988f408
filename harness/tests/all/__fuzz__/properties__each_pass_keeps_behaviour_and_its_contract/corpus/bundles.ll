; The generator makes no operand bundles. Here one holds the address of a global that two of the passes retype.

@g = internal global { <3 x float>, [0 x i32], i32 } zeroinitializer, align 16

define float @f(i32 %i) convergent {
  %all = call token @llvm.experimental.convergence.entry()
  call void @llvm.assume(i1 true) [ "align"(ptr @g, i64 16) ]
  %v = load <3 x float>, ptr @g
  %lane = extractelement <3 x float> %v, i32 %i
  %sum = call fast float @wave_sum(float %lane) [ "convergencectrl"(token %all) ]
  call void @dx.attribute.precise.float(float %sum)
  ret float %sum
}

declare float @wave_sum(float) convergent

declare void @dx.attribute.precise.float(float)
