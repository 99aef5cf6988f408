; The array has a byte for each lane, and is still loaded as packed bits.
; tool: opt -passes=dxil-data-scalarization -disable-verify -S {in} -o {out}

target datalayout = "e-p:64:64:64:32-i64:32-f64:32-v128:64-n32"

@g = internal constant <2 x i1> <i1 true, i1 true>, align 1

define <2 x i1> @f() {
entry:
  %v1 = load <2 x i1>, ptr @g, align 1
  ret <2 x i1> %v1
}
