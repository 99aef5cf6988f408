;; differs: a second use of undef may see another value
define i8 @src(i8 %x) {
  %r = mul i8 %x, 2
  ret i8 %r
}
define i8 @tgt(i8 %x) {
  %r = add i8 %x, %x
  ret i8 %r
}

;; proved: one use in place of two
define i8 @src(i8 %x) {
  %r = add i8 %x, %x
  ret i8 %r
}
define i8 @tgt(i8 %x) {
  %r = shl i8 %x, 1
  ret i8 %r
}

;; differs: an intrinsic looks at its operand once, its expansion twice
define i32 @src(i32 %x) {
  %r = call i32 @llvm.umin.i32(i32 %x, i32 7)
  ret i32 %r
}
define i32 @tgt(i32 %x) {
  %less = icmp ult i32 %x, 7
  %r = select i1 %less, i32 %x, i32 7
  ret i32 %r
}

;; proved: lanes choose independently, in a vector or out of it
define <2 x i32> @src(i32 %x) {
  %a = insertelement <2 x i32> poison, i32 %x, i32 0
  %b = insertelement <2 x i32> %a, i32 %x, i32 1
  %r = mul <2 x i32> %b, <i32 3, i32 5>
  ret <2 x i32> %r
}
define <2 x i32> @tgt(i32 %x) {
  %first = mul i32 %x, 3
  %second = mul i32 %x, 5
  %a = insertelement <2 x i32> poison, i32 %first, i32 0
  %r = insertelement <2 x i32> %a, i32 %second, i32 1
  ret <2 x i32> %r
}

;; differs: two freezes need not agree
define i32 @src(i32 %x) {
  %f = freeze i32 %x
  %r = sub i32 %f, %f
  ret i32 %r
}
define i32 @tgt(i32 %x) {
  %f = freeze i32 %x
  %g = freeze i32 %x
  %r = sub i32 %f, %g
  ret i32 %r
}

;; proved: but they may
define i32 @src(i32 %x) {
  %f = freeze i32 %x
  %g = freeze i32 %x
  %r = sub i32 %f, %g
  ret i32 %r
}
define i32 @tgt(i32 %x) {
  ret i32 0
}

;; differs: no choice makes an even number odd
define i32 @src() {
  %f = freeze i32 poison
  %r = mul i32 %f, 6
  ret i32 %r
}
define i32 @tgt() {
  ret i32 1
}

;; proved: the right choice has to be solved for
define i32 @src(i32 noundef %x) {
  %f = freeze i32 poison
  %r = add i32 %f, 5
  ret i32 %r
}
define i32 @tgt(i32 noundef %x) {
  ret i32 %x
}

;; differs: one frozen value cannot be both
@a = global i8 0
@b = global i8 0
define void @src() {
  %f = freeze i8 undef
  store i8 %f, ptr @a
  store i8 %f, ptr @b
  ret void
}
define void @tgt() {
  store i8 1, ptr @a
  store i8 2, ptr @b
  ret void
}

;; differs: the halves of uninitialised memory are not tied to each other
define i8 @src() {
  ret i8 0
}
define i8 @tgt() {
  %p = alloca [3 x i8]
  %middle = getelementptr i8, ptr %p, i64 1
  store i8 0, ptr %middle
  %w = load i24, ptr %p, align 1
  %f = freeze i24 %w
  %high = lshr i24 %f, 16
  %x = xor i24 %f, %high
  %r = trunc i24 %x to i8
  ret i8 %r
}

;; always-undefined: a branch on undef
define i8 @src() {
  br i1 undef, label %a, label %b
a:
  ret i8 0
b:
  ret i8 1
}
define i8 @tgt() {
  ret i8 2
}

;; differs: a freeze of a value that only AFTER makes poison
define i8 @src(i8 noundef %x, i8 noundef %y) {
  %s = add nsw i8 %x, %y
  %r = freeze i8 %s
  ret i8 %r
}
define i8 @tgt(i8 noundef %x, i8 noundef %y) {
  %s = add nuw i8 %x, %y
  %r = freeze i8 %s
  ret i8 %r
}
