; What attributes allow a compiler to do with memory.

; check result: %unused = add i64 0, 0 => %unused = load i64, ptr %p, align 4 -> tested
; check result: %unused = add i64 0, 0 => %unused = load i64, ptr %p, align 8 -> differs: undefined behaviour: misaligned access
; check result: %unused = add i64 0, 0 => %unused = load i96, ptr %p, align 4 -> differs: undefined behaviour: access out of bounds
define void @result(ptr sret(i64) %p) {
  %unused = add i64 0, 0
  ret void
}

; check scratch: store i32 1, ptr %dead => -> tested
; check scratch: store i32 2, ptr %kept => -> differs: a wrong value
define void @scratch(ptr dead_on_return %dead, ptr %kept) {
  store i32 1, ptr %dead
  store i32 2, ptr %kept
  ret void
}

; check filled: store i32 1, ptr %first => -> tested
; check filled: store i32 2, ptr %second => -> differs: a changed call or volatile access
declare void @fill(ptr initializes((0, 4)), ptr)
define void @filled() {
  %first = alloca i32
  %second = alloca i32
  store i32 1, ptr %first
  store i32 2, ptr %second
  call void @fill(ptr %first, ptr %second)
  ret void
}

; run merged -> undef
; run distinct -> 0
@one = private unnamed_addr constant i32 1
@same = private constant i32 1
@other = private unnamed_addr constant i32 2
define i1 @merged() {
  %r = icmp eq ptr @one, @same
  ret i1 %r
}
define i1 @distinct() {
  %r = icmp eq ptr @one, @other
  ret i1 %r
}
