; Subtraction does not commute, and its flags decide where it is poison.

define <4 x i32> @countdown(i32 %x) {
  %lane = insertelement <4 x i32> poison, i32 %x, i32 0
  %difference = sub nsw <4 x i32> <i32 7, i32 poison, i32 poison, i32 poison>, %lane
  %all = shufflevector <4 x i32> %difference, <4 x i32> poison, <4 x i32> zeroinitializer
  ret <4 x i32> %all
}
