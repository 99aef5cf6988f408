; The store makes the padding undef, and the load sees it. A store in parts would leave it poison.

%record = type { [0 x i32], <3 x float>, <3 x i32> }

@record = internal global %record poison, align 16

define <4 x float> @four_lanes(%record %value) {
  store %record %value, ptr @record, align 16
  %address = getelementptr i8, ptr @record, i32 16
  %result = load <4 x float>, ptr %address, align 16
  ret <4 x float> %result
}
