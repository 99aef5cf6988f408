;; differs: arguments may alias
define i32 @src(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}

;; proved: unless they are noalias
define i32 @src(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt(ptr noalias %p, ptr %q) {
  store i32 2, ptr %q
  store i32 1, ptr %p
  ret i32 1
}

;; proved: a noalias that is new, on a pointer that is not used
define void @src(ptr %p) {
  ret void
}
define void @tgt(ptr noalias %p) {
  ret void
}

;; differs: accesses may overlap in part
define i32 @src(ptr %p, ptr %q) {
  %other = icmp ne ptr %p, %q
  call void @llvm.assume(i1 %other)
  store i32 0, ptr %p, align 1
  store i32 -1, ptr %q, align 1
  %r = load i32, ptr %p, align 1
  ret i32 %r
}
define i32 @tgt(ptr %p, ptr %q) {
  store i32 0, ptr %p, align 1
  store i32 -1, ptr %q, align 1
  ret i32 0
}

;; differs: a wider load may leave the object
define i32 @src(ptr %p) {
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt(ptr %p) {
  %v = load <2 x i32>, ptr %p, align 4
  %r = extractelement <2 x i32> %v, i32 0
  ret i32 %r
}

;; differs: one poison byte spreads through a wide copy
@from = global [2 x i8] zeroinitializer, align 2
@to = global [2 x i8] zeroinitializer, align 2
define void @src() {
  %v = load [2 x i8], ptr @from
  store [2 x i8] %v, ptr @to
  ret void
}
define void @tgt() {
  %v = load i16, ptr @from
  store i16 %v, ptr @to
  ret void
}

;; proved: a retyped global with another stride, indexed dynamically
@g = global [4 x <3 x i32>] zeroinitializer
define i32 @f(i32 %i, i32 %x) {
  %p = getelementptr inbounds [4 x <3 x i32>], ptr @g, i32 0, i32 %i, i32 1
  %old = load i32, ptr %p
  store i32 %x, ptr %p
  ret i32 %old
}
;; after
@g.scalarized = global [4 x [3 x i32]] zeroinitializer
define i32 @f(i32 %i, i32 %x) {
  %p = getelementptr inbounds [4 x [3 x i32]], ptr @g.scalarized, i32 0, i32 %i, i32 1
  %old = load i32, ptr %p
  store i32 %x, ptr %p
  ret i32 %old
}

;; differs: a retyped global with the old stride
@g = global [4 x <3 x i32>] zeroinitializer
define i32 @f(i1 %i) {
  %row = zext i1 %i to i32
  %p = getelementptr <3 x i32>, ptr @g, i32 %row
  %r = load i32, ptr %p
  ret i32 %r
}
;; after
@g.scalarized = global [4 x [3 x i32]] zeroinitializer
define i32 @f(i1 %i) {
  %row = zext i1 %i to i32
  %p = getelementptr <3 x i32>, ptr @g.scalarized, i32 %row
  %r = load i32, ptr %p
  ret i32 %r
}

;; differs: one element of a large array
@g = global [4096 x i32] zeroinitializer
define void @src(i12 %i) {
  %k = zext i12 %i to i64
  %p = getelementptr i32, ptr @g, i64 %k
  store i32 1, ptr %p
  ret void
}
define void @tgt(i12 %i) {
  %k = zext i12 %i to i64
  %p = getelementptr i32, ptr @g, i64 %k
  %rare = icmp eq i12 %i, 1234
  %v = select i1 %rare, i32 2, i32 1
  store i32 %v, ptr %p
  ret void
}

;; unproved: a counter that is only right the first time
@count = internal global i32 0
define i32 @src() {
  %old = load i32, ptr @count
  %new = add i32 %old, 1
  store i32 %new, ptr @count
  ret i32 %old
}
define i32 @tgt() {
  store i32 1, ptr @count
  ret i32 0
}

;; proved: an internal global that nothing writes
@limit = internal global i32 7
define i32 @src() {
  %r = load i32, ptr @limit
  ret i32 %r
}
define i32 @tgt() {
  ret i32 7
}

;; unproved: an initial value that only a later call reads
@state = internal global [2 x i32] [i32 0, i32 5]
define i32 @f() {
  %second = getelementptr i32, ptr @state, i32 1
  %r = load i32, ptr @state
  %next = load i32, ptr %second
  store i32 %next, ptr @state
  ret i32 %r
}
;; after
@state = internal global [2 x i32] [i32 0, i32 6]
define i32 @f() {
  %second = getelementptr i32, ptr @state, i32 1
  %r = load i32, ptr @state
  %next = load i32, ptr %second
  store i32 %next, ptr @state
  ret i32 %r
}

;; proved: one store that stands for two
define void @src(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 4
  store i32 0, ptr %p
  store i32 0, ptr %next
  ret void
}
define void @tgt(ptr %p) {
  store i64 0, ptr %p, align 4
  ret void
}

;; unproved: a declared global may be more aligned than it says
@outside = external global i32, align 1
define i32 @src() {
  %v = load i32, ptr @outside, align 4
  ret i32 %v
}
define i32 @tgt() {
  ret i32 0
}

;; unproved: a count that starts anew in each call becomes one that does not
define i32 @f() {
  ret i32 0
}
;; after
@count = internal global i32 0
define i32 @f() {
  %old = load i32, ptr @count
  store i32 1, ptr @count
  ret i32 %old
}

;; proved: a shared array has another number once the allocas are gone
target triple = "amdgcn-amd-amdhsa"
@tile = internal addrspace(3) global [64 x i32] undef
define amdgpu_kernel void @f(i32 %index, ptr addrspace(1) %out) {
  %slot = alloca i32, addrspace(5)
  store i32 %index, ptr addrspace(5) %slot
  %same = load i32, ptr addrspace(5) %slot
  call void @llvm.amdgcn.s.barrier()
  %place = getelementptr i32, ptr addrspace(3) @tile, i32 %same
  %value = load i32, ptr addrspace(3) %place
  store i32 %value, ptr addrspace(1) %out
  ret void
}
;; after
target triple = "amdgcn-amd-amdhsa"
@tile = internal addrspace(3) global [64 x i32] undef
define amdgpu_kernel void @f(i32 %index, ptr addrspace(1) %out) {
  call void @llvm.amdgcn.s.barrier()
  %place = getelementptr i32, ptr addrspace(3) @tile, i32 %index
  %value = load i32, ptr addrspace(3) %place
  store i32 %value, ptr addrspace(1) %out
  ret void
}

;; proved: stores change places where they lie apart, and one that is overwritten may hold anything
define void @src(ptr noalias %p, i32 %a, i1 %b) {
  %q = getelementptr i8, ptr %p, i64 4
  store i32 7, ptr %p
  store i1 %b, ptr %q
  store i32 %a, ptr %p
  ret void
}
define void @tgt(ptr noalias %p, i32 %a, i1 %b) {
  %q = getelementptr i8, ptr %p, i64 4
  store i32 8, ptr %p
  store i32 %a, ptr %p
  store i1 %b, ptr %q
  ret void
}

;; differs: but not where they may meet
define void @src(ptr noalias %p, i32 noundef %i) {
  %q = getelementptr i32, ptr %p, i32 %i
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret void
}
define void @tgt(ptr noalias %p, i32 noundef %i) {
  %q = getelementptr i32, ptr %p, i32 %i
  store i32 2, ptr %q
  store i32 1, ptr %p
  ret void
}

;; proved: two stores of one value may change places even so
define void @src(ptr noalias %p, i32 noundef %i) {
  %q = getelementptr i32, ptr %p, i32 %i
  store i32 1, ptr %p
  store i32 1, ptr %q
  ret void
}
define void @tgt(ptr noalias %p, i32 noundef %i) {
  %q = getelementptr i32, ptr %p, i32 %i
  store i32 1, ptr %q
  store i32 1, ptr %p
  ret void
}

;; no-finding: two fences in a row are one
define void @src() {
  fence seq_cst
  fence seq_cst
  ret void
}
define void @tgt() {
  fence seq_cst
  ret void
}

;; no-finding: nothing writes what is marked as invariant
define i8 @src(ptr %p, ptr %q) {
  store i8 1, ptr %p
  %mark = call ptr @llvm.invariant.start.p0(i64 1, ptr %p)
  store i8 0, ptr %q
  %byte = load i8, ptr %p
  ret i8 %byte
}
define i8 @tgt(ptr %p, ptr %q) {
  store i8 1, ptr %p
  %mark = call ptr @llvm.invariant.start.p0(i64 1, ptr %p)
  store i8 0, ptr %q
  ret i8 1
}

;; no-finding: a choice between constants becomes a table of pointers
@yes = private unnamed_addr constant [2 x i8] c"y\00"
@no = private unnamed_addr constant [2 x i8] c"n\00"
@table = private unnamed_addr constant [2 x ptr] [ptr @no, ptr @yes]
define ptr @src(i1 noundef %c) {
  %chosen = select i1 %c, ptr @yes, ptr @no
  ret ptr %chosen
}
define ptr @tgt(i1 noundef %c) {
  %index = zext i1 %c to i64
  %entry = getelementptr ptr, ptr @table, i64 %index
  %chosen = load ptr, ptr %entry
  ret ptr %chosen
}

;; proved: a store of what was loaded there
define void @src(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
  store i1 true, ptr %q
  %v = load i32, ptr %p
  store i32 %v, ptr %p
  ret void
}
define void @tgt(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
  store i1 true, ptr %q
  ret void
}

;; differs: of what was loaded before another store
define void @src(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
  %v = load i32, ptr %p
  store i1 true, ptr %q
  store i32 %v, ptr %p
  ret void
}
define void @tgt(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
  store i1 true, ptr %q
  ret void
}

;; proved: an array is stored word by word through narrow pointers
target datalayout = "p:32:32"
define void @src(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
  store i32 %n, ptr %q
  %a = insertvalue [2 x i32] zeroinitializer, i32 %x, 1
  store [2 x i32] %a, ptr %p
  ret void
}
define void @tgt(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
  store i32 %n, ptr %q
  store i32 0, ptr %p
  %a = getelementptr i8, ptr %p, i32 4
  store i32 %x, ptr %a
  ret void
}

;; differs: one word goes astray
target datalayout = "p:32:32"
define void @src(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
  store i32 %n, ptr %q
  %a = insertvalue [2 x i32] zeroinitializer, i32 %x, 1
  store [2 x i32] %a, ptr %p
  ret void
}
define void @tgt(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
  store i32 %n, ptr %q
  store i32 0, ptr %p
  %a = getelementptr i8, ptr %p, i32 8
  store i32 %x, ptr %a
  ret void
}

;; proved: a plain load after an atomic store
define i32 @src(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
  store atomic i32 %x, ptr %p monotonic, align 4
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
  store atomic i32 %x, ptr %p monotonic, align 4
  ret i32 %x
}

;; unproved: an atomic load may see another thread
define i32 @src(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
  store atomic i32 %x, ptr %p monotonic, align 4
  %v = load atomic i32, ptr %p acquire, align 4
  ret i32 %v
}
define i32 @tgt(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
  store atomic i32 %x, ptr %p monotonic, align 4
  ret i32 %x
}

;; proved: a variable that AFTER only reads keeps its state
@g = internal global i32 0
define i32 @f() {
  %v = load i32, ptr @g
  store i32 %v, ptr @g
  ret i32 %v
}
;; after
@g = internal global i32 0
define i32 @f() {
  %v = load i32, ptr @g
  ret i32 %v
}

;; unproved: one that BEFORE changes does not
@g = internal global i32 0
define i32 @f() {
  %v = load i32, ptr @g
  store i32 1, ptr @g
  ret i32 %v
}
;; after
@g = internal global i32 0
define i32 @f() {
  %v = load i32, ptr @g
  ret i32 %v
}
