; The mask is applied before the cast, with a 1 in each lane of 32 bits and not in each of 24.
; tool: opt-22 -passes=vector-combine -S {in} -o {out}
define <4 x i24> @f(<3 x i32> %v) {
  %narrow = bitcast <3 x i32> %v to <4 x i24>
  %masked = and <4 x i24> %narrow, splat (i24 1)
  ret <4 x i24> %masked
}
