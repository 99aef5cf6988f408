; padded global: 9
; GEP with old offsets: 6
@member.scalarized = global <{ [4 x i32], i32, [12 x i8], [4 x i32] }> zeroinitializer, align 16
@bytes.scalarized = global [2 x [4 x i32]] zeroinitializer, align 16
@indexed.scalarized = global [2 x [4 x i32]] zeroinitializer, align 16
@filled.scalarized = global [2 x [4 x i32]] zeroinitializer, align 16
@filled_by_bytes.scalarized = global [2 x [4 x i32]] zeroinitializer, align 16
@filled_by_index.scalarized = global [2 x [4 x i32]] zeroinitializer, align 16
@padded.scalarized = global <{ [16 x i32], i8, [63 x i8] }> zeroinitializer, align 64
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

define void @stated_alignments(i32 %i) {
  %row = getelementptr [4 x i32], ptr @filled.scalarized, i32 1
  call void @llvm.memset.p0.i32(ptr align 16 %row, i8 1, i32 12, i1 false)
  %byte = getelementptr i8, ptr @filled_by_bytes.scalarized, i32 16
  call void @llvm.memset.p0.i32(ptr align 16 %byte, i8 1, i32 12, i1 false)
  %bit = and i32 %i, 1
  %chosen = getelementptr [4 x i32], ptr @filled_by_index.scalarized, i32 %bit
  call void @llvm.memset.p0.i32(ptr align 16 %chosen, i8 1, i32 12, i1 false)
  ret void
}

define void @through_padding_and_back() {
  %padding = getelementptr inbounds i8, ptr @padded.scalarized, i32 100
  %start = getelementptr inbounds i8, ptr %padding, i32 -100
  store i32 1, ptr %start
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
