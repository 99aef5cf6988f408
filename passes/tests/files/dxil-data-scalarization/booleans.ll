; Boolean lanes become i32, unless something reads them as the bits that they are.
@widened = global <2 x i1> <i1 true, i1 undef>, align 1
@bits = global <8 x i1> <i1 0, i1 1, i1 1, i1 0, i1 0, i1 0, i1 0, i1 1>, align 1
@as_many_bytes = global { <4 x i1>, <4 x i1>, <2 x i32> } { <4 x i1> splat (i1 true), <4 x i1> zeroinitializer, <2 x i32> <i32 1, i32 2> }

define <2 x i1> @swap(<2 x i1> %new) {
  %old = load <2 x i1>, ptr @widened, align 1
  store <2 x i1> %new, ptr @widened, align 1
  ret <2 x i1> %old
}

define i8 @as_bytes(<4 x i1> %v) {
  store <4 x i1> %v, ptr @as_many_bytes, align 1
  %unused = load i8, ptr @as_many_bytes, align 1
  %r = load i8, ptr @bits, align 1
  ret i8 %r
}
