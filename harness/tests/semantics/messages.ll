; An acquiring load synchronises only with an atomic store. Where a local variable has none, its order means nothing.
;
; check unsent: load atomic i32, ptr @never_sent seq_cst => load i32, ptr @never_sent -> tested
; check sent: load atomic i32, ptr @is_sent seq_cst => load i32, ptr @is_sent -> differs: weaker synchronisation
target triple = "amdgcn-amd-amdhsa"

@never_sent = internal global i32 0
@is_sent = internal global i32 0
@data = global i32 0

define i32 @unsent(i32 %value) {
  store i32 %value, ptr @never_sent
  %flag = load atomic i32, ptr @never_sent seq_cst, align 4
  %data = load i32, ptr @data
  %sum = add i32 %flag, %data
  ret i32 %sum
}

define i32 @sent() {
  %flag = load atomic i32, ptr @is_sent seq_cst, align 4
  %data = load i32, ptr @data
  %sum = add i32 %flag, %data
  ret i32 %sum
}

define void @send() {
  store i32 7, ptr @data
  store atomic i32 1, ptr @is_sent release, align 4
  ret void
}

@pair = global [2 x i32] zeroinitializer

; BEFORE reads the counter plainly too, as part of the pair. The dead fence goes, so that the two sides' accesses are compared.
; check split: load i64, ptr @pair => load i32, ptr %counter & lshr i64 %both, 32 => zext i32 %both to i64 & fence seq_cst => -> tested
; check split: atomicrmw add ptr %counter, i32 1 monotonic => load i32, ptr %counter -> differs: a wrong value
define i64 @split(i32 %any) {
  %counter = getelementptr i32, ptr @pair, i32 1
  %old = atomicrmw add ptr %counter, i32 1 monotonic
  %both = load i64, ptr @pair
  %new = lshr i64 %both, 32
  %never = icmp ult i32 %any, 0
  br i1 %never, label %dead, label %end
dead:
  fence seq_cst
  br label %end
end:
  ret i64 %new
}
