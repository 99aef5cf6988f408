; Objects whose types a pass has changed.
;
; A callee cannot read past the end that an object had, though the function that stands for it would.
; check grown: alloca i32 => alloca [2 x i32] -> unknown: difference rests on an unmodelled operation
; check grown: store i32 5 => store i32 6 -> differs: a wrong value
;
; Four booleans and a word are as many scalars as four bytes and a word.
; check flags: @bits = internal global { <4 x i1>, i32 } => @bits = internal global <{ [1 x i8], [3 x i8], i32 }> & @bits => @bits.scalarized -> tested
;
; The second member has moved, and padding has come between, so nothing says which part is which.
; check moved: global { i16, i16, <2 x i32> } => global { i16, [2 x i8], i16, <2 x i32> } & i8, ptr @parts, i64 2 => i8, ptr @parts, i64 4 & @parts => @parts.scalarized -> unknown: interface changed

@bits = internal global { <4 x i1>, i32 } zeroinitializer, align 4
@parts = internal global { i16, i16, <2 x i32> } zeroinitializer, align 8

declare i32 @reads(ptr) memory(argmem: read)

define i32 @grown() {
  %object = alloca i32
  store i32 5, ptr %object
  %answer = call i32 @reads(ptr %object)
  ret i32 %answer
}

define { <4 x i1>, i32 } @flags({ <4 x i1>, i32 } %new) {
  %old = load { <4 x i1>, i32 }, ptr @bits, align 4
  store { <4 x i1>, i32 } %new, ptr @bits, align 4
  ret { <4 x i1>, i32 } %old
}

define i16 @moved(i16 %new) {
  %second = getelementptr i8, ptr @parts, i64 2
  %old = load i16, ptr %second
  store i16 %new, ptr %second
  ret i16 %old
}
