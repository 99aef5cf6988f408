; The lanes of a boolean vector are bits in memory, and the elements of an array are not.

@mask = internal global <4 x i1> <i1 true, i1 false, i1 true, i1 true>

define i32 @pick(i32 noundef %lane, i32 %x) {
  %index = and i32 %lane, 3
  %mask = load <4 x i1>, ptr @mask
  %set = extractelement <4 x i1> %mask, i32 %index
  %result = select i1 %set, i32 %x, i32 -1
  ret i32 %result
}
