; padded global: 6
; GEP with old offsets: 5
@member.scalarized = global <{ [4 x i32], i32, [12 x i8], [4 x i32] }> zeroinitializer, align 16
@bytes.scalarized = global [2 x [4 x i32]] zeroinitializer, align 16
@indexed.scalarized = global [2 x [4 x i32]] zeroinitializer, align 16
@filled.scalarized = global [2 x [4 x i32]] zeroinitializer, align 16
@wrapped.scalarized = global [2 x [4 x i32]] zeroinitializer, align 16
@wide.scalarized = global [2 x [4 x i32]] zeroinitializer, align 16

define void @volatile_accesses(i32 %i) {
  %member = getelementptr <{ [4 x i32], i32, [12 x i8], [4 x i32] }>, ptr @member.scalarized, i32 0, i32 1
  store volatile i32 1, ptr %member
  %byte = getelementptr i8, ptr @bytes.scalarized, i32 16
  store volatile i32 2, ptr %byte
  %bit = and i32 %i, 1
  %row = getelementptr [4 x i32], ptr @indexed.scalarized, i32 %bit
  store volatile i32 3, ptr %row
  ret void
}

define void @a_stated_alignment() {
  %row = getelementptr [4 x i32], ptr @filled.scalarized, i32 1
  call void @llvm.memset.p0.i32(ptr align 16 %row, i8 1, i32 12, i1 false)
  ret void
}

define void @indices_that_wrap(i64 %x, i128 %y) {
  %i = shl i64 %x, 60
  %p = getelementptr [4 x i32], ptr @wrapped.scalarized, i64 %i
  store i32 1, ptr %p
  %j = shl i128 %y, 60
  %q = getelementptr [4 x i32], ptr @wide.scalarized, i128 %j
  store i32 1, ptr %q
  ret void
}

declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)
