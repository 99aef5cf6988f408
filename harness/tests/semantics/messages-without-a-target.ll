; With no triple an internal variable counts as each thread's own, but not one that is accessed atomically.
;
; check receive: load atomic i32, ptr @flag acquire => load i32, ptr @flag -> differs: weaker synchronisation
; check send: store atomic i32 1, ptr @flag release => store i32 1, ptr @flag -> differs: weaker synchronisation
;
; The reader may have been dead code. Then the writer may stay as it is, or lose its order too.
; check send: load atomic i32, ptr @flag acquire => load i32, ptr @flag -> tested
; check send: load atomic i32, ptr @flag acquire => load i32, ptr @flag & store atomic i32 1, ptr @flag release => store i32 1, ptr @flag -> unknown: synchronisation was weakened

@flag = internal global i32 0
@data = global i32 0

define i32 @receive() {
  %flag = load atomic i32, ptr @flag acquire, align 4
  %data = load i32, ptr @data
  %sum = add i32 %flag, %data
  ret i32 %sum
}

define void @send() {
  store i32 7, ptr @data
  store atomic i32 1, ptr @flag release, align 4
  ret void
}
