; Calls of functions that have no body, and the promises that a function makes.

@kept = global ptr null
@byte = global i8 0

declare void @stop() noreturn
declare void @go_on()
declare void @llvm.trap()
declare void @copy_of(ptr byval(i64))
declare void @note(ptr) memory(argmem: read, inaccessiblemem: write)
declare void @free(ptr)
declare i64 @strlen(ptr)

; What follows a call that does not return is of no account, but the call is.
; check stops: declare void @stop() noreturn => declare void @stop() -> tested
; check stops: call void @stop() => call void @go_on() -> differs: a changed call or volatile access
define i32 @stops() {
  call void @stop()
  unreachable
}

; Nothing sees memory after a trap.
; check traps: store i8 7 => store i8 8 -> tested
; check traps: call void @llvm.trap() => ret void\nnever: -> differs: a changed call or volatile access
define void @traps(ptr %p) {
  store i8 7, ptr %p
  call void @llvm.trap()
  unreachable
}

; run copies_null {} -> stopped: undefined behaviour: a pointer is not dereferenceable as promised
define void @copies_null() {
  call void @copy_of(ptr byval(i64) null)
  ret void
}

; run frees_global {} -> stopped: undefined behaviour: `free` of memory that was not allocated
define void @frees_global() {
  call void @free(ptr @byte)
  ret void
}

; run gives_local {} -> stopped: undefined behaviour: a pointer is not dereferenceable as promised
define dereferenceable(4) ptr @gives_local() {
  %local = alloca i32
  ret ptr %local
}

; The second call writes what the first wrote.
; check notes_twice: call void @note(ptr %p) ; again => -> unknown: unmodelled operations changed
define void @notes_twice(ptr %p) {
  call void @note(ptr %p)
  call void @note(ptr %p) ; again
  ret void
}

; `strlen` is undefined on null already.
; check measures: @strlen(ptr %text) => @strlen(ptr noundef nonnull %text) -> unknown: unmodelled operations changed
define i64 @measures(ptr %text) {
  %length = call i64 @strlen(ptr %text)
  ret i64 %length
}

; BEFORE may break its promise where that does not show, so AFTER's plain breach is only a doubt.
; check writes_either: store i8 1, ptr %either => store i8 1, ptr %p -> differs: a wrong value
; check writes_other: store i8 2, ptr %q => store i8 2, ptr %p -> differs: undefined behaviour: a memory access that the function's attributes forbid
define void @writes_either(ptr readonly %p, ptr %q, i1 %c) {
  %either = select i1 %c, ptr %p, ptr %q
  store i8 1, ptr %either
  ret void
}

define void @writes_other(ptr readonly %p, ptr %q) {
  store i8 2, ptr %q
  ret void
}

; A side that only copies bytes carries the pointers among them.
; check copies: call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 @kept, i64 8, i1 false) => %v = load ptr, ptr @kept\nstore ptr %v, ptr %to -> tested
define void @copies(ptr %to) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 @kept, i64 8, i1 false)
  ret void
}

; A mode for results leaves a comparison alone, and each mode for operands makes it see zero.
; run flushes_results {"arg0": 1e-45} -> 1
; run flushes_operands {"arg0": 1e-45} -> 0
define i1 @flushes_results(float %x) "denormal-fp-math"="preserve-sign,ieee" {
  %positive = fcmp ogt float %x, 0.0
  ret i1 %positive
}

define i1 @flushes_operands(float %x) "denormal-fp-math"="ieee,positive-zero" {
  %positive = fcmp ogt float %x, 0.0
  ret i1 %positive
}

; check merges: phi float => phi nsz float -> tested
define float @merges(float %x) "no-signed-zeros-fp-math"="true" {
entry:
  br label %next
next:
  %same = phi float [ %x, %entry ]
  ret float %same
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

; A callee that fills a local copy writes no more of the place that the copy goes to.
; check call_slot: @fill_slot(ptr %slot) => @fill_slot(ptr %filled) & store i32 %copied, ptr %filled => -> tested
declare void @fill_slot(ptr writeonly captures(none)) nounwind willreturn memory(argmem: write)
define void @call_slot(ptr noalias writable dereferenceable(4) %filled) {
  %slot = alloca i32
  call void @fill_slot(ptr %slot)
  %copied = load i32, ptr %slot
  store i32 %copied, ptr %filled
  ret void
}

; check kept_to_read: ret i32 %still_one => ret i32 1 -> tested
declare void @keep_to_read(ptr captures(address, read_provenance))
declare void @later()
define i32 @kept_to_read() {
  %kept_word = alloca i32
  call void @keep_to_read(ptr %kept_word)
  store i32 1, ptr %kept_word
  call void @later()
  %still_one = load i32, ptr %kept_word
  ret i32 %still_one
}
