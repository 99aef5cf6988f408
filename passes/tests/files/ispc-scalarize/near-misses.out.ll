define void @f(i32 %x, <2 x i32> %v) {
  %one = insertelement <2 x i32> poison, i32 %x, i32 0
  %other_lane = insertelement <2 x i32> poison, i32 %x, i32 1
  %into_a_value = insertelement <2 x i32> %v, i32 %x, i32 0
  %a = add <2 x i32> %other_lane, <i32 1, i32 poison>
  %b = add <2 x i32> %into_a_value, <i32 1, i32 poison>
  %full_constant = add <2 x i32> %one, <i32 1, i32 2>
  %good = add <2 x i32> %one, <i32 1, i32 poison>
  %ra = shufflevector <2 x i32> %a, <2 x i32> poison, <2 x i32> zeroinitializer
  %rb = shufflevector <2 x i32> %b, <2 x i32> poison, <2 x i32> zeroinitializer
  %rc = shufflevector <2 x i32> %full_constant, <2 x i32> poison, <2 x i32> zeroinitializer
  %no_broadcast = shufflevector <2 x i32> %good, <2 x i32> poison, <2 x i32> <i32 0, i32 1>
  %two_sources = shufflevector <2 x i32> %good, <2 x i32> %v, <2 x i32> zeroinitializer
  ret void
}
