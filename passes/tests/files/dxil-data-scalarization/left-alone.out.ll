; left @escapes alone: its bytes must stay in place, and the data layout has no type small enough to spell them out
; left @expression alone: its initializer has a constant expression where the lanes of a vector are needed
target datalayout = "e-p:32:32-i1:32-i8:32-i16:32"
target triple = "dxil-ms-dx"

@escapes = global [2 x <2 x i1>] zeroinitializer, align 1
@address = constant [2 x <2 x i1>]* @escapes
@expression = global <2 x i16> bitcast (i32 ptrtoint ([2 x <2 x i1>]* @escapes to i32) to <2 x i16>), align 4
