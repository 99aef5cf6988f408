; An acquiring load synchronises only with an atomic store. Where a local variable has none, its order means nothing.
;
; check unsent: %plain = load atomic i32, ptr @never_sent seq_cst, align 4 => -> tested
; check sent: %flag = load atomic i32, ptr @is_sent seq_cst, align 4 => -> differs: weaker synchronisation
@never_sent = internal global i32 0
@is_sent = internal global i32 0

define void @unsent() {
  store i32 0, ptr @never_sent
  %plain = load atomic i32, ptr @never_sent seq_cst, align 4
  ret void
}

define void @sent() {
  %flag = load atomic i32, ptr @is_sent seq_cst, align 4
  ret void
}

define void @send() {
  store atomic i32 1, ptr @is_sent release, align 4
  ret void
}
