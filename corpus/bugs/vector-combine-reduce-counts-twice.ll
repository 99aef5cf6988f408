; The chain adds the middle lane twice, and the reduction that replaces it adds that lane once.
; tool: opt-22 -passes=vector-combine -S {in} -o {out}
define i8 @f(<3 x i8> %v) {
  %shifted = shufflevector <3 x i8> %v, <3 x i8> poison, <3 x i32> <i32 1, i32 2, i32 poison>
  %pairs = add <3 x i8> %v, %shifted
  %second = shufflevector <3 x i8> %pairs, <3 x i8> poison, <3 x i32> <i32 1, i32 poison, i32 poison>
  %sum = add <3 x i8> %pairs, %second
  %result = extractelement <3 x i8> %sum, i64 0
  ret i8 %result
}
