; External calls, volatile accesses and operations with no model.

@counter = global i32 0

declare void @report(i32)
declare void @touch(ptr)
declare i32 @pure(i32) memory(none)
declare i32 @llvm.gpu.mystery(i32) memory(none)
declare void @stop() noreturn

; run twice {"arg0": 4} -> event @report(4); event @report(5)
; check twice: call void @report(i32 %next) => -> differs: a changed call or volatile access
; check twice: add i32 %x, 1 => add i32 %x, 2 -> differs: a changed call or volatile access
define void @twice(i32 %x) {
  call void @report(i32 %x)
  %next = add i32 %x, 1
  call void @report(i32 %next)
  ret void
}

; A call sees the globals, and may change them.
; check around: store i32 1, ptr @counter => -> differs: a changed call or volatile access
; check around: ret i32 %again => ret i32 1 -> differs: a wrong value
define i32 @around() {
  store i32 1, ptr @counter
  call void @report(i32 0)
  %again = load i32, ptr @counter
  ret i32 %again
}

; check lent: store i32 3, ptr %slot => store i32 4, ptr %slot -> differs: a changed call or volatile access
; check lent: ret i32 %back => ret i32 3 -> differs: a wrong value
define i32 @lent() {
  %slot = alloca i32
  store i32 3, ptr %slot
  call void @touch(ptr %slot)
  %back = load i32, ptr %slot
  ret i32 %back
}

; check repeated: add i32 %first, %second => shl i32 %first, 1 & %second = call i32 @pure(i32 %x) => -> tested
; check repeated: %second = call i32 @pure(i32 %x) => %second = call i32 @pure(i32 0) -> differs: a changed call or volatile access
define i32 @repeated(i32 noundef %x) {
  %first = call i32 @pure(i32 %x)
  %second = call i32 @pure(i32 %x)
  %r = add i32 %first, %second
  ret i32 %r
}

; check mysterious: ret i32 %made_up => ret i32 %x -> unknown: difference rests on an unmodelled operation
define i32 @mysterious(i32 noundef %x) {
  %made_up = call i32 @llvm.gpu.mystery(i32 %x)
  ret i32 %made_up
}

; check poke: store volatile i32 %x, ptr @counter => store i32 %x, ptr @counter -> differs: a changed call or volatile access
; check poke: store volatile i32 %x, ptr %own => store i32 %x, ptr %own -> tested
define void @poke(i32 %x) {
  %own = alloca i32
  store volatile i32 %x, ptr %own
  store volatile i32 %x, ptr @counter
  ret void
}

; check halt: ret i32 77 => unreachable -> tested
define i32 @halt() {
  call void @stop()
  ret i32 77
}
