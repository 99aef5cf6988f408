; A lane that does not exist is poison, which nothing here uses. The same index into memory would be undefined behaviour.

define float @guarded(<3 x float> %v, i32 noundef %lane) {
  %value = extractelement <3 x float> %v, i32 %lane
  %exists = icmp ult i32 %lane, 3
  %result = select i1 %exists, float %value, float 0.0
  ret float %result
}
