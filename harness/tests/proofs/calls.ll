;; differs: a call may change a global
@g = global i32 0
declare void @outside()
define i32 @src() {
  store i32 1, ptr @g
  call void @outside()
  %r = load i32, ptr @g
  ret i32 %r
}
define i32 @tgt() {
  store i32 1, ptr @g
  call void @outside()
  ret i32 1
}

;; differs: and may read it
@g = global i32 0
declare void @outside()
define void @src() {
  store i32 1, ptr @g
  call void @outside()
  store i32 2, ptr @g
  ret void
}
define void @tgt() {
  call void @outside()
  store i32 2, ptr @g
  ret void
}

;; unproved: a later call may use a pointer that an earlier one was given
declare void @keep(ptr)
declare void @outside()
define i32 @src() {
  %p = alloca i32
  call void @keep(ptr %p)
  store i32 1, ptr %p
  call void @outside()
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt() {
  %p = alloca i32
  call void @keep(ptr %p)
  store i32 1, ptr %p
  call void @outside()
  ret i32 1
}

;; proved: a local that escapes, beside one that does not
declare void @keep(ptr)
define i32 @src(i32 %x) {
  %own = alloca i32
  %p = alloca i32
  store i32 %x, ptr %own
  store i32 %x, ptr %p
  call void @keep(ptr %p)
  %a = load i32, ptr %own
  %b = load i32, ptr %p
  %r = add i32 %a, %b
  ret i32 %r
}
define i32 @tgt(i32 %x) {
  %p = alloca i32
  store i32 %x, ptr %p
  call void @keep(ptr %p)
  %b = load i32, ptr %p
  %r = add i32 %x, %b
  ret i32 %r
}

;; unproved: a division is hoisted above a call that may not return
declare void @outside()
define i32 @src(i32 noundef %x) {
  call void @outside()
  %r = udiv i32 1, %x
  ret i32 %r
}
define i32 @tgt(i32 noundef %x) {
  %r = udiv i32 1, %x
  call void @outside()
  ret i32 %r
}

;; proved: two calls become one
declare i32 @outside(i32)
define i32 @src(i1 %c) {
  br i1 %c, label %a, label %b
a:
  %x = call i32 @outside(i32 1)
  ret i32 %x
b:
  %y = call i32 @outside(i32 2)
  ret i32 %y
}
define i32 @tgt(i1 %c) {
  %operand = select i1 %c, i32 1, i32 2
  %r = call i32 @outside(i32 %operand)
  ret i32 %r
}

;; differs: calls change places
declare void @first()
declare void @second()
define void @src() {
  call void @first()
  call void @second()
  ret void
}
define void @tgt() {
  call void @second()
  call void @first()
  ret void
}

;; differs: a volatile load is dropped
@g = global i32 0
define void @src() {
  %unused = load volatile i32, ptr @g
  ret void
}
define void @tgt() {
  ret void
}

;; unproved: another thread may come between two atomic loads
@g = global i32 0
define i32 @src() {
  %a = load atomic i32, ptr @g seq_cst, align 4
  ret i32 0
}
define i32 @tgt() {
  %a = load atomic i32, ptr @g seq_cst, align 4
  %b = load atomic i32, ptr @g seq_cst, align 4
  %r = sub i32 %a, %b
  ret i32 %r
}

;; unproved: a load that moves behind a call, which may free the memory
declare void @use(ptr)
define void @src(ptr %p) {
  %v = load i8, ptr %p
  call void @use(ptr %p)
  ret void
}
define void @tgt(ptr %p) {
  call void @use(ptr %p)
  %v = load i8, ptr %p
  ret void
}

;; proved: the same behind a call that frees nothing
declare void @use(ptr) nofree
define void @src(ptr %p) {
  %v = load i8, ptr %p
  call void @use(ptr %p)
  ret void
}
define void @tgt(ptr %p) {
  call void @use(ptr %p)
  %v = load i8, ptr %p
  ret void
}

;; differs: the uses of one freeze get two values
declare void @log(i16)
define i16 @src() {
  %any = freeze i16 poison
  call void @log(i16 %any)
  ret i16 %any
}
define i16 @tgt() {
  call void @log(i16 5)
  ret i16 6
}

;; proved: a result in memory is aligned for its type
define void @src(ptr sret({ i32, i32 }) %result) {
  store i8 0, ptr %result
  ret void
}
define void @tgt(ptr sret({ i32, i32 }) %result) {
  store i8 0, ptr %result, align 4
  ret void
}

;; no-finding: C leaves the magnitude of the least integer undefined
declare i32 @abs(i32) nounwind willreturn memory(none)
define i32 @src(i32 %x) {
  %magnitude = call i32 @abs(i32 %x)
  ret i32 %magnitude
}
define i32 @tgt(i32 %x) {
  %magnitude = call i32 @llvm.abs.i32(i32 %x, i1 true)
  ret i32 %magnitude
}

;; no-finding: a call of the built-in `new` may go with its `delete`
declare ptr @_Znwm(i64) nobuiltin
declare void @_ZdlPv(ptr) nobuiltin
define void @src() {
  %object = call ptr @_Znwm(i64 4) builtin
  call void @_ZdlPv(ptr %object) builtin
  ret void
}
define void @tgt() {
  ret void
}

;; no-finding: an allocator says how much it returns
declare ptr @allocate(i64) allocsize(0)
define ptr @src() {
  %object = call ptr @allocate(i64 1000)
  ret ptr %object
}
define ptr @tgt() {
  %object = call dereferenceable_or_null(1000) ptr @allocate(i64 1000)
  ret ptr %object
}

;; no-finding: an argument may be returned with other lanes
declare <4 x i8> @same_bits(<2 x i16> returned)
define <4 x i8> @src(<2 x i16> %x) {
  %bytes = call <4 x i8> @same_bits(<2 x i16> %x)
  ret <4 x i8> %bytes
}
define <4 x i8> @tgt(<2 x i16> %x) {
  %unused = call <4 x i8> @same_bits(<2 x i16> %x)
  %bytes = bitcast <2 x i16> %x to <4 x i8>
  ret <4 x i8> %bytes
}

;; no-finding: a call that only writes is repeated for nothing
declare void @overwrite() memory(write)
define void @src() {
  call void @overwrite()
  call void @overwrite()
  ret void
}
define void @tgt() {
  call void @overwrite()
  ret void
}
