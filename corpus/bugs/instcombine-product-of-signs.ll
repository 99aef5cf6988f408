; Three times -1 multiply to -1. The output extends the conjunction of the lanes with zeros, which gives 1.
; tool: opt-22 -passes=instcombine -S {in} -o {out}
define i32 @f(<3 x i1> %v) {
  %signs = sext <3 x i1> %v to <3 x i32>
  %product = call i32 @llvm.vector.reduce.mul.v3i32(<3 x i32> %signs)
  ret i32 %product
}
