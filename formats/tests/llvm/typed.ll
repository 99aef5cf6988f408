; As people type it. `typed.expected.ll` is what it stands for.
define i32 @first(i32, i8* nocapture readonly %bytes) nounwind readnone #7
{
	%5 = call i32 @llvm.smax(i32 %0, i32 u0x10) nounwind
	add i32 %5, s0xF0 /* takes number 6 */
	%größe = load %word, %word* bitcast (%outer* @"g" to i32*), !range !{i32 0, i32 5}
	br label %90000000
90000000: %v = insertelement <4x i8> undef,i8 300,i32 %6 br label %"last"
last:	call void @llvm.memset.p0i8.i32(i8* %bytes, i8 0, i32 4, i32 2, i1 false) ret i32 %größe }

@g = global %outer { [1 x %inner] [
  %inner { float 0x3FF8000000000000, half 2.0 } ; A comment with a ] in it.
] }
%outer = type { [1 x %inner] }
%inner = type { float, half }
%word = type i32
target datalayout="e"
