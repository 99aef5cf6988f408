;; proved: a fixed number of rounds
define i32 @src(i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %more = add i32 %sum, %x
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 500
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}
define i32 @tgt(i32 noundef %x) {
  %r = mul i32 %x, 500
  ret i32 %r
}

;; induction: a variable moves from memory into a phi
define i32 @src(i32 noundef %n) {
entry:
  %hash = alloca i32
  store i32 1, ptr %hash
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %hash
  %scaled = mul i32 %old, 31
  %new = xor i32 %scaled, %i
  store i32 %new, ptr %hash
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  %r = load i32, ptr %hash
  ret i32 %r
}
define i32 @tgt(i32 noundef %n) {
entry:
  br label %loop
loop:
  %old = phi i32 [ 1, %entry ], [ %new, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %scaled = mul i32 %old, 31
  %new = xor i32 %scaled, %i
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i32 %new
}

;; bounded: the loops part only after a thousand rounds
define i32 @src(i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %more = add i32 %sum, 1
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}
define i32 @tgt(i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %late = icmp eq i32 %i, 1000
  %step = select i1 %late, i32 2, i32 1
  %more = add i32 %sum, %step
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}

;; bounded: a difference that takes long to travel from one variable to the result
define i64 @src(i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %bits = phi i64 [ 0, %entry ], [ %shifted, %loop ]
  %shifted = shl i64 %bits, 1
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  %r = lshr i64 %bits, 63
  ret i64 %r
}
define i64 @tgt(i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %bits = phi i64 [ 0, %entry ], [ %marked, %loop ]
  %shifted = shl i64 %bits, 1
  %marked = or i64 %shifted, 1
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  %r = lshr i64 %bits, 63
  ret i64 %r
}

;; unproved: a freeze sinks into a loop
declare void @show(i8)
define void @src(i32 noundef %n) {
entry:
  %f = freeze i8 poison
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i8 [ 0, %entry ], [ %more, %loop ]
  %more = xor i8 %sum, %f
  %next = add i32 %i, 1
  %even = and i32 %n, -2
  %again = icmp ult i32 %i, %even
  br i1 %again, label %loop, label %done
done:
  call void @show(i8 %sum)
  ret void
}
define void @tgt(i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i8 [ 0, %entry ], [ %more, %loop ]
  %f = freeze i8 poison
  %more = xor i8 %sum, %f
  %next = add i32 %i, 1
  %even = and i32 %n, -2
  %again = icmp ult i32 %i, %even
  br i1 %again, label %loop, label %done
done:
  call void @show(i8 %sum)
  ret void
}

;; unproved: no run ends
define i32 @src() {
entry:
  br label %loop
loop:
  br label %loop
}
define i32 @tgt() {
  ret i32 0
}

;; induction: an address in a loop that is spelt in another way
define void @src(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %k = add nuw i32 %x, 4
  %w = zext i32 %k to i64
  %a = getelementptr i8, ptr %p, i64 %w
  store i8 1, ptr %a
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %w = zext i32 %x to i64
  %b = getelementptr i8, ptr %p, i64 %w
  %a = getelementptr i8, ptr %b, i64 4
  store i8 1, ptr %a
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

;; differs: the same, but the index may wrap
define void @src(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %k = add i32 %x, 4
  %w = zext i32 %k to i64
  %a = getelementptr i8, ptr %p, i64 %w
  store i8 1, ptr %a
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %w = zext i32 %x to i64
  %b = getelementptr i8, ptr %p, i64 %w
  %a = getelementptr i8, ptr %b, i64 4
  store i8 1, ptr %a
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

;; induction: a dead store in a loop over pointers that may alias
define void @src(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = load i32, ptr %q
  store i32 %x, ptr %p
  store i32 %v, ptr %p
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = load i32, ptr %q
  store i32 %v, ptr %p
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

;; differs: the same store, which a load may see
define void @src(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %x, ptr %p
  %v = load i32, ptr %q
  store i32 %v, ptr %p
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = load i32, ptr %q
  store i32 %v, ptr %p
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

;; induction: a counter that is never negative
define void @src(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %w = sext i32 %i to i64
  store i64 %w, ptr %p
  %next = add nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %w = zext i32 %i to i64
  store i64 %w, ptr %p
  %next = add nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

;; differs: a counter that may wrap
define void @src(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %w = sext i32 %i to i64
  store i64 %w, ptr %p
  %next = add i32 %i, 1073741824
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %w = zext i32 %i to i64
  store i64 %w, ptr %p
  %next = add i32 %i, 1073741824
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

;; induction: an operation that is folded into a phi
define i32 @src(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = phi i32 [ 1, %entry ], [ %x, %loop ]
  store i32 %i, ptr %p
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %r = add i32 %v, 1
  ret i32 %r
}
define i32 @tgt(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
entry:
  %y = add i32 %x, 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = phi i32 [ 2, %entry ], [ %y, %loop ]
  store i32 %i, ptr %p
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %v
}

;; differs: the same with a wrong later value
define i32 @src(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = phi i32 [ 1, %entry ], [ %x, %loop ]
  store i32 %i, ptr %p
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %r = add i32 %v, 1
  ret i32 %r
}
define i32 @tgt(ptr noundef %p, ptr noundef %q, i32 noundef %n, i32 noundef %x) {
entry:
  %y = add i32 %x, 2
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = phi i32 [ 2, %entry ], [ %y, %loop ]
  store i32 %i, ptr %p
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %v
}

;; induction: an object that escapes in a loop
define void @src(ptr noalias noundef %p, i32 noundef %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = atomicrmw add ptr %p, i32 %x seq_cst
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt(ptr noalias noundef %p, i32 noundef %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = atomicrmw add ptr %p, i32 %x seq_cst
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

;; differs: the same with another operand
define void @src(ptr noalias noundef %p, i32 noundef %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = atomicrmw add ptr %p, i32 %x seq_cst
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt(ptr noalias noundef %p, i32 noundef %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = atomicrmw add ptr %p, i32 %i seq_cst
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
