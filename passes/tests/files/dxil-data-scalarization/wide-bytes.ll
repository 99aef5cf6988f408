; An i8 takes four bytes here, so padding and packed lanes are spelt in i32.
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-v96:128-n8:16:32:64"
target triple = "dxil-ms-dx"

@halves = global <2 x i16> <i16 258, i16 772>, align 4
@spaced = global { i32, <3 x i32>, i32 } { i32 1, <3 x i32> <i32 2, i32 3, i32 4>, i32 5 }, align 16
@rows = global [2 x <3 x i32>] zeroinitializer, align 16
@last = internal constant i32* getelementptr inbounds ({ i32, <3 x i32>, i32 }, { i32, <3 x i32>, i32 }* @spaced, i32 0, i32 2)

define i32 @f(i32 %x) {
  %local = alloca <2 x i32>, align 8
  %holder = alloca <2 x i32>*, align 4
  store <2 x i32>* %local, <2 x i32>** %holder, align 4
  %words = bitcast [2 x <3 x i32>]* @rows to i32*
  %word = getelementptr i32, i32* %words, i32 5
  store i32 %x, i32* %word, align 4
  %floats = bitcast [2 x <3 x i32>]* @rows to float*
  %float = getelementptr float, float* %floats, i32 6
  store float 1.0, float* %float, align 4
  %both = load i32, i32* bitcast (<2 x i16>* @halves to i32*), align 4
  %p = load i32*, i32** @last, align 4
  %last = load i32, i32* %p, align 4
  %r = add i32 %both, %last
  ret i32 %r
}
