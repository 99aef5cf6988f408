; A mask is dropped from a shift amount that has an undef lane, which makes poison.
; tool: opt-22 -passes=default<O3> -S {in} -o {out}

define <2 x i32> @f(i32 %arg0, <2 x i32> %arg1) {
entry:
  %v1 = insertelement <2 x i32> undef, i32 0, i32 %arg0
  %v2 = and <2 x i32> %v1, <i32 1, i32 1>
  %v3 = shl <2 x i32> %arg1, %v2
  ret <2 x i32> %v3
}
