; Objects, bounds, alignment, lifetimes and aliasing.

@table = internal constant [3 x i16] [i16 1, i16 2, i16 772], align 2
@second = internal global ptr getelementptr (i16, ptr @table, i64 1)
@shown = global <3 x i32> <i32 1, i32 2, i32 3>, align 16
@flags = global <4 x i1> zeroinitializer, align 4

; run lookup {"arg0": 2} -> 772
; run lookup {"arg0": 3} -> stopped: undefined behaviour: access out of bounds
; run lookup {"arg0": 4} -> stopped: undefined behaviour: access through a poison pointer or an out-of-range index
; check lookup: load i16, ptr %element, align 2 => load i16, ptr %element, align 4 -> differs: undefined behaviour: misaligned access
define i16 @lookup(i32 %i) {
  %element = getelementptr inbounds [3 x i16], ptr @table, i32 0, i32 %i
  %r = load i16, ptr %element, align 2
  ret i16 %r
}

; run through_pointer -> 1024
define i16 @through_pointer() {
  %p = load ptr, ptr @second
  %odd = getelementptr i8, ptr %p, i64 1
  %r = load i16, ptr %odd, align 1
  ret i16 %r
}

; run overwrite -> stopped: undefined behaviour: store to constant memory
define void @overwrite() {
  store i16 0, ptr @table
  ret void
}

; run fresh {"arg0": 7} -> 0x??????07
; check fresh: store i8 %x, ptr %slot => -> differs: a wrong value
define i32 @fresh(i8 noundef %x) {
  %slot = alloca i32
  store i8 %x, ptr %slot
  %r = load i32, ptr %slot
  ret i32 %r
}

; run expired -> poison
define i32 @expired() {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i32 1, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  %r = load i32, ptr %slot
  ret i32 %r
}

; run aliased {"arg1": "*arg0", "*arg0": [0]} -> *arg0 = [2]; 2
; check aliased: ret i32 %seen => ret i32 1 -> differs: a wrong value
; check aliased: ret i32 %seen => ret i32 1 & aliased(ptr %p => aliased(ptr noalias %p -> differs: undefined behaviour: two accesses overlap although they are marked not to alias
define i32 @aliased(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %seen = load i32, ptr %p
  ret i32 %seen
}

; check apart: ret i32 %kept => ret i32 1 -> tested
; check apart: apart(ptr noalias => apart(ptr readonly noalias -> differs: undefined behaviour: a memory access that the function's attributes forbid
define i32 @apart(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %kept = load i32, ptr %p
  ret i32 %kept
}

; run shift_up {"*arg0": [1, 2, 3]} -> *arg0 = [1, 1, 2]
; check shift_up: memmove => memcpy -> differs: undefined behaviour: memcpy between overlapping ranges
define void @shift_up(ptr %p) {
  %next = getelementptr i32, ptr %p, i64 1
  call void @llvm.memmove.p0.p0.i64(ptr %next, ptr %p, i64 8, i1 false)
  ret void
}

; run fill {"*arg0": [0, 0], "arg1": 5} -> *arg0 = [16843009, 1]
define void @fill(ptr %p, i3 %n) {
  %len = zext i3 %n to i32
  call void @llvm.memset.p0.i32(ptr %p, i8 1, i32 %len, i1 false)
  ret void
}

; A masked lane is not accessed.
; run masked {"*arg0": [5], "arg1": [1, 0]} -> [5, 9]
; run masked {"*arg0": [5], "arg1": [1, 1]} -> stopped: undefined behaviour: access out of bounds
define <2 x i32> @masked(ptr %p, <2 x i1> %mask) {
  %r = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 4 %p, <2 x i1> %mask, <2 x i32> splat (i32 9))
  ret <2 x i32> %r
}

; run walk -> 3
define i32 @walk() {
entry:
  %array = alloca [3 x i32]
  %end = getelementptr inbounds i32, ptr %array, i64 3
  br label %loop
loop:
  %p = phi ptr [ %array, %entry ], [ %next, %loop ]
  %n = phi i32 [ 1, %entry ], [ %more, %loop ]
  %next = getelementptr inbounds i32, ptr %p, i64 1
  %more = add i32 %n, 1
  %inside = icmp ult ptr %next, %end
  br i1 %inside, label %loop, label %done
done:
  ret i32 %n
}

; run exchange {"*arg0": [5], "arg1": 5} -> *arg0 = [8]; [5, 1]
; run exchange {"*arg0": [5], "arg1": 4} -> *arg0 = [6]; [5, 0]
define { i32, i1 } @exchange(ptr %p, i32 %expected) {
  %r = cmpxchg ptr %p, i32 %expected, i32 7 monotonic monotonic
  %old = atomicrmw add ptr %p, i32 1 monotonic
  ret { i32, i1 } %r
}

; A retyped global is matched leaf by leaf, widened bools too.
; run set {"arg0": 9} -> @flags = [0, 1, 0, 0]; @shown = [1, 2, 9]
; check set: global <3 x i32> <i32 1, i32 2, i32 3> => global [3 x i32] [i32 1, i32 2, i32 3] & @shown => @shown.scalarized -> tested
; check set: global <4 x i1> => global [4 x i32] & store <4 x i1> <i1 0, i1 1, i1 0, i1 0> => store [4 x i32] [i32 0, i32 1, i32 0, i32 0] & @flags => @flags.wide -> tested
; check set: global <4 x i1> => global [4 x i32] & @flags => @flags.wide -> differs: a wrong value
; check (globals): <i32 1, i32 2, i32 3> => <i32 1, i32 2, i32 4> -> differs: a wrong value
define void @set(i32 noundef %x) {
  store i32 %x, ptr getelementptr (i32, ptr @shown, i64 2)
  store <4 x i1> <i1 0, i1 1, i1 0, i1 0>, ptr @flags, align 1
  ret void
}

@spoilt = internal global { i8, i32 } poison

; run padding -> poison
define i8 @padding() {
  %r = load i8, ptr getelementptr (i8, ptr @spoilt, i64 1)
  ret i8 %r
}

; check copied: store { i8, i32 } %whole, ptr %out => call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr @spoilt, i64 8, i1 false) -> tested
define void @copied(ptr %out) {
  %whole = load { i8, i32 }, ptr @spoilt
  store { i8, i32 } %whole, ptr %out
  ret void
}

; check nothing: load [0 x i8], ptr %p => load [0 x i8], ptr poison -> tested
define void @nothing(ptr %p) {
  %none = load [0 x i8], ptr %p
  ret void
}

; No other module can name a global that has no name, so it may be folded and dropped.
@0 = global i32 7
; run unnamed {} -> 7
; check unnamed: @0 = global i32 7 => @0 = internal constant i32 7 -> tested
define i32 @unnamed() {
  %seven = load i32, ptr @0
  ret i32 %seven
}

; run copy_expired {"*arg0": [1]} -> *arg0 = [poison]
; check copy_expired: call void @llvm.memcpy.p0.p0.i32(ptr %p, ptr %gone, i32 4, i1 false) => -> tested
define void @copy_expired(ptr %p) {
  %gone = alloca i32
  call void @llvm.lifetime.start.p0(ptr %gone)
  call void @llvm.lifetime.end.p0(ptr %gone)
  call void @llvm.memcpy.p0.p0.i32(ptr %p, ptr %gone, i32 4, i1 false)
  ret void
}

; run before_its_lifetime -> stopped: undefined behaviour: access to memory whose lifetime has ended
define void @before_its_lifetime() {
  %slot = alloca i8
  store i8 1, ptr %slot
  call void @llvm.lifetime.start.p0(ptr %slot)
  ret void
}

; run updates {"*arg0": [5, 5, 5]} -> *arg0 = [9, 5, 0]
define void @updates(ptr %p) {
  %second = getelementptr i32, ptr %p, i32 1
  %third = getelementptr i32, ptr %p, i32 2
  %a = atomicrmw xchg ptr %p, i32 9 monotonic
  %b = atomicrmw usub_cond ptr %second, i32 9 monotonic
  %c = atomicrmw usub_sat ptr %third, i32 9 monotonic
  ret void
}

; run counted {"arg0": 2} -> 1
; run counted {"arg0": 3} -> stopped: undefined behaviour: access out of bounds
define i16 @counted(i32 %i) {
  %three = alloca i16, i32 3
  %p = getelementptr i16, ptr %three, i32 %i
  store i16 1, ptr %p
  %r = load i16, ptr %p
  ret i16 %r
}

; A store of a struct makes its padding undef, between its members and after them.
; run overwritten_padding -> [1, undef, 2, 0, 3, undef, 9, 9]
define <8 x i8> @overwritten_padding() {
  %slot = alloca <8 x i8>
  store <8 x i8> splat (i8 9), ptr %slot
  store { i8, i16, i8 } { i8 1, i16 2, i8 3 }, ptr %slot
  %r = load <8 x i8>, ptr %slot
  ret <8 x i8> %r
}

; The product of this index wraps around to the start, which only a plain GEP allows.
; run wrapping {"arg0": "0x4000000000000000"} -> [1, poison]
; run wrapping {"arg0": 2} -> [0, 0]
; run wrapping {"arg0": 3} -> [0, poison]
define [2 x i1] @wrapping(i64 %i) {
  %slot = alloca [2 x i32]
  %plain = getelementptr i32, ptr %slot, i64 %i
  %inside = getelementptr inbounds i32, ptr %slot, i64 %i
  %r0 = icmp eq ptr %plain, %slot
  %r1 = icmp eq ptr %inside, %slot
  %v0 = insertvalue [2 x i1] poison, i1 %r0, 0
  %v1 = insertvalue [2 x i1] %v0, i1 %r1, 1
  ret [2 x i1] %v1
}

; A release that nothing can read orders nothing.
; check unread_flag: store atomic i32 1, ptr @unread seq_cst, align 4 => -> tested
; check unread_flag: store atomic i32 1, ptr %flag seq_cst => store atomic i32 1, ptr %flag monotonic -> differs: weaker synchronisation
@unread = internal global i32 0
define void @unread_flag(ptr %flag) {
  store atomic i32 1, ptr %flag seq_cst, align 4
  store atomic i32 1, ptr @unread seq_cst, align 4
  ret void
}

; check shrunk: @mode = internal global i8 0 => @mode = internal global i1 false & %mode = load i8, ptr @mode => %is_set = load i1, ptr @mode\n%mode = select i1 %is_set, i8 5, i8 0 & store i8 5, ptr @mode => store i1 true, ptr @mode -> tested
@mode = internal global i8 0
define i8 @shrunk() {
  %mode = load i8, ptr @mode
  store i8 5, ptr @mode
  ret i8 %mode
}

; check past_null: ret ptr addrspace(3) %past_null => ret ptr addrspace(3) inttoptr (i64 50 to ptr addrspace(3)) -> tested
; check past_null: ret ptr addrspace(3) %past_null => ret ptr addrspace(3) inttoptr (i64 51 to ptr addrspace(3)) -> differs: a wrong value
define ptr addrspace(3) @past_null() {
  %past_null = getelementptr i8, ptr addrspace(3) null, i64 50
  ret ptr addrspace(3) %past_null
}

; Comparing an address gives nobody a way to read the variable.
; check compared: store i32 1, ptr @never_read => -> tested
; check compared: ne ptr %p, @never_read => eq ptr %p, @never_read -> differs: a wrong value
@never_read = internal global i32 0
define i1 @compared(ptr %p) {
  store i32 1, ptr @never_read
  %apart = icmp ne ptr %p, @never_read
  ret i1 %apart
}
