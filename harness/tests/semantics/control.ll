; Control flow. The checks run many lanes at once, which part and meet again.

; run swap {"arg0": 3} -> 21
; run swap {"arg0": 4} -> 12
; check swap: [ %b, %loop ] => [ %a, %loop ] -> differs: a wrong value
define i32 @swap(i8 noundef %n) {
entry:
  br label %loop
loop:
  %a = phi i32 [ 1, %entry ], [ %b, %loop ]
  %b = phi i32 [ 2, %entry ], [%a, %loop]
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %more = icmp ult i8 %i, %n
  br i1 %more, label %loop, label %done
done:
  %tens = mul i32 %a, 10
  %r = add i32 %tens, %b
  ret i32 %r
}

; A value from inside the loop is used after it, by lanes that left in different rounds.
; run square {"arg0": 5} -> 25
; check square: ret i32 %squared => %wide = zext i8 %n to i32 \n %direct = mul i32 %wide, %wide \n ret i32 %direct -> tested
define i32 @square(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %squared = mul i32 %i, %i
  %next = add i32 %i, 1
  %low = trunc i32 %i to i8
  %found = icmp eq i8 %low, %n
  br i1 %found, label %done, label %loop
done:
  ret i32 %squared
}

; A cycle with two entries.
; run tangled {"arg0": 1, "arg1": 10} -> 11
; run tangled {"arg0": 0, "arg1": 10} -> 10
; check tangled: add i32 %x, 1 => sub i32 %x, -1 -> tested
define i32 @tangled(i1 noundef %c, i6 noundef %n) {
entry:
  %limit = zext i6 %n to i32
  br i1 %c, label %one, label %two
one:
  %x = phi i32 [ 0, %entry ], [ %y2, %two ]
  %x1 = add i32 %x, 1
  br label %two
two:
  %y = phi i32 [ -1, %entry ], [ %x1, %one ]
  %y2 = add i32 %y, 2
  %stop = icmp sge i32 %y2, %limit
  br i1 %stop, label %done, label %one
done:
  %r = sub i32 %y2, 0
  %odd = select i1 %c, i32 -1, i32 0
  %s = add i32 %r, %odd
  ret i32 %s
}

; run factorial {"arg0": 5} -> 120
; run factorial {"arg0": 100} -> stopped: out of fuel
define i32 @factorial(i32 noundef %n) {
  %small = icmp ult i32 %n, 2
  br i1 %small, label %one, label %more
one:
  ret i32 1
more:
  %less = sub i32 %n, 1
  %rest = call i32 @factorial(i32 %less)
  %r = mul i32 %rest, %n
  ret i32 %r
}

; run pick {"arg0": 7} -> 2
; run pick {"arg0": "poison"} -> stopped: undefined behaviour: branch on poison or undef
; run pick {"arg0": 9} -> stopped: undefined behaviour: unreachable code is reached
; check pick: i64 9, label %never => -> tested
; check pick: i64 4294967303, label %high => i64 4294967303, label %never -> differs: undefined behaviour: unreachable code is reached
define i32 @pick(i64 %x) {
  switch i64 %x, label %other [ i64 7, label %low
                                i64 4294967303, label %high
                                i64 9, label %never ]
low:
  ret i32 2
high:
  ret i32 3
never:
  unreachable
other:
  ret i32 4
}

; check spin: br i1 %zero, label %again, label %out => br label %again -> differs: a loop never ends
define i32 @spin(i32 noundef %x) {
  %zero = icmp eq i32 %x, 0
  br label %again
again:
  br i1 %zero, label %again, label %out
out:
  ret i32 %x
}

; run factorial {"arg0": 12} -> 479001600

; An alloca has one object for all rounds, so the address of an earlier round cannot be told from this one's.
; run old_address -> an alloca in a loop whose address is kept is not modelled
; run stored_address -> an alloca in a loop whose address is kept is not modelled
; run passing_address -> 1
define i1 @old_address() {
entry:
  br label %loop
loop:
  %old = phi ptr [ null, %entry ], [ %new, %loop ]
  %new = alloca i8
  %is_first = icmp eq ptr %old, null
  br i1 %is_first, label %loop, label %done
done:
  %r = icmp eq ptr %old, %new
  ret i1 %r
}
define void @stored_address() {
entry:
  %holder = alloca ptr
  br label %loop
loop:
  %new = alloca i8
  store ptr %new, ptr %holder
  br i1 false, label %loop, label %done
done:
  ret void
}
define i8 @passing_address() {
entry:
  %outer = alloca ptr
  store ptr %outer, ptr %outer
  br label %loop
loop:
  %new = alloca i8
  store i8 1, ptr %new
  %r = load i8, ptr %new
  br i1 false, label %loop, label %done
done:
  ret i8 %r
}

; check other_type: call void @takes_nothing() => call void @takes_nothing(i8 0) -> unknown: AFTER could not be followed
define void @other_type() {
  call void @takes_nothing()
  ret void
}
declare void @takes_nothing()
