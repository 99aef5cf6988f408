;; proved: a pointer that was read through is not null
define i1 @src(ptr %p) {
  %v = load i32, ptr %p
  %c = icmp eq ptr %p, null
  ret i1 %c
}
define i1 @tgt(ptr %p) {
  ret i1 false
}

;; unproved: but null is an address like any other in shared memory
define i1 @src(ptr addrspace(3) %p) {
  %v = load i32, ptr addrspace(3) %p
  %c = icmp eq ptr addrspace(3) %p, null
  ret i1 %c
}
define i1 @tgt(ptr addrspace(3) %p) {
  ret i1 false
}

;; unproved: also as a number
define i1 @src(ptr addrspace(3) %p) {
  %v = load i32, ptr addrspace(3) %p
  %n = ptrtoint ptr addrspace(3) %p to i64
  %c = icmp eq i64 %n, 0
  ret i1 %c
}
define i1 @tgt(ptr addrspace(3) %p) {
  ret i1 false
}

;; unproved: and as a promise
declare void @use(ptr addrspace(3))
define void @src(ptr addrspace(3) %p) {
  %v = load i32, ptr addrspace(3) %p
  call void @use(ptr addrspace(3) %p)
  ret void
}
define void @tgt(ptr addrspace(3) %p) {
  %v = load i32, ptr addrspace(3) %p
  call void @use(ptr addrspace(3) nonnull %p)
  ret void
}

;; unproved: and wherever a function says so
define i32 @src() null_pointer_is_valid {
  %v = load i32, ptr null
  ret i32 %v
}
define i32 @tgt() null_pointer_is_valid {
  unreachable
}

;; unproved: a weak symbol may be missing
@weak = extern_weak global i32
define i1 @src() {
  %c = icmp eq ptr @weak, null
  ret i1 %c
}
define i1 @tgt() {
  ret i1 false
}

;; unproved: a weak function may be replaced
define weak i32 @one() {
  ret i32 1
}
define i32 @src() {
  %r = call i32 @one()
  ret i32 %r
}
define i32 @tgt() {
  ret i32 1
}

;; proved: but not by one that differs, if it is odr
define weak_odr i32 @one() {
  ret i32 1
}
define i32 @src() {
  %r = call i32 @one()
  ret i32 %r
}
define i32 @tgt() {
  ret i32 1
}

;; differs: offsets that do not wrap one by one may wrap in their sum
define ptr @src(ptr %p, i64 %a, i64 %b) {
  %q = getelementptr nusw i8, ptr %p, i64 %a
  %r = getelementptr nusw i8, ptr %q, i64 %b
  ret ptr %r
}
define ptr @tgt(ptr %p, i64 %a, i64 %b) {
  %r = getelementptr nusw [1 x i8], ptr %p, i64 %a, i64 %b
  ret ptr %r
}

;; unproved: bytes that a callee does not initialize are still read
declare void @fill(ptr initializes((0, 4)))
define void @src() {
  %a = alloca i64
  store i64 -1, ptr %a
  call void @fill(ptr %a)
  ret void
}
define void @tgt() {
  %a = alloca i64
  call void @fill(ptr %a)
  ret void
}

;; unproved: allocas that never live together may share their place
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
define i1 @src() {
  ret i1 false
}
define i1 @tgt() {
  %p = alloca i32
  %q = alloca i32
  call void @llvm.lifetime.start.p0(ptr %p)
  %a = ptrtoint ptr %p to i64
  call void @llvm.lifetime.end.p0(ptr %p)
  call void @llvm.lifetime.start.p0(ptr %q)
  %b = ptrtoint ptr %q to i64
  %same = icmp eq i64 %a, %b
  ret i1 %same
}

;; proved: an address is in bounds if the bytes around it are accessed
define void @src(ptr noundef %p) {
  store i64 0, ptr %p, align 4
  ret void
}
define void @tgt(ptr noundef %p) {
  store i32 0, ptr %p
  %q = getelementptr inbounds nuw i8, ptr %p, i64 4
  store i32 0, ptr %q
  ret void
}

;; differs: one that lies past them need not be
define void @src(ptr noundef %p) {
  store i64 0, ptr %p, align 4
  ret void
}
define void @tgt(ptr noundef %p) {
  %far = getelementptr inbounds i8, ptr %p, i64 9
  %q = getelementptr i8, ptr %far, i64 -9
  store i64 0, ptr %q, align 4
  ret void
}
