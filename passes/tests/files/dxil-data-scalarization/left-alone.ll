; No scalar is one byte large under this layout.
target datalayout = "e-p:32:32-i1:32-i8:32-i16:32"
target triple = "dxil-ms-dx"

@escapes = global [2 x <2 x i1>] zeroinitializer, align 1
@address = constant [2 x <2 x i1>]* @escapes
@expression = global <2 x i16> bitcast (i32 ptrtoint ([2 x <2 x i1>]* @escapes to i32) to <2 x i16>), align 4
