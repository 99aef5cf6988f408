; padded global: 2
; global: 1
; alloca: 1
; byte offset: 2
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-v96:128-n8:16:32:64"
target triple = "dxil-ms-dx"

@halves.scalarized = global [1 x i32] [i32 50594050], align 4
@spaced.scalarized = global <{ i32, [3 x i32], [4 x i32], i32, [3 x i32] }> <{ i32 1, [3 x i32] zeroinitializer, [4 x i32] [i32 2, i32 3, i32 4, i32 0], i32 5, [3 x i32] zeroinitializer }>, align 16
@rows.scalarized = global [2 x [3 x i32]] zeroinitializer, align 16
@last = internal constant i32* getelementptr inbounds ({ i32, <3 x i32>, i32 }, { i32, <3 x i32>, i32 }* bitcast (<{ i32, [3 x i32], [4 x i32], i32, [3 x i32] }>* @spaced.scalarized to { i32, <3 x i32>, i32 }*), i32 0, i32 2)

define i32 @f(i32 %x) {
  %local.scalarized = alloca [2 x i32], align 8
  %1 = bitcast [2 x i32]* %local.scalarized to <2 x i32>*
  %holder = alloca <2 x i32>*, align 4
  store <2 x i32>* %1, <2 x i32>** %holder, align 4
  %words = bitcast [2 x <3 x i32>]* bitcast ([2 x [3 x i32]]* @rows.scalarized to [2 x <3 x i32>]*) to i32*
  %word = getelementptr i32, i32* %words, i32 4
  store i32 %x, i32* %word, align 4
  %floats = bitcast [2 x <3 x i32>]* bitcast ([2 x [3 x i32]]* @rows.scalarized to [2 x <3 x i32>]*) to float*
  %2 = bitcast float* %floats to i32*
  %float = getelementptr i32, i32* %2, i32 5
  %3 = bitcast i32* %float to float*
  store float 1.000000e+00, float* %3, align 4
  %both = load i32, i32* bitcast (<2 x i16>* bitcast ([1 x i32]* @halves.scalarized to <2 x i16>*) to i32*), align 4
  %p = load i32*, i32** @last, align 4
  %last = load i32, i32* %p, align 4
  %r = add i32 %both, %last
  ret i32 %r
}
