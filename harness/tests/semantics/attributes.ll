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

; run not_null {"arg0": "null"} -> poison
; run not_null {"arg0": "*arg0"} -> 0
define i1 @not_null(ptr nonnull %p) {
  %r = icmp eq ptr %p, null
  ret i1 %r
}

; run aligned {"arg0": 8} -> 0
; run aligned {"arg0": 4} -> poison
; run aligned {"arg0": 1} -> poison
define i1 @aligned(i32 %offset) {
  %slot = alloca [16 x i8], align 16
  %p = getelementptr i8, ptr %slot, i32 %offset
  %r = call i1 @not_null(ptr align 8 %p)
  ret i1 %r
}

; run promised {"arg0": 12, "arg1": 0} -> 0
; run promised {"arg0": 13, "arg1": 0} -> stopped: undefined behaviour: a pointer is not dereferenceable as promised
; run promised {"arg0": 0, "arg1": 1} -> stopped: undefined behaviour: a pointer is not dereferenceable as promised
; run promised_or_null {"arg0": 13, "arg1": 0} -> stopped: undefined behaviour: a pointer is not dereferenceable as promised
; run promised_or_null {"arg0": 0, "arg1": 1} -> poison
define i1 @promised(i32 %offset, i1 %is_null) {
  %slot = alloca [16 x i8]
  %p = getelementptr i8, ptr %slot, i32 %offset
  %q = select i1 %is_null, ptr null, ptr %p
  %r = call i1 @not_null(ptr dereferenceable(4) %q)
  ret i1 %r
}
define i1 @promised_or_null(i32 %offset, i1 %is_null) {
  %slot = alloca [16 x i8]
  %p = getelementptr i8, ptr %slot, i32 %offset
  %q = select i1 %is_null, ptr null, ptr %p
  %r = call i1 @not_null(ptr dereferenceable_or_null(4) %q)
  ret i1 %r
}

; run classes {"arg0": ["inf", "-inf", -1.0, 1.0, 0.0, "0x00000001"]} -> [poison, -inf, poison, 1.0, poison, 1e-45]
define <6 x float> @classes(<6 x float> nofpclass(pinf nnorm pzero) %x) {
  ret <6 x float> %x
}

; run loaded_range {"*arg0": [4]} -> 4
; run loaded_range {"*arg0": [5]} -> poison
define i32 @loaded_range(ptr %p) {
  %r = load i32, ptr %p, !range !{i32 0, i32 5}
  ret i32 %r
}

; run by_value -> 12
define i32 @by_value() {
  %slot = alloca i32
  store i32 5, ptr %slot
  %changed = call i32 @adds_two(ptr byval(i32) %slot)
  %kept = load i32, ptr %slot
  %r = add i32 %changed, %kept
  ret i32 %r
}
define internal i32 @adds_two(ptr byval(i32) %p) {
  %old = load i32, ptr %p
  %new = add i32 %old, 2
  store i32 %new, ptr %p
  ret i32 %new
}

; check writes: @writes(ptr %p) => @writes(ptr writeonly %p) -> tested
; check writes: @writes(ptr %p) => @writes(ptr readnone %p) -> differs: undefined behaviour: a memory access that the function's attributes forbid
; check writes: @writes(ptr %p) => @writes(ptr %p) argmemonly -> tested
; check writes: @writes(ptr %p) => @writes(ptr %p) noreturn -> differs: undefined behaviour: unreachable code is reached
; check writes: call void @llvm.memset.p0.i32(ptr %p => call void @llvm.memset.p0.i32(ptr align 64 %p -> differs: undefined behaviour: misaligned access
define void @writes(ptr %p) {
  call void @llvm.memset.p0.i32(ptr %p, i8 1, i32 2, i1 false)
  ret void
}

; check counts: @counts() => @counts() argmemonly -> differs: undefined behaviour: a memory access that the function's attributes forbid
@count = internal global i32 0
define void @counts() {
  store i32 1, ptr @count
  ret void
}

; What a parameter promises, the function may rely on.
; check relies: ptr %sized to ptr => ptr %sized to ptr \n %x = load i64, ptr %sized, align 8 -> tested
; check relies: ptr %sized to ptr => ptr %sized to ptr \n %x = load i64, ptr %sized, align 16 -> differs: undefined behaviour: misaligned access
; check relies: ptr %sized to ptr => ptr %sized to ptr \n %x = load i72, ptr %sized, align 8 -> differs: undefined behaviour: access out of bounds
; check relies: ptr %sized to ptr => ptr %sized to ptr \n store i32 0, ptr %copied, align 1 -> tested
define void @relies(ptr align 8 dereferenceable(8) %sized, ptr byval(i32) %copied) {
  %same = bitcast ptr %sized to ptr
  ret void
}
